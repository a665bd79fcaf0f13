"""A policy on a robot with a base and an arm, whose drivers already run."""

from abot_policy.launching import robot_launch
from launch import LaunchDescription


def generate_launch_description() -> LaunchDescription:
    """Arguments: robot, checkpoint, mode, overlap, record, record_to, rviz."""
    return robot_launch(mobile=True)
