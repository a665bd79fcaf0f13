"""A world at the control rate, with commands limited as the ROS executors limit them."""

import numpy as np
from numpy.random import SeedSequence

from abot_core.embodiment import Floats
from abot_core.errors import AbotError
from abot_core.grid import Grid
from abot_core.limits import JointLimits, limit_speed, limit_twist
from abot_core.policy import Observation
from abot_sim.world import World


class Env:
    """Actions and states are (channels,), in the order of the robot's embodiment."""

    def __init__(self, task: str) -> None:
        self.world = World(task)
        robot = self.world.robot
        self.embodiment = robot.embodiment
        self._limits = JointLimits(robot)
        self._joints = [joint.name for joint in robot.joints]
        self._measured = [self.world.joint_states()[0].index(name) for name in self._joints]
        self._ticks = Grid(robot.rate).divided()[0]
        self._position: Floats
        self._velocity: Floats
        self._twist: Floats
        self._rest()

    def reset(self, seed: int | SeedSequence, target: int | None = None) -> tuple[Observation, str]:
        """The first observation and the instruction. See `World.reset`."""
        instruction = self.world.reset(seed, target)
        self._rest()
        return self._observe(), instruction

    def step(self, action: Floats) -> tuple[Observation, Floats]:
        """Run one control step. Returns the next observation and the action after limits.

        The base's part of that action is the goal of its acceleration ramp.
        """
        channels = self.embodiment.channel_names
        if np.shape(action) != (len(channels),) or not np.isfinite(action).all():
            raise AbotError(f"An action needs a finite value for each of: {', '.join(channels)}.")
        base, split = self.world.robot.base, self.embodiment.base_dim
        goal, start = action[:split], self._position
        if base:
            goal = limit_speed(base, goal)
        self._position, self._velocity = self._limits.step(start, self._velocity, action[split:])
        dt = self._limits.dt / self._ticks
        for tick in range(1, self._ticks + 1):
            if base:
                self._twist = limit_twist(base, self._twist, goal, dt)
                self.world.drive(*self._twist)
            targets = start + self._velocity * (tick * dt)
            self.world.set_targets(dict(zip(self._joints, targets.tolist(), strict=True)))
            self.world.advance(dt)
        return self._observe(), np.concatenate([goal, self._position]).astype(np.float32)

    def close(self) -> None:
        """Free the renderer."""
        self.world.close()

    def _rest(self) -> None:
        self._position = self.world.joint_states()[1][self._measured]
        self._velocity = np.zeros_like(self._position)
        self._twist = np.zeros(2)

    def _observe(self) -> Observation:
        twist = self.world.odometry()[3 : 3 + self.embodiment.base_dim]
        state = np.concatenate([twist, self.world.joint_states()[1][self._measured]])
        return Observation(self.world.render(), state.astype(np.float32))
