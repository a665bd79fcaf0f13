"""The time grid that every node counts steps on."""

import math
from fractions import Fraction

SECOND = 1_000_000_000
"""In nanoseconds, the unit of all stamps."""


class Grid:
    """Ticks at `rate` Hz, counted from the clock's zero, so that processes agree unasked."""

    def __init__(self, rate: float) -> None:
        self.dt = 1 / rate
        self._period = SECOND / Fraction(rate).limit_denominator(1000)

    def index(self, stamp: int) -> int:
        """The latest tick at or before `stamp` (ns)."""
        return stamp // self._period

    def stamp(self, index: int) -> int:
        """The time (ns) of a tick."""
        return math.ceil(index * self._period)
