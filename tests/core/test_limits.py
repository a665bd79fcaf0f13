import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from abot_core.limits import JointLimits, limit_twist
from abot_core.robot import Base, Joint

EPS = 1e-9
limit = st.floats(0.05, 20)
period = st.floats(0.005, 0.2)
wish = st.floats(-5, 5) | st.floats(allow_nan=False, allow_infinity=False)
repeats = st.integers(1, 15)
joints = st.builds(
    Joint, name=st.just("j"), min=st.floats(-2, -0.01), max=limit, speed=limit, acceleration=limit
)
bases = st.builds(Base, speed=limit, turn_rate=limit, acceleration=limit, turn_acceleration=limit)


def follow(joint, dt, start, wishes):
    """The commanded positions, from two steps at rest at `start`."""
    limits, position, velocity = JointLimits([joint], dt), np.array([start]), np.zeros(1)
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


@given(
    bases,
    period,
    st.tuples(st.floats(-30, 30), st.floats(-30, 30)) | st.just((0.0, 0.0)),
    st.lists(st.tuples(wish, wish), min_size=1, max_size=20),
)
def test_base_limits_hold_and_excess_speed_never_grows(base, dt, start, wishes):
    twist = np.array(start)
    for wanted in wishes:
        previous, twist = twist, limit_twist(base, twist, np.array(wanted), dt)
        change = np.array([base.acceleration, base.turn_acceleration]) * dt
        assert (abs(twist - previous) <= change + EPS).all()
        assert (abs(twist) <= np.maximum([base.speed, base.turn_rate], abs(previous)) + EPS).all()


def test_a_limited_twist_keeps_its_curvature():
    base = Base(topic="", odometry="", speed=0.3, turn_rate=1, acceleration=1, turn_acceleration=2)
    twist = np.zeros(2)
    for speed in (0.1, 0.2, 0.3, 0.3):
        twist = limit_twist(base, twist, np.array([1.0, 0.5]), 0.1)
        np.testing.assert_allclose(twist, [speed, speed / 2])
