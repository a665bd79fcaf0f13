"""The scripted expert: turns the moves of its task's feedback law into actions."""

import numpy as np

from abot_core.embodiment import Floats
from abot_sim.arm import OPEN
from abot_sim.skills import Hand, Move
from abot_sim.world import World

JOINT_GAIN = 0.35
JOINT_STEP = 0.055
"""The most that a joint is asked to turn in a control step, in rad."""


class Expert:
    """Solves the world's task from any state in which that is still possible."""

    def __init__(self, world: World) -> None:
        self.task, self._arm = world.task, world.arm
        self._base_dim = world.robot.embodiment.base_dim

    def act(self, now: Hand, command: Floats) -> Floats:
        """The next action (channels,), given the task's situation and the last executed action."""
        return self.follow(self.task.solve(now, command), command)

    def follow(self, move: Move, command: Floats) -> Floats:
        """The action (channels,) that takes a smooth step from `command` toward `move`."""
        joints = command[self._base_dim : -1]
        change = JOINT_GAIN * (self._arm.solve(move.tool) - joints)
        change /= max(1.0, np.abs(change).max() / JOINT_STEP)
        finger = 0.0 if move.close else OPEN
        return np.concatenate([move.twist[: self._base_dim], joints + change, [finger]])
