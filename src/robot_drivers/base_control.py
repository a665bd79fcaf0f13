"""Turns the timeline into base velocities."""

import numpy as np

from abot_core.embodiment import Floats
from abot_core.grid import SECOND, Grid
from abot_core.limits import limit_speed, limit_twist
from abot_core.robot import Base
from abot_core.timeline import Timeline


class BaseControl:
    """Ramps toward each step's velocity (axes,), in m/s and rad/s, and to rest without one."""

    def __init__(self, base: Base, rate: float, timeline: Timeline) -> None:
        self._ticks_per_step, self.grid = Grid(rate).divided()
        self._rest: Floats = np.zeros(len(base.axes))
        self.wanted: Floats = self._rest
        """The velocity of the current step, after the speed limit."""
        self._twist: Floats = self._rest
        self._base = base
        self._timeline = timeline
        self._tick = -1
        self._spent = 0.0
        """Seconds of the next tick's ramp that `brake` has used."""

    @property
    def moving(self) -> bool:
        """Whether the base will still be moving at the end of the step that has just begun."""
        step = self._ticks_per_step * self.grid.dt
        return bool(limit_twist(self._base, self._twist, self.wanted, step).any())

    def tick(self, index: int) -> Floats | None:
        """The velocity to send at a tick of `grid`, or None to stay silent."""
        step = index // self._ticks_per_step
        action = self._timeline.action(step)
        goal = self.wanted = (
            self._rest if action is None else limit_speed(self._base, action[: len(self._rest)])
        )
        if (
            self._ticks_per_step > 1
            and self._timeline.awaits() == (index + 1) / self._ticks_per_step
        ):
            goal = self._rest  # The next plan is late, so braking starts before this one ends.
        ticks, self._tick = index - self._tick, index
        spent, self._spent = self._spent, 0.0
        if action is None and not self._twist.any():
            return None
        if ticks * self.grid.dt > self._base.timeout:
            self._twist, ticks = self._rest, 1
        elapsed = min(max(ticks, 1), self._ticks_per_step) * self.grid.dt
        self._twist = limit_twist(self._base, self._twist, goal, elapsed - spent)
        return self._twist

    def brake(self, now: int) -> Floats | None:
        """A slower velocity to send at `now` (ns), between two ticks. None if there is no need."""
        seconds = (now - self.grid.stamp(self._tick)) / SECOND
        if self._spent or not (0 < seconds < self.grid.dt and self._twist.any()):
            return None
        self._spent = seconds
        self._twist = limit_twist(self._base, self._twist, self._rest, seconds)
        return self._twist
