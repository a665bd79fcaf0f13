"""Turns the timeline into joint trajectories that end at rest."""

import math
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from abot_core.embodiment import Floats
from abot_core.limits import JointLimits
from abot_core.robot import Robot
from abot_core.sensors import MAX_AGE
from abot_core.timeline import Timeline

_STILL = 1e-9
_GRIP_SLACK = 0.05
"""The share of its range by which a gripper may give way and still count as left alone."""


@dataclass(frozen=True)
class Trajectory:
    """Row k of (points, joints) is for step `start` + k: where it ends, and its mean velocity."""

    start: int
    positions: Floats
    velocities: Floats

    def at(self, step: int) -> tuple[Floats, Floats]:
        """Position and velocity (joints,) for `step`. Outside the trajectory, those of its end."""
        row = step - self.start if self.covers(step) else -1
        return self.positions[row], self.velocities[row]

    def covers(self, step: int) -> bool:
        """Whether the trajectory runs during `step`."""
        return 0 <= step - self.start < len(self.positions)

    def point_velocities(self) -> Floats:
        """Velocities (points, joints) at the points, with which a spline never overshoots them."""
        before = self.velocities
        after = np.vstack([before[1:], np.zeros_like(before[:1])])
        slower = np.where(np.abs(before) < np.abs(after), before, after)
        return np.where(before * after > 0, slower, 0.0)


class ArmControl:
    """Plans every joint of the robot from its last command, so that a gripper keeps its hold."""

    def __init__(
        self, robot: Robot, timeline: Timeline, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self.names = [joint.name for joint in robot.joints]
        self._limits = JointLimits(robot.joints, 1 / robot.rate)
        self._base_dim = robot.embodiment.base_dim
        self._timeline = timeline
        self._clock = clock
        self._measured = dict.fromkeys(self.names, 0.0)
        self._heard = dict.fromkeys(self.names, -math.inf)
        self._sent: Trajectory | None = None
        self._sent_for = ""
        grippers = {joint.name for group in robot.grippers for joint in group.joints}
        self._is_gripper = np.array([name in grippers for name in self.names])
        self._least_gap = np.full(len(self.names), math.inf)
        """How near each joint has come to the end of the last trajectory."""

    def measure(self, positions: Mapping[str, float]) -> None:
        """Take measured positions (rad or m), by joint name."""
        for name in self._measured.keys() & positions.keys():
            self._measured[name], self._heard[name] = positions[name], self._clock()
        if self._sent:
            gap = np.abs(self._position() - self._sent.positions[-1])
            self._least_gap = np.minimum(self._least_gap, gap)

    def commanded(self, step: int) -> Floats | None:
        """Where the joints (joints,) are sent by the end of `step`; None if that is unknown."""
        command = self._command(step)
        return None if command is None else command[0]

    def replan(self, step: int) -> Trajectory | None:
        """The trajectory to send after the timeline has changed in `step`, if any.

        The step in progress keeps its goal. Later ones follow the timeline, and then brake.
        """
        if self._timeline.action(step + 1) is None and not (self._sent and self._sent.covers(step)):
            return None
        command = self._command(step)
        if command is None:
            self._timeline.fail("The arm has no recent joint state to start from.")
            return None
        points = [command]
        while (action := self._timeline.action(step + len(points))) is not None:
            points.append(self._limits.step(*points[-1], action[self._base_dim :]))
            self._sent_for = self._timeline.task
        while np.abs(points[-1][1]).max() > _STILL:
            position, velocity = points[-1]
            points.append(self._limits.step(position, velocity, position))
        positions, velocities = (np.array(column) for column in zip(*points, strict=True))
        self._sent = Trajectory(step, positions, velocities)
        self._least_gap = np.abs(self._position() - positions[-1])
        return self._sent

    def _command(self, step: int) -> tuple[Floats, Floats] | None:
        if self._sent and (self._sent.covers(step) or self._sent_for == self._timeline.task):
            return self._sent.at(step)
        # Anything may have moved the arm since the last task.
        if self._clock() - min(self._heard.values()) > MAX_AGE:
            return None
        position = self._position()
        if self._sent:
            # A gripper holds by being sent past where it is, so its position would let go.
            last = self._sent.positions[-1]
            slack = _GRIP_SLACK * (self._limits.max - self._limits.min)
            left_alone = np.abs(position - last) <= self._least_gap + slack
            position = np.where(self._is_gripper & left_alone, last, position)
        return self._limits.step(position, np.zeros_like(position), position)

    def _position(self) -> Floats:
        return np.array(list(self._measured.values()))
