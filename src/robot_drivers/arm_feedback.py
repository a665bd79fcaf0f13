"""What the joint states say: whether the arm follows, and where a new motion starts."""

from collections.abc import Mapping

import numpy as np

from abot_core.embodiment import Floats
from abot_core.robot import Robot
from abot_core.watchdog import Clock, Watchdog

_GRIP_SLACK = 0.05
"""The share of its range by which a gripper may give way and still count as left alone."""


class ArmFeedback:
    """Arrays are (joints,), in rad or m, in the robot's order."""

    def __init__(self, robot: Robot, clock: Clock) -> None:
        self._joints = robot.joints
        self._names = [joint.name for joint in robot.joints]
        self._topics = " or ".join(robot.joint_states)
        self._watchdog = Watchdog(self._names, robot.safety.timeout, clock)
        self.by_name = dict.fromkeys(self._names, 0.0)
        """The latest position of every joint that was heard of, commanded or not."""
        self.is_gripper = np.arange(len(self._names)) >= sum(len(g.joints) for g in robot.groups)
        self._tolerance = np.where(self.is_gripper, np.inf, [j.tolerance for j in robot.joints])
        self._slack = _GRIP_SLACK * np.array([joint.max - joint.min for joint in robot.joints])
        self._target: Floats | None = None
        self._least_gap = np.zeros(len(self._names))
        """How near each joint has come to the end of the last motion."""

    @property
    def position(self) -> Floats:
        """The measured positions."""
        return np.array([self.by_name[name] for name in self._names])

    def measure(self, positions: Mapping[str, float]) -> None:
        """Take measured positions, by joint name."""
        self.by_name.update(positions)
        for name in positions:
            self._watchdog.hear(name)

    def problem(self) -> str:
        """Which joints have gone silent, if any."""
        silent = self._watchdog.silent()
        return f"Nothing recent from {', '.join(silent)} on {self._topics}." if silent else ""

    def straying(self, command: Floats, share: float = 1.0) -> str:
        """Which joint is further from `command` than `share` of its tolerance, if any."""
        error = np.abs(self.position - command)
        worst = int(np.argmax(error / self._tolerance))
        if error[worst] <= (allowed := share * self._tolerance[worst]):
            return ""
        joint = self._joints[worst]
        return (
            f"Tracking error: {joint.name} is {error[worst]:.3f} {joint.unit} from its command, "
            f"and may be {allowed:.3f}."
        )

    def aim(self, target: Floats) -> None:
        """Note where the latest motion ends."""
        self._target, self._least_gap = target, np.abs(self.position - target)

    def follow_grip(self) -> None:
        """Note how near the grippers are to their command. Call it at each tick."""
        if self._target is not None:
            self._least_gap = np.minimum(self._least_gap, np.abs(self.position - self._target))

    def origin(self) -> Floats:
        """Where a motion from rest starts. Anything may have moved the arm since the last one.

        A gripper holds by being sent past where it is, so its measured position would let go.
        """
        position = self.position
        if self._target is None:
            return position
        left_alone = np.abs(position - self._target) <= self._least_gap + self._slack
        return np.where(self.is_gripper & left_alone, self._target, position)
