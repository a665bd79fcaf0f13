"""A joint motion in continuous time, as a trajectory controller would run it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from abot_core.embodiment import Floats
from abot_core.grid import SECOND


@dataclass(frozen=True)
class Motion:
    """Knots at rising `times` (ns), with positions and velocities (knots, joints) in rad or m.

    Cubic splines join the knots, as in joint_trajectory_controller. The last knot is at rest.
    """

    times: NDArray[np.int64]
    positions: Floats
    velocities: Floats

    @classmethod
    def rest(cls, time: int, position: Floats) -> "Motion":
        """Standing at `position` (joints,)."""
        return cls(np.array([time]), position[None], np.zeros_like(position)[None])

    @property
    def end(self) -> int:
        """When the motion comes to rest (ns)."""
        return int(self.times[-1])

    def at(self, time: int) -> tuple[Floats, Floats]:
        """Position and velocity (joints,). Outside the knots, those of the nearest one."""
        k = int(np.searchsorted(self.times, time, side="right"))
        if k in (0, len(self.times)):
            return self.positions[max(k - 1, 0)], self.velocities[max(k - 1, 0)]
        span = (self.times[k] - self.times[k - 1]) / SECOND
        t = (time - self.times[k - 1]) / SECOND
        first, last = self.velocities[k - 1], self.velocities[k]
        mean = (self.positions[k] - self.positions[k - 1]) / span
        square, cube = (3 * mean - 2 * first - last) / span, (first + last - 2 * mean) / span**2
        position = self.positions[k - 1] + t * (first + t * (square + t * cube))
        return position, first + t * (2 * square + 3 * t * cube)

    def since(self, time: int) -> "Motion":
        """The same motion from `time` on: the knot before that time stays, and older ones go."""
        k = max(int(np.searchsorted(self.times, time, side="right")) - 1, 0)
        return Motion(self.times[k:], self.positions[k:], self.velocities[k:])

    def then(self, following: "Motion") -> "Motion":
        """This motion up to the first knot of `following`, which lies on it, and then that."""
        k = int(np.searchsorted(self.times, following.times[0]))
        return Motion(
            np.concatenate([self.times[:k], following.times]),
            np.concatenate([self.positions[:k], following.positions]),
            np.concatenate([self.velocities[:k], following.velocities]),
        )

    def braked(self, time: int, acceleration: Floats, together: NDArray[np.bool_]) -> "Motion":
        """This motion up to `time`, and then a stop within each joint's `acceleration`.

        The joints that are `together` take one braking time, and so keep their direction. One of
        them stops sooner only if it would go further than this motion was to take it.
        """
        position, velocity = self.at(time)
        ahead = np.sign(velocity) * (self.positions[self.times > time] - position)
        speed = np.abs(velocity)
        least = speed / acceleration
        most = 2 * ahead.max(axis=0, initial=0) / np.where(speed > 0, speed, 1)
        seconds = np.maximum(
            least, np.minimum(most, least.max(where=together, initial=0)) * together
        )
        offsets = np.unique(np.ceil(np.append(seconds, 0) * SECOND).astype(np.int64))
        t = np.minimum(offsets[:, None] / SECOND, seconds)
        velocities = velocity * (1 - t / np.where(seconds > 0, seconds, 1))
        velocities[-1] = 0
        positions = position + (velocity + velocities) / 2 * t
        return self.then(Motion(time + offsets, positions, velocities))
