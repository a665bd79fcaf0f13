"""What replay_node, its launch file and RViz agree on."""

from pathlib import Path

from abot_core import graph

PARAMETERS: dict[str, tuple[str | None, str]] = {
    "bag": (None, "A bag folder, or an .mcap or .db3 file."),
    "checkpoint": (None, "A checkpoint folder, a shipped name or ws://HOST:PORT."),
    "robot": ("", "A robot file. By default, the shipped one that the checkpoint names."),
    "mode": ("", "dream or direct. By default as recorded, or else dream."),
    "instruction": ("", "The instruction of every episode."),
    "actions": ("commands", "commands, mixed or next-state, as in abot convert."),
    "out": ("runs/replay.html", "Where the HTML report goes."),
}
"""The default of each, or None if it is required, and its help."""
REMAPPINGS = {
    graph.VIZ_DREAM: "/abot_replay/dream",
    graph.VIZ_MARKERS: "/abot_replay/markers",
    "/tf": "/abot_replay/tf",
    "/tf_static": "/abot_replay/tf_static",
}
"""For each topic that RViz reads, the one that it is to read in a replay. No live node uses it."""


def rviz_arguments(configuration: Path) -> list[str]:
    """The arguments with which rviz2 shows a replay."""
    rules = (word for live, own in REMAPPINGS.items() for word in ("-r", f"{live}:={own}"))
    return ["-d", str(configuration), "--ros-args", *rules]


def describe_recorder(bag: Path) -> graph.NodeSpec:
    """The node that records what a replay publishes. Raises if the bag cannot go there."""
    recorder = graph.describe_recorder("", bag)
    recorder.parameters["topics"] = [
        f"{REMAPPINGS[graph.VIZ_DREAM]} sensor_msgs/msg/Image",
        f"{REMAPPINGS[graph.VIZ_MARKERS]} visualization_msgs/msg/MarkerArray",
        f"{REMAPPINGS['/tf']} tf2_msgs/msg/TFMessage",
    ]
    return recorder
