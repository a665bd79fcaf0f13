"""Checkpoints that command the tool, on a robot that takes joint targets."""

from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from abot_core.embodiment import Channel, Embodiment, View
from abot_core.end_effector.fit import fit_policy
from abot_core.end_effector.ik import move_between
from abot_core.end_effector.inputs import LIBERO, ROBOCASA
from abot_core.errors import AbotError
from abot_core.kinematics import Kinematics
from abot_core.limits import JointLimits
from abot_core.policy import Chunk, Observation, Timing
from abot_core.robot import load_robot
from abot_wam.hardware import Hardware
from abot_wam.policy import load_policy
from abot_wam.released.importer import import_checkpoint, read_settings

ROBOT = load_robot("panda_omron")
LIMITS, KINEMATICS = JointLimits(ROBOT), Kinematics(ROBOT)
START = np.array([0, 0, 0, 0.17, 0, -0.4, 0, -2.2, 0, 1.8, 0.7, 0.04])
IMAGES = {c.name: np.full((256, 256, 3), k, np.uint8) for k, c in enumerate(ROBOT.cameras)}
VIEWS = (View("agentview_rgb", "scene_0", 8, 8), View("eye_in_hand_rgb", "scene_1", 8, 8))
ARM, seeds = slice(4, 11), st.integers(0, 999)


class Inner:
    timing = Timing(32, 32, 0, 0)

    def __init__(self, rows=None, names=ROBOCASA, **changes):
        channels = tuple(Channel(name, "input") for name in names)
        self.embodiment = replace(Embodiment("released", 20, VIEWS, channels), **changes)
        self.rows, self.history = rows, []

    def reset(self, instruction, seed=0):
        self.history = []

    def observe(self, observation, executed):
        self.images = observation.images
        self.history += [] if executed is None else [executed]

    def act(self, committed):
        frames = {name: image[None] for name, image in self.images.items()}
        return Chunk(self.rows, SimpleNamespace(steps=(4,), decode=lambda: frames), 0.5)


def rows(steps, names=ROBOCASA, **values):
    chunk = np.zeros((steps, len(names)))
    for name, value in values.items():
        chunk[:, [n.replace(".", "_") for n in names].index(name)] = value
    return chunk


def changed(**section):
    return ROBOT.model_copy(update={"end_effector": ROBOT.end_effector.model_copy(update=section)})


def plan(inner, robot=ROBOT, start=START):
    policy = fit_policy(inner, robot)
    policy.reset("lift the cube")
    policy.observe(Observation(IMAGES, start), None)
    return policy, policy.act([])


def send(policy, actions):
    for action in actions:
        policy.observe(Observation(IMAGES, action), action)


def tool_move(start, end):
    return move_between(KINEMATICS.pose(start[3:], "tool"), KINEMATICS.pose(end[3:], "tool"))


@pytest.mark.parametrize("names", [ROBOCASA, LIBERO])
@pytest.mark.parametrize("axis", range(6))
def test_an_input_moves_the_tool_a_quarter_of_its_nominal_step(names, axis):
    chunk = rows(8, names)
    chunk[:, names.index("hand.x") + axis] = 0.3
    actions = plan(Inner(chunk, names))[1].actions
    nominal = tool_move(actions[-2], actions[-1]) / 0.3 / np.repeat([0.05, 0.5], 3)
    np.testing.assert_allclose(nominal, (0.265 if axis < 3 else 0.22) * np.eye(6)[axis], atol=0.005)


def test_in_base_mode_inputs_add_up_in_full():
    chunk = rows(32, control_mode=1)
    chunk[:4, ROBOCASA.index("hand.y")] = 0.2
    moved = tool_move(START, plan(Inner(chunk))[1].actions[-1])
    np.testing.assert_allclose(moved, [0, 0.04, 0, 0, 0, 0], atol=1e-4)


def test_base_and_torso_move_as_in_robosuite():
    actions = plan(Inner(rows(20, base_x=3, base_y=-0.5, base_yaw=0.5, torso=0.5)))[1].actions
    np.testing.assert_allclose(actions[0, :3], [0.75, -0.25, 0.583], atol=0.005)
    assert (actions[0, 3] - START[3]) * 20 == pytest.approx(0.151, abs=0.002)
    np.testing.assert_allclose(actions[:, ARM] - START[ARM], 0, atol=1e-9)


def test_a_differential_base_leaves_out_the_sideways_input():
    base = ROBOT.base.model_copy(update={"drive": "differential"})
    inner = Inner(rows(2, base_x=1, base_y=1, base_yaw=-1))
    policy, chunk = plan(inner, ROBOT.model_copy(update={"base": base}), START[1:])
    send(policy, chunk.actions)
    np.testing.assert_allclose(chunk.actions[0, :2], [0.75, -1.333])
    np.testing.assert_allclose(inner.history[0][:3], [1, 0, -1])


@pytest.mark.parametrize(
    ("names", "value", "closed", "end"),
    [
        (ROBOCASA, 0.5, "min", 0),
        (ROBOCASA, 0.4, "min", 0.04),
        (LIBERO, 0.4, "min", 0),
        (LIBERO, 0, "min", 0.02),
        (LIBERO, -1, "max", 0),
    ],
)
def test_gripper_switches_where_its_benchmark_does(names, value, closed, end):
    inner = Inner(rows(10, names, gripper=value), names)
    chunk = plan(inner, changed(closed=closed), np.append(START[:-1], 0.02))[1]
    assert chunk.actions[-1, -1] == pytest.approx(end)


def test_a_new_task_keeps_the_grip_that_is_in_force():
    policy = fit_policy(inner := Inner(rows(8, gripper=1)), ROBOT)
    policy.reset("lift the cube")
    policy.observe(Observation(IMAGES, np.append(START[:-1], 0.02)), np.append(START[:-1], 0))
    assert not policy.act([]).actions[:, -1].any()
    assert inner.history == []


def test_a_grip_stays_closed_across_chunks():
    policy, chunk = plan(Inner(rows(12, gripper=1)))
    send(policy, chunk.actions[:-1])
    policy.observe(Observation(IMAGES, np.append(START[:-1], 0.02)), chunk.actions[-1])
    assert not policy.act([]).actions[:, -1].any()


@settings(max_examples=10)
@given(seeds, st.sampled_from([ROBOCASA, LIBERO]))
def test_an_unlimited_command_gives_back_the_policys_action(seed, names):
    chunk = np.random.default_rng(seed).uniform(-1, 1, (12, len(names)))
    chunk[:, -7:-1] *= 0.1
    inner = Inner(chunk, names)
    policy, planned = plan(inner)
    send(policy, planned.actions.astype(np.float32))
    np.testing.assert_allclose(inner.history, chunk, atol=1e-3)


@pytest.mark.parametrize("share", [0, 0.5])
def test_history_holds_what_a_limit_left(share):
    inner = Inner(rows(6, hand_x=0.4, hand_rotation_z=-0.2, base_x=1, torso=1, gripper=1))
    policy, chunk = plan(inner)
    send(policy, START + share * (chunk.actions - START))
    history = np.array(inner.history)
    np.testing.assert_allclose(history[:, 5:11], share * inner.rows[:, 5:11], atol=0.02)
    np.testing.assert_allclose(history[:, [0, 3]], 0.63 if share else 0, atol=0.02)
    assert (history[:, -1] == (1 if share else -1)).all()


@settings(max_examples=10)
@given(seeds, st.sampled_from([1, 1e30]))
def test_any_inputs_stay_within_range_and_speed(seed, size):
    rng = np.random.default_rng(seed)
    start = np.append(np.zeros(3), rng.uniform(LIMITS.min, LIMITS.max))
    chunk = np.repeat(rng.normal(0, size, (2, 12)), 16, axis=0)
    joints = np.vstack([start, plan(Inner(chunk), start=start)[1].actions])[:, 3:]
    assert ((joints >= LIMITS.min) & (joints <= LIMITS.max)).all()
    assert (np.abs(np.diff(joints, axis=0)) * 20 <= LIMITS.speed + 1e-9).all()


@pytest.mark.parametrize("push", [{"hand_x": 1}, {"hand_z": 1}, {"hand_x": 0.7, "hand_y": 0.7}])
def test_an_arm_pushed_out_of_reach_settles_and_comes_back(push):
    out = rows(150, **push)
    actions = plan(Inner(np.vstack([out, -out[:15]])))[1].actions
    assert np.abs(np.diff(actions[130:150, ARM], axis=0)).max() * 20 < 0.02
    moved, way = tool_move(START, actions[149]), out[0, 5:8]
    assert np.linalg.norm(np.cross(moved[:3], way)) < 0.02
    assert np.linalg.norm(moved[3:]) < 0.05
    assert tool_move(actions[149], actions[-1]) @ out[0, 5:11] < -0.1
    assert actions[-1, 7] < actions[149, 7], "the elbow bends the way that it started"


@pytest.mark.parametrize("value", [np.nan, np.inf])
@pytest.mark.parametrize("column", range(12))
@pytest.mark.parametrize("row", [0, 2])
def test_a_non_finite_input_is_not_hidden(value, column, row):
    chunk = rows(4)
    chunk[row, column] = value
    actions = plan(Inner(chunk))[1].actions
    assert np.isfinite(actions[:row]).all()
    assert np.isnan(actions[row:]).all()


def test_cameras_and_dreams_follow_the_robot_file():
    inner = Inner(rows(1))
    chunk = plan(inner, changed(cameras={"agentview_rgb": "scene_1", "eye_in_hand_rgb": "wrist"}))[
        1
    ]
    assert [(image.shape, image.max()) for image in inner.images.values()] == [
        ((8, 8, 3), 1),
        ((8, 8, 3), 2),
    ]
    assert (chunk.dream.steps, chunk.progress) == ((4,), 0.5)
    np.testing.assert_equal(chunk.dream.decode(), {n: IMAGES[n][None] for n in ("right", "wrist")})


def test_a_joint_policy_is_checked_and_left_alone():
    policy = SimpleNamespace(embodiment=ROBOT.embodiment)
    assert fit_policy(policy, ROBOT) is policy
    with pytest.raises(AbotError, match="does not fit"):
        fit_policy(policy, load_robot("sim_arm"))


@pytest.mark.parametrize(
    ("inner", "robot", "message"),
    [
        (Inner(rate=10), ROBOT, "10 Hz.*20 Hz"),
        (Inner(names=LIBERO[:-1]), ROBOT, "RoboCasa's .* or LIBERO's"),
        (Inner(), ROBOT.model_copy(update={"end_effector": None}), "`end_effector` section"),
        (Inner(), ROBOT.model_copy(update={"base": None}), "drives a base"),
        (Inner(), changed(group="hand"), r"group .*'hand' \(valid: torso, arm\)"),
        (Inner(), changed(group="torso"), "needs a `tool`"),
        (Inner(), changed(gripper="claw"), r"'claw' \(valid: gripper\)"),
        (Inner(), changed(torso=None), r"torso .* is missing \(valid: torso\)"),
        (Inner(), changed(cameras={}), "cameras.agentview_rgb .* is missing.*wrist"),
        (Inner(), changed(cameras={v.name: "left" for v in VIEWS}), "'left' stands for two"),
    ],
)
def test_a_misfit_is_named(inner, robot, message):
    with pytest.raises(AbotError, match=message):
        fit_policy(inner, robot)


@pytest.mark.parametrize("preset", ["robocasa", "libero"])
def test_a_released_checkpoint_gives_joint_targets(preset, tmp_path):
    folder = Path(__file__).parents[1] / "wam" / "released"
    tiny = read_settings(preset, None, str(folder / f"{preset}.json"))
    tiny = replace(tiny, num_inference_steps=2, action_num_inference_steps=2)
    import_checkpoint(str(folder), preset, tiny, tmp_path)
    policy, first = plan(load_policy(str(tmp_path), hardware=Hardware("cpu", "float32")))
    send(policy, first.actions)
    second = policy.act([])
    assert policy.embodiment == ROBOT.embodiment
    assert len(second.actions) == len(first.actions) + policy.timing.lead == policy.timing.horizon
    joints = np.vstack([first.actions, second.actions])[:, 3:]
    assert ((joints >= LIMITS.min) & (joints <= LIMITS.max)).all()
    assert np.ptp(joints[:, 1:8], axis=0).min() > 0
    assert second.dream.decode()["wrist"].shape == (len(second.dream.steps), 256, 256, 3)
