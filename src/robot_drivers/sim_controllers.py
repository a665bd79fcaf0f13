"""Stand-ins for ros2_control's drive and trajectory controllers. Times are in ns."""

from collections import deque
from collections.abc import Mapping
from typing import Any

import numpy as np

from abot_core.errors import AbotError
from abot_core.grid import SECOND
from abot_core.sensors import header_stamp
from robot_drivers.base_control import DRIVER_TIMEOUT


class DriveController:
    """Follows TwistStamped commands from their stamps on, and stops when they get old."""

    def __init__(self) -> None:
        self._commands: deque[tuple[int, tuple[float, float]]] = deque(maxlen=100)

    def accept(self, message: Any, now: int) -> None:
        """Take a TwistStamped. A zero stamp means now."""
        twist = message.twist.linear.x, message.twist.angular.z
        if not np.isfinite(twist).all():
            raise AbotError("the velocity is not finite")
        self._commands.append((min(header_stamp(message) or now, now), twist))

    def twist(self, time: int) -> tuple[float, float]:
        """Linear (m/s) and angular (rad/s) velocity at `time`."""
        for stamp, twist in reversed(self._commands):
            if stamp <= time:
                return twist if time - stamp <= DRIVER_TIMEOUT * SECOND else (0.0, 0.0)
        return 0.0, 0.0

    def busy(self, time: int) -> bool:
        """Whether a command is in force at `time`, or still to come."""
        return bool(self._commands) and time - self._commands[-1][0] <= DRIVER_TIMEOUT * SECOND


class TrajectoryController:
    """Refuses what joint_trajectory_controller refuses, and interpolates the rest linearly."""

    def __init__(self, positions: Mapping[str, float]) -> None:
        self._names = list(positions)
        self._start = 0
        self._times = np.zeros(1)
        self._positions = np.array([list(positions.values())])

    def accept(self, message: Any, now: int) -> None:
        """Replace the trajectory, from the present set point on. A zero stamp means now."""
        names, points = list(message.joint_names), message.points
        if sorted(names) != sorted(self._names):
            raise AbotError(f"the joints must be {', '.join(self._names)}")
        if not points:
            raise AbotError("it has no points")
        for point in points:
            if len(point.positions) != len(names) or len(point.velocities) not in (0, len(names)):
                raise AbotError("a point does not have one value for each joint")
        offset = (header_stamp(message) or now) - now
        times = np.array(
            [offset + p.time_from_start.sec * SECOND + p.time_from_start.nanosec for p in points]
        )
        if (np.diff(times) <= 0).any():
            raise AbotError("the times do not increase")
        if times[-1] < 0:
            raise AbotError("it ends in the past")
        if any(points[-1].velocities):
            raise AbotError("the last point's velocity is not zero")
        positions = np.array([p.positions for p in points])[:, list(map(names.index, self._names))]
        if not np.isfinite(positions).all():  # The real one lets this through; physics cannot.
            raise AbotError("a position is not finite")
        present = list(self.targets(now).values())
        self._start, self._times = now, np.array([-1, *times[times >= 0]])
        self._positions = np.vstack([present, positions[times >= 0]])

    def targets(self, time: int) -> dict[str, float]:
        """The set point (rad or m) of each joint at `time`."""
        return {
            name: float(np.interp(time - self._start, self._times, column))
            for name, column in zip(self._names, self._positions.T, strict=True)
        }

    def busy(self, time: int) -> bool:
        """Whether a trajectory runs at `time`."""
        return bool(time - self._start < self._times[-1])
