import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from abot_core.errors import AbotError
from abot_core.grid import SECOND
from abot_core.guard import Guard
from abot_core.homing import goal_positions, plan_homing
from abot_core.robot import Homing, load_robot

ROBOT = load_robot("sim_arm")
GUARD = Guard(ROBOT)
HOME = goal_positions(ROBOT, "home", np.full(7, 0.03))
TIAGO = load_robot("tiago")
PIPER = load_robot("piper")
PIPER_GUARD = Guard(PIPER)


class Clear:
    def check(self, path, others):
        pass


def test_a_joint_that_the_pose_leaves_out_stays():
    assert HOME[-1] == 0.03
    assert HOME[2] == ROBOT.poses["home"]["elbow"]
    with pytest.raises(AbotError, match=r"no pose 'bed' \(valid: home\)"):
        goal_positions(ROBOT, "bed", HOME)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.integers(0, 2**32), st.floats(-12, 0), st.floats(0.01, 1))
def test_the_splines_stay_on_the_line_and_within_the_limits(seed, size, share):
    robot = TIAGO.model_copy(update={"homing": Homing(speed=share)})
    low, high, speed, most = np.array(
        [(j.min, j.max, j.speed, j.acceleration) for j in robot.joints]
    ).T
    start, far = np.random.default_rng(seed).uniform(low, high, (2, len(low)))
    goal = start + (far - start) * 10**size
    motion = plan_homing(robot, Clear(), start, goal)
    assert motion.times[0] == 0
    assert (np.diff(motion.times) > 0).all()
    assert (motion.positions[[0, -1]] == [start, goal]).all()
    assert not motion.velocities[[0, -1]].any()

    times = np.linspace(0, motion.end, 100).astype(np.int64)
    positions, velocities = np.stack([motion.at(time) for time in times], axis=1)
    k = np.abs(goal - start).argmax()
    along = (positions[:, k] - start[k]) / (goal - start)[k]
    np.testing.assert_allclose(positions, start + np.outer(along, goal - start), atol=1e-9)
    assert (positions >= np.minimum(start, goal) - 1e-9).all()
    assert (positions <= np.maximum(start, goal) + 1e-9).all()
    assert (np.abs(velocities) <= share * speed).all()
    # A cubic's acceleration is largest at its ends.
    spans = np.diff(motion.times)[:, None] / SECOND
    mean, v = np.diff(motion.positions, axis=0) / spans, motion.velocities
    for a, b in ((v[:-1], v[1:]), (v[1:], v[:-1])):
        assert (np.abs(6 * mean - 4 * a - 2 * b) / spans <= share * most).all()


def test_a_robot_that_is_there_stays_at_rest():
    motion = plan_homing(ROBOT, GUARD, HOME, HOME)
    assert motion.end == 0
    assert (motion.positions == HOME).all()


def test_a_joint_out_of_range_comes_back_but_goes_no_further():
    start = HOME + np.eye(7)[6] * 0.026
    assert plan_homing(ROBOT, GUARD, start, HOME).end > 0
    with pytest.raises(AbotError, match="takes 'gripper' outside"):
        plan_homing(ROBOT, GUARD, HOME, start)


def test_a_blocked_way_is_refused():
    robot = load_robot("dual_fr3")
    start = goal_positions(robot, "home", np.zeros(16))
    start[[0, 7]] = -1.5, 1.5
    with pytest.raises(AbotError, match=r"Self-collision: 'left_.*'right_"):
        plan_homing(robot, Guard(robot), start * (np.arange(16) % 7 > 0), start)


def test_tiago_homes_from_the_tucked_pose_that_it_starts_in():
    tucked = np.array([0.15, 0.2, -1.34, -0.2, 1.94, -1.57, 1.37, 0, 0, 0, 0.044, 0.044])
    home = goal_positions(TIAGO, "home", tucked)
    assert (plan_homing(TIAGO, Guard(TIAGO), tucked, home).positions[-1] == home).all()


@pytest.mark.parametrize("wrist", [0, 0.4, 0.5, 0.6])
@pytest.mark.parametrize("sag", [0, 0.02])
def test_the_piper_homes_from_the_folded_pose_that_it_starts_in(sag, wrist):
    folded = np.array([0, -sag, sag, 0, wrist, 0, 0])
    home = goal_positions(PIPER, "home", folded)
    motion = plan_homing(PIPER, PIPER_GUARD, folded, home)
    assert (motion.positions[-1] == home).all()
    assert not motion.positions[:, -1].any()


def test_a_start_without_a_way_out_is_named_with_what_to_do():
    folded = np.array([0, 0, 0, 0, 0.5, 0, 0])
    with pytest.raises(AbotError, match=r"already starts .* mm past .* by hand"):
        plan_homing(PIPER, PIPER_GUARD, folded, folded * 1.5)
