"""The real policy_node around a scripted policy. The "checkpoint" is the name of a robot."""

import time

import numpy as np

from abot_core.policy import Chunk, Timing
from abot_core.robot import load_robot
from abot_policy.policy_node import PolicyNode
from robot_drivers.spin import spin


class StillDream:
    steps = (4, 8)

    def __init__(self, images):
        self.images = images

    def decode(self):
        return {name: np.stack([image] * len(self.steps)) for name, image in self.images.items()}


class Greedy:
    """Spins the base and swings the first joint far too fast, with the gripper closed.

    The instruction "break" makes its third chunk non-finite.
    """

    timing = Timing(horizon=8, stride=4, prefix=2, max_prefix=4)

    def __init__(self, robot):
        self.embodiment = load_robot(robot).embodiment

    def reset(self, instruction, seed=0):
        self.instruction, self.step = instruction, -1

    def observe(self, observation, executed):
        self.observation, self.step = observation, self.step + 1
        if executed is None:
            self.start = self.embodiment.hold(observation.state)

    def act(self, committed):
        time.sleep(0.04)
        split = self.embodiment.base_dim
        actions = np.tile(self.start, (self.timing.horizon, 1))
        actions[:, :split] = (-0.5, 9.0)[:split]
        actions[:, split] = 9.0 if self.step // 8 % 2 else -9.0
        actions[:, -1] = np.nan if self.instruction == "break" and self.step >= 8 else 0.0
        actions[: len(committed)] = committed
        return Chunk(actions, StillDream(self.observation.images))


if __name__ == "__main__":
    spin(lambda: PolicyNode(lambda robot, mode: Greedy(robot)))
