"""Runs a policy on a thread of its own, so that a node keeps answering while it thinks."""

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
from abot_core.policy import Chunk, Policy
from abot_core.remote_policy import RemotePolicy
from abot_policy.task import SILENCE, Outcome, Step, Task


class Planner:
    """Makes the calls of the offline evaluation, in its order, and passes each chunk on.

    `load` runs on that thread too, because CUDA graphs belong to a thread; the constructor waits
    for it. `publish` gets the task, the grid index of the chunk's row 0, and the chunk.
    """

    def __init__(
        self, load: Callable[[], Policy], publish: Callable[[Task, int, Chunk], None]
    ) -> None:
        loaded: Future[Policy] = Future()
        self._publish = publish
        self._plan: Floats = np.zeros((0, 0))
        self._jobs: SimpleQueue[tuple[Task, Callable[[], None]] | None] = SimpleQueue()
        self._thread = Thread(target=self._work, args=(load, loaded), name="planner", daemon=True)
        self._thread.start()
        self.policy = loaded.result()

    def start(self, task: Task, instruction: str, seed: int) -> None:
        """Reset the policy, and then mark `task` as prepared."""
        self._jobs.put((task, partial(self._reset, task, instruction, seed)))

    def submit(self, task: Task, step: Step) -> None:
        """Queue a step. Those of a task that has ended are dropped."""
        self._jobs.put((task, partial(self._step, task, step)))

    def close(self) -> None:
        """Finish the queue. A policy that hangs is left behind."""
        self._jobs.put(None)
        self._thread.join(timeout=2.0)

    def _work(self, load: Callable[[], Policy], loaded: "Future[Policy]") -> None:
        try:
            loaded.set_result(policy := load())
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
        if isinstance(policy, RemotePolicy):
            policy.close()

    def _reset(self, task: Task, instruction: str, seed: int) -> None:
        self.policy.reset(instruction, seed)
        task.prepared = True

    def _step(self, task: Task, step: Step) -> None:
        policy, timing = self.policy, self.policy.timing
        if step.standing is not None:
            self._plan = np.tile(step.standing, (timing.prefix, 1))
        policy.observe(step.observation, step.executed)
        if timing.plans_at(step.number):
            if task.steps - step.number > timing.horizon + SILENCE * policy.embodiment.rate:
                raise AbotError("The policy is too slow: its chunks expire before they are made.")
            began = time.monotonic()
            chunk = policy.act(self._plan[: timing.prefix])
            if not np.isfinite(chunk.actions).all():
                raise AbotError("The policy gave an action that is not finite.")
            task.planned(time.monotonic() - began)
            self._plan = chunk.actions
            if not task.ending:
                self._publish(task, step.index, chunk)
        self._plan = self._plan[1:]
