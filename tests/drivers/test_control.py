"""The base's and the arm's plain classes."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from abot_core.robot import load_robot
from abot_core.timeline import Timeline
from robot_drivers.arm_control import ArmControl
from robot_drivers.base_control import BaseControl

ROBOT = load_robot("sim_mobile")
NAMES, DT = ROBOT.embodiment.channel_names, 1 / ROBOT.rate
MIDDLE = {joint.name: (joint.min + joint.max) / 2 for joint in ROBOT.joints}
LOW, HIGH, SPEED, ACCELERATION = np.array(
    [(joint.min, joint.max, joint.speed, joint.acceleration) for joint in ROBOT.joints]
).T

values = st.floats(-3, 3, width=32) | st.floats(width=32, allow_nan=False, allow_infinity=False)
chunks = arrays(np.float32, (8, len(NAMES)), elements=values)
schedules = st.lists(st.tuples(chunks, st.integers(1, 12)), min_size=1, max_size=4)
"""Chunks, each with the steps until the next one."""


def following():
    timeline = Timeline(ROBOT.embodiment, lambda: 0.0)
    timeline.follow("task")
    return timeline


def offer(timeline, step, actions):
    timeline.offer(timeline.task, step, NAMES, np.ravel(actions), step)


def arm_at(timeline, positions=MIDDLE):
    arm = ArmControl(ROBOT, timeline, lambda: 0.0)
    arm.measure(positions)
    return arm


@given(schedules)
def test_the_base_keeps_its_limits_and_falls_silent_at_rest(schedule):
    timeline, base = following(), ROBOT.base
    control, step, sent = BaseControl(base, ROBOT.rate, timeline), 100, []
    for actions, steps in [*schedule, (None, 20)]:
        if actions is not None:
            offer(timeline, step, actions)
        sent += [control.tick(tick) for tick in range(5 * step, 5 * (step + steps))]
        step += steps
    assert sent[-1] is None
    assert not any(a.any() for a, b in pairwise(sent) if a is not None and b is None)
    twists = np.array([(0, 0), *((0, 0) if twist is None else twist for twist in sent)])
    assert (np.abs(twists) <= np.array([base.speed, base.turn_rate]) + 1e-9).all()
    allowed = np.array([base.acceleration, base.turn_acceleration]) * DT / 5
    assert (np.abs(np.diff(twists, axis=0)) <= allowed + 1e-9).all()


def test_the_base_reports_the_limited_wish_and_brakes_within_a_step():
    timeline = following()
    control = BaseControl(ROBOT.base, ROBOT.rate, timeline)
    assert control.tick(499) is None
    offer(timeline, 100, np.ones((8, len(NAMES))))
    speeds = [control.tick(tick)[0] for tick in range(500, 503)]
    assert control.wanted.tolist() == [0.5, 0.5]
    timeline.follow("")
    assert control.tick(503)[0] < speeds[-1] < 0.5


@given(schedules, st.booleans())
def test_the_arm_keeps_its_limits_and_every_trajectory_ends_at_rest(schedule, cancel):
    timeline = following()
    arm, step, path = arm_at(timeline), 100, [list(MIDDLE.values())]
    for actions, steps in [*schedule, (None, 20)]:
        if actions is not None:
            offer(timeline, step, actions)
        elif cancel:
            timeline.follow("")
        if trajectory := arm.replan(step):
            latest = trajectory
            assert not trajectory.point_velocities()[-1].any()
            assert (np.abs(trajectory.point_velocities()) <= SPEED + 1e-9).all()
        path += [latest.at(step + k)[0] for k in range(steps)]
        step += steps
    velocities = np.diff(path, axis=0) / DT
    assert ((path >= LOW - 1e-9) & (path <= HIGH + 1e-9)).all()
    assert (np.abs(velocities) <= SPEED + 1e-6).all()
    assert (np.abs(np.diff(velocities, axis=0)) <= ACCELERATION * DT + 1e-6).all()
    assert not velocities[-1].any()


@pytest.mark.parametrize("stopped_at", [107, 130])
def test_a_stop_keeps_the_grippers_command_and_not_its_position(stopped_at):
    timeline = following()
    arm = arm_at(timeline)
    offer(timeline, 100, np.tile([0, 0, *list(MIDDLE.values())[:-1], 0], (8, 1)))
    sent = arm.replan(100)
    arm.measure({"gripper": 0.02})
    timeline.follow("")
    sent = arm.replan(stopped_at) or sent
    assert sent.positions[-1, -1] == pytest.approx(0)


def test_a_new_task_starts_from_where_the_arm_is_now():
    timeline = following()
    arm = arm_at(timeline)
    offer(timeline, 100, np.zeros((8, len(NAMES))))
    arm.replan(100)
    arm.measure({"shoulder_pan": 1.0})
    timeline.follow("next")
    assert arm.replan(200) is None
    offer(timeline, 200, np.zeros((8, len(NAMES))))
    assert arm.replan(200).positions[0, 0] == 1.0


@pytest.mark.parametrize(("measured", "start"), [(0.021, 0.0), (0.026, 0.026)])
def test_a_new_task_keeps_the_grippers_hold_unless_it_was_opened_since(measured, start):
    timeline = following()
    arm = arm_at(timeline)
    closed = np.tile([0, 0, *list(MIDDLE.values())[:-1], 0], (8, 1))
    offer(timeline, 100, closed)
    arm.replan(100)
    arm.measure({"gripper": 0.02})
    timeline.follow("")
    arm.measure({"gripper": measured})
    timeline.follow("next")
    assert arm.commanded(199)[-1] == pytest.approx(start)
    offer(timeline, 200, closed)
    assert arm.replan(200).positions[:, -1].max() == pytest.approx(start)


def test_the_arm_does_not_start_from_an_unknown_position():
    timeline = following()
    arm = arm_at(timeline, {"elbow": 1.0})
    offer(timeline, 100, np.zeros((8, len(NAMES))))
    assert arm.replan(100) is None
    assert "joint state" in timeline.fault
