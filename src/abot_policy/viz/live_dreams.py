"""Finds the real frames for each dream among a task's messages."""

from collections import defaultdict
from typing import Any

from abot_core.embodiment import Image
from abot_core.grid import SECOND, Grid
from abot_core.images import decode_image
from abot_core.sensors import header_stamp
from abot_policy.viz.dream_pairs import DreamPairs

_KEPT = 64


class LiveDreams:
    """Counts in the policy's steps and not in time, since a robot may rest while it thinks."""

    def __init__(self, rate: float, task: str = "") -> None:
        self._grid, self._task, self._pairs = Grid(rate), task, DreamPairs(rate)
        self._observations: dict[int, Any] = {}
        self._numbers: dict[int, int] = {}
        self._delays: dict[int, int] = {}

    def observation(self, message: Any) -> None:
        """Take an Observation."""
        _keep(self._observations, message, message)

    def chunk(self, message: Any) -> None:
        """Take an ActionChunk."""
        _keep(self._delays, message, message.delay)

    def step(self, message: Any) -> list[Image]:
        """Take a Step, after its observation. Returns the pictures that are due."""
        seen = self._observations.get(message.observed.sec * SECOND + message.observed.nanosec)
        if message.task_id != self._task:
            return []
        _keep(self._numbers, message, message.number)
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


def _frames(images: list[Any]) -> dict[str, Image]:
    return {image.header.frame_id: decode_image(image) for image in images}


def _keep(recent: dict[int, Any], message: Any, value: Any) -> None:
    recent[header_stamp(message)] = value
    if len(recent) > _KEPT:
        del recent[next(iter(recent))]
