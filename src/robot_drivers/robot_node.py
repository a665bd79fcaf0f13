"""What the nodes that run a robot share: its file, a tick, a heartbeat and diagnostics."""

import gc
import math
from collections.abc import Mapping
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue

from abot_core import graph
from abot_core.grid import Grid
from abot_core.robot import load_robot
from abot_core.watchdog import AwakeClock, RosTimeWatch
from abot_msgs.msg import Heartbeat
from robot_drivers.managed_node import ManagedNode
from robot_drivers.messages import RELIABLE, header

BEAT = 0.035
"""Seconds from one heartbeat until the next is due, which makes it every second tick."""
_DIAGNOSIS = 1.0
_DISCOVERY = 2.0
"""Seconds after activation in which a problem is not logged, since the others are starting."""


class RobotNode(ManagedNode):
    """Ticks at 50 Hz or a little more, on `ticks`, of which `ticks_per_step` make a step."""

    def __init__(self, name: str, **parameters: str | int) -> None:
        super().__init__(name, robot="", **parameters)
        self.awake = AwakeClock()

    def connect(self) -> None:
        """Connect to the robot and to the other nodes. Raise AbotError to refuse."""
        raise NotImplementedError

    def tick(self, index: int) -> None:
        """Do the work of a tick."""

    def jumped(self, back: int) -> None:
        """React to ROS time having jumped back by so many ns."""

    def problem(self) -> str:
        """Why this node cannot serve a task now, or nothing."""
        return self._time.problem()

    def diagnose(self) -> Mapping[str, object]:
        """This node's figures for /diagnostics."""
        return {}

    def beat(self, problem: str) -> None:
        """Give a sign of life."""
        self._heart.publish(Heartbeat(node=self.get_name(), problem=problem))

    def configure(self) -> None:
        """Read the robot file, and connect."""
        self.robot = load_robot(self.setting("robot"))
        self.grid = Grid(self.robot.rate)
        self.ticks_per_step, self.ticks = self.grid.divided()
        self._time = RosTimeWatch(self.robot.safety.timeout, self.awake)
        self._heart = self.advertise(Heartbeat, graph.HEARTBEAT, RELIABLE)
        self._diagnostics = self.advertise(DiagnosticArray, "/diagnostics", RELIABLE)
        self._problem = self._logged = ""
        self._beat = self._diagnosed = -math.inf
        self.every(self.ticks, self._tick)
        self.connect()
        # A full collection over the loaded libraries would outlast the watchdogs' timeout.
        gc.collect()
        gc.freeze()

    def on_activate(self, state: Any) -> Any:
        """Start to work."""
        self._activated = self.awake()
        return super().on_activate(state)

    def publish_diagnostics(self) -> None:
        """Publish now, and again in a second."""
        self._diagnosed = self.awake()
        values = [
            KeyValue(key=key, value=f"{value:.3f}" if isinstance(value, float) else str(value))
            for key, value in self.diagnose().items()
        ]
        status = DiagnosticStatus(
            level=DiagnosticStatus.ERROR if self._problem else DiagnosticStatus.OK,
            name=self.get_fully_qualified_name(),
            message=self._problem or "OK",
            hardware_id=self.robot.name,
            values=values,
        )
        self._diagnostics.publish(DiagnosticArray(header=header(self.now()), status=[status]))

    def _tick(self, index: int) -> None:
        self.awake.tick()
        if back := self._time.see(self.now()):
            self.jumped(back)
        self.tick(index)
        now, problem = self.awake(), self.problem()
        changed, self._problem = bool(problem) != bool(self._problem), problem
        if changed or now - self._beat >= BEAT:
            self._beat = now
            self.beat(problem)
        if changed or now - self._diagnosed >= _DIAGNOSIS:
            self.publish_diagnostics()
            if problem != self._logged and now - self._activated > _DISCOVERY:
                self._logged = problem
                self.get_logger().warning(problem or "Ready for a task.")
