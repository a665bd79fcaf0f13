"""Runs a policy on a thread of its own, so that a node keeps answering while it thinks."""

import gc
import itertools
import time
import traceback
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from queue import SimpleQueue
from threading import Thread

import numpy as np

from abot_core.embodiment import Floats
from abot_core.errors import AbotError
from abot_core.grid import SECOND, Grid
from abot_core.policy import Chunk, Observation, Policy
from abot_core.timeline import Plan
from abot_policy.pacing import Pacing
from abot_policy.task import Outcome, Step, Task

_HANDOVER = SECOND // 50
"""Nanoseconds that a chunk gets to reach the controllers when the robot is waiting for it."""


class Planner:
    """Makes the calls of the offline evaluation, in its order, and passes each chunk on.

    `load` runs on that thread too, because CUDA graphs belong to a thread; the constructor waits
    for it. `publish` also gets the seconds that the chunk took, and `now` gives ROS time (ns).
    Without `overlap`, the robot rests while the policy thinks.
    """

    def __init__(
        self,
        load: Callable[[], Policy],
        publish: Callable[[Plan, Chunk, float], None],
        now: Callable[[], int],
        overlap: bool = True,
    ) -> None:
        loaded: Future[Policy] = Future()
        self._publish, self._now = publish, now
        self._rows: dict[int, Floats] = {}
        self._previous: Task | None = None
        self._jobs: SimpleQueue[tuple[Task, Callable[[], None]] | None] = SimpleQueue()
        self._thread = Thread(target=self._work, args=(load, loaded), name="planner", daemon=True)
        self._thread.start()
        self.policy = loaded.result()
        self._grid = Grid(self.policy.embodiment.rate)
        self.pacing = Pacing(self.policy.timing, self.policy.embodiment.rate, overlap)

    def start(self, task: Task, instruction: str, seed: int) -> None:
        """Reset the policy, and then mark `task` as prepared."""
        self._jobs.put((task, partial(self._reset, task, instruction, seed)))

    def submit(self, task: Task, step: Step) -> None:
        """Queue a step. Those of a task that has ended are dropped."""
        self._jobs.put((task, partial(self._step, task, step)))

    def checked(self, task: Task, plan: Plan) -> None:
        """Take a plan as it is after limits, so that the next prefix is what really runs."""
        self._jobs.put((task, partial(self._remember, plan)))

    def close(self) -> None:
        """Finish the queue. A policy that hangs is left behind."""
        self._jobs.put(None)
        self._thread.join(timeout=2.0)

    def _work(self, load: Callable[[], Policy], loaded: "Future[Policy]") -> None:
        try:
            loaded.set_result(load())
        except Exception as error:
            loaded.set_exception(error)
            return
        for task, job in iter(self._jobs.get, None):
            try:
                if not task.ending:
                    job()
            except AbotError as error:
                task.end(Outcome.FAULT, str(error))
            except Exception as error:
                traceback.print_exc()
                task.end(Outcome.FAULT, f"The policy failed: {error!r}")

    def _reset(self, task: Task, instruction: str, seed: int) -> None:
        pacing, previous, self._previous = self.pacing, self._previous, task
        if previous and previous.ending and previous.ending[0] == Outcome.FAULT:
            pacing.forget()
        if pacing.needs_trial:
            # The first call of all is slow, so a slow one is tried again.
            for _ in range(2):
                pacing.forget()
                pacing.took(self._trial(instruction))
                pacing.decide()
                if pacing.overlaps:
                    break
        pacing.decide()
        self.policy.reset(instruction, seed)
        gc.collect()
        gc.freeze()  # A reset can import a text encoder's libraries.
        self._rows = {}
        task.prepare(None if pacing.overlaps else self.policy.timing)

    def _trial(self, instruction: str) -> float:
        """The seconds that a chunk takes, on blank images."""
        embodiment = self.policy.embodiment
        images = {v.name: np.zeros((v.height, v.width, 3), np.uint8) for v in embodiment.views}
        state = np.zeros(len(embodiment.channels), np.float32)
        self.policy.reset(instruction)
        began = time.monotonic()
        self.policy.observe(Observation(images, state), None)
        self.policy.act(np.tile(state, (self.policy.timing.prefix, 1)))
        return time.monotonic() - began

    def _step(self, task: Task, step: Step) -> None:
        policy, timing, pacing = self.policy, self.policy.timing, self.pacing
        began = time.monotonic()
        task.thinking(pacing.patience())
        policy.observe(step.observation, step.executed)
        if timing.plans_at(step.number):
            committed = self._committed(step, pacing.prefix())
            chunk = policy.act(committed)
            if not np.isfinite(chunk.actions).all():
                raise AbotError("The policy gave an action that is not finite.")
            pacing.took(seconds := time.monotonic() - began)
            plan = Plan(task.id, step.index, step.index, chunk.actions, len(committed))
            if not pacing.overlaps:
                rows = next(k for k in itertools.count(1) if timing.plans_at(step.number + k))
                ready = self._now() + _HANDOVER + round(self._grid.dt * SECOND / 2)
                start = self._grid.index(ready) + 1
                plan = Plan(task.id, step.index, start, chunk.actions[:rows], rests=True)
            self._rows = dict(enumerate(plan.actions, plan.start))
            task.planned(plan, seconds, chunk.progress)
            if not task.ending:
                self._publish(plan, chunk, seconds)
        task.thinking(None)

    def _committed(self, step: Step, count: int) -> Floats:
        """The actions (count, channels) that run from `step` on. Without a row, the robot holds."""
        rows, row = [], step.executed
        for index in range(step.index, step.index + count):
            rows.append(row := self._rows.get(index, self.policy.embodiment.hold(row)))
        return np.array(rows, np.float32).reshape(count, len(row))

    def _remember(self, plan: Plan) -> None:
        if plan.end - 1 == max(self._rows, default=None):
            self._rows.update(enumerate(plan.actions, plan.start))
