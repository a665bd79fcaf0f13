"""The base's and the arm's plain classes."""

from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from abot_core.errors import AbotError
from abot_core.grid import SECOND
from abot_core.guard import Guard
from abot_core.robot import load_robot
from abot_core.timeline import Plan, Timeline
from robot_drivers.arm_command import LEAD
from robot_drivers.arm_control import ArmControl
from robot_drivers.arm_feedback import ArmFeedback
from robot_drivers.base_control import BaseControl

ROBOT = load_robot("sim_mobile")
NAMES, DT, STEP, MS = ROBOT.embodiment.channel_names, 0.1, SECOND // 10, SECOND // 1000
START = np.array([0, -0.7, 1.3, 0.9, 0, 0, 0.03])
HOLD = np.tile([0, 0, *START], (8, 1))
UNCHECKED = SimpleNamespace(check=lambda path, others: None)

values = st.floats(-3, 3, width=32) | st.floats(width=32, allow_nan=False, allow_infinity=False)
chunks = arrays(np.float32, (8, len(NAMES)), elements=values)


def with_acceleration(acceleration):
    (arm,) = ROBOT.groups
    joints = tuple(joint.model_copy(update={"acceleration": acceleration}) for joint in arm.joints)
    return ROBOT.model_copy(update={"groups": (arm.model_copy(update={"joints": joints}),)})


def following():
    timeline = Timeline(ROBOT.embodiment)
    timeline.follow("task")
    return timeline


def plan(step, actions, **options):
    return Plan("task", step, step, np.array(actions), **options)


class Arm:
    """An ArmControl with the controller that gets its motions, LEAD after they are made."""

    def __init__(self, robot=ROBOT, guard=UNCHECKED):
        self.robot, self.feedback = robot, ArmFeedback(robot, lambda: 0.0)
        self.control, self.sent = ArmControl(robot, guard, self.feedback), []
        self.measure(START)

    def measure(self, positions):
        self.feedback.measure(dict(zip(NAMES[2:], positions, strict=True)))

    def follow(self, plan, now):
        if followed := self.control.follow(plan, now):
            self.sent.append((now + LEAD, followed[1]))
            return followed[0]
        return None

    def brake(self, now):
        if motion := self.control.brake(now):
            self.sent.append((now + LEAD, motion))

    def path(self):
        """The controller's set points (time, joints), every 5 ms from 10 s until it rests."""
        times = range(10 * SECOND, self.sent[-1][1].end + STEP, 5 * MS)
        current = (next((m for t, m in self.sent[::-1] if t <= time), None) for time in times)
        return np.array([m.at(t)[0] if m else START for t, m in zip(times, current, strict=True)])

    def assert_within_limits(self):
        limits = [(j.min, j.max, j.speed, j.acceleration) for j in self.robot.joints]
        (low, high, speed, acceleration), path = np.array(limits).T, self.path()
        assert ((path >= low - 1e-7) & (path <= high + 1e-7)).all()
        assert (np.abs(np.diff(path, axis=0)) / 0.005 <= speed + 1e-5).all()
        assert (np.abs(np.diff(path, 2, axis=0)) / 0.005**2 <= acceleration + 1e-2).all()
        assert not any(motion.velocities[-1].any() for _, motion in self.sent)


@given(st.lists(st.tuples(chunks, st.integers(1, 12)), min_size=1, max_size=4))
def test_the_base_keeps_its_limits_and_falls_silent_at_rest(schedule):
    timeline, base = following(), ROBOT.base
    control, step, sent = BaseControl(base, ROBOT.rate, timeline), 100, []
    for actions, steps in [*schedule, (None, 20)]:
        if actions is not None:
            timeline.put(plan(step, actions))
        sent += [control.tick(tick) for tick in range(5 * step, 5 * (step + steps))]
        step += steps
    assert sent[-1] is None
    assert not any(a.any() for a, b in pairwise(sent) if a is not None and b is None)
    twists = np.array([(0, 0), *((0, 0) if twist is None else twist for twist in sent)])
    assert (np.abs(twists) <= np.array([base.speed, base.turn_rate]) + 1e-9).all()
    allowed = np.array([base.acceleration, base.turn_acceleration]) * DT / 5
    assert (np.abs(np.diff(twists, axis=0)) <= allowed + 1e-9).all()


def test_the_base_reports_the_limited_wish_and_brakes_between_ticks():
    timeline = following()
    control = BaseControl(ROBOT.base, ROBOT.rate, timeline)
    assert control.tick(499) is None
    timeline.put(plan(100, np.ones((8, len(NAMES)))))
    speeds = [control.tick(tick)[0] for tick in range(500, 503)]
    assert control.wanted.tolist() == [0.5, 0.5]
    timeline.follow("")
    assert control.brake(10_045 * MS)[0] == pytest.approx(speeds[-1] - 1.5 * 0.005)
    assert control.tick(503)[0] == pytest.approx(speeds[-1] - 1.5 * 0.02)


def test_without_a_next_plan_base_and_arm_brake_before_the_actions_run_out():
    actions = HOLD.copy()
    actions[:, 0], actions[:, 2] = 0.3, 0.05 * np.arange(8)
    timeline, arm = following(), Arm()
    timeline.put(arm.follow(plan(100, actions), 100 * STEP))
    base = BaseControl(ROBOT.base, ROBOT.rate, timeline)
    *_, before, last = (base.tick(tick) for tick in range(500, 540))
    assert last[0] < before[0] == pytest.approx(0.3)
    assert arm.control.motion.at(108 * STEP)[1][0] < 0.3 < arm.control.motion.at(107 * STEP)[1][0]


@given(
    st.sampled_from([2.0, 15.0]),
    st.lists(st.tuples(chunks, st.integers(0, 8), st.integers(1, 1200)), min_size=1, max_size=4),
    st.booleans(),
    st.booleans(),
)
def test_the_arm_keeps_its_limits_at_every_instant(acceleration, schedule, cancel, rests):
    arm, now = Arm(with_acceleration(acceleration)), 10 * SECOND
    arm.follow(plan(100, HOLD), now)
    for actions, age, milliseconds in schedule:
        arm.follow(plan(now // STEP - age, actions, rests=rests), now)
        now += milliseconds * MS
    if cancel:
        arm.brake(now)
    arm.assert_within_limits()


@pytest.mark.parametrize("acceleration", [3.0, 15.0])
def test_late_chunks_that_disagree_make_no_pause_and_no_jump(acceleration):
    arm = Arm(with_acceleration(acceleration))
    for number, step in enumerate(range(100, 124, 4)):
        actions = HOLD.copy()
        actions[:, 2] = 0.06 * (np.arange(8) + step - 103) + 0.1 * (number % 2)
        assert arm.follow(plan(step, actions), step * STEP + 300 * MS).start == step + 4
    arm.assert_within_limits()
    forward = np.diff(arm.path()[140:540:20, 0])
    assert np.abs(forward).min() > 0.005


def test_braking_starts_in_the_middle_of_a_step():
    arm, actions = Arm(), HOLD.copy()
    actions[:, 2] = 0.1 * np.arange(8)
    arm.follow(plan(100, actions), 100 * STEP)
    arm.brake(now := 104 * STEP + 20 * MS)
    assert arm.control.motion.end - now == pytest.approx(LEAD + SECOND / 15, abs=10)


def test_a_chunk_that_would_collide_changes_nothing():
    arm, actions = Arm(guard=Guard(ROBOT)), np.tile(HOLD, (4, 1))
    arm.follow(plan(100, HOLD), 100 * STEP)
    before, actions[:, 3:6] = arm.control.motion, (0.4, 2.5, 1.9)
    with pytest.raises(AbotError, match=r"colli|workspace"):
        arm.follow(plan(104, actions), 104 * STEP)
    assert arm.control.motion is before


def test_an_arm_that_is_blocked_gives_way_and_keeps_its_grip():
    arm, actions = Arm(), HOLD.copy()
    actions[:, 2], actions[:, -1] = 0.1 * np.arange(8), 0
    arm.follow(plan(100, actions), 100 * STEP)
    assert not arm.feedback.straying(arm.control.motion.at(103 * STEP)[0])
    assert "shoulder_pan" in arm.feedback.straying(arm.control.motion.at(105 * STEP)[0])
    arm.brake(105 * STEP)
    now = arm.control.motion.end
    arm.feedback.measure(dict(zip(NAMES[2:], START, strict=True)), now, now)
    arm.sent.append((now + LEAD, arm.control.give_way(now)))
    arm.assert_within_limits()
    np.testing.assert_allclose(arm.path()[-1], [*START[:-1], 0], atol=1e-9)


@pytest.mark.parametrize(("measured", "start"), [(0.021, 0.0), (0.026, 0.026)])
def test_a_new_task_starts_from_the_arm_as_it_is_but_from_the_grippers_hold(measured, start):
    arm, closed = Arm(), HOLD.copy()
    closed[:, -1] = 0
    arm.follow(plan(100, closed), 100 * STEP)
    arm.measure([*START[:-1], 0.02])
    arm.feedback.follow_grip()
    arm.brake(107 * STEP)
    arm.measure([1.0, *START[1:-1], measured])
    assert arm.control.commanded(199)[0][[0, -1]] == pytest.approx([1.0, start])
    arm.follow(plan(200, closed), 200 * STEP)
    assert arm.control.motion.positions[0, [0, -1]] == pytest.approx([1.0, start])
