"""The tasks. The robot starts at the world's origin, facing +x; lengths are in metres."""

import math

import mujoco
import numpy as np

from abot_core.embodiment import Floats
from abot_core.errors import AbotError
from abot_sim.arm import HOME
from abot_sim.props import CUBE_HALF, add_table
from abot_sim.task import CUBES, Situation, Task


def _towards(bearing: float) -> Floats:
    return np.array([math.cos(bearing), math.sin(bearing)])


def _side_by_side(rng: np.random.Generator, depth: float, width: float, radius: float) -> Floats:
    """Offsets (2 cubes, xy) within a box and a circle. Seen along x, neither hides the other."""
    while True:
        offsets = rng.uniform((-depth, -width), (depth, width), (2, 2))
        gap = offsets[0] - offsets[1]
        if abs(gap[1]) > 0.1 and math.hypot(*gap) > 0.13 and np.hypot(*offsets.T).max() < radius:
            return offsets


class Fetch(Task):
    """Drive to a table, pick the named cube, drive to the bin on the left and drop it in."""

    robot = "sim_mobile"
    stages = ("reach_table", "grasp", "reach_bin", "place")
    max_steps = 300
    wordings = (
        "put the {cube} cube in the bin",
        "fetch the {cube} cube and drop it in the bin",
        "take the {cube} block to the bin",
        "move the {cube} block from the table to the bin",
    )
    containers = ("yellow",)
    container_half = 0.17
    container_height = 0.1
    table_height = 0.12

    def _furnish(self, spec: mujoco.MjSpec) -> None:
        add_table(spec, "table", 0.18, self.table_height)

    def _lay_out(self, rng: np.random.Generator) -> None:
        bearing, drive = rng.uniform(-0.3, 0.3), rng.uniform(0.4, 0.75)
        ahead, left = _towards(bearing), _towards(bearing + math.pi / 2)
        table = (drive + HOME[0]) * ahead
        self._place("table", table, 0, 0)
        for name, (x, y) in zip(CUBES, _side_by_side(rng, 0.06, 0.11, 0.11), strict=True):
            yaw = rng.uniform(0, math.pi / 2)
            self._place(name, table + x * ahead + y * left, self.table_height + CUBE_HALF, yaw)
        turn, onward = bearing + rng.uniform(1.45, 2.1), rng.uniform(0.3, 0.7)
        centre = drive * ahead + (onward + HOME[0]) * _towards(turn)
        self._place("yellow", centre, 0, turn + rng.uniform(-0.4, 0.4))

    def _arrived(self, now: Situation) -> bool:
        return math.hypot(*now.cube[:2]) < float(HOME[0]) + 0.12


class PickPlace(Task):
    """Put the named cube into the named one of two trays, with a fixed arm."""

    robot = "sim_arm"
    stages = ("reach_cube", "grasp", "reach_container", "place")
    max_steps = 200
    wordings = (
        "put the {cube} cube in the {container} tray",
        "pick up the {cube} cube and drop it in the {container} tray",
        "move the {cube} block to the {container} box",
        "place the {cube} block in the {container} box",
    )
    containers = ("yellow", "purple")
    container_half = 0.085
    container_height = 0.045

    def _lay_out(self, rng: np.random.Generator) -> None:
        for name, offset in zip(CUBES, _side_by_side(rng, 0.07, 0.11, math.inf), strict=True):
            self._place(name, offset + np.array([0.44, 0]), CUBE_HALF, rng.uniform(0, math.pi / 2))
        for name, side in zip(self.containers, rng.permutation([-1, 1]), strict=True):
            centre = np.array([rng.uniform(0.32, 0.42), side * rng.uniform(0.28, 0.31)])
            self._place(name, centre, 0, 0)

    def _arrived(self, now: Situation) -> bool:
        return math.dist(now.tool, now.cube) < 0.08


TASKS: dict[str, type[Task]] = {"fetch": Fetch, "pick_place": PickPlace}


def find_task(name: str) -> type[Task]:
    """The task called `name`."""
    if name not in TASKS:
        raise AbotError(f"No task '{name}'. Valid names: {', '.join(TASKS)}.")
    return TASKS[name]
