"""The launch description of a replay."""

from collections.abc import Mapping
from typing import Any

from launch_ros.actions import Node

from abot_core import graph
from abot_core.yaml_file import validate
from abot_policy.launching import HELP, OBSERVERS, bag_folder, describe, node
from abot_policy.replay.viewer import PARAMETERS, describe_recorder, rviz_arguments


def replay_launch() -> Any:
    """replay_node, whose end ends the launch, and RViz and a recorder if they are asked for."""
    defaults = {name: default for name, (default, _) in PARAMETERS.items()}
    helps = {name: text for name, (_, text) in PARAMETERS.items()} | {"rviz": "true: start RViz."}
    return describe(_actions, defaults | OBSERVERS, HELP | helps)


def _actions(arguments: Mapping[str, str]) -> list[Any]:
    viewers = [node(describe_recorder(bag))] if (bag := bag_folder(arguments)) else []
    if validate(arguments["rviz"], bool, "rviz"):
        # Only loading the checkpoint would name its robot, and the view for a base shows any.
        words = rviz_arguments(graph.rviz_configuration(arguments["robot"] or "sim_mobile"))
        viewers.insert(0, Node(package="rviz2", executable="rviz2", arguments=words))
    replay = graph.NodeSpec("abot_policy", "replay_node", {n: arguments[n] for n in PARAMETERS})
    replay.parameters["viewers"] = max(len(viewers), 1)
    return [*viewers, node(replay)]
