"""Sends a motion to the controller of each joint group and gripper."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping

from abot_core.grid import SECOND
from abot_core.motion import Motion
from abot_core.robot import Gripper, Group
from robot_drivers.outputs.gripper_action import GripperAction
from robot_drivers.outputs.output import Output, Target
from robot_drivers.outputs.set_points import SetPoints
from robot_drivers.outputs.trajectory import TrajectoryTopic
from robot_drivers.outputs.trajectory_action import TrajectoryAction
from robot_drivers.robot_node import RobotNode

_INTERFACES: dict[str, Callable[[Target], Output]] = {
    "joint_trajectory": TrajectoryTopic,
    "follow_joint_trajectory": TrajectoryAction,
    "joint_state": SetPoints,
    "gripper_command": GripperAction,
    "parallel_gripper_command": GripperAction,
}


class JointOutputs:
    """`fail` gets the reason when a controller refuses or gives up a command.

    `measured` always holds the latest positions (rad or m), by joint. Times are ROS time (ns).
    """

    def __init__(
        self, node: RobotNode, fail: Callable[[str], None], measured: Mapping[str, float]
    ) -> None:
        self._node, names = node, [joint.name for joint in node.robot.joints]
        controllers: dict[tuple[str, str], list[Group | Gripper]] = defaultdict(list)
        for part in node.robot.parts:
            controllers[part.interface, part.topic].append(part)
        self._columns: dict[Output, list[int]] = {}
        for (interface, _), parts in controllers.items():
            target = Target(node, parts, measured, fail)
            self._columns[_INTERFACES[interface](target)] = list(map(names.index, target.names))

    def send(self, motion: Motion, until: int | None = None) -> None:
        """Replace the motion. Its first knot may be in the past, on the previous motion.

        If it follows a plan, that ends at `until`, and the rest of the motion only brakes.
        """
        for output, share in self._shares(motion):
            output.send(share, until)

    def brake(self, motion: Motion | None) -> None:
        """Stop along `motion`, or stay at rest. A gripper action keeps the goal that it has."""
        for output in self._columns:
            output.hold()
        for output, share in self._shares(motion) if motion else ():
            output.brake(share)

    def tick(self, now: int) -> None:
        """Feed the controllers that take one set point at a time, and read their answers."""
        for output in self._columns:
            output.tick(now)

    def finish(self) -> None:
        """There will be no more ticks: feed those controllers until the motion ends."""
        now = self._node.now()  # Counted on, since ROS time may stop and this loop may stall.
        while busy := [output for output in self._columns if output.busy()]:
            for output in busy:
                output.tick(now)
            time.sleep(self._node.ticks.dt)
            now += int(self._node.ticks.dt * SECOND)

    def problem(self) -> str:
        """Why a controller would not get a command, or nothing."""
        return next(filter(None, (output.problem() for output in self._columns)), "")

    def _shares(self, motion: Motion) -> Iterator[tuple[Output, Motion]]:
        for output, k in self._columns.items():
            yield output, Motion(motion.times, motion.positions[:, k], motion.velocities[:, k])
