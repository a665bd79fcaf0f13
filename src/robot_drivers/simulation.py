"""A simulated world behind its controllers, kept in step with a clock."""

from abot_core.grid import Grid
from abot_sim.world import World
from robot_drivers.sim_controllers import DriveController, TrajectoryController

MAX_CATCH_UP = 50
"""Ticks. After a longer gap, the time before them is skipped."""


class Simulation:
    """Runs the same ticks as the offline evaluation, on `grid`."""

    def __init__(self, world: World, seed: int) -> None:
        self.world = world
        self.ticks_per_step, self.grid = Grid(world.robot.rate).divided()
        self._tick: int | None = None
        self.reset(seed)

    def reset(self, seed: int) -> None:
        """Start the scene of `seed`, with controllers that hold still."""
        self.seed, self.instruction = seed, self.world.reset(seed)
        names, positions, _ = self.world.joint_states()
        measured = dict(zip(names, positions.tolist(), strict=True))
        self.drive = DriveController(base.timeout if (base := self.world.robot.base) else 0)
        self.controllers = {
            group.topic: TrajectoryController({j.name: measured[j.name] for j in group.joints})
            for group in self.world.robot.groups + self.world.robot.grippers
        }

    def busy(self, time: int) -> bool:
        """Whether any command is in force at `time` (ns)."""
        return self.drive.busy(time) or any(c.busy(time) for c in self.controllers.values())

    def run_to(self, index: int) -> bool:
        """Advance the physics to a tick. Says whether that began a new control step."""
        previous, self._tick = (index if self._tick is None else self._tick), index
        for tick in range(max(previous, index - MAX_CATCH_UP), index):
            self.world.drive(*self.drive.twist(self.grid.stamp(tick)))
            for controller in self.controllers.values():
                self.world.set_targets(controller.targets(self.grid.stamp(tick + 1)))
            self.world.advance(self.grid.dt)
            if (tick + 1) % self.ticks_per_step == 0:
                self.world.progress()
        return index // self.ticks_per_step != previous // self.ticks_per_step
