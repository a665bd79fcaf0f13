"""The task `put_back`. Lengths are in metres."""

import math

import mujoco
import numpy as np

from abot_core.embodiment import Floats
from abot_sim.arm import HOME
from abot_sim.button import Button, add_button
from abot_sim.props import COLOURS, CUBE_HALF, TABLE_HEIGHT, add_cube, add_disc, add_table
from abot_sim.skills import apart, grips, squeezes
from abot_sim.task import Progress, towards
from abot_sim.tasks.memory import Aim, MemoryTask

MATS = ("green", "blue", "purple")
MAT_RADIUS = 0.06
LAMP_DELAY = 1.45
"""Seconds. The arm settles on the button meanwhile, which wipes out any trace of its path."""
_SPOTS = {
    "green": (0.0, 0.135),
    "blue": (0.07, 0.0),
    "purple": (0.0, -0.135),
    "centre": (-0.075, 0.0),
    "button": (-0.125, -0.145),
}
"""Ahead and to the left of the table's middle."""


class PutBack(MemoryTask):
    """Move a block from one of three mats to the centre, press a button, and put the block back.

    Where the block lands on the centre would tell where it came from. So once the gripper has left
    it there, it is moved to a pose that was drawn before the answer.
    """

    stages = ("grasp", "centre", "press", "grasp_again", "put_back")
    wordings = (
        "move the block to the centre, press the button, then put the block back",
        "put the cube in the middle, push the button and return the cube to where it was",
        "centre the block, press the button and take the block back to its mat",
        "set the cube on the white mat, hit the button, then put it back where it started",
    )
    rewordings = (
        "shift the block to the middle, tap the button, and restore the block to its old place",
        "the cube goes to the centre, and after a button press it goes home again",
        "could you centre the red one, use the button and then undo the move",
        "park the block on white, work the switch, then bring it to its first position",
    )
    guess = (5, 15)

    def _furnish(self, spec: mujoco.MjSpec) -> None:
        add_table(spec, "table", 0.25, TABLE_HEIGHT, "slate")
        add_cube(spec, "block")
        spec.geom("block").rgba = COLOURS["red"]
        for colour in MATS:
            add_disc(spec, colour, colour, MAT_RADIUS)
        add_disc(spec, "centre", "white", MAT_RADIUS)
        add_button(spec)

    def _lay_out(self, rng: np.random.Generator) -> None:
        bearing = rng.uniform(-0.2, 0.2)
        table = (HOME[0] + rng.uniform(0.05, 0.2)) * towards(bearing)
        self._place("table", table, 0, 0)
        self._yaw = bearing + rng.uniform(-0.1, 0.1)
        axes = np.array([towards(self._yaw), towards(self._yaw + math.pi / 2)])
        self._spots = {
            name: table + (spot + rng.uniform(-0.006, 0.006, 2)) @ axes
            for name, spot in _SPOTS.items()
        }
        for name, spot in self._spots.items():
            self._place(name, spot, TABLE_HEIGHT, 0)
        self._first, self._second = rng.uniform(-1, 1, (2, 3)) * (0.012, 0.012, 0.3)
        self._button, self._centred = Button(self.model, latching=True, delay=LAMP_DELAY), False

    def _set_target(self) -> None:
        self._set_block(MATS[self.target], *self._first)

    def _set_block(self, mat: str, x: float, y: float, yaw: float) -> None:
        xy = self._spots[mat] + np.array([x, y])
        self._place("block", xy, TABLE_HEIGHT + CUBE_HALF, self._yaw + yaw)
        self.data.joint("block").qvel = 0

    def update(self) -> None:
        """The button works once the block has been left on the centre."""
        tool, block, centre, button = self._locate("tool", "block", "centre", "button")
        if self._centred:
            self._button.update(self.data.time, tool, button)
        elif _lies_on(block, centre) and tool[2] > 0.08:
            self._centred = True
            self._set_block("centre", *self._second)

    def situation(self) -> Aim:
        """The next leg follows from the lamp, and from where the block is."""
        names = ("tool", "block", "table", "centre", "button", *MATS)
        tool, block, table, centre, button, *mats = self._locate(*names)
        finger, lit = self._finger(), self._button.lit
        held = grips(tool, finger, block) and squeezes(self.data.actuator("gripper").ctrl[0])
        if lit and held:
            return Aim(tool, finger, "put", mats[self.target], table, options=tuple(mats))
        if held:
            return Aim(tool, finger, "put", centre, table)
        if lit and any(_lies_on(block, mat) for mat in mats):
            return Aim(tool, finger, "hover", block, table)
        if not lit and _lies_on(block, centre):
            return Aim(tool, finger, "touch", button, table, close=apart(tool, button) < 0.09)
        return Aim(tool, finger, "pick", block, table)

    def _judge(self, done: int) -> Progress:
        tool, block, *mats = self._locate("tool", "block", *MATS)
        if block[2] < -CUBE_HALF:
            return Progress(done, failed=True)
        gripped, lit = grips(tool, self._finger(), block), self._button.lit
        carried = gripped and bool(block[2] > 2 * CUBE_HALF)
        done = max(done, 3 + carried if lit else 2 if self._centred else int(carried))
        lying = (index for index, mat in enumerate(mats) if _lies_on(block, mat))
        return self._verdict(done, next(lying, None) if lit and not gripped else None)


def _lies_on(block: Floats, mat: Floats) -> bool:
    return apart(block, mat) < MAT_RADIUS and bool(block[2] < 2 * CUBE_HALF)
