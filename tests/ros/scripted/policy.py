"""A policy whose instruction says how to misbehave. As a program, it serves that on a free port."""

import sys
import time
from signal import pause

import numpy as np

from abot_core.policy import Chunk, Timing
from abot_core.robot import load_robot


class StillDream:
    steps = (4, 8)

    def __init__(self, images):
        self.images = images

    def decode(self):
        return {name: np.stack([image] * len(self.steps)) for name, image in self.images.items()}


class Scripted:
    """Spins the base and swings the first joint far too fast, with the gripper closed.

    Words in the instruction change that. `steady` turns at 1 rad/s and swings at 0.4 rad/s.
    `slow` takes 300 ms a chunk, and `720p` dreams at that size. From step 8 on, `break` is not
    finite, `fold` folds the arm into the robot and `hang` takes 5 s. `history` fails there, to
    show the base velocity that the policy was given as executed and as committed.
    """

    timing = Timing(horizon=8, stride=4, prefix=2, max_prefix=4)

    def __init__(self, robot):
        self.embodiment = load_robot(robot).embodiment

    def reset(self, instruction, seed=0):
        self.words, self.step = instruction.split(), -1

    def observe(self, observation, executed):
        self.observation, self.executed, self.step = observation, executed, self.step + 1
        if self.step == 0:
            self.start = self.embodiment.hold(observation.state)

    def act(self, committed):
        words, split = self.words, self.embodiment.base_dim
        late = words if self.step >= 8 else ()
        time.sleep(5 if "hang" in late else 0.3 if "slow" in words else 0.04)
        actions = np.tile(self.start, (self.timing.horizon, 1))
        if "steady" in words:
            steps = self.step + np.arange(len(actions))
            actions[:, :split] = (0.0, 1.0)[:split]
            toward_middle = -1 if self.start[split] > 0 else 1
            actions[:, split] += toward_middle * 0.04 * (25 - np.abs(steps % 50 - 25))
        else:
            actions[:, :split] = (-1.0, 3.0)[:split]
            actions[:, split] = 1.2 if self.step // 8 % 2 else -1.2
        actions[:, -1] = np.nan if "break" in late else 0.0
        if "fold" in late:
            actions[:, split + 1 : split + 4] = 9.0
        if "history" in late:
            raise ValueError(self.executed[:split].tolist(), committed[0, :split].tolist())
        actions[: len(committed)] = committed
        images = self.observation.images
        if "720p" in words:
            images = dict.fromkeys(images, np.zeros((720, 1280, 3), np.uint8))
        return Chunk(actions, StillDream(images))


if __name__ == "__main__":
    from abot_wam.server.hosting import serving

    with serving(lambda: Scripted(sys.argv[1])) as url:
        print(url, flush=True)
        pause()
