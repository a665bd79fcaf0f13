"""The task `fetch`. Lengths are in metres."""

import math

import mujoco
import numpy as np

from abot_sim.arm import HOME
from abot_sim.props import CUBE_HALF, TABLE_HEIGHT, add_table
from abot_sim.task import towards
from abot_sim.tasks.cubes import CUBES, CubeTask, Situation, side_by_side


class Fetch(CubeTask):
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
    rewordings = (
        "grab the {cube} cube and throw it in the bin",
        "the {cube} block belongs in the bin",
        "could you bring the {cube} one over to the box",
        "get rid of the cube that is {cube}",
    )
    drives = True
    containers = ("yellow",)
    container_half = 0.17
    container_height = 0.1

    def _furnish(self, spec: mujoco.MjSpec) -> None:
        super()._furnish(spec)
        add_table(spec, "table", 0.18, TABLE_HEIGHT)

    def _arrange(self, rng: np.random.Generator) -> None:
        bearing, drive = rng.uniform(-0.3, 0.3), rng.uniform(0.4, 0.75)
        ahead, left = towards(bearing), towards(bearing + math.pi / 2)
        table = (drive + HOME[0]) * ahead
        self._place("table", table, 0, 0)
        for name, (x, y) in zip(CUBES, side_by_side(rng, 0.06, 0.11, 0.11), strict=True):
            yaw = rng.uniform(0, math.pi / 2)
            self._place(name, table + x * ahead + y * left, TABLE_HEIGHT + CUBE_HALF, yaw)
        turn, onward = bearing + rng.uniform(1.45, 2.1), rng.uniform(0.3, 0.7)
        centre = drive * ahead + (onward + HOME[0]) * towards(turn)
        self._place("yellow", centre, 0, turn + rng.uniform(-0.4, 0.4))

    def _arrived(self, now: Situation) -> bool:
        return math.hypot(*now.cube[:2]) < float(HOME[0]) + 0.12
