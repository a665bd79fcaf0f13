"""Holds each dream until its time has come, and compares it with what the cameras then saw."""

from collections import defaultdict, deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from abot_core.embodiment import Floats, Image
from abot_core.images import resize_image
from abot_policy.replay.album import Album, picture

Images = Mapping[str, Image]


@dataclass(frozen=True)
class Moment:
    """A chunk that was planned at `step` of the whole bag, from the images `seen`."""

    step: int
    seconds: float
    seen: Images
    actions: Floats
    committed: int
    dreamed: Mapping[int, Images]
    """By the steps ahead. Empty without a dream."""


class Dreams:
    """Scores every dreamed frame. The album gets each chunk, with its furthest frame."""

    def __init__(self, cameras: Sequence[str], album: Album) -> None:
        self.album = album
        self.errors: list[tuple[float, ...]] = []
        """The time (s) that was dreamed of, each camera's error, and each camera's baseline.

        An error is the mean absolute one, in pixel values from 0 to 255. The baseline is that of
        a dream in which nothing changes.
        """
        self._cameras = cameras
        self._due: dict[int, list[tuple[Moment, Images]]] = defaultdict(list)
        self._open: deque[Moment] = deque()

    def add(self, moment: Moment) -> None:
        """Take a chunk, before `see` for the same step."""
        self._open.append(moment)
        for ahead, images in moment.dreamed.items():
            self._due[moment.step + ahead].append((moment, images))

    def see(self, step: int, seconds: float, real: Images) -> None:
        """Take the images of the next step."""
        for moment, dreamed in self._due.pop(step, ()):
            pairs = ((guess[c], real[c]) for guess in (dreamed, moment.seen) for c in self._cameras)
            self.errors.append((seconds, *(_error(*pair) for pair in pairs)))
        while self._open and step >= self._open[0].step + max(self._open[0].dreamed, default=0):
            self._keep(self._open.popleft(), seconds, real)

    def end_episode(self) -> None:
        """Keep the dreams that did not get to come true."""
        self._due.clear()
        while self._open:
            self._keep(self._open.popleft(), None, None)

    def _keep(self, moment: Moment, seconds: float | None, real: Images | None) -> None:
        def entry() -> dict[str, Any]:
            finite = np.isfinite(moment.actions).all()
            rows = np.round(moment.actions.astype(float), 4).tolist() if finite else []
            kept = {"step": moment.step, "committed": moment.committed, "rows": rows}
            if not moment.dreamed:
                return kept
            dreamed = moment.dreamed[ahead := max(moment.dreamed)]
            return kept | {
                "ahead": ahead,
                "due": seconds,
                "dreamed": [picture(dreamed[camera]) for camera in self._cameras],
                "real": real and [picture(real[camera]) for camera in self._cameras],
            }

        self.album.offer(moment.seconds, entry)


def _error(guess: Image, real: Image) -> float:
    return float(cv2.absdiff(resize_image(guess, *real.shape[:2]), real).mean())
