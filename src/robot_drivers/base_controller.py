"""base_controller: chunks to cmd_vel."""

import time

from geometry_msgs.msg import TwistStamped

from abot_core.errors import AbotError
from abot_core.robot import Robot
from robot_drivers.base_control import BaseControl
from robot_drivers.executor_node import ExecutorNode
from robot_drivers.messages import RELIABLE, header
from robot_drivers.spin import spin


class BaseController(ExecutorNode):
    """Sends velocities on its own timer, and nothing while the base is at rest without a plan."""

    def __init__(self) -> None:
        super().__init__("base_controller")

    def connect(self, robot: Robot) -> None:
        """Advertise the base's command topic."""
        if robot.base is None:
            raise AbotError(f"The robot '{robot.name}' has no base.")
        self._channels = robot.embodiment.channel_names[: robot.embodiment.base_dim]
        self._control = BaseControl(robot.base, robot.rate, self.timeline)
        self._publisher = self.advertise(TwistStamped, robot.base.topic, RELIABLE)
        self.every(self._control.grid, self._tick)

    def halt(self) -> None:
        """Ramp down here, since the timer no longer does."""
        super().halt()
        grid = self._control.grid
        while self._send(grid.index(self.now())):
            time.sleep(grid.dt)

    def _tick(self, index: int) -> None:
        self._send(index)
        self.report(index // self._control.ticks_per_step, self._channels, self._control.wanted)

    def _send(self, index: int) -> bool:
        twist = self._control.tick(index)
        if twist is None:
            return False
        message = TwistStamped(header=header(self._control.grid.stamp(index)))
        message.twist.linear.x, message.twist.angular.z = twist.tolist()
        self._publisher.publish(message)
        return True


if __name__ == "__main__":
    spin(BaseController)
