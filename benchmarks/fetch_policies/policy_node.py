"""policy_node for ros_fetch.py. Its checkpoint is `expert`, or seconds to delay `demo` by."""

import time

import numpy as np

from abot_core.embodiment import Floats
from abot_core.policy import Chunk, Mode, Observation, Policy, Timing
from abot_policy.loading import open_policy
from abot_policy.policy_node import PolicyNode
from robot_drivers.spin import spin


class PlayedExpert:
    """Plays what the scripted expert did in a twin of the scene, which the task's seed names."""

    timing = Timing(horizon=8, stride=4, prefix=2, max_prefix=4)

    def __init__(self) -> None:
        from abot_sim.env import Env

        self._env = Env("fetch")
        self.embodiment = self._env.embodiment

    def reset(self, instruction: str, seed: int = 0) -> None:
        """Run the twin."""
        from abot_sim.expert import Expert

        world, command = self._env.world, self.embodiment.hold(self._env.reset(seed)[0].state)
        self._actions, self._step, expert = [command] * self.timing.prefix, -1, Expert(world)
        while len(self._actions) < world.task.max_steps and not world.progress().success:
            command = self._env.step(expert.act(world.task.situation(), command))[1]
            self._actions.append(command)
        self._actions += [self.embodiment.hold(command)] * world.task.max_steps

    def observe(self, observation: Observation, executed: Floats | None) -> None:
        """Count the step."""
        self._step += 1

    def act(self, committed: Floats) -> Chunk:
        """The twin's next actions."""
        return Chunk(np.array(self._actions[self._step :][: self.timing.horizon]))


def load(checkpoint: str, mode: Mode) -> Policy:
    """The expert, or the demo policy with its delay."""
    if checkpoint == "expert":
        return PlayedExpert()
    policy = open_policy("demo", mode)
    act = policy.act
    policy.act = lambda committed: (act(committed), time.sleep(float(checkpoint)))[0]
    return policy


if __name__ == "__main__":
    spin(lambda: PolicyNode(load))
