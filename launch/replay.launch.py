"""A bag through a policy, at the speed of the recording. No robot is moved."""

from abot_policy.replay.launching import replay_launch
from launch import LaunchDescription


def generate_launch_description() -> LaunchDescription:
    """Arguments: those of replay_node, and record, record_to and rviz."""
    return replay_launch()
