"""One task's count of steps and its watchdogs."""

import time
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from enum import Enum

import numpy as np

from abot_core.embodiment import Embodiment, Floats
from abot_core.policy import Observation

SILENCE = 2.0
"""Seconds without observations, reports or chunks after which a task ends.

The robot has stopped long before, at the end of its last chunk. A shorter gap is only a pause.
"""
PREPARATION = 120.0
"""Seconds that a policy may take to start, which can include loading a text encoder."""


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
    executed: Floats | None
    standing: Floats | None = None
    """At step 0, the action that leaves the executors' commands as they are, grip included."""


class Task:
    """Joins observations with what the executors sent, into a sequence of steps without gaps.

    The planner's thread sets `prepared` and calls `planned` and `end`. The rest is for one thread.
    """

    def __init__(
        self,
        identifier: str,
        embodiment: Embodiment,
        timeout: float,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self.id = identifier
        self.prepared = False
        self.steps = 0
        self.inference_time = 0.0
        self.ending: tuple[Outcome, str] | None = None
        self._embodiment = embodiment
        self._names = embodiment.channel_names
        self._timeout = timeout
        self._clock = clock
        self._created = self._observed = self._planned = clock()
        self._reported = dict.fromkeys(self._names, self._created)
        self._reports: dict[int, dict[str, float]] = {}
        self._waiting: deque[tuple[int, Observation]] = deque()
        self._latest: int | None = None
        self._executed: Floats | None = None

    def end(self, outcome: Outcome, reason: str) -> None:
        """End the task. The first reason stands."""
        self.ending = self.ending or (outcome, reason)

    def planned(self, seconds: float) -> None:
        """Note that a chunk is out, and how long it took."""
        self._planned, self.inference_time = self._clock(), seconds

    def report(self, index: int, sent: Mapping[str, float]) -> list[Step]:
        """Take an executor's command for a step, by channel. Returns the steps that are ready."""
        self._reports.setdefault(index, {}).update(sent)
        self._reported.update(dict.fromkeys(sent, self._clock()))
        return self._ready()

    def observe(self, index: int, observation: Observation) -> list[Step]:
        """Take the observation of a step. Returns the steps that are ready.

        Step 0 waits for the policy and for every executor. A lost observation is replaced by the
        next one, so that the policy's count of steps stays that of the clock.
        """
        self._observed = self._clock()
        if self._latest is None:
            if self.prepared and self._complete(index - 1):
                self._latest, self._planned = index - 1, self._observed
            else:
                self._forget(index - 1)
                return []
        gap = (index - self._latest) / self._embodiment.rate
        if not 0 <= gap <= SILENCE:
            self.end(Outcome.FAULT, f"The observations' stamps jumped by {gap:+.1f} s.")
            return []
        self._waiting.extend((i, observation) for i in range(self._latest + 1, index + 1))
        self._latest = index
        return self._ready()

    def check(self) -> None:
        """End the task if something that it depends on has gone quiet."""
        now = self._clock()
        if self._latest is None and now - self._created > PREPARATION:
            self.end(Outcome.FAULT, f"The task did not start within {PREPARATION:g} s.")
        elif not self.prepared:
            return  # Loading a library can hold up this thread too, which would look like silence.
        elif now - self._observed > SILENCE:
            self.end(Outcome.FAULT, "No observations arrive. camera_node logs what it lacks.")
        elif quiet := [name for name, heard in self._reported.items() if now - heard > SILENCE]:
            self.end(Outcome.FAULT, f"No executor reports on {', '.join(quiet)}.")
        elif self._latest is not None and now - self._planned > SILENCE:
            self.end(Outcome.FAULT, f"The policy made no chunk for {SILENCE:g} s.")

    def _ready(self) -> list[Step]:
        ready = []
        while self._waiting and not self.ending:
            index, _ = self._waiting[0]
            if self.steps >= self._timeout * self._embodiment.rate - 1e-9:
                self.end(Outcome.TIMEOUT, f"The time limit of {self._timeout:g} s has passed.")
            elif self._executed is None:
                sent = self._reports[index - 1]
                self._executed = self._embodiment.hold(np.array([sent[n] for n in self._names]))
                ready.append(replace(self._release(None), standing=self._executed))
            elif self._complete(index - 1) or len(self._waiting) > 1:
                # An executor that missed a step has left its previous command in force.
                sent = dict(zip(self._names, self._executed, strict=True))
                sent.update(self._reports.get(index - 1, {}))
                self._executed = np.array([sent[name] for name in self._names], np.float32)
                ready.append(self._release(self._executed))
            else:
                break
        return ready

    def _release(self, executed: Floats | None) -> Step:
        index, observation = self._waiting.popleft()
        self._forget(index)
        self.steps += 1
        return Step(self.steps - 1, index, observation, executed)

    def _complete(self, index: int) -> bool:
        return self._reports.get(index, {}).keys() >= set(self._names)

    def _forget(self, before: int) -> None:
        self._reports = {i: sent for i, sent in self._reports.items() if i >= before}
