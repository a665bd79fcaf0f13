"""Turns any wish into a command that respects the robot file's limits."""

import numpy as np

from abot_core.embodiment import Floats
from abot_core.robot import Base, Robot


def _shrink(twist: Floats, linear: float, angular: float) -> Floats:
    """Scale `twist` down until its speed and its turn rate are within bounds."""
    speed = float(np.hypot.reduce(np.abs(twist[:-1])))
    return twist * min(linear / max(speed, linear), angular / max(abs(float(twist[-1])), angular))


def limit_speed(base: Base, wanted: Floats) -> Floats:
    """The finite base velocity `wanted` (axes,), slowed to the limits on the same arc."""
    twist = _shrink(np.asarray(wanted, dtype=np.float64), base.speed, base.turn_rate)
    if base.reverse_speed and twist[0] < -base.reverse_speed:
        twist *= base.reverse_speed / -twist[0]
    return twist


def limit_twist(base: Base, previous: Floats, wanted: Floats, dt: float) -> Floats:
    """The base velocity (axes,) to send `dt` seconds after `previous`. `wanted` is finite."""
    change = limit_speed(base, wanted) - previous
    return previous + _shrink(change, base.acceleration * dt, base.turn_acceleration * dt)


class JointLimits:
    """Position, speed and acceleration limits for commands that are one control step apart."""

    def __init__(self, robot: Robot) -> None:
        self.dt = 1 / robot.rate
        self.min = np.array([joint.min for joint in robot.joints])
        self.max = np.array([joint.max for joint in robot.joints])
        self.speed = np.array([joint.speed for joint in robot.joints])
        self.acceleration = np.array([joint.acceleration for joint in robot.joints])
        self._sizes = np.array([len(part.joints) for part in robot.parts])
        self._firsts = np.cumsum(self._sizes) - self._sizes

    def step(
        self, position: Floats, velocity: Floats, wanted: Floats, ahead: Floats | None = None
    ) -> tuple[Floats, Floats]:
        """The next commanded position, and the mean velocity on the way to it; all (joints,).

        `position` and `velocity` are the previous result, and `wanted` is finite. A group that is
        too fast slows down as a whole. A joint always stays slow enough to brake before the end
        of its range, and tries to for the furthest of the targets `ahead` (steps, joints).
        """
        goal = (np.clip(wanted, self.min, self.max) - position) / self.dt
        excess = np.maximum.reduceat(np.abs(goal) / self.speed, self._firsts)
        goal /= np.repeat(np.maximum(excess, 1), self._sizes)
        low, high = self.min, self.max
        if ahead is not None:
            low, high = np.clip(ahead.min(0), low, high), np.clip(ahead.max(0), low, high)
        goal = np.clip(goal, -self._safe(position - low), self._safe(high - position))
        change = self.acceleration * self.dt
        velocity = np.clip(goal, velocity - change, velocity + change)
        return position + velocity * self.dt, velocity

    def _safe(self, room: Floats) -> Floats:
        """The top speed for the next step, if the joint must then stop within `room`."""
        change = self.acceleration * self.dt
        units = np.maximum(room, 0) / (change * self.dt)
        braking_steps = np.floor((np.sqrt(1 + 8 * units) - 1) / 2)
        safe: Floats = change * (units / (braking_steps + 1) + braking_steps / 2)
        return safe
