import math
import os
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest

from abot_core.errors import AbotError
from abot_core.robot import load_robot
from abot_sim.env import Env
from abot_sim.world import World


def arm_elements(robot: str) -> list[str]:
    elements = list(ElementTree.parse(load_robot(robot).urdf).getroot())
    first = [element.get("name") for element in elements].index("arm_base")
    return [ElementTree.tostring(element, "unicode").strip() for element in elements[first:]]


def test_both_robots_have_the_same_arm() -> None:
    assert arm_elements("sim_mobile") == arm_elements("sim_arm")
    assert load_robot("sim_mobile").joints == load_robot("sim_arm").joints


@pytest.mark.parametrize("name", ["sim_mobile", "sim_arm"])
def test_robot_file_limits_lie_within_the_urdfs(name: str) -> None:
    robot = load_robot(name)
    for joint in robot.joints:
        limit = ElementTree.parse(robot.urdf).find(f"joint[@name='{joint.name}']/limit").attrib
        assert float(limit["lower"]) <= joint.min < joint.max <= float(limit["upper"])
        assert joint.speed <= float(limit["velocity"])


def test_joint_states_cover_the_urdf(env: Env) -> None:
    joints = ElementTree.parse(env.world.robot.urdf).findall("joint")
    names, positions, velocities = env.world.joint_states()
    assert set(names) == {joint.get("name") for joint in joints if joint.get("type") != "fixed"}
    assert positions.shape == velocities.shape == (len(names),)


def test_servos_bring_the_tool_to_the_solved_position(env: Env) -> None:
    world, goal = env.world, np.array([0.4, -0.12, 0.15])
    observation, _ = env.reset(0)
    action = env.embodiment.hold(observation.state)
    action[-7:-1] = world.arm.solve(goal)
    for _ in range(15):
        env.step(action)
    np.testing.assert_allclose(world.task.situation().tool, goal, atol=0.001)
    np.testing.assert_allclose(world.data.body("tool").xmat[::3], [0, 0, -1], atol=0.01)


def test_wheel_odometry_follows_the_true_pose(fetch: Env) -> None:
    observation, _ = fetch.reset(0)
    action = fetch.embodiment.hold(observation.state)
    action[:2] = -0.3, 0.6
    for _ in range(20):
        observation, _ = fetch.step(action)
    x, y, yaw, *_ = fetch.world.odometry()
    base = fetch.world.data.body("base_link")
    np.testing.assert_allclose(observation.state[:2], action[:2], atol=0.02)
    assert math.hypot(x, y) > 0.5
    assert math.dist((x, y), base.xpos[:2]) < 0.03
    assert yaw == pytest.approx(math.atan2(base.xmat[3], base.xmat[0]), abs=0.05)


def test_commands_are_limited(fetch: Env) -> None:
    start, _ = fetch.reset(0)
    observation, executed = fetch.step(np.array([-5.0, 5.0, *[9.0] * 6, -1.0]))
    np.testing.assert_allclose(executed[:2], [-0.5, 0.5])
    # The arm slows down as a whole, until its fastest joint is at the limit.
    room = np.array([joint.max for joint in fetch.world.robot.joints[:6]]) - start.state[2:8]
    moved = [*(0.15 * room / room.max()), -0.02]
    np.testing.assert_allclose(executed[2:] - start.state[2:], moved, atol=1e-6)
    assert -0.16 < observation.state[0] < -0.1


def test_parts_of_a_timestep_add_up(fetch: Env) -> None:
    fetch.reset(0)
    for _ in range(25):
        fetch.world.advance(0.004)
    assert fetch.world.time == pytest.approx(0.1)


def test_the_scene_depends_on_the_seed_alone(env: Env) -> None:
    first, instruction = env.reset(3, target=0)
    other, _ = env.reset(4, target=0)
    again, other_instruction = env.reset(3, target=1)
    assert instruction != other_instruction
    assert np.array_equal(first.state, again.state)
    for name, image in first.images.items():
        assert image.shape == (64, 64, 3)
        assert np.array_equal(image, again.images[name])
    assert not np.array_equal(first.images["scene"], other.images["scene"])


def test_bad_input_names_the_valid_values(fetch: Env) -> None:
    with pytest.raises(AbotError, match="fetch, pick_place"):
        World("juggle")
    with pytest.raises(AbotError, match="shoulder_pan"):
        fetch.world.set_targets({"knee": 0})
    with pytest.raises(AbotError, match="0, 1"):
        fetch.reset(0, target=2)
    with pytest.raises(AbotError, match="seed"):
        fetch.reset(-1)
    with pytest.raises(AbotError, match="finite"):
        fetch.step(np.full(9, np.nan))


@pytest.mark.parametrize(
    "fault",
    [
        "import os; os.environ['__EGL_VENDOR_LIBRARY_FILENAMES'] = '/dev/null'",
        "import ctypes; load = ctypes.CDLL.__init__; ctypes.CDLL.__init__ = lambda self, name, "
        "*a, **k: load(self, name and name.replace('EGL', 'absent'), *a, **k)",
    ],
    ids=["no driver", "no library"],
)
def test_missing_egl_names_the_packages(fault: str) -> None:
    code = f"{fault}\nfrom abot_sim.world import World\nWorld('fetch').render()"
    variables = {**os.environ, "MUJOCO_GL": "egl"}
    run = subprocess.run(
        [sys.executable, "-c", code], env=variables, capture_output=True, text=True
    )
    assert "AbotError" in run.stderr
    assert "apt-get install libegl1" in run.stderr
