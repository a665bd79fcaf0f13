"""One task's sequence of steps."""

import math
import time
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum

import numpy as np

from abot_core.embodiment import Embodiment, Floats
from abot_core.policy import Observation, Timing
from abot_core.timeline import Plan
from abot_core.watchdog import Clock

PREPARATION = 120.0
"""Seconds that a policy may take to start or for its first chunk. It may load a text encoder."""
_GAP = 2.0
"""Seconds that a prepared task waits for the other nodes, and the longest gap between stamps."""


class Outcome(Enum):
    """How a task ends. The names are those in the result of RunTask."""

    CANCELED = "canceled"
    TIMEOUT = "timeout"
    FAULT = "fault"


@dataclass(frozen=True)
class Step:
    """The policy's input for step `number` of a task, which is `index` on the robot's grid."""

    number: int
    index: int
    observation: Observation
    executed: Floats
    """What the executors sent in the step before. At step 0, that is their hold, grip included."""
    late: int = 0
    """Steps by which the observation is later than `index`, because the step's own was lost."""


class Task:
    """Joins observations with what the executors sent, into a sequence of steps without gaps.

    When the robot rests between chunks, those pauses are left out of the sequence. The planner's
    thread calls `prepare`, `thinking`, `planned` and `end`. The rest is for one other thread.
    """

    def __init__(
        self, identifier: str, embodiment: Embodiment, timeout: float, clock: Clock = time.monotonic
    ) -> None:
        self.id = identifier
        self.steps = 0
        self.inference_time = 0.0
        self.progress: float | None = None
        self.ending: tuple[Outcome, str] | None = None
        self._embodiment, self._names = embodiment, embodiment.channel_names
        self._timeout, self._clock = timeout, clock
        self._prepared = False
        self._heard = clock()
        self._thinking: tuple[float, float] | None = clock(), PREPARATION
        self._reports: dict[int, dict[str, float]] = {}
        self._moving: set[int] = set()
        self._waiting: deque[tuple[int, Observation, int]] = deque()
        self._first = self._latest = 0
        self._in_force: Floats = np.zeros(len(self._names), np.float32)
        self._resting: Timing | None = None
        self._paused = False
        self._plan: Plan | None = None

    def end(self, outcome: Outcome, reason: str) -> None:
        """End the task. The first reason stands."""
        self.ending = self.ending or (outcome, reason)

    def prepare(self, resting: Timing | None = None) -> None:
        """Let the steps begin. With `resting`, the robot waits at each step where a plan is due."""
        self._resting, self._heard, self._thinking = resting, self._clock(), None
        self._prepared = True

    def thinking(self, patience: float | None) -> None:
        """Note that the policy has begun work that may take so many seconds; None once done."""
        self._thinking = (self._clock(), min(patience, PREPARATION)) if patience else None

    def planned(self, plan: Plan, seconds: float, progress: float | None = None) -> None:
        """Note that a chunk is ready, how long it took, and its estimate of the share done."""
        self.progress = progress
        self._plan, self.inference_time, self._paused = plan, seconds, False

    def report(self, index: int, sent: Mapping[str, float], moving: bool = False) -> list[Step]:
        """Take an executor's command for a step, by channel. Returns the steps that are ready."""
        self._reports.setdefault(index, {}).update(sent)
        if moving:
            self._moving.add(index)
        return self._ready()

    def observe(self, index: int, observation: Observation) -> list[Step]:
        """Take the observation of a step. Returns the steps that are ready.

        Step 0 waits for the policy and for every executor. A lost observation is replaced by the
        next one, so that the policy's count of steps stays that of the clock.
        """
        if not self.steps:
            if not (self._prepared and self._complete(index - 1)) or index - 1 in self._moving:
                self._forget(index - 1)
                return []
            self._first, self._latest = index, index - 1
        self._heard = self._clock()
        gap = (index - self._latest) / self._embodiment.rate
        if not 0 <= gap <= _GAP:
            self.end(Outcome.FAULT, f"The observations' stamps jumped by {gap:+.1f} s.")
            return []
        new = range(self._latest + 1, index + 1)
        self._waiting.extend((i, observation, index - i) for i in new)
        self._latest = index
        return self._ready()

    def check(self, problem: str) -> None:
        """End the task if the policy hangs, or for a `problem` that the other nodes have."""
        now = self._clock()
        began, patience = self._thinking or (now, math.inf)
        if problem and self.steps:
            self.end(Outcome.FAULT, problem)
        elif now - began > patience:
            self.end(Outcome.FAULT, f"Inference hangs: no answer within {patience:.3g} s.")
        elif self._prepared and now - self._heard > _GAP:
            self.end(Outcome.FAULT, problem or "Observations or the executors' reports are lost.")

    def _ready(self) -> list[Step]:
        ready = []
        while self._waiting and not self.ending:
            index, observation, late = self._waiting[0]
            if index - self._first >= self._timeout * self._embodiment.rate - 1e-9:
                self.end(Outcome.TIMEOUT, f"The time limit of {self._timeout:g} s has passed.")
                break
            if not self._complete(index - 1) and len(self._waiting) == 1:
                break
            self._waiting.popleft()
            if self._counts(index):
                ready.append(Step(self.steps, index, observation, self._in_force, late))
                self._paused = bool(self._resting and self._resting.plans_at(self.steps))
                self.steps += 1
            self._forget(index)
        return ready

    def _counts(self, index: int) -> bool:
        """Take the report of the step before `index`. False within a pause."""
        plan = self._plan if self._resting else None
        if self._paused or (plan and index <= plan.start):
            return False
        if not plan or index <= plan.end:
            # An executor that missed a step has left its previous command in force.
            sent = dict(zip(self._names, self._in_force, strict=True))
            sent.update(self._reports.get(index - 1, {}))
            self._in_force = np.array([sent[name] for name in self._names], np.float32)
        # The next plan is made from the robot at rest, which is where it will start.
        return not plan or index < plan.end or index - 1 not in self._moving

    def _complete(self, index: int) -> bool:
        return self._reports.get(index, {}).keys() >= set(self._names)

    def _forget(self, before: int) -> None:
        self._reports = {i: sent for i, sent in self._reports.items() if i >= before}
        self._moving = {i for i in self._moving if i >= before}
