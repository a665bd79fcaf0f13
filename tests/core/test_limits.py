import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from abot_core.limits import JointLimits, limit_speed, limit_twist
from abot_core.robot import Base, Group, Joint, load_robot

EPS = 1e-9
limit = st.floats(0.05, 20)
period = st.floats(0.005, 0.2)
wish = st.floats(-5, 5) | st.floats(allow_nan=False, allow_infinity=False)
repeats = st.integers(1, 15)
joints = st.builds(
    Joint, name=st.just("j"), min=st.floats(-2, -0.01), max=limit, speed=limit, acceleration=limit
)
bases = st.builds(
    Base,
    topic=st.just("/cmd_vel"),
    odometry=st.just("/odom"),
    speed=limit,
    reverse_speed=st.none() | limit,
    turn_rate=limit,
    acceleration=limit,
    turn_acceleration=limit,
    drive=st.sampled_from(["differential", "holonomic"]),
)
SIM = load_robot("sim_arm")


def robot(joints, dt):
    group = Group(name="arm", topic="/arm", joints=joints)
    return SIM.model_copy(update={"groups": (group,), "grippers": (), "rate": 1 / dt})


def follow(joint, dt, start, wishes):
    """The commanded positions, from two steps at rest at `start`."""
    limits, position, velocity = JointLimits(robot([joint], dt)), np.array([start]), np.zeros(1)
    positions = [start, start]
    for wanted in wishes:
        position, velocity = limits.step(position, velocity, np.array([wanted]))
        positions.append(position[0])
    return np.array(positions)


@given(joints, period, st.floats(-4, 4), st.lists(st.tuples(wish, repeats), min_size=1, max_size=8))
def test_joint_limits_hold_from_inside_or_outside_the_range(joint, dt, start, wishes):
    positions = follow(joint, dt, start, [w for w, count in wishes for _ in range(count)])
    assert np.abs(np.diff(positions)).max() <= joint.speed * dt + EPS
    assert np.abs(np.diff(positions, 2)).max() <= joint.acceleration * dt**2 + EPS
    outside = np.abs(positions - positions.clip(joint.min, joint.max))
    assert np.diff(outside).max() <= EPS


@pytest.mark.parametrize(("start", "wanted", "end"), [(0, 0.7, 0.7), (0, 9, 1), (-3.0, -9, -1)])
def test_a_joint_settles_at_the_nearest_allowed_position(start, wanted, end):
    joint = Joint(name="j", min=-1, max=1, speed=2, acceleration=5)
    np.testing.assert_allclose(follow(joint, 0.1, start, [wanted] * 60)[-3:], end, atol=EPS)


def test_a_motion_within_the_limits_passes_unchanged():
    joint = Joint(name="j", min=-1, max=1, speed=2, acceleration=5)
    path = 0.4 * (1 - np.cos(np.arange(40) * 0.25))
    np.testing.assert_allclose(follow(joint, 0.1, 0.0, path)[2:], path, atol=EPS)


def test_a_group_that_is_too_fast_slows_down_on_its_line():
    pair = [Joint(name=name, min=-9, max=9, speed=1, acceleration=50) for name in "ab"]
    position, _ = JointLimits(robot(pair, 0.1)).step(np.zeros(2), np.zeros(2), np.array([2, -0.5]))
    np.testing.assert_allclose(position, [0.1, -0.025])


@given(joints, period, st.floats(0, 1))
def test_a_joint_that_knows_its_target_does_not_overshoot(joint, dt, share):
    limits, target = JointLimits(robot([joint], dt)), np.array([share * joint.max])
    position = velocity = np.zeros(1)
    for _ in range(60):
        position, velocity = limits.step(position, velocity, target, target[None])
        assert position <= target + EPS


@given(bases, period, st.lists(st.tuples(wish, wish, wish), min_size=1, max_size=20))
def test_base_limits_hold(base, dt, wishes):
    twist = np.zeros(len(base.axes))
    for wanted in wishes:
        wanted = np.clip(wanted[: len(twist)], -1e38, 1e38)  # Chunks are float32.
        previous, twist = twist, limit_twist(base, twist, wanted, dt)
        change = twist - previous
        assert np.linalg.norm(change[:-1]) <= base.acceleration * dt + EPS
        assert abs(change[-1]) <= base.turn_acceleration * dt + EPS
        assert np.linalg.norm(twist[:-1]) <= base.speed + EPS
        assert abs(twist[-1]) <= base.turn_rate + EPS
        assert -twist[0] <= (base.reverse_speed or base.speed) + EPS


@given(bases, st.tuples(*[st.floats(-50, 50)] * 3))
def test_a_limited_twist_keeps_its_direction(base, wanted):
    wanted = np.array(wanted[: len(base.axes)])
    for twist in limit_speed(base, wanted), limit_twist(base, 0 * wanted, wanted, 0.02):
        assert twist @ wanted == pytest.approx(np.linalg.norm(twist) * np.linalg.norm(wanted))
