"""Stand-ins for ros2_control's drive and trajectory controllers. Times are in ns."""

from collections import deque
from collections.abc import Mapping
from typing import Any

import numpy as np

from abot_core.errors import AbotError
from abot_core.grid import SECOND
from abot_core.motion import Motion
from abot_core.sensors import header_stamp


class DriveController:
    """Follows TwistStamped commands from their stamps on, and stops when they get old."""

    def __init__(self, timeout: float) -> None:
        self._timeout = timeout * SECOND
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
                return twist if time - stamp <= self._timeout else (0.0, 0.0)
        return 0.0, 0.0

    def busy(self, time: int) -> bool:
        """Whether a command is in force at `time`, or still to come."""
        return bool(self._commands) and time - self._commands[-1][0] <= self._timeout


class TrajectoryController:
    """Refuses what joint_trajectory_controller refuses, and runs its splines through the rest."""

    def __init__(self, positions: Mapping[str, float]) -> None:
        self._names = list(positions)
        self.motion = Motion.rest(0, np.array(list(positions.values())))
        self._previous = self.motion, 0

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
        offsets = [p.time_from_start.sec * SECOND + p.time_from_start.nanosec for p in points]
        times = (header_stamp(message) or now) + np.array(offsets)
        if (np.diff(times) <= 0).any():
            raise AbotError("the times do not increase")
        if times[-1] < now:
            raise AbotError("it ends in the past")
        if any(points[-1].velocities):
            raise AbotError("the last point's velocity is not zero")
        columns = list(map(names.index, self._names))
        positions = np.array([p.positions for p in points])[:, columns]
        velocities = np.array([p.velocities or [0] * len(names) for p in points])[:, columns]
        if not np.isfinite([positions, velocities]).all():  # Only physics refuses this.
            raise AbotError("a value is not finite")
        motion = Motion(times, positions, velocities)
        if times[0] > now:
            position, velocity = self.motion.at(now)
            motion = Motion(np.array([now]), position[None], velocity[None]).then(motion)
        # The physics runs a little behind, and still needs the previous motion.
        self._previous, self.motion = (self.motion, now), motion

    def targets(self, time: int) -> dict[str, float]:
        """The set point (rad or m) of each joint at `time`."""
        previous, replaced = self._previous
        position, _ = (previous if time < replaced else self.motion).at(time)
        return dict(zip(self._names, position.tolist(), strict=True))

    def busy(self, time: int) -> bool:
        """Whether a trajectory runs at `time`."""
        return time < self.motion.end
