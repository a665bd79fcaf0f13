"""Which action is in force at each control step. Base and arm each keep one."""

import time
from collections.abc import Callable, Sequence

import numpy as np

from abot_core.embodiment import Embodiment, Floats


class Timeline:
    """The newest chunk of the current task. Steps are indices on the robot's `Grid`."""

    def __init__(self, embodiment: Embodiment, clock: Callable[[], float] = time.monotonic) -> None:
        self.task = ""
        """The task that is followed; empty for none."""
        self.fault = ""
        """Why the task was given up. Only a new task clears it."""
        self._embodiment = embodiment
        self._clock = clock
        self._start = 0
        self._actions: Floats | None = None
        self._deadline = 0.0

    def follow(self, task: str) -> None:
        """Drop the plan, and take chunks of `task` alone from now on."""
        self.task, self.fault, self._actions = task, "", None

    def fail(self, reason: str) -> None:
        """Drop the plan, and take no more chunks of this task."""
        self.fault, self._actions = self.fault or reason, None

    def offer(
        self, task: str, start: int, channels: Sequence[str], values: Floats, now: int
    ) -> bool:
        """Consider a chunk that arrives in step `now`, and say whether the plan changed.

        `values` is row-major (rows, channels), and row 0 is for step `start`.
        """
        if not self.task or task != self.task or self.fault:
            return False
        names = self._embodiment.channel_names
        if list(channels) != names or values.size % len(names):
            self.fail(f"A chunk does not hold whole rows of the channels {', '.join(names)}.")
        elif not np.isfinite(values).all():
            self.fail("A chunk holds a value that is not finite.")
        elif start > now + 1:
            ahead = (start - now) / self._embodiment.rate
            self.fail(f"A chunk is stamped {ahead:.1f} s ahead. Synchronise the clocks.")
        elif self._actions is not None and start <= self._start:
            return False
        else:
            self._start = start
            self._actions = values.reshape(-1, len(names)).astype(np.float64)
            steps_left = start + len(self._actions) - now
            self._deadline = self._clock() + (steps_left + 1) / self._embodiment.rate
        return True

    def action(self, step: int) -> Floats | None:
        """The action (channels,) for `step`, or None if the robot is to stop.

        A chunk also expires on the monotonic clock, in case the stamps' clock stalls or jumps back.
        """
        if self._actions is None or self._clock() > self._deadline:
            return None
        row = step - self._start
        return self._actions[row] if 0 <= row < len(self._actions) else None
