"""A policy on the simulated robot."""

from abot_policy.launching import sim_launch
from launch import LaunchDescription


def generate_launch_description() -> LaunchDescription:
    """Arguments: task, seed, checkpoint, mode, overlap, record, record_to, rviz."""
    return sim_launch()
