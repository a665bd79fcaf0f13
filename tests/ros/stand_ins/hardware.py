"""A kinematic robot that records every command its real counterpart would refuse or suffer from."""

import math
from dataclasses import dataclass, field

import numpy as np
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import Image, JointState

from robot_drivers.messages import header, image_message


@dataclass
class Axis:
    """A joint with the maker's limits. A gripper's `obstacle` is where an object stops it."""

    name: str
    low: float
    high: float
    speed: float
    start: float
    obstacle: float | None = None
    position: float = field(init=False)
    command: float = field(init=False)

    def __post_init__(self):
        self.position = self.command = self.start

    def blocks(self, position):
        return (
            self.obstacle is not None
            and (position - self.obstacle) * (self.start - self.obstacle) < 0
        )

    @property
    def holding(self):
        return self.position == self.obstacle and self.blocks(self.command)

    def advance(self, seconds):
        step = self.speed * seconds
        position = self.position + min(max(self.command - self.position, -step), step)
        self.position = self.obstacle if self.blocks(position) else position


class Hardware:
    """Runs on `node`, so only while that spins."""

    def __init__(self, node, cameras):
        self.node, self.axes, self.violations = node, {}, []
        self.commands = 0
        self.controllers = []
        """Each is called with the time (ns) before the joints move."""
        self._time, self._held = self.now(), set()
        node.create_timer(0.02, self._advance)
        for topic in cameras:
            self._film(topic)

    def now(self):
        return self.node.get_clock().now().nanoseconds

    def add(self, *rows):
        axes = [Axis(*row) for row in rows]
        self.axes |= {axis.name: axis for axis in axes}
        return axes

    def require(self, condition, rule):
        if not condition:
            self.violations.append(rule)
        return condition

    def within(self, axis, positions):
        inside = axis.low - 1e-9 <= np.min(positions) and np.max(positions) <= axis.high + 1e-9
        return self.require(inside, f"{axis.name} is sent out of its range")

    def report(self, topic, rate, positions, velocities=lambda count: [0.0] * count):
        """Publish `positions()`, by name, at `rate` (Hz)."""
        publisher = self.node.create_publisher(JointState, topic, 1)

        def publish():
            state = positions()
            message = JointState(header=header(self.now()), name=list(state))
            message.position = [float(position) for position in state.values()]
            message.velocity = velocities(len(state))
            publisher.publish(message)

        self.node.create_timer(1 / rate, publish)

    def _film(self, topic):
        publisher = self.node.create_publisher(Image, topic, qos_profile_sensor_data)
        frame = np.zeros((120, 160, 3), np.uint8)
        self.node.create_timer(
            1 / 15, lambda: publisher.publish(image_message(frame, self.now(), ""))
        )

    def _advance(self):
        before, self._time = self._time, self.now()
        for controller in self.controllers:
            controller(self._time)
        for axis in self.axes.values():
            axis.advance((self._time - before) / 1e9)
        held = {name for name, axis in self.axes.items() if axis.holding}
        self.require(held >= self._held, f"{self._held - held} let go")
        self._held = held


def state(axes):
    return lambda: {axis.name: axis.position for axis in axes}


def unknown(count):
    return [math.nan] * count
