"""What the joint states say: whether the arm follows, and where a new motion starts."""

import math
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from abot_core.embodiment import Floats
from abot_core.grid import SECOND
from abot_core.robot import Robot
from abot_core.sensors import MAX_AGE, too_old
from abot_core.watchdog import Clock

_GRIP_SLACK = 0.05
"""The share of its range by which a gripper may give way and still count as left alone."""


class ArmFeedback:
    """Arrays are (joints,), in rad or m, in the robot's order."""

    def __init__(self, robot: Robot, clock: Clock) -> None:
        self._joints = robot.joints
        self._names = [joint.name for joint in robot.joints]
        self._topics = " or ".join(robot.joint_states)
        self._clock, self._timeout, self._delay = clock, robot.safety.timeout, 0
        self._heard = dict.fromkeys(self._names, -math.inf)
        self._times = dict.fromkeys(self._names, 0)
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

    @property
    def times(self) -> list[int]:
        """When each joint was measured, in ROS time (ns)."""
        return list(self._times.values())

    def measure(
        self, positions: Mapping[str, float], stamp: int = 0, now: int = 0, queued: float = 0.0
    ) -> None:
        """Take measured positions, by joint name, with their `stamp` and the time `now` (ns).

        They have waited for at most `queued` seconds to be taken. A stamp that is unset or ahead
        stands for `now`, and one that is too old does not count as a measurement.
        """
        time, own = min(stamp or now, now), self._heard.keys() & positions.keys()
        if own:
            self._delay = now - time
        if now - time <= MAX_AGE:
            self.by_name.update(positions)
            heard = self._clock() - min(queued, (now - time) / SECOND)
            for name in own:
                if not stamp or time != self._times[name]:
                    self._heard[name], self._times[name] = heard, time

    def patience(self) -> float:
        """Seconds until a joint counts as silent, if nothing more comes."""
        return min(self._heard.values()) + self._timeout - self._clock()

    def problem(self) -> str:
        """Which joints have gone silent, if any."""
        since = self._clock() - self._timeout
        if not (silent := [name for name, heard in self._heard.items() if heard < since]):
            return ""
        named = f"{', '.join(silent)} on {self._topics}"
        old = self._delay > MAX_AGE
        return too_old(named, self._delay) if old else f"Nothing recent from {named}."

    def measured_between(self, earliest: int, now: int) -> bool:
        """Whether every arm joint's measurement is fresh, and from `earliest` (ns) or later."""
        times = np.array(self.times)[~self.is_gripper]
        earliest = max(earliest, now - int(self._timeout * SECOND))
        return bool(((earliest <= times) & (times <= now)).all())

    def strays(self, command: Floats) -> NDArray[np.bool_]:
        """Which joints are further from `command` than their tolerance."""
        return np.greater(np.abs(self.position - command), self._tolerance)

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
