"""The planner's calls to the policy, and how it paces them."""

from dataclasses import replace

import numpy as np
import pytest

from abot_core.policy import Chunk, Observation, Timing
from abot_core.robot import load_robot
from abot_core.timeline import Plan
from abot_policy.pacing import Pacing
from abot_policy.planner import Planner
from abot_policy.task import Step, Task

EMBODIMENT = load_robot("sim_mobile").embodiment
TIMING = Timing(horizon=8, stride=4, prefix=2, max_prefix=4)
SEVEN = np.full(len(EMBODIMENT.channels), 7.0)


class Counting:
    """Row k of the chunk for step s holds 100 s + k, after the committed rows."""

    embodiment = EMBODIMENT

    def __init__(self, scale=1.0, timing=TIMING):
        self.scale, self.timing = scale, timing

    def reset(self, instruction, seed=0):
        self.step, self.committed = -1, []

    def observe(self, observation, executed):
        self.step += 1

    def act(self, committed):
        self.committed.append(committed[:, [0, -1]].tolist())
        rows = np.tile(100.0 * self.step + np.arange(8)[:, None], len(SEVEN)) * self.scale
        return Chunk(np.vstack([committed, rows[len(committed) :]]))


def run(policy, checked=None, overlap=True):
    published, task = [], Task("task", EMBODIMENT, 60.0)
    planner = Planner(
        lambda: policy, lambda plan, *_: published.append(plan), lambda: 50 * 10**9, overlap
    )
    planner.start(task, "go", 0)
    for number in range(9):
        planner.submit(task, Step(number, 100 + number, Observation({}, SEVEN), SEVEN))
        if checked and number == 0:
            planner.checked(task, checked)
    planner.close()
    return published, task


def test_the_planner_commits_the_next_rows_of_the_running_plan():
    plans, _ = run(policy := Counting())
    assert [(plan.start, plan.committed) for plan in plans] == [(100, 2), (104, 2), (108, 2)]
    assert policy.committed == [[[0, 7], [0, 7]], [[4, 4], [5, 5]], [[404, 404], [405, 405]]]


def test_the_committed_rows_are_those_after_limits():
    run(policy := Counting(), Plan("task", 100, 101, np.full((7, len(SEVEN)), 0.25)))
    assert policy.committed[1] == [[0.25, 0.25]] * 2


@pytest.mark.parametrize(
    ("timing", "overlap", "rows"),
    [(TIMING, False, [4, 4, 4]), (Timing(8, 8, 0, 0, lead=3), True, [5, 8])],
)
def test_step_by_step_a_chunk_starts_when_it_is_ready_and_lasts_a_stride(timing, overlap, rows):
    plans, _ = run(Counting(timing=timing), overlap=overlap)
    assert [len(plan.actions) for plan in plans] == rows
    assert {(plan.start, plan.committed, plan.rests) for plan in plans} == {(501, 0, True)}


@pytest.mark.parametrize(("scale", "reason"), [(np.nan, "not finite"), (None, "TypeError")])
def test_a_broken_policy_ends_the_task_and_publishes_nothing(scale, reason):
    plans, task = run(Counting(scale))
    assert not plans
    assert reason in task.ending[1]


@pytest.mark.parametrize(
    ("timing", "seconds", "prefix"),
    [
        (TIMING, 0.03, 2),
        (TIMING, 0.18, 3),
        (TIMING, 0.33, 4),
        (TIMING, 0.5, 0),
        (replace(TIMING, stride=6), 0.18, 0),
    ],
)
def test_as_many_actions_are_committed_as_inference_needs_or_else_none(timing, seconds, prefix):
    pacing = Pacing(timing, 10, overlap=True)
    pacing.took(seconds)
    pacing.decide()
    assert (pacing.overlaps, pacing.prefix()) == (prefix > 0, prefix)
