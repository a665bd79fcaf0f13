"""The real policy_node around a policy that moves every joint of any robot."""

import numpy as np

from abot_core.policy import Chunk, Timing
from abot_core.robot import load_robot
from abot_policy.policy_node import PolicyNode
from robot_drivers.spin import spin


class Stretch:
    """Drives backwards too fast, and swings each joint a little toward the middle of its range.

    The grippers close.
    """

    timing = Timing(horizon=8, stride=4, prefix=2, max_prefix=4)

    def __init__(self, name):
        self.robot = load_robot(name)
        self.embodiment = self.robot.embodiment

    def reset(self, instruction, seed=0):
        self.step = -1

    def observe(self, observation, executed):
        self.step += 1
        if self.step == 0:
            self.first = observation.state[self.embodiment.base_dim :].tolist()

    def act(self, committed):
        split, steps = self.embodiment.base_dim, self.step + np.arange(self.timing.horizon)
        actions = np.empty((len(steps), split + len(self.first)), np.float32)
        actions[:, :split] = (-3.0, 1.0, 1.0)[:split]
        grippers = [joint for gripper in self.robot.grippers for joint in gripper.joints]
        for k, (joint, first) in enumerate(zip(self.robot.joints, self.first, strict=True), split):
            far = joint.max if first < (joint.min + joint.max) / 2 else joint.min
            closed = joint.max if "robotiq" in joint.name else joint.min
            swing = np.sign(far - first) * 0.05 * joint.speed * (1 - np.cos(steps / 2))
            actions[:, k] = closed if joint in grippers else first + swing
        actions[: len(committed)] = committed
        return Chunk(actions, None)


if __name__ == "__main__":
    spin(lambda: PolicyNode(lambda robot, mode: Stretch(robot)))
