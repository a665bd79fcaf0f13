from functools import cache
from itertools import combinations, pairwise

import mujoco
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from abot_core.clearances import Clearances
from abot_core.errors import AbotError
from abot_core.guard import RESOLUTION, Guard
from abot_core.homing import goal_positions
from abot_core.kinematics import Kinematics
from abot_core.resources import ROOT
from abot_core.robot import Box, Safety, load_robot

SHIPPED = sorted(path.stem for path in (ROOT / "config/robots").glob("*.yaml"))
ARM = load_robot("sim_arm")
HOME = goal_positions(ARM, "home", np.full(7, 0.03))
PAN, LIFT, ELBOW, PITCH, YAW, ROLL, GRIP = np.eye(7)


def with_workspace(robot, box):
    groups = tuple(group.model_copy(update={"workspace": box}) for group in robot.groups)
    return robot.model_copy(update={"groups": groups})


def ranges(robot):
    return np.array([(joint.min, joint.max) for joint in robot.joints]).T


class Oracle:
    """The least distance between links that must not meet, by MuJoCo."""

    def __init__(self, name):
        self.robot = robot = with_workspace(load_robot(name), None)
        self.guard = Guard(robot)
        spec = mujoco.MjSpec.from_file(str(robot.urdf))
        spec.compiler.fusestatic, spec.compiler.discardvisual = False, True
        spec.compiler.boundmass = spec.compiler.boundinertia = 0.01
        self.model = model = spec.compile()
        self.data = mujoco.MjData(model)
        solid = set(model.geom_bodyid)

        def parent(body):
            body = model.body_parentid[body]
            return body if body in solid or not body else parent(body)

        def must_not_meet(a, b):
            names = model.body(a).name, model.body(b).name
            return not (
                model.body_weldid[a] == model.body_weldid[b]
                or parent(a) == b
                or parent(b) == a
                or all("finger" in name for name in names)
                or any(set(names) == set(pair) for pair in robot.safety.allowed_contacts)
            )

        pairs = combinations(range(model.ngeom), 2)
        self.pairs = [pair for pair in pairs if must_not_meet(*model.geom_bodyid[list(pair)])]

    def distance(self, positions):
        kinematics = self.guard.kinematics
        for name, value in zip(kinematics.names, kinematics.values(positions), strict=True):
            self.data.joint(name).qpos = value
        mujoco.mj_kinematics(self.model, self.data)
        distance = mujoco.mj_geomDistance
        return min(distance(self.model, self.data, a, b, 0.05, None) for a, b in self.pairs)


oracle = cache(Oracle)


@pytest.mark.parametrize("name", ["sim_arm", "fr3", "dual_fr3"])
@settings(derandomize=True, deadline=None, max_examples=15)
@given(st.integers(0, 2**32))
def test_mujoco_agrees_on_where_a_line_first_collides(name, seed):
    judge, rng = oracle(name), np.random.default_rng(seed)
    margin = judge.robot.safety.collision_margin
    poses = (rng.uniform(*ranges(judge.robot)) for _ in range(10_000))
    start = next(pose for pose in poses if judge.distance(pose) > margin + 0.001)
    inside = next(pose for pose in poses if judge.distance(pose) < 0)
    beyond = np.clip(start + 1.5 * (inside - start), *ranges(judge.robot))

    def passes(goal):
        try:
            judge.guard.check(np.array([start, goal]))
        except AbotError:
            return False
        return True

    assert not passes(inside)
    assert not passes(start + 1.5 * (inside - start))
    low, high = 0.0, 1.0
    for _ in range(14):
        middle = (low + high) / 2
        low, high = (middle, high) if passes(start + middle * (inside - start)) else (low, middle)
    line = np.linspace(start, start + low * (inside - start), 20)
    nearest = min(map(judge.distance, line))
    assert margin - RESOLUTION <= nearest <= margin + RESOLUTION
    if passes(beyond):
        assert min(map(judge.distance, np.linspace(start, beyond, 40))) >= margin - RESOLUTION


@pytest.mark.parametrize("name", SHIPPED)
def test_no_clearance_changes_faster_than_its_bound(name):
    robot, rng = load_robot(name), np.random.default_rng(0)
    kinematics = Kinematics(robot)
    clearances = Clearances(robot, kinematics)
    every = np.arange(len(clearances.faults))
    for joint in np.tile(np.eye(len(robot.joints)), (5, 1)):
        start = rng.uniform(*ranges(robot))
        ends = kinematics.values(np.clip([start, start + 0.05 * joint], *ranges(robot)))
        a, b = (np.maximum(clearances.measure(end, every), 0) for end in ends)
        assert (np.abs(a - b) <= clearances.reach @ np.abs(ends[1] - ends[0]) + 1e-5).all()


@pytest.mark.parametrize("name", SHIPPED)
def test_a_shipped_robot_is_clear_at_home_and_can_move_every_joint(name):
    robot = load_robot(name)
    guard, (low, high) = Guard(robot), ranges(robot)
    home = goal_positions(robot, "home", high)
    clearances = Clearances(robot, guard.kinematics)
    spare = clearances.measure(guard.kinematics.values(home), np.arange(len(clearances.faults)))
    assert (spare > clearances.required).all()
    for step in np.diag(0.01 * (high - low)):
        guard.check(np.clip([home, home + step, home - step], low, high))


def test_a_thin_part_cannot_pass_through_another_between_two_points():
    robot = with_workspace(load_robot("sim_mobile"), None)
    guard, down = Guard(robot), np.array([0, 0.3, 2.3, -0.4, 0, 0, 0.03])
    for side in (-1.2, 1.2):
        guard.check(np.array([down + side * PAN, down + 1.1 * side * PAN]))
    with pytest.raises(AbotError, match="Self-collision: 'base_link' and"):
        guard.check(np.array([down - 1.2 * PAN, down + 1.2 * PAN]))


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.integers(0, 2**32))
def test_the_tool_stays_in_its_workspace_on_the_rounded_curve(seed):
    rng = np.random.default_rng(seed)
    path = HOME + np.cumsum(rng.uniform(-0.07, 0.07, (6, 7)) * (PAN + LIFT + ELBOW), axis=0)
    middles = [path[0], *(path[:-1] + path[1:]) / 2, path[-1]]
    t = np.linspace(0, 1, 21)[:, None]
    curves = [
        (1 - t) ** 2 * a + 2 * t * (1 - t) * corner + t**2 * b
        for (a, b), corner in zip(pairwise(middles), path, strict=True)
    ]
    kinematics = Kinematics(ARM)
    tool = np.array([kinematics.pose(p, "tool").translation for p in np.vstack([path, *curves])])
    low, high = tool.min(axis=0), tool.max(axis=0)
    Guard(with_workspace(ARM, Box(min=low - 0.001, max=high + 0.001))).check(path)
    axis = (high - tool[0]).argmax()
    if high[axis] - tool[0, axis] > 0.003:
        tight = Box(min=low - 1, max=high + 0.001 - 0.003 * np.eye(3)[axis])
        with pytest.raises(AbotError, match=f"'tool' would go above {'xyz'[axis]} ="):
            Guard(with_workspace(ARM, tight)).check(path)


def test_a_corner_that_is_clear_but_whose_rounding_is_not():
    # The lines pass to the side of the posture that reaches furthest, and the curve through it.
    robot = ARM.model_copy(update={"rate": 1.0})
    kinematics = Kinematics(robot)
    postures = HOME + np.linspace(-1, 1, 200)[:, None] * LIFT
    peak = max(postures, key=lambda p: kinematics.pose(p, "tool").translation[0])
    path = peak + np.outer([-1.5, 0, 1.5], PAN) + np.outer([0.6, -0.2, 0.6], LIFT)
    lines = np.vstack([np.linspace(a, b, 50) for a, b in pairwise(path)])
    furthest = max(kinematics.pose(p, "tool").translation[0] for p in lines)
    guard = Guard(with_workspace(robot, Box(min=(-1, -1, -1), max=(furthest + 0.002, 1, 2))))
    guard.check(np.repeat(path, 2, axis=0))
    with pytest.raises(AbotError, match="above x"):
        guard.check(path)


def test_a_robot_outside_its_workspace_may_hold_or_return_but_cannot_creep_further():
    guard = Guard(with_workspace(ARM, Box(min=(0, -1, 0.3), max=(1, 1, 1))))
    guard.check(np.array([HOME, HOME]))
    guard.check(np.array([HOME, HOME + 0.3 * PAN, HOME - 0.4 * LIFT]))
    with pytest.raises(AbotError, match=r"'tool' would go below z = 0\.3 m"):
        guard.check(np.array([HOME, HOME + 1e-4 * LIFT, HOME - 0.4 * LIFT]))


def test_links_inside_the_margin_may_part_but_not_close_in_unless_they_are_allowed_to():
    wide = Safety(collision_margin=0.02)
    guard = Guard(ARM.model_copy(update={"safety": wide}))
    guard.check(np.array([HOME, HOME - 0.1 * PITCH]))
    closer = np.array([HOME, HOME + 0.1 * PITCH])
    with pytest.raises(AbotError, match="'forearm' and 'hand' would come within 20 mm"):
        guard.check(closer)
    allowed = wide.model_copy(update={"allowed_contacts": (("hand", "forearm"),)})
    Guard(ARM.model_copy(update={"safety": allowed})).check(closer)


@pytest.mark.parametrize(("value", "message"), [(np.nan, "not finite"), (1e9, "limit of 200")])
def test_a_path_that_cannot_be_checked_is_refused(value, message):
    with pytest.raises(AbotError, match=message):
        Guard(ARM).check(np.array([HOME, HOME + value * PAN]))
