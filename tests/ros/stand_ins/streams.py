"""The drivers that take one command at a time: piper_ros and a wheeled base."""

import numpy as np
from nav_msgs.msg import Odometry
from sensor_msgs.msg import JointState

from abot_core.sensors import header_stamp
from robot_drivers.messages import header


class PiperCommands:
    """piper_ros: arm joints go by name, and the gripper and the speed by index."""

    def __init__(self, hardware, topic, axes):
        self._hardware, self._axes, self._stamp = hardware, axes, None
        hardware.node.create_subscription(JointState, topic, self._take, 100)

    def _take(self, message):
        require, (*arm, gripper) = self._hardware.require, self._axes
        self._hardware.commands += 1
        positions = dict(zip(message.name, message.position, strict=True))
        if not require(all(axis.name in positions for axis in arm), "an arm joint is missing"):
            return
        require(len(message.position) >= 7, "the gripper is left out, which closes it")
        gripper.command = abs(message.position[6]) if len(message.position) >= 7 else 0
        self._hardware.within(gripper, gripper.command)
        percent = message.velocity[6] if len(message.velocity) == 7 else 0
        require(1 <= percent <= 100, "no speed is set, which means full speed")
        stamp = header_stamp(message)
        seconds, self._stamp = (stamp - (self._stamp or stamp)) / 1e9, stamp
        for axis in arm:
            step = abs(positions[axis.name] - axis.command)
            require(step <= axis.speed * percent / 100 * seconds + 1e-3, f"{axis.name} jumps")
            axis.command = positions[axis.name]
            self._hardware.within(axis, axis.command)


class Drive:
    """TIAGo's drive controller, behind twist_mux. `velocity` is x, y (m/s) and yaw (rad/s)."""

    TIMEOUT = 0.25

    def __init__(self, hardware, odometry):
        self._hardware = hardware
        self.velocity, self.fastest, self._heard = np.zeros(3), np.zeros(3), 0
        self._odometry = hardware.node.create_publisher(Odometry, odometry, 1)
        hardware.controllers.append(self._update)

    def listen(self, kind, topic, sideways=False):
        self._sideways = sideways
        self.subscription = self._hardware.node.create_subscription(kind, topic, self._take, 100)

    def _take(self, message):
        require, twist = self._hardware.require, getattr(message, "twist", message)
        self._hardware.commands += 1
        velocity = np.array([twist.linear.x, twist.linear.y, twist.angular.z])
        require(
            -0.2 - 1e-9 <= velocity[0] <= 1 and abs(velocity[2]) <= 2.09, "the base is too fast"
        )
        require(self._sideways or not velocity[1], "the base cannot go sideways")
        # A Twist has no stamp, and a busy machine bunches arrivals, so allow the longest gap.
        require(abs(velocity[0] - self.velocity[0]) <= 1.0 * self.TIMEOUT, "the base jerks")
        self.velocity, self._heard = velocity, self._hardware.now()
        self.fastest = np.maximum(self.fastest, np.abs(velocity))

    def _update(self, now):
        """After the timeout the base stands, but `velocity` shows that it was not told to."""
        odometry = Odometry(header=header(now, "odom"))
        if now - self._heard < self.TIMEOUT * 1e9:
            twist = odometry.twist.twist
            twist.linear.x, twist.linear.y, twist.angular.z = self.velocity.tolist()
        self._odometry.publish(odometry)
