"""The demo's video: what the cameras saw, and each dream beside the frame that it predicted."""

import textwrap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np

from abot_core.embodiment import Embodiment, Image
from abot_policy.viz.live_dreams import LiveDreams

TILE, GAP, TITLE, LABEL = 320, 8, 64, 28
"""Pixels: a picture's width, the space between pictures, and the heights of the text above them."""


@dataclass
class Footage:
    """One episode's frames, by control step and then by camera. Step 0 is the task's first."""

    instruction: str
    verdict: str = ""
    real: dict[int, Mapping[str, Image]] = field(default_factory=dict)
    dreamed: dict[int, tuple[int, Mapping[str, Image]]] = field(default_factory=dict)
    """By the step that is predicted: the step in which it was dreamed, and the frames."""

    def take(
        self,
        rate: float,
        observations: Sequence[Any],
        steps: Sequence[Any],
        chunks: Sequence[Any],
        dreams: Sequence[Any],
    ) -> None:
        """Fill it from the latest task's messages, as viz_node pairs them. Rests are left out."""
        task = steps[-1].task_id if steps else ""
        pairing = LiveDreams(rate, task, self, kept=max(map(len, (observations, steps, chunks))))
        takers = pairing.observation, pairing.step, pairing.chunk, pairing.dream
        for take, messages in zip(takers, (observations, steps, chunks, dreams), strict=True):
            for message in messages:
                take(message)

    def see(self, step: int, frames: Mapping[str, Image]) -> None:
        """Take the frames of `step`."""
        self.real[step] = frames

    def dream(self, observed: int, step: int, frames: Mapping[str, Image]) -> None:
        """Take what was dreamed for `step` in step `observed`. It replaces an earlier dream."""
        self.dreamed[step] = observed, frames


def compose(footage: Footage, embodiment: Embodiment) -> Iterator[Image]:
    """A picture for each step, and a second of the verdict. Rows are cameras."""
    heights = [round(TILE * view.height / view.width / 2) * 2 for view in embodiment.views]
    shape = (TITLE + sum(heights) + (LABEL + GAP) * len(heights), 3 * TILE + 4 * GAP, 3)
    rate, last, paired = embodiment.rate, max(footage.real, default=-1), None
    for step, live in sorted(footage.real.items()):
        paired = step if step in footage.dreamed else paired
        columns = [(f"live, {step / rate:.1f} s", live)]
        if paired is not None:
            made, dream = footage.dreamed[paired]
            columns.append((f"real at {paired / rate:.1f} s", footage.real[paired]))
            columns.append((f"dreamed {(paired - made) / rate:.1f} s before that", dream))
        picture = np.full(shape, 24, np.uint8)
        _write(picture, textwrap.shorten(f'"{footage.instruction}"', 80), GAP, 28, 0.7)
        _write(picture, footage.verdict if step == last else "", GAP, 54, 0.6)
        top = TITLE + LABEL
        for view, height in zip(embodiment.views, heights, strict=True):
            for column, (label, frames) in enumerate(columns):
                left = GAP + column * (TILE + GAP)
                _write(picture, f"{view.name}: {label}", left, top - 8, 0.5)
                picture[top : top + height, left : left + TILE] = cv2.resize(
                    frames[view.name], (TILE, height), interpolation=cv2.INTER_NEAREST
                )
            top += height + GAP + LABEL
        yield from [picture] * (round(rate) if step == last else 1)


def _write(picture: Image, text: str, left: int, baseline: int, scale: float) -> None:
    font = cv2.FONT_HERSHEY_SIMPLEX
    cv2.putText(picture, text, (left, baseline), font, scale, (240, 240, 240), 1, cv2.LINE_AA)


class DemoVideo:
    """An H.264 file in real time, which grows by an episode at a time."""

    def __init__(self, path: Path, embodiment: Embodiment) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.open("ab").close()  # Fails now, not after an episode, and spares an earlier video.
        self._path, self._embodiment = path, embodiment
        self._file = av.open(str(path), "w", format="mp4")
        rate = Fraction(embodiment.rate).limit_denominator(1000)
        self._stream = self._file.add_stream("libx264", rate, {"preset": "veryfast"})
        self._stream.pix_fmt = "yuv420p"
        self._started = False

    def add(self, footage: Footage) -> None:
        """Append an episode."""
        for picture in compose(footage, self._embodiment):
            if not self._started:
                self._stream.height, self._stream.width = picture.shape[:2]
                self._started = True
            self._file.mux(self._stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))

    def close(self) -> None:
        """Finish the file."""
        if self._started:
            self._file.mux(self._stream.encode())
        self._file.close()
        if self._path.is_file() and not self._path.stat().st_size:
            self._path.unlink()
