"""Pictures for the report, within a fixed number of bytes however long the bag is."""

import base64
import json
from collections.abc import Callable
from typing import Any

import cv2

from abot_core.embodiment import Image
from abot_core.images import resize_image

BUDGET = 6_000_000
"""Bytes of JSON in one album."""
_SIDE = 256
_JPEG = (
    *(cv2.IMWRITE_JPEG_QUALITY, 88, cv2.IMWRITE_JPEG_OPTIMIZE, 1),
    *(cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444),
)


def picture(image: Image) -> str:
    """A base64 JPEG of RGB (height, width, 3), with no side over 256 pixels."""
    height, width, _ = image.shape
    if (scale := _SIDE / max(height, width)) < 1:
        image = resize_image(image, max(round(height * scale), 1), max(round(width * scale), 1))
    _, data = cv2.imencode(".jpg", cv2.cvtColor(image, cv2.COLOR_RGB2BGR), _JPEG)
    return base64.b64encode(data.tobytes()).decode()


class Album:
    """Keeps every entry until it is full, then every second one, every fourth, and so on.

    It takes only those from `focus[0]` to `focus[1]` seconds.
    """

    def __init__(self, focus: tuple[float, float]) -> None:
        self.entries: list[dict[str, Any]] = []
        self.every = 1
        self._focus, self._offered, self._bytes = focus, 0, 0

    def offer(self, seconds: float, make: Callable[[], dict[str, Any]]) -> None:
        """Call `make` for the entry at that time, if it is to be kept."""
        if not self._focus[0] <= seconds <= self._focus[1]:
            return
        if self._offered % self.every == 0:
            self.entries.append(entry := make())
            self._bytes += len(json.dumps(entry))
        self._offered += 1
        while self._bytes > BUDGET and len(self.entries) > 1:
            self.entries, self.every = self.entries[::2], 2 * self.every
            self._bytes = len(json.dumps(self.entries))
