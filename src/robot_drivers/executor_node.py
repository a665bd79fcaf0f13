"""What base_controller and arm_executor share."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from abot_core import graph
from abot_core.embodiment import Floats
from abot_core.grid import Grid
from abot_core.robot import Robot, load_robot
from abot_core.sensors import header_stamp
from abot_core.timeline import Timeline
from abot_msgs.msg import ActionChunk, PolicyStatus, SentCommand
from robot_drivers.managed_node import ManagedNode
from robot_drivers.messages import LATCHED, RELIABLE, float32s, header


class ExecutorNode(ManagedNode):
    """Keeps a timeline of the task that policy_node announces, and reports what is sent."""

    def __init__(self, name: str) -> None:
        super().__init__(name, robot="")

    def connect(self, robot: Robot) -> None:
        """Connect to the robot's controllers."""
        raise NotImplementedError

    def replan(self, step: int) -> None:
        """React to a change of the timeline during `step`."""

    def configure(self) -> None:
        """Connect to the policy and to the robot."""
        robot = load_robot(self.setting("robot"))
        self.grid = Grid(robot.rate)
        self.timeline = Timeline(robot.embodiment)
        self._reported = 0
        self._reports = self.advertise(SentCommand, graph.SENT, RELIABLE)
        self.listen(PolicyStatus, graph.STATUS, self._on_status, LATCHED)
        self.listen(ActionChunk, graph.CHUNK, self._on_chunk, RELIABLE)
        self.connect(robot)

    def halt(self) -> None:
        """Give the task up, and brake."""
        step = self.grid.index(self.now())
        self.timeline.fail(f"{self.get_name()} was stopped.")
        self.replan(step)
        self.report(step, [], np.zeros(0))

    def report(self, step: int, channels: Sequence[str], values: Floats) -> None:
        """Tell the policy, once a step, what is in force during `step`, or why nothing is."""
        if self.timeline.task and (step != self._reported or not self.active):
            self._reported = step
            self._reports.publish(
                SentCommand(
                    header=header(self.grid.stamp(step)),
                    task_id=self.timeline.task,
                    channels=channels,
                    values=float32s(values),
                    fault=self.timeline.fault,
                )
            )

    def _on_status(self, status: Any) -> None:
        if status.task_id != self.timeline.task:
            self.timeline.follow(status.task_id)
            self.replan(self.grid.index(self.now()))

    def _on_chunk(self, chunk: Any) -> None:
        start, now = self.grid.index(header_stamp(chunk)), self.grid.index(self.now())
        if self.timeline.offer(chunk.task_id, start, chunk.channels, np.array(chunk.actions), now):
            self.replan(now)
