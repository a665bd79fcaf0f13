"""Turns the graph description into launch descriptions."""

from collections.abc import Callable, Mapping
from typing import Any

from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from abot_core.errors import AbotError
from abot_core.graph import NodeSpec, Scene, describe_graph
from abot_core.robot import load_robot
from abot_core.yaml_file import validate
from launch import LaunchDescription

_HELP = {
    "robot": "A robot file, or a shipped name.",
    "checkpoint": "A checkpoint folder, a Hugging Face id or a shipped name.",
    "mode": "dream: act through the dreamed video. direct: skip it.",
    "overlap": "true: move while the policy thinks, if it can. false: rest meanwhile.",
    "task": "A simulated task: fetch or pick_place.",
    "seed": "Decides the scene.",
}


def robot_launch(mobile: bool) -> Any:
    """The graph for a robot whose drivers already run, with or without a base."""

    def nodes(arguments: Mapping[str, str]) -> list[NodeSpec]:
        robot = load_robot(arguments["robot"])
        if bool(robot.base) != mobile:
            right = "mobile_manipulator" if robot.base else "fixed_arm"
            raise AbotError(f"The robot '{robot.name}' needs {right}.launch.py.")
        return _graph(arguments["robot"], arguments)

    return _describe(nodes, robot=None, checkpoint=None, mode="dream", overlap="true")


def sim_launch() -> Any:
    """The graph with the simulated robot of a task."""

    def nodes(arguments: Mapping[str, str]) -> list[NodeSpec]:
        from abot_sim.tasks import find_task

        scene = Scene(arguments["task"], int(arguments["seed"]))
        robot = find_task(scene.task).robot
        return _graph(robot, arguments, scene)

    return _describe(nodes, task="fetch", seed="0", checkpoint="demo", mode="dream", overlap="true")


def _graph(robot: str, arguments: Mapping[str, str], scene: Scene | None = None) -> list[NodeSpec]:
    overlap = validate(arguments["overlap"], bool, "overlap")
    return describe_graph(robot, arguments["checkpoint"], arguments["mode"], scene, overlap)


def _describe(nodes: Callable[[Mapping[str, str]], list[NodeSpec]], **defaults: str | None) -> Any:
    arguments = [
        DeclareLaunchArgument(name, default_value=default, description=_HELP[name])
        for name, default in defaults.items()
    ]
    start = OpaqueFunction(
        function=lambda context: [_node(spec) for spec in nodes(context.launch_configurations)]
    )
    return LaunchDescription([*arguments, start])


def _node(spec: NodeSpec) -> Any:
    # Launch would read a string as YAML, and a checkpoint folder may be called 2024.
    parameters = {
        name: ParameterValue(value, value_type=str) if isinstance(value, str) else value
        for name, value in spec.parameters.items()
    }
    return Node(
        package=spec.package,
        executable=spec.name,
        parameters=[parameters],
        output="screen",
        on_exit=Shutdown(),
    )
