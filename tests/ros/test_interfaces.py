"""The stand-in packages are the real ones on the wire."""

import json
from importlib import import_module
from pathlib import Path

import pytest
from rosbags.typesys import Stores, get_typestore

from abot_cli import interfaces
from abot_core.robot import load_robot

# What rosidl gives for the definitions on the jazzy branch of ros-controls/control_msgs.
JAZZY = {
    "FollowJointTrajectory": "738ebcb7a2d7cfa42f9f1001cc99ce3a4383d1cfe508015d9be8485e4b1c66f6",
    "GripperCommand": "e17c0e644eccf14bea84a0a93e0977182872c2eb7873ca6694900059b46dbc84",
    "ParallelGripperCommand": "adfd3c1ebe8abc38ebcc0e454b6423d291d4010dd5697d14eca5b9be4726ae18",
}


def built_hash(name):
    package = name.split("/")[0]
    described = Path(import_module(package).__file__).parents[2] / "share" / f"{name}.json"
    if not described.exists():
        pytest.skip(f"the real {package} is installed")
    types = json.loads(described.read_text())["type_hashes"]
    return next(kind["hash_string"] for kind in types if kind["type_name"] == name)


def test_tf_has_the_type_hash_of_the_real_package():
    name = "tf2_msgs/msg/TFMessage"
    assert built_hash(name) == get_typestore(Stores.ROS2_JAZZY).hash_rihs01(name)


@pytest.mark.parametrize("action", JAZZY)
def test_each_action_has_the_type_hash_of_the_real_package(action):
    interfaces.provide_interfaces(load_robot("fr3"))
    assert built_hash(f"control_msgs/action/{action}") == f"RIHS01_{JAZZY[action]}"


@pytest.mark.parametrize(("robot", "needed"), [("piper", False), ("tiago", False), ("fr3", True)])
def test_control_msgs_is_built_only_for_a_robot_with_an_action(monkeypatch, robot, needed):
    built = []
    monkeypatch.setattr(interfaces, "_installed", lambda package: False)
    monkeypatch.setattr(interfaces, "_build_once", built.append)
    monkeypatch.setattr(interfaces, "_activate", lambda prefix: None)
    interfaces.provide_interfaces(load_robot(robot))
    assert ("control_msgs" in built) == needed
