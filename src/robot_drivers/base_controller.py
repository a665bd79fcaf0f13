"""base_controller: checked plans to cmd_vel."""

import time

from geometry_msgs import msg

from abot_core import graph
from abot_core.embodiment import Floats
from abot_core.errors import AbotError
from abot_core.grid import SECOND
from abot_core.timeline import Plan
from robot_drivers.base_control import BaseControl
from robot_drivers.executor_node import ExecutorNode
from robot_drivers.messages import RELIABLE, header
from robot_drivers.spin import spin
from robot_drivers.wiring import listener_problem


class BaseController(ExecutorNode):
    """Sends velocities on its own timer, and nothing while the base is at rest without a plan.

    It follows what arm_executor has checked, so the base never runs a chunk that the arm refuses.
    """

    def __init__(self) -> None:
        super().__init__("base_controller", graph.PLAN)

    def connect(self) -> None:
        """Advertise the base's command topic."""
        if (base := self.robot.base) is None:
            raise AbotError(f"The robot '{self.robot.name}' has no base.")
        super().connect()
        self._base, self._kind = base, getattr(msg, base.message)
        self._channels = self.robot.embodiment.channel_names[: len(base.axes)]
        self._control = BaseControl(base, self.robot.rate, self.timeline)
        self._publisher = self.advertise(self._kind, base.topic, RELIABLE)

    def run(self, plan: Plan) -> None:
        """Follow `plan` from its start."""
        self.timeline.put(plan)

    def brake(self) -> None:
        """Start the ramp without waiting for the next tick."""
        self._send(self._control.brake(now := self.now()), now)

    def wiring(self) -> str:
        """Why the drive would not get a command, or nothing."""
        return listener_problem(self, self._base.topic, self._kind)

    def halt(self) -> None:
        """Ramp down here, since the timer no longer does."""
        super().halt()
        now = self.now()  # This tick's share of the ramp is used, so the next goes on with it.
        time.sleep((self.ticks.stamp(self.ticks.index(now) + 1) - now) / SECOND)
        while self._ramp(self.ticks.index(self.now())):
            time.sleep(self.ticks.dt)

    def tick(self, index: int) -> None:
        """Check the watchdogs, send a velocity and report it."""
        self.watch()
        self._ramp(index)
        control = self._control
        step = index // self.ticks_per_step
        self.report(step, self._channels, control.wanted, limited=False, moving=control.moving)

    def _ramp(self, index: int) -> bool:
        return self._send(self._control.tick(index), self.ticks.stamp(index))

    def _send(self, values: Floats | None, stamp: int) -> bool:
        if values is None:
            return False
        twist = msg.Twist()
        for (kind, axis), value in zip(self._base.axes, values.tolist(), strict=True):
            setattr(getattr(twist, kind), axis, value)
        if self._kind is msg.TwistStamped:
            twist = msg.TwistStamped(header=header(stamp), twist=twist)
        self._publisher.publish(twist)
        return True


if __name__ == "__main__":
    spin(BaseController)
