"""The action layouts of the released checkpoints, and how robosuite's robots move under them."""

from dataclasses import dataclass

import numpy as np

from abot_core.embodiment import Floats

HAND = ("hand.x", "hand.y", "hand.z", "hand.rotation_x", "hand.rotation_y", "hand.rotation_z")
BASE = ("base.x", "base.y", "base.yaw")
TORSO, MODE, GRIPPER = "torso", "control_mode", "gripper"
ROBOCASA = (*BASE, TORSO, MODE, *HAND, GRIPPER)
LIBERO = (*HAND, GRIPPER)
SWITCH = 0.5
"""RoboCasa's gripper closes, and its base mode is on, from this value."""
GRIP_SECONDS = 0.5
"""In which the gripper's target crosses its range."""

_UNIT = np.repeat([0.05, 0.5], 3)
"""Metres and radians by which an input of 1 moves the goal of OSC_POSE."""
_FREQUENCY = np.sqrt(150.0)
"""Rad/s of the critically damped spring that pulls the tool to that goal."""
_WRIST = np.repeat([0, 0.7], 3)
"""PandaOmron's tool turns slower than that spring would, by 1 + this times the input."""


@dataclass(frozen=True)
class Drive:
    """The steady velocity (m/s or rad/s) for an input. Up to `knee`, it only creeps."""

    knee: float
    creep: float
    top: float

    def velocity(self, value: float) -> float:
        """The velocity for an input, which is clipped to -1 to 1."""
        speed = np.interp(abs(value), (0, self.knee, 1), (0, self.creep, self.top))
        return float(np.sign(value) * speed)

    def input(self, velocity: float) -> float:
        """The inverse of `velocity`."""
        value = np.interp(abs(velocity), (0, self.creep, self.top), (0, self.knee, 1))
        return float(np.sign(velocity) * value)


DRIVES = {
    "base.x": Drive(0.258, 0.008, 0.75),
    "base.y": Drive(0.258, 0.008, 0.75),
    "base.yaw": Drive(0.214, 0.154, 1.333),
    TORSO: Drive(0.329, 0.0304, 0.505),
}
"""Measured on PandaOmron."""


class Spring:
    """How OSC_POSE moves a free tool, at `dt` seconds a step."""

    def __init__(self, dt: float) -> None:
        w = _FREQUENCY
        # Takes the offset from the goal and the velocity across one step.
        self._step = np.exp(-w * dt) * np.array([[1 + w * dt, dt], [-w * w * dt, 1 - w * dt]])
        (a, b), (c, d) = self._step
        self.steady: Floats = _UNIT * (1 - a - b * c / (1 - d))
        """Metres and radians a step (6,) per unit of a lasting input: a quarter of the goal."""

    def moves(self, inputs: Floats, adding: Floats) -> Floats:
        """The tool's translations and rotation vectors (steps, 6) for `inputs`, from rest.

        An input sets the goal relative to the tool, or to the last goal where `adding` (steps,).
        """
        state, moves = np.zeros((2, 6)), np.zeros((len(inputs), 6))
        for k, row in enumerate(np.clip(inputs, -1, 1)):
            if adding[k]:
                start = state[0] - _UNIT * row
            else:
                start = -_UNIT * row / (1 + _WRIST * np.linalg.norm(row[3:]))
            state = self._step @ np.array([start, state[1]])
            moves[k] = state[0] - start
        return moves
