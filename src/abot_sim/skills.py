"""The feedback laws that experts are made of. None has a timer or a memory.

Positions are (3,), in metres in the `arm_base` frame, where table tops are at z = 0. Each law has
a `stand`: the point that the base brings under the tool's home position.
"""

import math
from dataclasses import dataclass

import numpy as np

from abot_core.embodiment import Floats
from abot_sim.arm import HOME, OPEN
from abot_sim.props import CUBE_HALF

CLEAR = 0.06
"""The height above a cube's centre at which the pads pass over it."""
RELEASE_HEIGHT = 0.11
CARRY_HEIGHT = 0.14
PRESS_HEIGHT = 0.04


@dataclass(frozen=True)
class Hand:
    """The true state of the gripper."""

    tool: Floats
    finger: float
    """Measured distance from the tool's centre to a pad."""


@dataclass(frozen=True)
class Move:
    """A base velocity (m/s, rad/s), a goal for the tool, and whether to close the gripper."""

    twist: Floats
    tool: Floats
    close: bool


def ramp(value: float, zero: float, one: float) -> float:
    """0 at `zero`, 1 at `one`, linear between them and constant outside."""
    return min(1.0, max(0.0, (value - zero) / (one - zero)))


def apart(a: Floats, b: Floats) -> float:
    """Horizontal distance."""
    return math.hypot(a[0] - b[0], a[1] - b[1])


def grips(tool: Floats, finger: float, cube: Floats) -> bool:
    """Whether `cube` is between the pads, and they are no wider than its diagonal."""
    return math.dist(tool, cube) < 0.04 and 0.7 * CUBE_HALF < finger < 1.6 * CUBE_HALF


def squeezes(command: float) -> bool:
    """Whether a gripper command presses on a cube."""
    return bool(command < 0.7 * CUBE_HALF)


def pick(now: Hand, cube: Floats, stand: Floats) -> Move:
    """Descend through a funnel whose height follows the lateral error, and close at its tip."""
    error, above = apart(now.tool, cube), now.tool[2] - cube[2]
    height = CLEAR * ramp(error, 0.01, 0.03)
    height += (HOME[2] - CUBE_HALF - CLEAR) * ramp(error, 0.025, 0.16)
    around = error < 0.025 and above < 0.025 and now.finger > 0.7 * CUBE_HALF
    if not around:
        height = max(height, CLEAR * ramp(now.finger, 0.9 * OPEN, 0.7 * OPEN))
    closing = now.finger < 0.9 * OPEN
    close = around and (closing or (error < 0.017 and above < 0.016))
    # Beside the cube and below its top, rise before moving across.
    free = max(ramp(above, 0.02, 0.05), ramp(error, 0.045, 0.025))
    twist = _drive_to(stand) * max(free, ramp(now.tool[2], 0.05, 0.08))
    return Move(twist, _across(now, cube, stand, free, CUBE_HALF + 0.003 + height), close)


def drop(now: Hand, container: Floats, stand: Floats, radius: float) -> Move:
    """Lift, travel as the cube clears the table, and let go within `radius` of `container`."""
    error, lifted = apart(now.tool, container), ramp(now.tool[2], 0.045, 0.1)
    height = RELEASE_HEIGHT + (HOME[2] - RELEASE_HEIGHT) * ramp(error, 0.05, 0.25)
    tool = _across(now, container, stand, lifted, height)
    return Move(lifted * _drive_to(stand), tool, error > radius)


def put(now: Hand, spot: Floats, stand: Floats) -> Move:
    """Carry a cube over the table, and set it down on `spot`."""
    error, lifted, low = apart(now.tool, spot), ramp(now.tool[2], 0.045, 0.09), CUBE_HALF + 0.005
    height = low + (CARRY_HEIGHT - low) * ramp(error, 0.015, 0.08)
    tool = _across(now, spot, stand, max(lifted, ramp(error, 0.05, 0.03)), height)
    return Move(lifted * _drive_to(stand), tool, error > 0.025 or now.tool[2] > low + 0.015)


def touch(now: Hand, spot: Floats, stand: Floats, close: bool, low: float = PRESS_HEIGHT) -> Move:
    """Rise clear of the props, travel, and come down on `spot` as far as `low`."""
    error, lifted = apart(now.tool, spot), ramp(now.tool[2], 0.07, 0.11)
    free = max(lifted, ramp(error, 0.06, 0.04))
    height = low + (HOME[2] - low) * ramp(error, 0.025, 0.16)
    return Move(free * _drive_to(stand, 1.1), _across(now, spot, stand, free, height), close)


def _drive_to(stand: Floats, turn_rate: float = 0.8) -> Floats:
    bearing = math.atan2(stand[1], stand[0])
    linear = min(0.28, max(-0.2, 1.6 * (math.hypot(stand[0], stand[1]) - HOME[0])))
    angular = min(turn_rate, max(-turn_rate, 2.0 * bearing))
    return np.array([linear * ramp(abs(bearing), 0.55, 0.15), angular])


def _across(now: Hand, point: Floats, stand: Floats, share: float, height: float) -> Floats:
    """A goal that is `share` of the way to `point`, or to home until the base has arrived."""
    lean = HOME[:2] + ramp(apart(stand, HOME), 0.14, 0.05) * (point[:2] - HOME[:2])
    return np.append(now.tool[:2] + share * (lean - now.tool[:2]), height)
