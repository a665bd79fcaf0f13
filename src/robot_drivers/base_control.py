"""Turns the timeline into base velocities."""

import numpy as np

from abot_core.embodiment import Floats
from abot_core.grid import Grid
from abot_core.limits import limit_speed, limit_twist
from abot_core.robot import Base
from abot_core.timeline import Timeline

COMMAND_RATE = 50.0
"""Hz, rounded to a whole number of commands in a control step."""
DRIVER_TIMEOUT = 0.5
"""Seconds without a command after which a drive controller has stopped the base itself."""


class BaseControl:
    """Ramps toward each step's velocity (m/s, rad/s), and to rest when there is none."""

    def __init__(self, base: Base, rate: float, timeline: Timeline) -> None:
        self.ticks_per_step = max(1, round(COMMAND_RATE / rate))
        self.grid = Grid(rate * self.ticks_per_step)
        self.wanted: Floats = np.zeros(2)
        """The velocity of the current step, after the speed limit."""
        self._base = base
        self._timeline = timeline
        self._twist: Floats = np.zeros(2)
        self._tick = -1

    def tick(self, index: int) -> Floats | None:
        """The velocity (2,) to send at a tick of `grid`, or None to stay silent."""
        step = index // self.ticks_per_step
        action = self._timeline.action(step)
        if action is None:
            self.wanted = np.zeros(2)
        elif step != self._tick // self.ticks_per_step:
            self.wanted = limit_speed(self._base, action[:2])
        ticks, self._tick = index - self._tick, index
        if action is None and not self._twist.any():
            return None
        if ticks * self.grid.dt > DRIVER_TIMEOUT:
            self._twist, ticks = np.zeros(2), 1
        elapsed = min(max(ticks, 1), self.ticks_per_step) * self.grid.dt
        self._twist = limit_twist(self._base, self._twist, self.wanted, elapsed)
        return self._twist
