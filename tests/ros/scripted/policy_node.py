"""The real policy_node around a scripted policy. The "checkpoint" is a robot or a server."""

from scripted.policy import Scripted

from abot_core.remote_policy import is_remote
from abot_policy.loading import open_policy
from abot_policy.policy_node import PolicyNode
from robot_drivers.spin import spin


def load(checkpoint, mode):
    return open_policy(checkpoint, mode) if is_remote(checkpoint) else Scripted(checkpoint)


if __name__ == "__main__":
    spin(lambda: PolicyNode(load))
