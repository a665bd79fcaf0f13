"""The motion that the controllers have, and how it is brought to rest."""

from dataclasses import replace
from enum import Enum, auto

import numpy as np

from abot_core.embodiment import Floats
from abot_core.errors import AbotError
from abot_core.grid import SECOND
from abot_core.guard import Guard
from abot_core.limits import JointLimits
from abot_core.motion import Motion
from abot_core.robot import Robot
from abot_core.sensors import MAX_AGE
from robot_drivers.arm_feedback import ArmFeedback

LEAD = SECOND // 100
"""Nanoseconds for which a new motion equals the old one, while it travels to the controller."""
_LONGEST_GAP = 8 * SECOND // 100
"""Nanoseconds from one set point to the next."""
_SETTLING = SECOND
"""Nanoseconds after a brake in which a measurement can still make a joint give way."""
_SAME = 1e-9


class _Phase(Enum):
    IDLE = auto()
    FOLLOWING = auto()
    BRAKING = auto()
    GIVING_WAY = auto()


class ArmCommand:
    """Times are ROS time in ns. Each method that returns a motion has replaced the previous one."""

    def __init__(self, robot: Robot, guard: Guard, feedback: ArmFeedback) -> None:
        self.motion: Motion | None = None
        self._guard, self._feedback, self._limits = guard, feedback, JointLimits(robot)
        self._streamed = np.array(
            [part.interface == "joint_state" for part in robot.parts for _ in part.joints]
        )
        self._phase, self._braked = _Phase.IDLE, 0
        self._trace: Motion | None = None
        """The motion, with as much of its past as a measurement can be old."""
        self._fed: int | None = None
        self._set_point = feedback.position

    def moving(self, time: int) -> bool:
        """Whether the motion goes on after `time`."""
        return self.motion is not None and self.motion.end > time

    def at_rest(self, now: int) -> bool:
        """Whether the motion has ended, and no joint may still have to give way."""
        return not self.moving(now) and self._phase is not _Phase.BRAKING

    def run(self, motion: Motion) -> Motion:
        """Take `motion` as it is."""
        return self._take(motion, _Phase.FOLLOWING)

    def fed(self, now: int) -> None:
        """Note that the set points for `now` have gone out."""
        self._fed = now
        if self.motion:
            self._set_point = self.motion.at(now)[0]

    def missed(self, now: int) -> str:
        """Why the set point for `now` would be a jump, or nothing."""
        if not self.motion or self._fed is None or (gap := now - self._fed) <= _LONGEST_GAP:
            return ""
        if (np.abs(self.motion.at(now)[0] - self._set_point)[self._streamed] <= _SAME).all():
            return ""
        return (
            f"No set point went out for {gap / SECOND:.2f} s: arm_executor stalled, or the clock "
            "stepped forward."
        )

    def straying(self) -> str:
        """Which joint does not follow a task or a homing, if any."""
        following = self._phase is _Phase.FOLLOWING
        return self._feedback.straying(self._when_measured()) if following else ""

    def brake(self, now: int, emergency: bool = False) -> Motion | None:
        """Stop as fast as the limits allow. None if the controllers need no new motion for that.

        Joints whose set points were missed stay at the last one. Only that, or an `emergency`,
        ends a giving way.
        """
        missed, before = self.missed(now), self._phase
        if not self.motion or not (missed or emergency or before is _Phase.FOLLOWING):
            return None
        self._phase = (
            _Phase.BRAKING if before in (_Phase.FOLLOWING, _Phase.BRAKING) else _Phase.IDLE
        )
        self._braked = now
        if not (missed or self.moving(now + LEAD)):
            return None
        arms = ~self._feedback.is_gripper
        motion = self.motion.since(now).braked(now + LEAD, self._limits.acceleration, arms)
        if missed:
            positions = np.where(self._streamed, self._set_point, motion.positions)
            motion = Motion(motion.times, positions, motion.velocities * ~self._streamed)
        return self._take(motion, self._phase)

    def give_way(self, now: int) -> Motion | None:
        """Once after each brake, take the joints that still stray back to where they are measured.

        Call it at each tick. Raises if the guard refuses that move.
        """
        if self._phase is not _Phase.BRAKING or not self.motion:
            return None
        feedback, limits, rested = self._feedback, self._limits, max(self.motion.end, self._braked)
        if now > rested + _SETTLING:
            self._phase = _Phase.IDLE
        if self._phase is _Phase.IDLE or not feedback.measured_between(rested, now):
            return None
        self._phase, held = _Phase.IDLE, self.motion.positions[-1]
        if not (strays := feedback.strays(held)).any():
            return None
        goal = np.where(strays, np.clip(feedback.position, limits.min, limits.max), held)
        try:
            self._guard.check(np.array([held, goal]), feedback.by_name)
        except AbotError as error:
            raise AbotError(f"{feedback.straying(held)} It cannot give way. {error}") from error
        way = np.abs(goal - held)
        seconds = np.maximum(1.5 * way / limits.speed, np.sqrt(6 * way / limits.acceleration)).max()
        times = now + LEAD + np.array([0, int(seconds * SECOND) + LEAD])
        back = Motion(times, np.array([held, goal]), np.zeros((2, len(goal))))
        return self._take(back, _Phase.GIVING_WAY)

    def shift(self, nanoseconds: int) -> None:
        """Move the motion in time, along with a clock that has jumped."""
        self._braked += nanoseconds
        if self.motion and self._trace:
            self.motion = replace(self.motion, times=self.motion.times + nanoseconds)
            self._trace = replace(self._trace, times=self._trace.times + nanoseconds)

    def _take(self, motion: Motion, phase: _Phase) -> Motion:
        trace, start, first = self._trace, int(motion.times[0]), motion.positions[0]
        if trace and np.abs(trace.at(start)[0] - first).max() <= _SAME:
            self._trace = trace.since(start - 2 * MAX_AGE).then(motion)
        else:
            self._trace, self._set_point = motion, first
        self.motion, self._phase = motion, phase
        self._feedback.aim(motion.positions[-1])
        return motion

    def _when_measured(self) -> Floats:
        """Each joint's command (joints,) at the time of its latest measurement."""
        assert self._trace
        times = self._feedback.times
        commands = {time: self._trace.at(time)[0] for time in set(times)}
        return np.array([commands[time][k] for k, time in enumerate(times)])
