"""The task `pick_place`. Lengths are in metres."""

import math

import numpy as np

from abot_sim.props import CUBE_HALF
from abot_sim.tasks.cubes import CUBES, CubeTask, Situation, side_by_side


class PickPlace(CubeTask):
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
    rewordings = (
        "grab the {cube} cube and leave it in the {container} tray",
        "the {cube} block belongs in the {container} box",
        "could you bring the {cube} one over to the {container} container",
        "the {container} tray should get the cube that is {cube}",
    )
    drives = False
    containers = ("yellow", "purple")
    container_half = 0.085
    container_height = 0.045

    def _arrange(self, rng: np.random.Generator) -> None:
        for name, offset in zip(CUBES, side_by_side(rng, 0.07, 0.11, math.inf), strict=True):
            self._place(name, offset + np.array([0.44, 0]), CUBE_HALF, rng.uniform(0, math.pi / 2))
        for name, side in zip(self.containers, rng.permutation([-1, 1]), strict=True):
            centre = np.array([rng.uniform(0.32, 0.42), side * rng.uniform(0.28, 0.31)])
            self._place(name, centre, 0, 0)

    def _arrived(self, now: Situation) -> bool:
        return math.dist(now.tool, now.cube) < 0.08
