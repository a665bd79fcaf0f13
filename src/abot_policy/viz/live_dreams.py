"""Finds the real frames for each dream among a task's messages."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any, Protocol

from abot_core.embodiment import Image
from abot_core.grid import SECOND, Grid
from abot_core.images import decode_image
from abot_core.sensors import header_stamp
from abot_policy.viz.dream_pairs import DreamPairs


class Pairs(Protocol):
    """Takes frames by the policy's step, as `DreamPairs` does, and may answer with a picture."""

    def see(self, step: int, frames: Mapping[str, Image]) -> Image | None:
        """Take the frames of `step`."""

    def dream(self, observed: int, step: int, frames: Mapping[str, Image]) -> Image | None:
        """Take what was dreamed for `step` in step `observed`."""


class LiveDreams:
    """Counts in the policy's steps and not in time, since a robot may rest while it thinks.

    It remembers `kept` messages of each kind.
    """

    def __init__(
        self, rate: float, task: str = "", pairs: Pairs | None = None, kept: int = 64
    ) -> None:
        self._grid, self._task, self._kept = Grid(rate), task, kept
        self._pairs = pairs or DreamPairs(rate)
        self._observations: dict[int, Any] = {}
        self._numbers: dict[int, int] = {}
        self._delays: dict[int, int] = {}

    def observation(self, message: Any) -> None:
        """Take an Observation."""
        self._keep(self._observations, message, message)

    def chunk(self, message: Any) -> None:
        """Take an ActionChunk."""
        self._keep(self._delays, message, message.delay)

    def step(self, message: Any) -> list[Image]:
        """Take a Step, after its observation. Returns the pictures that are due."""
        seen = self._observations.get(message.observed.sec * SECOND + message.observed.nanosec)
        if message.task_id != self._task:
            return []
        self._keep(self._numbers, message, message.number)
        picture = self._pairs.see(message.number, _frames(seen.images)) if seen else None
        return [] if picture is None else [picture]

    def dream(self, message: Any) -> list[Image]:
        """Take a Dream, after its step and its chunk. Returns the pictures that are due."""
        if (stamp := header_stamp(message)) not in self._numbers.keys() & self._delays.keys():
            return []
        number, start = self._numbers[stamp], self._grid.index(stamp) + self._delays[stamp]
        steps = defaultdict(list)
        for image in message.images:
            steps[number + self._grid.index(header_stamp(image)) - start].append(image)
        pictures = [self._pairs.dream(number, k, _frames(images)) for k, images in steps.items()]
        return [picture for picture in pictures if picture is not None]

    def _keep(self, recent: dict[int, Any], message: Any, value: Any) -> None:
        recent[header_stamp(message)] = value
        if len(recent) > self._kept:
            del recent[next(iter(recent))]


def _frames(images: list[Any]) -> dict[str, Image]:
    return {image.header.frame_id: decode_image(image) for image in images}
