"""Works out where the joint controllers were told to be, from their recorded commands."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from abot_core.embodiment import Floats
from abot_core.grid import SECOND
from abot_core.motion import Motion
from abot_core.sensors import header_stamp, joint_positions

_OTHER_CLOCK = 60 * SECOND


@dataclass(frozen=True, eq=False)
class _Command:
    """A motion of the joints at `columns`, on splines or else on straight lines."""

    columns: list[int]
    motion: Motion
    splines: bool = True

    def at(self, time: int) -> tuple[Floats, Floats]:
        if self.splines:
            return self.motion.at(time)
        offsets = self.motion.times - time
        position = np.array([np.interp(0, offsets, knots) for knots in self.motion.positions.T])
        return position, np.zeros_like(position)


class SetPoints:
    """The latest command of each joint in `names`. Times are in ns, and never go back."""

    def __init__(self, names: Sequence[str]) -> None:
        self._columns = {name: column for column, name in enumerate(names)}
        self._commands: list[_Command | None] = [None] * len(names)

    def at(self, time: int) -> tuple[Floats, Floats]:
        """Position and velocity (joints,). The position is NaN for a joint without a command."""
        position, velocity = np.full(len(self._columns), np.nan), np.zeros(len(self._columns))
        for command in filter(None, dict.fromkeys(self._commands)):
            for column, p, v in zip(command.columns, *command.at(time), strict=True):
                if self._commands[column] is command:
                    position[column], velocity[column] = p, v
        return position, velocity

    def forget(self, column: int, ended_by: int) -> None:
        """Drop a joint's command, if its motion was over by that time."""
        if (command := self._commands[column]) and command.motion.end <= ended_by:
            self._commands[column] = None

    def hold(self, positions: dict[str, float], now: int) -> bool:
        """Take positions by name. False if none is one of our joints."""
        known = {self._columns[n]: p for n, p in positions.items() if n in self._columns}
        self._start(_Command(list(known), Motion.rest(now, np.array(list(known.values())))))
        return bool(known)

    def take_joint_state(self, message: Any, now: int, measured: Floats) -> bool:
        """Take a JointState as a set point. False if it is of no use."""
        return self.hold(joint_positions(message), now)

    def take_trajectory(self, message: Any, now: int, measured: Floats) -> bool:
        """Take a JointTrajectory as joint_trajectory_controller does. False if it is of no use.

        It starts from the set point in force, or without one from `measured` (joints,).
        """
        names, points = message.joint_names, message.points
        ours = [k for k, name in enumerate(names) if name in self._columns]
        if not (ours and points and all(len(point.positions) == len(names) for point in points)):
            return False
        splines = all(len(point.velocities) == len(names) for point in points)
        positions = np.array([point.positions for point in points])[:, ours]
        velocities = np.zeros_like(positions)
        if splines:
            velocities = np.array([point.velocities for point in points])[:, ours]
        stamp = header_stamp(message)
        start = stamp if stamp and abs(stamp - now) < _OTHER_CLOCK else now
        offsets = [p.time_from_start.sec * SECOND + p.time_from_start.nanosec for p in points]
        times = start + np.array(offsets)
        if (np.diff(times) <= 0).any() or not np.isfinite([positions, velocities]).all():
            return False
        columns = [self._columns[names[k]] for k in ours]
        motion = Motion(times, positions, velocities)
        if times[0] > now:
            position, velocity = self.at(now)
            position = np.where(np.isnan(position), measured, position)
            here = Motion(np.array([now]), position[None, columns], velocity[None, columns])
            motion = here.then(motion)
        self._start(_Command(columns, motion, splines))
        return True

    def _start(self, command: _Command) -> None:
        for column in command.columns:
            self._commands[column] = command
