"""Puts a bag's log times on the clock that the robot's nodes ran on."""

from array import array
from bisect import bisect_right
from itertools import chain

from abot_core.bags.reader import Bag
from abot_core.grid import SECOND

_SPACING = SECOND // 100
"""Ticks of /clock that follow sooner add nothing but memory."""


class RosTime:
    """Log time itself, unless /clock shows a simulator that was recorded in wall time."""

    def __init__(self, bag: Bag) -> None:
        self._logged, self._simulated = array("q"), array("q")
        topics = [bag.find("/clock", "rosgraph_msgs/msg/Clock")] if bag.has("/clock") else []
        ticks = ((t, m.clock.sec * SECOND + m.clock.nanosec) for _, t, m in bag.messages(topics))
        first = next(ticks, None)
        # A recorder on simulated time logs 0 until its first tick.
        if first is None or not first[0] or abs(first[0] - first[1]) < SECOND:
            return
        shift = 0
        for logged, simulated in chain([first], ticks):
            if self._logged and logged - self._logged[-1] < _SPACING:
                continue
            if self._logged and simulated + shift < self._simulated[-1]:  # A reset of the world.
                shift = self._simulated[-1] - simulated
            self._logged.append(logged)
            self._simulated.append(simulated + shift)

    @property
    def simulated(self) -> bool:
        """Whether log times are translated."""
        return bool(self._logged)

    def __call__(self, logged: int) -> int:
        """The ROS time (ns) at a log time (ns). It never goes back."""
        x, y = self._logged, self._simulated
        if not x:
            return logged
        k = bisect_right(x, logged)
        if k in (0, len(x)):
            nearest = max(k - 1, 0)
            return y[nearest] + logged - x[nearest]
        return y[k - 1] + (y[k] - y[k - 1]) * (logged - x[k - 1]) // (x[k] - x[k - 1])
