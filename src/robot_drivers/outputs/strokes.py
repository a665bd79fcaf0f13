"""Turns a gripper's motion into the few goals that a gripper action can take."""

import math

import numpy as np

from abot_core.grid import SECOND
from abot_core.motion import Motion
from abot_core.robot import Gripper, Joint, Robot

_DRIFT = 0.4
"""The share of a motion's top speed below which it is not a stroke."""
_FAST = 0.5
"""The share of the speed limit from which a stroke may be one that the limit drew out."""
_NEAR, _END, _FAR = 0.02, 0.05, 0.15
"""Shares of the range: the same place, the end of the range, and more than noise."""


def closed_position(robot: Robot, gripper: Gripper) -> float | None:
    """Where `gripper` is closed. A position in metres is a gap, and an angle may run either way."""
    joint, section = gripper.joints[0], robot.end_effector
    if section and section.gripper == gripper.name:
        return joint.min if section.closed == "min" else joint.max
    return joint.min if joint.unit == "m" else None


class Strokes:
    """Decides on goals (rad or m) for one joint. Times are ROS time (ns).

    `closed` is the end of the range at which the gripper is closed, if that is known.
    """

    def __init__(self, joint: Joint, rate: float, closed: float | None) -> None:
        self._closed = closed
        self._joint, self._step, self._range = joint, SECOND / rate, joint.max - joint.min
        self._due: list[tuple[int, float]] = []
        self._wanted: float | None = None
        self._goal: float | None = None
        self._way, self._gap, self._stalled = 0.0, math.inf, False

    def follow(self, motion: Motion, until: int | None) -> None:
        """Want the end of each stroke in `motion` (knots, 1) from the stroke's start on.

        A fast closing that only stops because its plan does, at `until`, goes all the way.
        """
        times, path = motion.times, motion.positions[:, 0]
        speed = np.diff(path) / np.diff(times) * SECOND
        top = np.abs(speed).max(initial=0)
        moving = np.flatnonzero(np.abs(speed) > _DRIFT * top)
        starts = moving[np.diff(np.sign(speed[moving]), prepend=0) != 0].tolist() or [0]
        ends = path[[*starts[1:], -1]].tolist()
        if (
            until
            and top >= _FAST * self._joint.speed
            and times[moving[-1] + 1] > until - self._step
        ):
            travel = ends[-1] - path[starts[-1]]
            limit = self._joint.max if travel > 0 else self._joint.min
            far = abs(travel) >= _FAR * self._range or self._wanted == limit
            if far and limit == self._closed:
                ends[-1] = limit
        self._due = list(zip(times[starts].tolist(), ends, strict=True))

    def hold(self) -> None:
        """Want nothing until the next motion."""
        self._due, self._wanted = [], None

    def goal(self, now: int, measured: float) -> float | None:
        """The goal that is worth sending now, if any."""
        while self._due and self._due[0][0] <= now:
            self._wanted = min(max(self._due.pop(0)[1], self._joint.min), self._joint.max)
        if self._wanted is None:
            return None
        if self._goal is None or abs(measured - self._goal) > self._gap + _END * self._range:
            self._goal, self._way, self._gap = measured, 0.0, 0.0  # Something else has moved it.
        wanted, running = self._wanted, math.isinf(self._gap)
        change, travel = (wanted - self._goal) / self._range, (wanted - measured) / self._range
        if min(abs(change), abs(travel)) < _NEAR:
            return None
        if change * travel < 0:  # Short of the last goal, which an object may be in the way of.
            return wanted if running and abs(change) >= _FAR else None
        if change * self._way > 0:
            # A Franka Hand that stops elsewhere than its goal grips, and a second grasp would fail.
            arrived = abs(measured - self._goal) < _NEAR * self._range
            return wanted if arrived or self._stalled else None
        at_end = min(wanted - self._joint.min, self._joint.max - wanted) < _END * self._range
        return wanted if abs(change) >= _FAR and (abs(travel) >= _FAR or at_end) else None

    def sent(self, goal: float, measured: float) -> None:
        """Note that `goal` has gone out."""
        self._goal, self._way = goal, math.copysign(1, goal - measured)
        self._gap, self._stalled = math.inf, False

    def ended(self, measured: float, stalled: bool) -> None:
        """Note that the gripper has arrived, or has stopped on an object."""
        assert self._goal is not None
        self._gap, self._stalled = abs(measured - self._goal), stalled

    def failed(self) -> None:
        """Note that the gripper has not taken its goal."""
        self._goal = None
