"""The task `find_again`. Lengths are in metres."""

import math

import mujoco
import numpy as np

from abot_sim.arm import HOME
from abot_sim.button import Button, add_button, touches
from abot_sim.props import COLOURS, HIDDEN, TABLE_HEIGHT, add_container, add_shape, add_table
from abot_sim.skills import apart
from abot_sim.task import Progress, towards
from abot_sim.tasks.memory import Aim, MemoryTask

BINS = ("green", "blue", "purple")
BIN_HALF, BIN_HEIGHT = 0.1, 0.1
WATCH_FROM = 0.74
"""From the base to the middle bin. The wait for the ball begins a little further out."""
CUE_SECONDS = 1.2


class FindAgain(MemoryTask):
    """See a ball sink into one of three bins, go and press a button, and touch that bin's lid.

    Lids close on all the bins once the ball is in, and light up with the button.
    """

    stages = ("watch", "press", "come_back", "touch")
    wordings = (
        "watch where the ball goes, press the button, then come back to that bin",
        "see which bin gets the ball, push the button and find the ball again",
        "remember the bin with the ball, go to the button, then return and touch its lid",
        "wait for the ball, hit the button, then show me which box it is in",
    )
    rewordings = (
        "note the container that the ball falls into, and go back to it after tapping the button",
        "keep an eye on the ball, work the switch, and then point out its hiding place",
        "could you locate the red ball again once you have used the button",
        "after the drop, visit the button and then the box that holds the ball",
    )
    guess = (8, 28)

    def _furnish(self, spec: mujoco.MjSpec) -> None:
        for colour in BINS:
            add_container(spec, colour, BIN_HALF, BIN_HEIGHT)
            size, top = (0.09, 0.09, 0.07), (0, 0, BIN_HEIGHT)
            add_shape(spec.body(colour), f"{colour}_lid", "ellipsoid", "white", size, top)
        spec.visual.quality.numstacks = 6  # With fewer, the ball is a diamond.
        ball = spec.worldbody.add_body(name="ball", mocap=True)
        add_shape(ball, "ball", "sphere", "red", (0.085, 0, 0))
        add_table(spec, "table", 0.13, TABLE_HEIGHT, "slate")
        add_button(spec)

    def _lay_out(self, rng: np.random.Generator) -> None:
        bearing = rng.uniform(-0.15, 0.15)
        post = rng.uniform(0.22, 0.34) * towards(bearing)
        self._bins = []
        for name, side in zip(BINS, (1, 0, -1), strict=True):
            angle = bearing + 0.37 * side + rng.uniform(-0.015, 0.015)
            self._bins.append(post + (WATCH_FROM + rng.uniform(-0.02, 0.02)) * towards(angle))
            self._place(name, self._bins[-1], 0, angle)
        errand = post + rng.uniform(0.6, 0.7) * towards(bearing + rng.uniform(1.6, 1.85))
        self._place("table", errand, 0, 0)
        self._place("button", errand, TABLE_HEIGHT, 0)
        self._wait, self._cue = rng.uniform(0.2, 1.4), math.inf
        self._button, self._hidden = Button(self.model, latching=True), False

    def _set_target(self) -> None:
        self._show(-math.inf)

    def update(self) -> None:
        """Drop the ball some time after the robot has come near. After that, the button works."""
        tool, middle, button = self._locate("tool", BINS[1], "button")
        if math.hypot(*middle[:2]) < WATCH_FROM + 0.08:
            self._cue = min(self._cue, self.data.time + self._wait)
        if self._hidden:
            self._button.update(self.data.time, tool, button)
        self._show((self.data.time - self._cue) / CUE_SECONDS)

    def _show(self, phase: float) -> None:
        """Set the ball and the lids. The ball sinks as `phase` goes from 0 to 1."""
        self._hidden, sinking = phase >= 1, 0 <= phase < 1
        self.model.geom("ball").rgba = COLOURS["red"] if sinking else HIDDEN
        self._place("ball", self._bins[self.target], 0.22 - 0.12 * min(1, max(0, phase)), 0)
        lid = COLOURS["yellow" if self._button.lit else "white"] if self._hidden else HIDDEN
        for name in BINS:
            self.model.geom(f"{name}_lid").rgba = lid

    def situation(self) -> Aim:
        """The next leg follows from the lids. The way back is the same until the bins are near."""
        tool, button, *bins = self._locate("tool", "button", *BINS)
        finger, middle = self._finger(), bins[1]
        if not self._hidden:
            stand = middle * (1 - (WATCH_FROM - HOME[0]) / math.hypot(*middle[:2]))
            return Aim(tool, finger, "watch", HOME, stand)
        if not self._button.lit:
            return Aim(tool, finger, "touch", button, button, close=apart(tool, button) < 0.12)
        if abs(math.atan2(middle[1], middle[0])) > 0.9:
            return Aim(tool, finger, "hover", middle, middle, close=True)
        goal = bins[self.target]
        return Aim(tool, finger, "touch", goal, goal, close=True, options=tuple(bins))

    def _judge(self, done: int) -> Progress:
        tool, *bins = self._locate("tool", *BINS)
        if not self._button.lit:
            return Progress(int(self._hidden))
        back = any(apart(tool, spot) < 2 * BIN_HALF for spot in bins)
        touched = (index for index, spot in enumerate(bins) if touches(tool, spot, BIN_HALF))
        return self._verdict(max(done, 2 + back), next(touched, None))
