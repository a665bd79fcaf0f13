"""Turns the graph description into launch descriptions."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from launch.actions import DeclareLaunchArgument, LogInfo, OpaqueFunction, Shutdown
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from abot_core import graph
from abot_core.errors import AbotError
from abot_core.graph import NodeSpec, Scene
from abot_core.robot import load_robot
from abot_core.yaml_file import validate
from launch import LaunchDescription

HELP = {
    "robot": "A robot file, or a shipped name.",
    "checkpoint": "A checkpoint folder, a Hugging Face id or a shipped name.",
    "mode": "dream: act through the dreamed video. direct: skip it.",
    "overlap": "true: move while the policy thinks, if it can. false: rest meanwhile.",
    "task": "A simulated task: fetch or pick_place.",
    "seed": "Decides the scene.",
    "record": "true: write a bag.",
    "record_to": "Record to this new or empty folder, and not to recordings/DATE_TIME.",
    "rviz": "true: start viz_node and RViz.",
}
OBSERVERS = {"record": "false", "record_to": "", "rviz": "false"}
"""The arguments of every launch file, with their defaults."""
_NICE = f"nice -n {graph.NICENESS}"
_POLICY = {"mode": "dream", "overlap": "true", **OBSERVERS}


def robot_launch(mobile: bool) -> Any:
    """The graph for a robot whose drivers already run, with or without a base."""

    def actions(arguments: Mapping[str, str]) -> list[Any]:
        robot = load_robot(arguments["robot"])
        if bool(robot.base) != mobile:
            right = "mobile_manipulator" if robot.base else "fixed_arm"
            raise AbotError(f"The robot '{robot.name}' needs {right}.launch.py.")
        return _graph(arguments["robot"], arguments)

    return describe(actions, {"robot": None, "checkpoint": None, **_POLICY})


def sim_launch() -> Any:
    """The graph with the simulated robot of a task."""

    def actions(arguments: Mapping[str, str]) -> list[Any]:
        from abot_sim.tasks import find_task

        scene = Scene(arguments["task"], int(arguments["seed"]))
        return _graph(find_task(scene.task).robot, arguments, scene)

    return describe(actions, {"task": "fetch", "seed": "0", "checkpoint": "demo", **_POLICY})


def node(spec: NodeSpec) -> Any:
    """The launch action that runs a node."""
    # Launch would read a string as YAML, and a checkpoint folder may be called 2024.
    parameters = {
        name: ParameterValue(value, value_type=str) if isinstance(value, str) else value
        for name, value in spec.parameters.items()
    }
    return Node(
        package=spec.package,
        executable=spec.name,
        exec_name=spec.name,
        parameters=[parameters],
        output="screen",
        prefix=None if spec.on_exit == "end all" else _NICE,
        on_exit={"end all": Shutdown(), "report": _report, "nothing": None}[spec.on_exit],
    )


def _report(event: Any, context: Any) -> Any:
    return None if context.is_shutdown else LogInfo(msg="NOT RECORDING. The robot goes on.")


def _graph(robot: str, arguments: Mapping[str, str], scene: Scene | None = None) -> list[Any]:
    checkpoint, overlap = arguments["checkpoint"], validate(arguments["overlap"], bool, "overlap")
    specs = graph.describe_graph(
        robot, checkpoint, arguments["mode"], scene, overlap, bag_folder(arguments)
    )
    # The viewers come first, so that a missing rviz2 is found before anything else starts.
    return [*_viewers(robot, arguments), *map(node, specs)]


def bag_folder(arguments: Mapping[str, str]) -> Path | None:
    """Where the `OBSERVERS` arguments ask for a recording, if they do."""
    if folder := arguments["record_to"]:
        return Path(folder)
    return graph.new_recording() if validate(arguments["record"], bool, "record") else None


def _viewers(robot: str, arguments: Mapping[str, str]) -> list[Any]:
    if not validate(arguments["rviz"], bool, "rviz"):
        return []
    rviz = Node(
        package="rviz2",
        executable="rviz2",
        exec_name="rviz2",
        arguments=["-d", str(graph.rviz_configuration(robot))],
        prefix=_NICE,
        additional_env={"FASTDDS_BUILTIN_TRANSPORTS": "UDPv4"},
    )
    return [rviz, node(graph.describe_viz(robot))]


def describe(
    actions: Callable[[Mapping[str, str]], list[Any]],
    defaults: Mapping[str, str | None],
    helps: Mapping[str, str] = HELP,
) -> Any:
    """Declares the arguments, and starts their `actions`. One whose default is None is required."""
    declarations = [
        DeclareLaunchArgument(name, default_value=default, description=helps[name])
        for name, default in defaults.items()
    ]
    start = OpaqueFunction(function=lambda context: actions(context.launch_configurations))
    return LaunchDescription([*declarations, start])
