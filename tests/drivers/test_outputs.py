"""Which goals a gripper action gets, from the motions that ArmControl makes of a chunk."""

from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from abot_core.grid import SECOND, Grid
from abot_core.robot import Gripper, load_robot
from abot_core.timeline import Plan
from robot_drivers.arm_control import ArmControl
from robot_drivers.arm_feedback import ArmFeedback
from robot_drivers.outputs.strokes import Strokes, closed_position

ROBOT, FIRST = load_robot("fr3"), 1000
FINGER, OPEN = ROBOT.joints[-1], ROBOT.joints[-1].max


def goals(wishes, horizon=8, stride=4, obstacle=0.0, stop=None, stalls=False, closed=0.0):
    """The (step, goal) that are sent to a finger which starts open, and where it ends up."""
    grid, strokes = Grid(ROBOT.rate), Strokes(FINGER, ROBOT.rate, closed)
    feedback = ArmFeedback(ROBOT, lambda: 0.0)
    feedback.measure({**ROBOT.poses["home"], FINGER.name: OPEN})
    control = ArmControl(ROBOT, SimpleNamespace(check=lambda *_: None), feedback)
    rows = np.tile(feedback.position, (len(wishes), 1))
    rows[:, -1] = wishes
    sent, position, command, running = [], OPEN, OPEN, False
    for tick in range(5 * len(wishes)):
        step, now = tick / 5 - 1, grid.stamp(FIRST - 1) + tick * SECOND // 50
        if stop is not None and step >= stop:
            strokes.hold()
        elif tick % (5 * stride) == 0:
            start, actions = FIRST + tick // 5, rows[tick // 5 :][:horizon]
            plan = Plan(task="task", observed=start, start=start, actions=actions)
            checked, motion = control.follow(plan, now)
            finger = type(motion)(motion.times, motion.positions[:, -1:], motion.velocities[:, -1:])
            strokes.follow(finger, grid.stamp(checked.end))
        if (goal := strokes.goal(now, position)) is not None:
            strokes.sent(goal, position)
            sent.append((step, goal))
            command, running = goal, True
        position += np.clip(max(command, obstacle) - position, -0.001, 0.001)
        if running and abs(position - max(command, obstacle)) < 1e-9:
            strokes.ended(position, stalls and command < obstacle)
            running = False
    return sent, position


@pytest.mark.parametrize(("horizon", "stride"), [(4, 2), (8, 4), (16, 8)])
def test_closing_is_one_goal_that_goes_out_on_time(horizon, stride):
    ((step, goal),), _ = goals([OPEN] * 9 + [0] * 30, horizon, stride, obstacle=0.02)
    assert goal == pytest.approx(0, abs=1e-9)
    assert 8 < step <= 9.2


def test_an_opening_goes_no_further_than_its_chunk():
    sent, _ = goals([0.01] * 14 + [0.015] + [0.02] * 17, stride=8)
    assert max(goal for _, goal in sent) == pytest.approx(0.02)


@pytest.mark.parametrize("closed", [OPEN, None])
def test_a_stroke_is_extended_only_toward_the_end_that_is_known_to_be_closed(closed):
    sent, _ = goals([OPEN] * 6 + [0.03] + [0.025] * 17, stride=8, closed=closed)
    assert min(goal for _, goal in sent) == pytest.approx(0.025)
    dual = load_robot("dual_fr3")
    assert closed_position(dual, dual.grippers[0]) is None
    assert closed_position(ROBOT, ROBOT.grippers[0]) == FINGER.min


def test_a_grip_is_opened_again():
    sent, position = goals([0] * 20 + [OPEN] * 20, obstacle=0.02)
    assert [sent[0][1], sent[-1][1]] == pytest.approx([0, OPEN])
    assert position == pytest.approx(OPEN)


@pytest.mark.parametrize("horizon", [3, 8])
def test_a_half_open_gripper_ends_half_open(horizon):
    sent, position = goals([0.02] * 30, horizon, stride=2)
    assert len(sent) <= 2
    assert position == pytest.approx(0.02, abs=1e-3)


def test_a_stop_sends_nothing_and_the_stroke_ends_in_a_grip():
    sent, position = goals([0] * 6 + [OPEN] * 20, obstacle=0.01, stop=2, horizon=6)
    assert (len(sent), position) == (1, pytest.approx(0.01))
    assert goals([OPEN] * 5 + [0] * 20, stop=3) == ([], OPEN)


@pytest.mark.parametrize(("stalls", "expected"), [(False, [0.015]), (True, [0.015, 0])])
def test_only_a_gripper_that_reports_a_stall_is_told_to_grip_again(stalls, expected):
    sent, _ = goals([0.015] * 16 + [0] * 16, obstacle=0.02, stalls=stalls)
    assert [goal for _, goal in sent] == pytest.approx(expected)


@pytest.mark.parametrize("interface", ["gripper_command", "parallel_gripper_command"])
def test_a_gripper_action_takes_one_joint(interface):
    with pytest.raises(ValueError, match=f"{interface} takes one joint"):
        Gripper(name="hand", topic="/hand", joints=(FINGER, FINGER), interface=interface)


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.integers(0, 999))
def test_noise_neither_floods_the_gripper_nor_loosens_it(seed):
    noise = np.random.default_rng(seed).uniform(-0.1, 0.1, 80) * OPEN
    sent, position = goals(np.repeat([OPEN, 0], 40) + noise, obstacle=0.02)
    assert len(sent) <= 2
    assert all(step > 38 and goal < 0.02 for step, goal in sent)
    assert position == pytest.approx(0.02)
