"""Turns any wish into a command that respects the robot file's limits."""

from collections.abc import Sequence

import numpy as np

from abot_core.embodiment import Floats
from abot_core.robot import Base, Joint


def _shrink(vector: Floats, bound: Floats) -> Floats:
    """Scale `vector` down until each element is within `bound`, keeping its direction."""
    return vector * float(np.min(bound / np.maximum(np.abs(vector), bound)))


def limit_speed(base: Base, wanted: Floats) -> Floats:
    """The finite base velocity `wanted` (m/s, rad/s), slowed to the limits on the same arc."""
    return _shrink(np.asarray(wanted, dtype=np.float64), np.array([base.speed, base.turn_rate]))


def limit_twist(base: Base, previous: Floats, wanted: Floats, dt: float) -> Floats:
    """The base velocity (m/s, rad/s) to send `dt` seconds after `previous`. `wanted` is finite."""
    change = np.array([base.acceleration, base.turn_acceleration]) * dt
    return previous + _shrink(limit_speed(base, wanted) - previous, change)


class JointLimits:
    """Position, speed and acceleration limits for commands that are `dt` seconds apart."""

    def __init__(self, joints: Sequence[Joint], dt: float) -> None:
        self.dt = dt
        self.min = np.array([joint.min for joint in joints])
        self.max = np.array([joint.max for joint in joints])
        self.speed = np.array([joint.speed for joint in joints])
        self.acceleration = np.array([joint.acceleration for joint in joints])

    def step(self, position: Floats, velocity: Floats, wanted: Floats) -> tuple[Floats, Floats]:
        """The next commanded position, and the mean velocity on the way to it; all (joints,).

        `position` and `velocity` are the previous result, and `wanted` is finite. A joint always
        stays slow enough to brake before the end of its range.
        """
        goal = (np.clip(wanted, self.min, self.max) - position) / self.dt
        goal = np.clip(goal, -self._safe(position - self.min), self._safe(self.max - position))
        change = self.acceleration * self.dt
        velocity = np.clip(goal, velocity - change, velocity + change)
        return position + velocity * self.dt, velocity

    def _safe(self, room: Floats) -> Floats:
        """The top speed for the next step, if the joint must then stop within `room`."""
        change = self.acceleration * self.dt
        units = np.maximum(room, 0) / (change * self.dt)
        braking_steps = np.floor((np.sqrt(1 + 8 * units) - 1) / 2)
        fastest = change * (units / (braking_steps + 1) + braking_steps / 2)
        safe: Floats = np.minimum(fastest, self.speed)
        return safe
