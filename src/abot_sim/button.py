"""A large push button with a lamp. It senses the tool's position and exerts no force."""

import math

import mujoco

from abot_core.embodiment import Floats
from abot_sim.props import COLOURS, add_disc
from abot_sim.skills import apart

RADIUS = 0.055
TOUCH_HEIGHT = 0.08
RELEASE_HEIGHT = 0.14
DELAY = 0.25
"""Seconds until the lamp follows. The expert waits for it, and so goes well past each height."""


def touches(tool: Floats, spot: Floats, radius: float = RADIUS + 0.01) -> bool:
    """Whether the tool is down on `spot`. Both are (3,), in the `arm_base` frame."""
    return bool(tool[2] < TOUCH_HEIGHT) and apart(tool, spot) < radius


def add_button(spec: mujoco.MjSpec) -> None:
    """A body and a geom called `button`."""
    add_disc(spec, "button", "brown", RADIUS, 0.03)


class Button:
    """The state of the button in one episode. A `latching` one stays down once it is pressed."""

    def __init__(self, model: mujoco.MjModel, latching: bool, delay: float = DELAY) -> None:
        self._lamp, self._latching, self._delay = model.geom("button"), latching, delay
        self._lamp.rgba = COLOURS["brown"]
        self._due = math.inf
        self.lit, self.presses = False, 0

    def update(self, time: float, tool: Floats, button: Floats) -> None:
        """React to the tool at `time` (s)."""
        released = not self._latching and tool[2] > RELEASE_HEIGHT
        if released if self.lit else touches(tool, button):
            self._due = min(self._due, time + self._delay)
        if time >= self._due:
            self.lit, self._due = not self.lit, math.inf
            self.presses += self.lit
            self._lamp.rgba = COLOURS["yellow" if self.lit else "brown"]
