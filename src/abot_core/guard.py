"""Refuses a joint path on which the robot would hit itself or leave its workspace."""

from collections.abc import Iterator, Mapping
from itertools import pairwise

import numpy as np

from abot_core.clearances import Clearances, Indices
from abot_core.embodiment import Floats
from abot_core.errors import AbotError
from abot_core.kinematics import Kinematics
from abot_core.robot import Robot

RESOLUTION = 0.001
"""Metres by which a clearance may dip unseen between two points. The points are exact."""
MAX_TRAVEL = 200.0
"""Rad or m that one joint may cover in a path."""
_NOISE = 1e-6
"""Metres to which distances are computed."""


class TightStartError(AbotError):
    """A clearance is too small where a path starts, and the path would shrink it further."""


class Guard:
    """Checks paths against the URDF and the robot file. Not thread safe: make one per thread."""

    def __init__(self, robot: Robot) -> None:
        self.kinematics = Kinematics(robot)
        self._clearances = Clearances(robot, self.kinematics)
        self._rounding = np.array([j.acceleration for j in robot.joints]) / robot.rate**2 / 8

    def check(self, path: Floats, others: Mapping[str, float] | None = None) -> None:
        """Raise an AbotError unless `path` (points, joints), in rad or m, is clear.

        `path[0]` is where the robot is. Both the straight lines between the points and the curve
        that rounds their corners are checked. A clearance that is too small at the start may stay
        so, but not shrink. `others` has the measured positions of joints that are not commanded.
        """
        path = np.asarray(path, dtype=np.float64)
        if not np.isfinite(path).all():
            raise AbotError("The path has a value that is not finite.")
        if np.abs(np.diff(path, axis=0)).sum(axis=0).max() > MAX_TRAVEL:
            raise AbotError(f"The path moves a joint further than the limit of {MAX_TRAVEL:g}.")
        cuts = np.zeros_like(path)
        cuts[1:-1] = np.clip(np.diff(path, 2, axis=0) / 8, -self._rounding, self._rounding)
        clearances, lines = self._clearances, self.kinematics.values(path, others)
        which = np.flatnonzero(clearances.reach @ np.ptp(lines, axis=0))
        start = np.zeros(len(clearances.required))
        start[which] = clearances.measure(lines[0], which)
        floor = np.minimum(clearances.required, start) - _NOISE

        # Most clearances have room for any rounding. Only the others need both routes.
        room = clearances.reach @ np.abs(cuts @ self.kinematics.coupling.T).max(axis=0)
        tight = np.fromiter(self._breaches(lines, which, start, floor + room), np.intp)
        if tight.size:
            for route in (lines, self.kinematics.values(_rounded(path, cuts), others)):
                for breach in self._breaches(route, tight, start, floor):
                    fault, lack = clearances.faults[breach], (clearances.required - start)[breach]
                    if lack > _NOISE:
                        raise TightStartError(
                            f"{fault} The robot already starts {lack * 1000:.1f} mm past that "
                            "limit, and this move would go further. Move it clear by hand or with "
                            "its driver's own controls."
                        )
                    raise AbotError(fault)

    def _breaches(
        self, route: Floats, which: Indices, start: Floats, floor: Floats
    ) -> Iterator[int]:
        """Those of `which` that fall below their `floor` on `route` (points, moving joints).

        A clearance is measured only when the joints have moved enough to have used it up.
        """
        found = np.zeros(len(floor), bool)

        def spare(values: Floats, some: Indices) -> Floats:
            left = self._clearances.measure(values, some) - floor[some]
            found[some[~(left >= 0)]] = True
            return left

        def split(a: Floats, b: Floats, some: Indices, ends: Floats, travel: Floats) -> None:
            """Halve a line until the spare clearance at its `ends` (2, some) covers `travel`."""
            unsure = (ends[0] + ends[1] + 2 * RESOLUTION < travel) & ~found[some]
            if unsure.any():
                some, ends, half = some[unsure], ends[:, unsure], travel[unsure] / 2
                middle = (a + b) / 2
                left = spare(middle, some)
                split(a, middle, some, np.array([ends[0], left]), half)
                split(middle, b, some, np.array([left, ends[1]]), half)

        before = (start - floor)[which]
        found[which[before < 0]] = True
        yield from which[before < 0]
        before[before < 0] = np.inf
        travels = np.abs(np.diff(route, axis=0)) @ self._clearances.reach[which].T
        for (a, b), travel in zip(pairwise(route), travels, strict=True):
            after = before - travel
            if (due := np.flatnonzero(after < 0)).size:
                after[due] = spare(b, which[due])
                split(a, b, which[due], np.array([before[due], after[due]]), travel[due])
                breached = due[found[which[due]]]
                after[breached] = np.inf
                yield from which[breached]
            before = after


def _rounded(path: Floats, cuts: Floats) -> Floats:
    """Four points a line on the parabolas that pass each corner of `path` at `path + cuts`."""
    u = np.arange(4)[:, None, None] / 4
    curve = path[:-1] + u * np.diff(path, axis=0)
    curve += cuts[:-1] * np.maximum(1 - 2 * u, 0) ** 2 + cuts[1:] * np.maximum(2 * u - 1, 0) ** 2
    return np.concatenate([curve.swapaxes(0, 1).reshape(-1, path.shape[1]), path[-1:]])
