"""A policy on a robot without a base, whose drivers already run."""

from abot_policy.launching import robot_launch
from launch import LaunchDescription


def generate_launch_description() -> LaunchDescription:
    """Arguments: robot, checkpoint, mode, overlap, record, record_to, rviz."""
    return robot_launch(mobile=False)
