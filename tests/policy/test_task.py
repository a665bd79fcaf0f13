"""A task's count of steps and its watchdogs, and the planner's calls to the policy."""

import numpy as np
import pytest

from abot_core.policy import Chunk, Observation, Timing
from abot_core.robot import load_robot
from abot_policy.planner import Planner
from abot_policy.task import Outcome, Step, Task

EMBODIMENT = load_robot("sim_mobile").embodiment
NAMES = EMBODIMENT.channel_names


def seen(value):
    return Observation({}, np.full(len(NAMES), value, np.float32))


def sent(value, names=NAMES):
    return dict.fromkeys(names, value)


@pytest.fixture
def clock():
    return [0.0]


@pytest.fixture
def task(clock):
    """Has run step 0 at index 100, and has one second."""
    task = Task("task", EMBODIMENT, 1.0, lambda: clock[0])
    task.prepared = True
    task.report(99, sent(0))
    (first,) = task.observe(100, seen(100))
    assert (first.number, first.index, first.executed) == (0, 100, None)
    return task


def test_step_0_waits_for_the_policy_and_for_every_executor():
    task = Task("task", EMBODIMENT, 1.0)
    task.report(99, sent(0))
    assert not task.observe(100, seen(0))
    task.prepared = True
    task.report(100, sent(0, NAMES[:2]))
    assert not task.observe(101, seen(0))
    task.report(101, sent(0))
    assert task.observe(102, seen(0))[0].number == 0


def test_step_0_stands_at_the_commands_in_force_and_not_at_the_measured_state():
    task = Task("task", EMBODIMENT, 1.0)
    task.prepared = True
    task.report(99, sent(0.25))
    (step,) = task.observe(100, seen(0.5))
    assert step.standing.tolist() == [0] * 2 + [0.25] * 7


def test_the_longest_timeout_does_not_overflow():
    task = Task("task", EMBODIMENT, 1e308)
    task.prepared = True
    task.report(99, sent(0))
    assert task.observe(100, seen(0))


def test_a_step_waits_for_what_was_really_sent(task):
    task.report(100, sent(0.3, NAMES[:2]))
    assert not task.observe(101, seen(101))
    (step,) = task.report(100, sent(0.7, NAMES[2:]))
    assert step.executed.tolist() == pytest.approx([0.3] * 2 + [0.7] * 7)


def test_missed_ticks_keep_the_count_of_steps(task):
    task.report(100, sent(0.5))
    task.report(102, sent(0.25))
    steps = task.observe(103, seen(103))
    assert [(s.number, s.index, s.executed[0]) for s in steps] == [
        (1, 101, 0.5),
        (2, 102, 0.5),
        (3, 103, 0.25),
    ]
    assert not task.observe(103, seen(103))
    assert not task.ending


def test_the_timeout_counts_steps(task):
    for index in range(101, 115):
        task.report(index - 1, sent(0))
        task.observe(index, seen(0))
    assert (task.ending[0], task.steps) == (Outcome.TIMEOUT, 10)


@pytest.mark.parametrize("index", [50, 36_100])
def test_a_jump_of_the_clock_ends_the_task(task, index):
    assert not task.observe(index, seen(0))
    assert "jumped" in task.ending[1]


@pytest.mark.parametrize("quiet", ["observations", "base.linear_x", "chunk"])
def test_silence_ends_the_task_and_is_named(task, clock, quiet):
    clock[0] = 1.0
    task.check()
    assert not task.ending
    clock[0] = 3.0
    task.report(100, sent(0, [name for name in NAMES if name != quiet]))
    if quiet != "observations":
        task.observe(101, seen(0))
    if quiet != "chunk":
        task.planned(0.04)
    task.check()
    assert task.ending[0] == Outcome.FAULT
    assert quiet in task.ending[1]


class Counting:
    """Row k of the chunk for step s holds 100 s + k, after the committed rows."""

    embodiment, timing = EMBODIMENT, Timing(horizon=8, stride=4, prefix=2, max_prefix=4)

    def __init__(self, scale=1.0):
        self.scale, self.committed = scale, []

    def reset(self, instruction, seed=0):
        self.step = -1

    def observe(self, observation, executed):
        self.step += 1

    def act(self, committed):
        self.committed.append(committed[:, [0, -1]].tolist())
        rows = np.tile(100.0 * self.step + np.arange(8)[:, None], len(NAMES)) * self.scale
        return Chunk(np.vstack([committed, rows[len(committed) :]]))


def plan(policy, task):
    published = []
    planner = Planner(lambda: policy, lambda task, index, chunk: published.append(index))
    planner.start(task, "go", 0)
    for number in range(9):
        standing = None if number else EMBODIMENT.hold(seen(7).state)
        planner.submit(task, Step(number, 100 + number, seen(8), None, standing))
    planner.close()
    return published


def test_the_planner_commits_the_next_rows_of_the_running_plan(task):
    policy = Counting()
    assert plan(policy, task) == [100, 104, 108]
    assert policy.committed == [[[0, 7], [0, 7]], [[4, 4], [5, 5]], [[404, 404], [405, 405]]]


@pytest.mark.parametrize(("scale", "reason"), [(np.nan, "not finite"), (None, "TypeError")])
def test_a_broken_policy_ends_the_task_and_publishes_nothing(task, scale, reason):
    assert not plan(Counting(scale), task)
    assert reason in task.ending[1]
