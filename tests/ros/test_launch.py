import runpy
from pathlib import Path

import pytest

from abot_core.errors import AbotError

pytest.importorskip("launch_ros")

ARM = {"camera_node", "arm_executor", "policy_node", "lifecycle_manager"}


def executables(name, **arguments):
    from launch import LaunchContext

    context = LaunchContext()
    context.launch_configurations.update(arguments)
    file = runpy.run_path(Path(__file__).parents[2] / "launch" / f"{name}.launch.py")
    *declarations, start = file["generate_launch_description"]().entities
    for declaration in declarations:
        declaration.execute(context)
    return {node.node_executable for node in start.execute(context)}


def test_each_file_starts_its_robots_nodes():
    mobile = ARM | {"base_controller"}
    assert executables("fixed_arm", robot="sim_arm", checkpoint="demo") == ARM
    assert executables("mobile_manipulator", robot="sim_mobile", checkpoint="demo") == mobile
    assert executables("sim") == mobile | {"sim_robot"}
    assert executables("sim", task="pick_place") == ARM | {"sim_robot"}


def test_a_recorder_and_viewers_start_when_asked_for(tmp_path):
    arm = {"robot": "sim_arm", "checkpoint": "demo"}
    assert executables("fixed_arm", **arm, record="true") == ARM | {"recorder_node"}
    assert executables("fixed_arm", **arm, rviz="true") == ARM | {"viz_node", "rviz2"}
    assert "recorder_node" in executables("sim", record_to=str(tmp_path))
    (tmp_path / "earlier.mcap").touch()
    with pytest.raises(AbotError, match="not an empty folder"):
        executables("sim", record="true", record_to=str(tmp_path))


def test_the_wrong_file_names_the_right_one():
    with pytest.raises(AbotError, match="needs mobile_manipulator"):
        executables("fixed_arm", robot="sim_mobile", checkpoint="demo")
