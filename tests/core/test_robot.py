from dataclasses import asdict, replace

import numpy as np
import pytest

from abot_core.embodiment import Embodiment
from abot_core.errors import AbotError
from abot_core.resources import ROOT
from abot_core.robot import load_robot

TEXT = """\
format: 1
name: toy  # 玩具
rate: 10
urdf: toy.urdf
joint_states: /joint_states
cameras:
  - {name: scene, slot: scene_0, topic: /scene, height: 48, width: 64}
  - {name: wrist, slot: wrist_0, topic: /wrist, height: 48, width: 64}
grippers:
  - name: hand
    topic: /hand
    joints: [{name: finger, min: 0.0001, max: 0.04, speed: 0.1, acceleration: 1}]
groups:
  - name: arm
    topic: /arm
    joints: [{name: elbow, min: -1, max: 1, speed: 2, acceleration: 5}]
base:
  {topic: /cmd_vel, odometry: /odom,
   speed: 0.3, turn_rate: 1, acceleration: 1, turn_acceleration: 2}
"""


@pytest.fixture
def load(tmp_path):
    def load(text=TEXT, encoding="utf-8"):
        (tmp_path / "toy.yaml").write_bytes(text.encode(encoding, "replace"))
        return load_robot(tmp_path / "toy.yaml")

    return load


def test_channels_are_ordered_base_joints_grippers(load, tmp_path):
    robot = load()
    assert robot.urdf == tmp_path / "toy.urdf"
    assert robot.embodiment.channel_names == ["base.linear_x", "base.angular_z", "elbow", "finger"]
    assert robot.embodiment.hold(np.array([1.0, 2, 3, 4])).tolist() == [0, 0, 3, 4]
    assert Embodiment.from_dict(asdict(robot.embodiment)) == robot.embodiment


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (TEXT, "utf-8-sig"),
        (TEXT, "utf-16"),
        (TEXT.replace("\n", "\r\n"), "utf-8"),
        (TEXT.replace("0.0001", "1e-4"), "utf-8"),
    ],
    ids=["BOM", "UTF-16", "CRLF", "1e-4"],
)
def test_the_way_a_file_is_saved_changes_nothing(load, text, encoding):
    assert load(text, encoding) == load()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("turn_rate", "turnrate", r"base: unknown key 'turnrate' \(valid: .*turn_rate"),
        ("rate: 10", "rate: 10\nrate: 20", 'duplicate key "rate"'),
        ("rate: 10\n", "", "rate: Field required"),
        ("rate: 10", "rate: 0", "rate: .*greater than 0"),
        ("rate: 10", "rate: 2024-13-45", "not valid YAML"),
        ("speed: 0.3", "speed: .inf", "base.speed: .*finite"),
        ("speed: 0.3", "speed: true", "base: speed must be a number"),
        ("min: -1", "min: 1", "min of 'elbow' must be below its max"),
        ("name: finger", "name: elbow", "joint 'elbow' is listed 2 times"),
        ("name: wrist", "name: scene", "camera 'scene' is listed 2 times"),
        ("wrist_0", "scene_0", "camera slot 'scene_0' is listed 2 times"),
        ("wrist_0", "hand", "cameras.1.slot: .*wrist_1"),
        ("format: 1", "format: 2", r"format: .*should be 1 \(got 2\)"),
        ("  - name: arm", "\t- name: arm", "not valid YAML.*line 14"),
        ("topic: /arm", "topic: /arm-1", r"groups.0.topic: not a ROS name.*got '/arm-1'"),
        ("/joint_states", "[/a, /b/]", "joint_states.1: not a ROS name"),
        ("/odom", "/1st", "base.odometry: not a ROS name"),
        ("topic: /hand", "topic: arm", "'arm' and 'hand' share /arm, which only joint_state"),
        ("/arm\n", "/arm\n    speed_percent: 9\n", "speed_percent is for joint_state"),
        ("/hand\n", "/hand\n    effort: 9\n", "effort is for gripper_command"),
        ("/arm\n", "/arm\n    interface: jtc\n", "interface: .*follow_joint_trajectory"),
        ("/arm\n", "/arm\n    workspace: {min: [0, 0, 0], max: [1, 1, 1]}\n", "needs `tool`"),
        ("/arm\n", "/arm\n    workspace: {min: [0, 1, 0], max: [1, 1, 1]}\n", "is not in y"),
        ("base:", "poses: {up: {knee: 0}}\nbase:", r"joint 'knee' \(valid: elbow, finger\)"),
        ("base:", "poses: {up: {elbow: 90}}\nbase:", "'elbow' at 90.0, outside -1.0 to 1.0"),
        ("base:", "poses: {up: {elbow: true}}\nbase:", "poses.up.elbow: must be a number"),
        ("base:", "homing: {moveit_group: arm}\nbase:", "moveit_parameters need each other"),
        pytest.param(TEXT, "", "valid dictionary", id="empty"),
        pytest.param(TEXT, "#" * 300_000, "larger than the limit", id="huge"),
    ],
)
def test_a_fault_gets_one_line_that_names_it(load, old, new, message):
    with pytest.raises(AbotError, match=f"toy.yaml.*{message}") as caught:
        load(TEXT.replace(old, new))
    assert "\n" not in str(caught.value)


def test_a_fault_does_not_bring_false_ones_with_it(load):
    with pytest.raises(AbotError, match=r"must be below its max$"):
        load(TEXT.replace("min: -1", "min: 1"))


def test_shipped_robots_load_by_name_and_are_listed():
    with pytest.raises(AbotError, match="No robot file at 'nothing'") as caught:
        load_robot("nothing")
    for path in (ROOT / "config/robots").glob("*.yaml"):
        assert load_robot(path.stem).urdf.is_file()
        assert path.stem in str(caught.value)


def test_a_checkpoint_fits_any_robot_with_the_same_interface(load):
    trained = load().embodiment
    trained.require_fit(replace(trained, name="twin"))
    with pytest.raises(AbotError, match=r"rate: 10 Hz.* 30 Hz"):
        trained.require_fit(replace(trained, rate=30))


def test_moveit_parameters_are_beside_the_robot_file(load, tmp_path):
    robot = load(TEXT + "homing: {moveit_group: arm, moveit_parameters: moveit.yaml}")
    assert robot.homing.moveit_parameters == tmp_path / "moveit.yaml"
