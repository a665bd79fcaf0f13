"""Keeps dreamed frames until the time that they predict, and sets them beside the real ones."""

from collections.abc import Mapping

import cv2
import numpy as np

from abot_core.embodiment import Image

TILE, LABEL = 128, 14
"""Pixels: the least height of a frame, and the height of the caption above it."""
_KEPT = 64
"""Steps for which real frames wait for a dream that comes late, and dreams for their time."""


class DreamPairs:
    """Frames are RGB (height, width, 3) by camera. Each method returns a picture if one is due.

    A picture has a row for each camera: the real frame, and then the dream of it.
    """

    def __init__(self, rate: float) -> None:
        self._rate = rate
        self._real: dict[int, Mapping[str, Image]] = {}
        self._dreamed: dict[int, tuple[int, Mapping[str, Image]]] = {}

    def dream(self, observed: int, step: int, frames: Mapping[str, Image]) -> Image | None:
        """Take what was dreamed for `step` in step `observed`. It replaces an earlier dream."""
        self._dreamed[step] = observed, frames
        return self._picture(step)

    def see(self, step: int, frames: Mapping[str, Image]) -> Image | None:
        """Take the frames of `step`."""
        self._real = {k: kept for k, kept in self._real.items() if step - _KEPT < k < step}
        self._real[step] = frames
        return self._picture(step)

    def forget_dreams(self) -> None:
        """The task has ended, so its dreams are not about what follows."""
        self._dreamed.clear()

    def _picture(self, step: int) -> Image | None:
        if len(self._dreamed) > _KEPT:
            del self._dreamed[next(iter(self._dreamed))]
        if step not in self._real or step not in self._dreamed:
            return None
        (observed, dreamed), rows = self._dreamed.pop(step), []
        for camera, real in self._real[step].items():
            if camera in dreamed:
                scale = -(-TILE // len(real))
                size = real.shape[1] * scale, real.shape[0] * scale
                when = f"dreamed {(step - observed) / self._rate:.1f} s before"
                rows.append(
                    np.hstack([_tile(real, size, camera), _tile(dreamed[camera], size, when)])
                )
        width = max((row.shape[1] for row in rows), default=0)
        padded = [np.pad(row, ((0, 0), (0, width - row.shape[1]), (0, 0))) for row in rows]
        return np.vstack(padded) if rows else None


def _tile(frame: Image, size: tuple[int, int], caption: str) -> Image:
    scaled = cv2.resize(frame, size, interpolation=cv2.INTER_NEAREST)
    tile: Image = np.pad(np.asarray(scaled, np.uint8), ((LABEL, 0), (0, 2), (0, 0)))
    cv2.putText(tile, caption, (2, 10), cv2.FONT_HERSHEY_SIMPLEX, 0.35, (255,) * 3, 1, cv2.LINE_AA)
    return tile
