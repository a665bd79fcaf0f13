"""Notices silence and a misbehaving ROS clock, on the monotonic clock."""

import math
import time
from collections.abc import Callable, Iterable

from abot_core.grid import SECOND

Clock = Callable[[], float]
"""Seconds, from any origin."""

_LONGEST_TICK = 0.04
_STALL = 0.08
_JUMP_SHOWN = 1.0
"""Seconds for which a jump of a clock stays a problem, so that every node hears of it."""


class AwakeClock:
    """Monotonic seconds, less those in which the process that calls `tick` did not run.

    Messages wait in a queue during such a stall, which must not look like their senders' silence.
    The other nodes judge the stall itself. Any thread may read the clock.
    """

    def __init__(self, clock: Clock = time.monotonic) -> None:
        self._clock = clock
        self._ticked = clock(), 0.0
        self._woke = -math.inf

    def __call__(self) -> float:
        """The time now."""
        real, awake = self._ticked
        return awake + min(self._clock() - real, _LONGEST_TICK)

    def tick(self) -> None:
        """Call this at 50 Hz or more."""
        if self._overdue():
            self._woke = self()
        self._ticked = self._clock(), self()

    def stalled(self) -> bool:
        """Whether the process has only just come out of a stall."""
        return self._overdue() or self() - self._woke < _LONGEST_TICK / 4

    def _overdue(self) -> bool:
        return self._clock() - self._ticked[0] > _STALL


class Watchdog:
    """Knows which of `names` have not been heard for `timeout` seconds."""

    def __init__(self, names: Iterable[str], timeout: float, clock: Clock) -> None:
        self._heard = dict.fromkeys(names, -math.inf)
        self._timeout, self._clock = timeout, clock

    def hear(self, name: str) -> None:
        """Note a sign of life. Other names are ignored."""
        if name in self._heard:
            self._heard[name] = self._clock()

    def ages(self) -> dict[str, float]:
        """Seconds since each was heard; infinite if it never was."""
        now = self._clock()
        return {name: now - heard for name, heard in self._heard.items()}

    def silent(self) -> list[str]:
        """Those that are overdue."""
        return [name for name, age in self.ages().items() if age > self._timeout]


class Jump:
    """A jump of some clock, which stays on record for a moment."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._text, self._until = "", -math.inf

    def note(self, what: str, nanoseconds: int) -> None:
        """Record that `what` has jumped."""
        self._text = f"{what} jumped by {nanoseconds / SECOND:+.2f} s."
        self._until = self._clock() + _JUMP_SHOWN

    def problem(self) -> str:
        """The jump in words, if it is recent."""
        return self._text if self._clock() < self._until else ""


class RosTimeWatch:
    """Plans are laid out in ROS time, so none can be trusted if that stalls or jumps back."""

    def __init__(self, timeout: float, clock: Clock) -> None:
        self._advancing = Watchdog(["time"], timeout, clock)
        self._jump = Jump(clock)
        self._latest = 0

    def see(self, now: int) -> int:
        """Take ROS time (ns). Returns how far it has jumped back (ns), or 0."""
        back, self._latest = self._latest - now, now
        if back:
            self._advancing.hear("time")
        if back > 0:
            self._jump.note("ROS time", -back)
        return max(back, 0)

    def problem(self) -> str:
        """What is wrong with ROS time, if anything."""
        return self._jump.problem() or (
            "ROS time stands still." if self._advancing.silent() else ""
        )
