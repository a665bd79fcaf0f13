"""`joint_trajectory`: whole motions on a topic, as joint_trajectory_controller takes them."""

from array import array
from typing import Any

import numpy as np
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from abot_core.grid import SECOND
from abot_core.motion import Motion
from robot_drivers.messages import RELIABLE
from robot_drivers.outputs.output import Output, Target
from robot_drivers.wiring import listener_problem

_BEFORE = SECOND // 10
"""From a trajectory's stamp to its first point, and from there to now for a start from rest."""
_HOLD = SECOND // 2
"""A trajectory that ends in the past is refused, and a late stop must still be taken."""


class TrajectoryWriter:
    """Fills one JointTrajectory again and again, since making points takes most of the time."""

    def __init__(self, names: list[str]) -> None:
        self._message = JointTrajectory(joint_names=names)
        self._points: list[Any] = []

    def write(self, motion: Motion, now: int) -> Any:
        """The message for `motion`, which is valid until the next call. `now` is in ns."""
        times, rows = [*motion.times.tolist(), motion.end + _HOLD], [*range(len(motion.times)), -1]
        # Before the first point, the controller starts from the measured position and not from its
        # command. A gripper would let go, and an arm would sag.
        if (past := max(now - _BEFORE, 2)) < times[0] and not motion.velocities[0].any():
            times, rows = [past, *times], [0, *rows]
        start = max(times[0] - _BEFORE, 1)
        self._points += [JointTrajectoryPoint() for _ in range(len(rows) - len(self._points))]
        message, width = self._message, motion.positions.shape[1]
        message.header.stamp.sec, message.header.stamp.nanosec = divmod(start, SECOND)
        message.points = points = self._points[: len(rows)]
        positions, velocities = (
            array("d", values[rows].astype(np.float64).tobytes())
            for values in (motion.positions, motion.velocities)
        )
        for k, (point, time) in enumerate(zip(points, times, strict=True)):
            point.positions = positions[k * width : (k + 1) * width]
            point.velocities = velocities[k * width : (k + 1) * width]
            offset = point.time_from_start
            offset.sec, offset.nanosec = divmod(time - start, SECOND)
        return message


class TrajectoryTopic(Output):
    """The controller gives no answer, so only the tracking error shows that it refused."""

    def __init__(self, target: Target) -> None:
        self._target, self._writer = target, TrajectoryWriter(target.names)
        self._publisher = target.node.advertise(JointTrajectory, target.topic, RELIABLE)

    def send(self, motion: Motion, until: int | None) -> None:
        """Publish the whole motion."""
        self._publisher.publish(self._writer.write(motion, self._target.node.now()))

    def problem(self) -> str:
        """Why the controller would not get a command, or nothing."""
        return listener_problem(self._target.node, self._target.topic, JointTrajectory)
