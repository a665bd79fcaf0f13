"""Which action is in force at each control step. Base and arm each keep a timeline."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from abot_core.embodiment import Embodiment, Floats
from abot_core.errors import AbotError
from abot_core.grid import Grid
from abot_core.sensors import header_stamp

MAX_ROWS = 256
_MAX_AHEAD = 0.3
"""Seconds by which a plan may start later than the next step."""


@dataclass(frozen=True)
class Plan:
    """A chunk on the robot's `Grid`. Row k of `actions` (rows, channels) is step `start` + k's."""

    task: str
    observed: int
    """The step of the observation that it was made from."""
    start: int
    actions: Floats
    committed: int = 0
    """Leading rows that the policy was given."""
    rests: bool = False
    """Whether the robot is meant to stop after the last row, and wait for the next plan."""

    @property
    def end(self) -> int:
        """The first step without a row."""
        return self.start + len(self.actions)


def read_plan(message: Any, grid: Grid, channels: list[str]) -> Plan:
    """The plan in an ActionChunk, live or from a bag. Raises unless it has these `channels`."""
    if list(message.channels) != channels or len(message.actions) % len(channels):
        raise AbotError(f"A chunk does not hold whole rows of the channels {', '.join(channels)}.")
    actions = np.array(message.actions, np.float32).reshape(-1, len(channels))
    observed = grid.index(header_stamp(message))
    start = observed + message.delay
    return Plan(message.task_id, observed, start, actions, message.committed, message.rests)


class Timeline:
    """The plans of the current task, each replacing the earlier ones from its start on."""

    def __init__(self, embodiment: Embodiment) -> None:
        self.task = ""
        """The task that is followed; empty for none."""
        self.fault = ""
        """Why the task was given up. Only a new task clears it."""
        self.latest: Plan | None = None
        self._rate = embodiment.rate
        self._first = 0
        self._rows: dict[int, Floats] = {}

    @property
    def running(self) -> bool:
        """Whether there is a task, and it has not been given up."""
        return bool(self.task and not self.fault)

    def follow(self, task: str) -> None:
        """Drop the plans, and take those of `task` alone from now on."""
        self.task, self.fault, self.latest, self._rows = task, "", None, {}

    def fail(self, reason: str) -> None:
        """Drop the plans, and take no more of this task."""
        self.fault, self.latest, self._rows = self.fault or reason, None, {}

    def admits(self, plan: Plan, now: int) -> bool:
        """Whether a plan that arrives in step `now` is the newest. Raises if it is unfit to run."""
        if not self.running or plan.task != self.task:
            return False
        if self.latest and plan.observed <= self.latest.observed:
            return False
        if not 0 < len(plan.actions) <= MAX_ROWS:
            raise AbotError(f"A chunk has {len(plan.actions)} rows; the limit is 1 to {MAX_ROWS}.")
        if not np.isfinite(plan.actions).all():
            raise AbotError("A chunk holds a value that is not finite.")
        if (ahead := (max(plan.start, plan.observed) - now - 1) / self._rate) > _MAX_AHEAD:
            raise AbotError(f"A chunk is stamped {ahead:.1f} s ahead. Synchronise the clocks.")
        if plan.end <= now:
            late = (now - plan.observed) / self._rate
            raise AbotError(
                f"A chunk had expired when it came, {late:.1f} s after its observation."
            )
        return True

    def put(self, plan: Plan) -> None:
        """Run `plan` from its start on."""
        self._first = self._first if self.latest else plan.start
        kept = {k: row for k, row in self._rows.items() if plan.observed <= k < plan.start}
        self.latest, self._rows = plan, kept | dict(enumerate(plan.actions, plan.start))

    def action(self, step: int) -> Floats | None:
        """The action (channels,) for `step`, or None if the robot is to stop."""
        return self._rows.get(step)

    def started(self, step: int) -> bool:
        """Whether the task's first plan has begun by `step`."""
        return self.latest is not None and step >= self._first

    def awaits(self) -> int | None:
        """The step by which the next plan is due, if the robot is not meant to wait for it."""
        return self.latest.end if self.latest and not self.latest.rests else None
