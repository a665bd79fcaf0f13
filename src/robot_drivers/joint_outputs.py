"""Sends a motion to the controller of each joint group and gripper."""

from collections.abc import Callable
from typing import Any

from rclpy.duration import Duration
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from abot_core.grid import SECOND
from abot_core.motion import Motion
from robot_drivers.messages import RELIABLE, header
from robot_drivers.robot_node import RobotNode
from robot_drivers.wiring import listener_problem

_BEFORE = SECOND // 10
"""From a trajectory's stamp to its first point, which at time 0 would make the arm jump."""
_HOLD = SECOND // 2
"""A trajectory that ends in the past is refused, and a late stop must still be taken."""


class JointOutputs:
    """`fail` gets the reason when a controller refuses or gives up a command."""

    def __init__(self, node: RobotNode, fail: Callable[[str], None]) -> None:
        self._node, self._fail = node, fail
        self._names = [joint.name for joint in node.robot.joints]
        self._parts = {
            part: node.advertise(JointTrajectory, part.topic, RELIABLE) for part in node.robot.parts
        }

    def send(self, motion: Motion) -> None:
        """Replace the motion. Its first knot may be in the past, on the previous motion."""
        for part, publisher in self._parts.items():
            publisher.publish(self._message(motion, [joint.name for joint in part.joints]))

    def tick(self, now: int) -> None:
        """Feed the controllers that take one set point at a time. `now` is ROS time (ns)."""

    def finish(self) -> None:
        """There will be no more ticks: feed those controllers until the motion ends."""

    def problem(self) -> str:
        """Why a controller would not get a command, or nothing."""
        problems = (listener_problem(self._node, p.topic, JointTrajectory) for p in self._parts)
        return next(filter(None, problems), "")

    def _message(self, motion: Motion, names: list[str]) -> Any:
        columns = [self._names.index(name) for name in names]
        times = [*motion.times.tolist(), motion.end + _HOLD]
        rows = [*range(len(motion.times)), -1]
        positions = motion.positions[rows][:, columns].tolist()
        velocities = motion.velocities[rows][:, columns].tolist()
        start = max(times[0] - _BEFORE, 1)
        message = JointTrajectory(header=header(start), joint_names=names)
        for time, position, velocity in zip(times, positions, velocities, strict=True):
            offset = Duration(nanoseconds=time - start).to_msg()
            message.points.append(
                JointTrajectoryPoint(
                    positions=position, velocities=velocity, time_from_start=offset
                )
            )
        return message
