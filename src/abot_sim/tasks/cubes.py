"""The family of tasks in which the named one of two cubes goes into a container."""

import math
from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import ClassVar

import mujoco
import numpy as np

from abot_core.embodiment import Floats
from abot_sim.arm import HOME
from abot_sim.props import COLOURS, CUBE_HALF, add_container, add_cube
from abot_sim.skills import Hand, Move, drop, grips, pick, squeezes
from abot_sim.task import Blunder, Burst, Progress, Task

CUBES = ("cube_0", "cube_1")
_LIFTED = 0.09


@dataclass(frozen=True)
class Situation(Hand):
    """True positions (3,) in the `arm_base` frame, in metres."""

    cube: Floats
    other: Floats
    container: Floats
    gripped: bool
    over_container: bool
    """The named cube is in or above the named container."""


class CubeTask(Task[Situation]):
    """`target` is the cube that the instruction names."""

    targets = len(CUBES)
    mistakes: ClassVar[Mapping[str, tuple[float, int, int]]] = {
        "misplace": (0.18, 2, 8),
        "detour": (0.36, 4, 14),
        "empty_hand": (0.1, 4, 12),
        "drift": (0.2, 2, 5),
        "stall": (0.08, 2, 5),
        "gripper": (0.08, 2, 5),
    }
    opening_detour = (1, 45)
    drives: ClassVar[bool]
    containers: ClassVar[tuple[str, ...]]
    """Their colours, which are also their body names."""
    container_half: ClassVar[float]
    container_height: ClassVar[float]

    @abstractmethod
    def _arrange(self, rng: np.random.Generator) -> None:
        """Place every prop."""

    @abstractmethod
    def _arrived(self, now: Situation) -> bool:
        """Whether the first stage is complete."""

    def _furnish(self, spec: mujoco.MjSpec) -> None:
        for name in CUBES:
            add_cube(spec, name)
        for colour in self.containers:
            add_container(spec, colour, self.container_half, self.container_height)

    def _lay_out(self, rng: np.random.Generator) -> None:
        self._arrange(rng)
        self._colours = rng.permutation(["red", "green", "blue"])
        for name, colour in zip(CUBES, self._colours, strict=False):
            self.model.geom(name).rgba = COLOURS[colour]
        self.container = str(rng.choice(self.containers))

    def _set_target(self) -> None:
        self.cube, self.other = CUBES[self.target], CUBES[1 - self.target]
        self.subjects = {"cube": str(self._colours[self.target]), "container": self.container}

    def situation(self) -> Situation:
        """The present state."""
        tool, cube, other, container = self._locate("tool", self.cube, self.other, self.container)
        finger, over = self._finger(), self._within(self.cube, self.container, math.inf)
        return Situation(tool, finger, cube, other, container, grips(tool, finger, cube), over)

    def _judge(self, done: int) -> Progress:
        now, rim = self.situation(), self.container_height
        carried = now.gripped and now.cube[2] > 2 * CUBE_HALF
        reached = (self._arrived(now), carried, now.gripped and now.over_container, False)
        while reached[done]:
            done += 1
        inside = [name for name in self.containers if self._within(self.cube, name, rim)]
        released = bool(inside) and not now.gripped
        wrong_cube = self._within(self.other, self.container, rim)
        if wrong_cube or (released and self.container not in inside):
            return Progress(done, failed=True, completed=True)
        if released:
            return Progress(len(self.stages), success=True, completed=True)
        return Progress(done, failed=bool(now.cube[2] < -CUBE_HALF) and not now.over_container)

    def solve(self, now: Situation, command: Floats) -> Move:
        """Pick the named cube up, or deliver it if it is in hand."""
        if now.gripped and squeezes(command[-1]):
            stand = now.container if self.drives else HOME
            return drop(now, now.container, stand, 0.4 * self.container_half)
        if now.over_container:
            rest = HOME if self.drives else now.container
            return Move(np.zeros(2), np.append(rest[:2], HOME[2]), False)
        return pick(now, now.cube, now.cube if self.drives else HOME)

    def blunder(self, burst: Burst, now: Situation, command: Floats) -> Blunder:
        """Go for the other cube, miss the target, or work the gripper at a wrong time."""
        busy = (now.gripped and squeezes(command[-1])) or now.over_container
        if burst.kind in ("detour", "empty_hand"):
            if busy:
                return None
            if burst.kind == "empty_hand" and (now.tool[2] < 0.1 or command[-1] < 0.01):
                return self.solve(replace(now, gripped=True), np.zeros(1))
            cube: Floats = now.cube + burst.astray * (now.other - now.cube)
            cube[:2] += 0.012 * burst.noise[:2]
            return self.solve(replace(now, cube=cube, gripped=False), command)
        if burst.kind == "misplace":
            cube, container = burst.misplace(now, now.cube), burst.misplace(now, now.container)
            return self.solve(replace(now, cube=cube, container=container), command)
        near_table = now.tool[2] < 0.14 and not now.over_container
        if burst.kind == "gripper" and not busy and (near_table or burst.rare):
            return replace(self.solve(now, command), close=True)
        if burst.kind == "gripper" and near_table and _over_table(now) and burst.rare:
            return "let_go"
        return "drift"

    def carry_astray(self, now: Situation, command: Floats) -> Move | None:
        """Take the lifted cube to the other container. The grasp and the lift stay the expert's."""
        others = [name for name in self.containers if name != self.container]
        if not (others and now.gripped and squeezes(command[-1]) and now.tool[2] > _LIFTED):
            return None
        move = self.solve(replace(now, container=self._locate(*others)[0]), command)
        return replace(move, close=True)

    def _within(self, cube: str, container: str, height: float) -> bool:
        box = self.data.body(container)
        x, y, z = (self.data.body(cube).xpos - box.xpos) @ box.xmat.reshape(3, 3)
        return bool(max(abs(x), abs(y)) < self.container_half and z < height)


def side_by_side(rng: np.random.Generator, depth: float, width: float, radius: float) -> Floats:
    """Offsets (2 cubes, xy) within a box and a circle. Seen along x, neither hides the other."""
    while True:
        offsets = rng.uniform((-depth, -width), (depth, width), (2, 2))
        gap = offsets[0] - offsets[1]
        if abs(gap[1]) > 0.1 and math.hypot(*gap) > 0.13 and np.hypot(*offsets.T).max() < radius:
            return offsets


def _over_table(now: Situation) -> bool:
    """Whether a cube that is let go here falls back on the table."""
    return (
        math.dist(now.cube[:2], now.other[:2]) < 0.25 and math.dist(now.cube, now.container) > 0.2
    )
