"""The task `press_count`. Lengths are in metres."""

import math

import mujoco
import numpy as np

from abot_sim.arm import HOME
from abot_sim.button import RADIUS, Button, add_button, touches
from abot_sim.props import COLOURS, HIDDEN, TABLE_HEIGHT, add_disc, add_shape, add_table
from abot_sim.skills import apart
from abot_sim.task import Progress, towards
from abot_sim.tasks.memory import Aim, MemoryTask

CARD_AHEAD = 0.74
CARD_GOES = 0.47
"""The card is taken away for good when the base comes this near to it."""
_BAR_COLOURS = ("red", "purple", "blue")
_BARS = ("bar_0", "bar_1", "bar_2")


class PressCount(MemoryTask):
    """Drive past a card with one to three bars, press a button that often, and touch a green mat.

    Each count has its own colour. Nothing shows how many presses have been made.
    """

    stages = ("pass_card", "press", "release", "finish")
    wordings = (
        "press the button as many times as the card shows",
        "count the bars on the card and push the button that many times",
        "read the card, press the button that often, then touch the green mat",
        "hit the button once for each bar on the card",
    )
    rewordings = (
        "the sign tells you how often to tap the button",
        "give the button one push per stripe, and then finish",
        "could you work the switch the number of times on display",
        "match your button presses to the number that you were shown",
    )
    guess = (3, 9)

    def _furnish(self, spec: mujoco.MjSpec) -> None:
        add_table(spec, "table", 0.2, TABLE_HEIGHT, "slate")
        add_button(spec)
        add_disc(spec, "finish", "green", RADIUS + 0.01)
        card = spec.worldbody.add_body(name="card", mocap=True)
        add_shape(card, "card", "box", "white", (0.002, 0.25, 0.13))
        for name in _BARS:
            add_shape(card, name, "box", "white", (0.004, 0.05, 0.1), (0, 0.1, 0))

    def _lay_out(self, rng: np.random.Generator) -> None:
        bearing = rng.uniform(-0.2, 0.2)
        table = (HOME[0] + rng.uniform(0.52, 0.64)) * towards(bearing)
        self._place("table", table, 0, 0)
        self._place("card", CARD_AHEAD * towards(bearing), 0.13, bearing)
        left = towards(bearing + math.pi / 2 + rng.uniform(-0.2, 0.2))
        for name, side in (("button", -0.07), ("finish", 0.11)):
            self._place(name, table + side * left + rng.uniform(-0.01, 0.01, 2), TABLE_HEIGHT, 0)
        self._button, self._shown = Button(self.model, latching=False), True

    def _set_target(self) -> None:
        self.model.geom("card").rgba = COLOURS["white"]
        for index, name in enumerate(_BARS):
            bar = self.model.geom(name)
            bar.pos[1] = 0.16 * (index - self.target / 2)
            bar.rgba = COLOURS[_BAR_COLOURS[self.target]] if index <= self.target else HIDDEN

    def update(self) -> None:
        """Take the card away as the robot comes near, and work the button."""
        tool, card, button = self._locate("tool", "card", "button")
        if self._shown and min(math.hypot(*card[:2]), math.hypot(*button[:2]) - 0.2) < CARD_GOES:
            self._shown = False
            for name in ("card", *_BARS):
                self.model.geom(name).rgba = HIDDEN
        self._button.update(self.data.time, tool, button)

    def situation(self) -> Aim:
        """Rise while the lamp is lit. When it goes out, press again or finish."""
        tool, table, button, finish = self._locate("tool", "table", "button", "finish")
        finger, presses = self._finger(), self._button.presses
        if self._shown:
            return Aim(tool, finger, "watch", HOME, table)
        if self._button.lit:
            return Aim(tool, finger, "hover", button, table, close=True)
        if not presses:
            return Aim(tool, finger, "touch", button, table, close=apart(tool, button) < 0.2)
        goal = button if presses <= self.target else finish
        return Aim(tool, finger, "touch", goal, table, close=True, options=(button, finish))

    def _judge(self, done: int) -> Progress:
        tool, finish = self._locate("tool", "finish")
        presses = self._button.presses
        done = max(done, 3 - self._button.lit if presses else int(not self._shown))
        return self._verdict(done, presses - 1 if presses and touches(tool, finish) else None)
