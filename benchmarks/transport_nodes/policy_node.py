"""The real policy_node around a trivial policy. The "checkpoint" is the robot file."""

import time
from pathlib import Path

import numpy as np

from abot_core.embodiment import Floats
from abot_core.policy import Chunk, Observation, Timing
from abot_core.robot import load_robot
from abot_policy.policy_node import PolicyNode
from robot_drivers.spin import spin


class Sway:
    """Swings the base and every joint gently, and logs when and how long (ns) it thinks."""

    timing = Timing(horizon=8, stride=4, prefix=2, max_prefix=4)

    def __init__(self, robot: str) -> None:
        self.embodiment = load_robot(robot).embodiment
        self._log = Path(robot).with_name("policy.log").open("w", buffering=1)

    def reset(self, instruction: str, seed: int = 0) -> None:
        """Start an episode."""
        self._step = -1

    def observe(self, observation: Observation, executed: Floats | None) -> None:
        """Count the step."""
        self._step += 1
        if self._step == 0:
            self._start = self.embodiment.hold(observation.state)

    def act(self, committed: Floats) -> Chunk:
        """The next part of a sine wave."""
        began = time.time_ns()
        wave = 0.15 * np.sin((self._step + np.arange(self.timing.horizon)) / 5)
        actions = np.tile(self._start, (self.timing.horizon, 1))
        actions[:, :-1] += wave[:, None]
        actions[: len(committed)] = committed
        print("thought", began, time.time_ns() - began, file=self._log)
        return Chunk(actions)


if __name__ == "__main__":
    spin(lambda: PolicyNode(lambda robot, mode: Sway(robot)))
