"""Statistics of a feature, which add up across episodes without keeping the data."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from abot_core.embodiment import Floats, Image

_SAMPLED_FRAMES = 16
_SAMPLED_SIDE = 64


@dataclass(frozen=True)
class Stats:
    """Moments over `count` frames: (channels,) for vectors, (3, 1, 1) in 0 to 1 for images."""

    count: int
    min: Floats
    max: Floats
    mean: Floats
    variance: Floats

    @classmethod
    def of_vectors(cls, values: Floats) -> "Stats":
        """Statistics of `values` (frames, ...) over its first axis."""
        x = np.asarray(values, dtype=np.float64, order="F")
        return cls(len(x), x.min(0), x.max(0), x.mean(0), x.var(0))

    @classmethod
    def of_images(cls, frames: Image) -> "Stats":
        """Statistics by colour of `frames` (frames, height, width, 3), from a regular sample."""
        every = max(1, len(frames) // _SAMPLED_FRAMES)
        gap = max(1, max(frames.shape[1:3]) // _SAMPLED_SIDE)
        sample = cls.of_vectors(frames[::every, ::gap, ::gap].reshape(-1, 3, 1, 1) / 255)
        return cls(len(frames), sample.min, sample.max, sample.mean, sample.variance)

    def __add__(self, other: "Stats") -> "Stats":
        """The statistics of both sets of frames together."""
        count = self.count + other.count
        share, shift = other.count / count, other.mean - self.mean
        return Stats(
            count,
            np.minimum(self.min, other.min),
            np.maximum(self.max, other.max),
            self.mean + share * shift,
            (1 - share) * (self.variance + share * shift**2) + share * other.variance,
        )

    def to_dict(self) -> dict[str, Any]:
        """Nested lists under LeRobot's names."""
        std = np.sqrt(self.variance)
        arrays = {"min": self.min, "max": self.max, "mean": self.mean, "std": std}
        return {name: array.tolist() for name, array in arrays.items()} | {"count": [self.count]}
