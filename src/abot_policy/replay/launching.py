"""The launch description of a replay."""

from typing import Any

from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch_ros.actions import Node

from abot_core import graph
from abot_core.yaml_file import validate
from abot_policy.launching import node
from abot_policy.replay.viewer import PARAMETERS, rviz_arguments
from launch import LaunchDescription

_ARGUMENTS = PARAMETERS | {"rviz": ("false", "true: start RViz.")}


def replay_launch() -> Any:
    """replay_node, whose end ends the launch, and RViz if it is asked for."""
    declarations = [
        DeclareLaunchArgument(name, default_value=default, description=text)
        for name, (default, text) in _ARGUMENTS.items()
    ]
    return LaunchDescription([*declarations, OpaqueFunction(function=_actions)])


def _actions(context: Any) -> list[Any]:
    arguments = context.launch_configurations
    given = {name: arguments[name] for name in PARAMETERS}
    replay = node(graph.NodeSpec("abot_policy", "replay_node", given))
    if not validate(arguments["rviz"], bool, "rviz"):
        return [replay]
    # Only loading the checkpoint would name its robot, and the view for a base shows any.
    configuration = graph.rviz_configuration(arguments["robot"] or "sim_mobile")
    rviz = Node(package="rviz2", executable="rviz2", arguments=rviz_arguments(configuration))
    return [rviz, replay]
