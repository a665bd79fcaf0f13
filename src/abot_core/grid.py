"""The time grid that every node counts steps on."""

import math
from fractions import Fraction

SECOND = 1_000_000_000
"""In nanoseconds, the unit of all stamps."""


_TICK_RATE = 50.0


class Grid:
    """Ticks at `rate` Hz, counted from the clock's zero, so that processes agree unasked."""

    def __init__(self, rate: float) -> None:
        self._rate, self.dt = rate, 1 / rate
        self._period = SECOND / Fraction(rate).limit_denominator(1000)

    def index(self, stamp: int) -> int:
        """The latest tick at or before `stamp` (ns)."""
        return stamp // self._period

    def stamp(self, index: int) -> int:
        """The time (ns) of a tick."""
        return math.ceil(index * self._period)

    def divided(self) -> tuple[int, "Grid"]:
        """The fewest parts of a tick that come at 50 Hz or more, and their grid."""
        parts = math.ceil(_TICK_RATE / self._rate)
        return parts, Grid(self._rate * parts)
