"""Closed-form inverse kinematics of the simulated arm, with lengths read from its URDF."""

import math

import mujoco
import numpy as np

from abot_core.embodiment import Floats

HOME = np.array([0.47, 0.0, 0.22])
"""Where the tool waits and carries, in the `arm_base` frame (m). Table tops are at z = 0."""
OPEN = 0.055
"""From the tool's centre to a pad of the open gripper (m)."""


class Arm:
    """The posture with the elbow up, the tool pointing down and the fingers along the y axis."""

    def __init__(self, model: mujoco.MjModel) -> None:
        self._shoulder = float(model.body("shoulder").pos[2])
        self._upper = float(model.body("forearm").pos[0])
        self._fore = float(model.body("wrist_1").pos[0])
        self._hand = sum(float(model.body(name).pos[0]) for name in ("wrist_2", "hand", "tool"))

    def solve(self, tool: Floats) -> Floats:
        """Joint angles (6,) that put the tool at, or near, `tool` (3,) in the `arm_base` frame."""
        upper, fore = self._upper, self._fore
        pan = math.atan2(tool[1], tool[0])
        out, down = math.hypot(tool[0], tool[1]), self._shoulder - tool[2] - self._hand
        span = min(math.hypot(out, down), 0.97 * (upper + fore))
        elbow = math.acos((span**2 - upper**2 - fore**2) / (2 * upper * fore))
        bend = math.atan2(fore * math.sin(elbow), upper + fore * math.cos(elbow))
        lift = math.atan2(down, out) - bend
        return np.array([pan, lift, elbow, math.pi / 2 - lift - elbow, 0.0, pan])
