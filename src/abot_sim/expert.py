"""The scripted expert: a feedback law of the present state and the last command, with no memory.

Positions are in metres in the `arm_base` frame, where table tops are at z = 0.
"""

import math

import numpy as np

from abot_core.embodiment import Floats
from abot_sim.arm import HOME
from abot_sim.props import CUBE_HALF
from abot_sim.task import Situation
from abot_sim.world import World

CLEAR = 0.06
"""The height above a cube's centre at which the pads pass over it."""
RELEASE_HEIGHT = 0.11
JOINT_GAIN = 0.35
JOINT_STEP = 0.055
"""The most that a joint is asked to turn in a control step, in rad."""


def _ramp(value: float, zero: float, one: float) -> float:
    """0 at `zero`, 1 at `one`, linear between them and constant outside."""
    return min(1.0, max(0.0, (value - zero) / (one - zero)))


def _apart(a: Floats, b: Floats) -> float:
    """Horizontal distance."""
    return math.hypot(a[0] - b[0], a[1] - b[1])


def _drive_to(point: Floats) -> Floats:
    """The base velocity (m/s, rad/s) that brings `point` under the tool's home position."""
    bearing = math.atan2(point[1], point[0])
    linear = min(0.28, max(-0.2, 1.6 * (math.hypot(point[0], point[1]) - HOME[0])))
    return np.array([linear * _ramp(abs(bearing), 0.55, 0.15), min(0.8, max(-0.8, 2.0 * bearing))])


def holding(now: Situation, command: Floats) -> bool:
    """Whether the gripper is squeezing the named cube."""
    return now.gripped and bool(command[-1] < 0.7 * CUBE_HALF)


class Expert:
    """Solves either task from any state in which the named cube is on the table or in hand."""

    def __init__(self, world: World) -> None:
        self._arm = world.arm
        self._base_dim = world.robot.embodiment.base_dim
        self._open = world.robot.joints[-1].max
        self._release_radius = 0.4 * world.task.container_half

    def act(self, now: Situation, command: Floats) -> Floats:
        """The next action (channels,), given the last executed one."""
        if holding(now, command):
            twist, tool, close = self._deliver(now)
        elif now.over_container:
            rest = HOME if self._base_dim else now.container
            twist, tool, close = np.zeros(2), np.append(rest[:2], HOME[2]), False
        else:
            twist, tool, close = self._pick(now)
        joints = command[self._base_dim : -1]
        change = JOINT_GAIN * (self._arm.solve(tool) - joints)
        change /= max(1.0, np.abs(change).max() / JOINT_STEP)
        finger = 0.0 if close else self._open
        return np.concatenate([twist[: self._base_dim], joints + change, [finger]])

    def _lean(self, point: Floats) -> Floats:
        """The tool's goal (x, y): over `point`, once the base has brought that near."""
        near = _ramp(_apart(point, HOME), 0.14, 0.05) if self._base_dim else 1.0
        goal: Floats = HOME[:2] + near * (point[:2] - HOME[:2])
        return goal

    def _pick(self, now: Situation) -> tuple[Floats, Floats, bool]:
        """Descend through a funnel whose height follows the lateral error, and close at its tip."""
        error, above = _apart(now.tool, now.cube), now.tool[2] - now.cube[2]
        height = CLEAR * _ramp(error, 0.01, 0.03)
        height += (HOME[2] - CUBE_HALF - CLEAR) * _ramp(error, 0.025, 0.16)
        around = error < 0.025 and above < 0.025 and now.finger > 0.7 * CUBE_HALF
        if not around:
            height = max(height, CLEAR * _ramp(now.finger, 0.9 * self._open, 0.7 * self._open))
        closing = now.finger < 0.9 * self._open
        close = around and (closing or (error < 0.017 and above < 0.016))
        # Beside the cube and below its top, rise before moving across.
        free = max(_ramp(above, 0.02, 0.05), _ramp(error, 0.045, 0.025))
        across = now.tool[:2] + free * (self._lean(now.cube) - now.tool[:2])
        twist = _drive_to(now.cube) * max(free, _ramp(now.tool[2], 0.05, 0.08))
        return twist, np.append(across, CUBE_HALF + 0.003 + height), close

    def _deliver(self, now: Situation) -> tuple[Floats, Floats, bool]:
        """Lift, travel as the cube clears the table, and let go over the container's middle."""
        error = _apart(now.tool, now.container)
        lifted = _ramp(now.tool[2], 0.045, 0.1)
        across = now.tool[:2] + lifted * (self._lean(now.container) - now.tool[:2])
        height = RELEASE_HEIGHT + (HOME[2] - RELEASE_HEIGHT) * _ramp(error, 0.05, 0.25)
        twist = lifted * _drive_to(now.container)
        return twist, np.append(across, height), error > self._release_radius
