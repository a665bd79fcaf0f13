"""A simulated world behind its controllers, kept in step with a clock."""

from typing import Any

import numpy as np
from numpy.random import SeedSequence

from abot_core.embodiment import Floats
from abot_core.grid import Grid
from abot_core.limits import limit_twist
from abot_sim.world import World
from robot_drivers.sim_controllers import DriveController, TrajectoryController

MAX_CATCH_UP = 50
"""Ticks. After a longer gap, the time before them is skipped."""


class Simulation:
    """Runs the same ticks as the offline evaluation, on `grid`.

    A `ramped` drive keeps to the acceleration limits itself, as diff_drive_controller can.
    """

    def __init__(self, world: World, seed: int | SeedSequence, ramped: bool = False) -> None:
        self.world, self._ramped = world, ramped
        self.ticks_per_step, self.grid = Grid(world.robot.rate).divided()
        self._tick: int | None = None
        self.reset(seed)

    def reset(self, seed: int | SeedSequence) -> None:
        """Start the scene of `seed`, with controllers that hold still."""
        self.seed, self.instruction = seed, self.world.reset(seed)
        names, positions, _ = self.world.joint_states()
        measured = dict(zip(names, positions.tolist(), strict=True))
        self.drive = DriveController(base.timeout if (base := self.world.robot.base) else 0)
        self._twist: Floats = np.zeros(2)
        self.controllers = {
            group.topic: TrajectoryController({j.name: measured[j.name] for j in group.joints})
            for group in self.world.robot.groups + self.world.robot.grippers
        }

    def accept(self, topic: str, message: Any, now: int) -> None:
        """Give a command to the controller on `topic`. Raises if that refuses it."""
        self.controllers.get(topic, self.drive).accept(message, now)

    def busy(self, time: int) -> bool:
        """Whether any command is in force at `time` (ns)."""
        return self.drive.busy(time) or any(c.busy(time) for c in self.controllers.values())

    def run_to(self, index: int) -> bool:
        """Advance the physics to a tick. Says whether that began a new control step."""
        previous, self._tick = (index if self._tick is None else self._tick), index
        for tick in range(max(previous, index - MAX_CATCH_UP), index):
            twist: Floats = np.array(self.drive.twist(self.grid.stamp(tick)))
            if self._ramped and (base := self.world.robot.base):
                twist = self._twist = limit_twist(base, self._twist, twist, self.grid.dt)
            self.world.drive(*twist)
            for controller in self.controllers.values():
                self.world.set_targets(controller.targets(self.grid.stamp(tick + 1)))
            self.world.advance(self.grid.dt)
            if (tick + 1) % self.ticks_per_step == 0:
                self.world.progress()
        return index // self.ticks_per_step != previous // self.ticks_per_step
