"""A task's count of steps, and its watchdogs."""

import numpy as np
import pytest

from abot_core.policy import Observation, Timing
from abot_core.robot import load_robot
from abot_core.timeline import Plan
from abot_policy.task import Outcome, Task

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
    task.prepare()
    task.report(99, sent(0))
    (first,) = task.observe(100, seen(100))
    assert (first.number, first.index, first.executed.any()) == (0, 100, False)
    return task


def test_step_0_waits_for_the_policy_and_for_every_executor():
    task = Task("task", EMBODIMENT, 1.0)
    task.report(99, sent(0))
    assert not task.observe(100, seen(0))
    task.prepare()
    task.report(100, sent(0, NAMES[:2]))
    assert not task.observe(101, seen(0))
    task.report(101, sent(0))
    assert task.observe(102, seen(0))[0].number == 0


def test_step_0_stands_at_the_commands_in_force_and_not_at_the_measured_state():
    task = Task("task", EMBODIMENT, 1.0)
    task.prepare()
    task.report(99, sent(0.25))
    (step,) = task.observe(100, seen(0.5))
    assert step.executed.tolist() == [0.25] * 9


def test_the_longest_timeout_does_not_overflow():
    task = Task("task", EMBODIMENT, 1e308)
    task.prepare()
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
    assert [s.index + s.late for s in steps] == [103] * 3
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


def test_a_problem_ends_a_running_task_at_once_and_a_waiting_one_if_it_lasts(task, clock):
    waiting = Task("task", EMBODIMENT, 1.0, lambda: clock[0])
    waiting.prepare()
    for each in (task, waiting):
        each.check("The camera.")
    assert (task.ending, waiting.ending) == ((Outcome.FAULT, "The camera."), None)
    clock[0] = 3.0
    waiting.check("The camera.")
    assert waiting.ending == task.ending


def test_inference_that_hangs_ends_the_task(task, clock):
    task.thinking(1.0)
    clock[0] = 0.9
    task.check("")
    assert not task.ending
    clock[0] = 1.1
    task.check("")
    assert "hangs" in task.ending[1]


def test_step_by_step_the_policy_sees_no_pause_and_plans_from_rest():
    task = Task("task", EMBODIMENT, 60.0)
    task.prepare(Timing(horizon=4, stride=4, prefix=0, max_prefix=0))
    steps = []
    for index in range(100, 125):
        if index == 108:
            task.planned(Plan("task", 100, 110, np.zeros((4, len(NAMES))), rests=True), 0.8)
        task.report(index - 1, sent(index - 1), moving=110 <= index - 1 < 116)
        steps += task.observe(index, seen(index))
    assert [(s.number, s.index, s.executed[0]) for s in steps] == [
        (0, 100, 99),
        (1, 111, 110),
        (2, 112, 111),
        (3, 113, 112),
        (4, 117, 113),
    ]
