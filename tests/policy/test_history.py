"""What the policy's history holds, from a Task through the Planner."""

from queue import SimpleQueue

import numpy as np

from abot_core.policy import Chunk, Observation, Timing
from abot_core.robot import load_robot
from abot_policy.planner import Planner
from abot_policy.task import Task

EMBODIMENT = load_robot("sim_arm").embodiment
NAMES = EMBODIMENT.channel_names


class Remembering:
    """Keeps the first channel of all that it has been given since its reset."""

    embodiment, timing = EMBODIMENT, Timing(horizon=8, stride=4, prefix=2, max_prefix=4)

    def reset(self, instruction, seed=0):
        self.history = []

    def observe(self, observation, executed):
        self.history.append((observation.state[0], None if executed is None else executed[0]))

    def act(self, committed):
        self.committed = committed[:, 0].tolist()
        return Chunk(np.full((8, len(NAMES)), -1.0))


def test_after_the_clock_jumps_back_nothing_of_the_first_pass_reaches_the_policy():
    policy, plans = Remembering(), SimpleQueue()
    planner = Planner(lambda: policy, lambda plan, *_: plans.put(plan), int)

    def started(name):
        planner.start(task := Task(name, EMBODIMENT, 60.0), "go", 0)
        task.prepare()
        return task

    def feed(task, index, value):
        task.report(index - 1, dict.fromkeys(NAMES, value))
        for step in task.observe(index, Observation({}, np.full(len(NAMES), value))):
            planner.submit(task, step)

    first = started("first")
    for index in range(100, 105):
        feed(first, index, 1.0)
    assert [plans.get(timeout=60).observed for _ in range(2)] == [100, 104]
    assert policy.committed == [-1, -1]
    feed(first, 100, 2.0)
    assert "jumped by -0.4 s" in first.ending[1]

    second = started("second")
    for index in (105, 106):  # Steps that the first pass has planned for.
        feed(second, index, 2.0)
    planner.close()
    assert policy.history == [(2, 2), (2, 2)]
    assert policy.committed == [2, 2]
