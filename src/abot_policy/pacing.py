"""Fits the overlap of inference and motion to the time that inference takes."""

import math
from collections import deque

from abot_core.policy import Timing

_TRANSIT = 0.04
"""Seconds from a camera to the policy, and from the policy to the controllers."""
_SPARE = 1.2
_HUNG = 3.0
"""Inference hangs once it takes this many times the longest of the recent ones, and over 1 s."""


class Pacing:
    """Remembers the seconds that the latest chunks took."""

    def __init__(self, timing: Timing, rate: float, overlap: bool) -> None:
        self._timing, self._rate = timing, rate
        self._longest = min(timing.max_prefix, timing.horizon - timing.stride) if overlap else 0
        self._recent: deque[float] = deque(maxlen=10)
        self.overlaps = False
        """Whether the robot moves while the policy thinks. It stays the same through a task."""

    @property
    def needs_trial(self) -> bool:
        """Whether the policy could overlap, and its speed is unknown."""
        return bool(self._longest and not self._recent)

    def decide(self) -> None:
        """Overlap from now on, if a typical chunk comes before the longest prefix has run."""
        typical = sorted(self._recent)[(len(self._recent) - 1) // 2] if self._recent else math.inf
        self.overlaps = (typical + _TRANSIT) * self._rate <= self._longest

    def took(self, seconds: float) -> None:
        """Note the time of a chunk."""
        self._recent.append(seconds)

    def forget(self) -> None:
        """Measure afresh, as after a fault."""
        self._recent.clear()

    def prefix(self) -> int:
        """How many actions to commit: the checkpoint's default, or as many as inference needs."""
        if not self.overlaps:
            return 0
        needed = math.ceil((max(self._recent) * _SPARE + _TRANSIT) * self._rate)
        return min(max(needed, self._timing.prefix), self._longest)

    def patience(self) -> float:
        """Seconds after which a chunk counts as hung. Infinite until one has been timed."""
        return max(_HUNG * max(self._recent, default=math.inf), 1.0)
