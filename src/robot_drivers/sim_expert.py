"""The scripted expert at the controls of a simulated robot, as a person who teleoperates it.

Its disturbances can make an episode fail, and a bag cannot take one back. So each episode is
rehearsed first, and only a successful one is performed. The physics repeats itself exactly.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from geometry_msgs.msg import TwistStamped
from numpy.random import SeedSequence

from abot_core.dataset import Episode
from abot_core.errors import AbotError
from abot_core.grid import SECOND, Grid
from abot_core.motion import Motion
from abot_core.robot import Robot
from abot_sim.collect import MAX_ATTEMPTS
from abot_sim.demonstration import demonstrate
from abot_sim.env import Env
from abot_sim.seeds import demonstration_seed
from robot_drivers.messages import header
from robot_drivers.outputs.trajectory import TrajectoryWriter
from robot_drivers.simulation import Simulation

FIRST_STEP = 100
"""Where simulated time starts. A stamp of zero would mean that it is unset."""
_STOP = SECOND // 1000


@dataclass(frozen=True)
class Rehearsal:
    """A scene, and an episode without images that succeeds in it."""

    scene: SeedSequence
    episode: Episode

    def commands(self, robot: Robot, first: int) -> Iterator[dict[str, Any]]:
        """For each step from `first` on, messages by topic, which are valid until the next."""
        grid, names = Grid(robot.rate), robot.embodiment.channel_names
        rows = np.concatenate([self.episode.state[:1], self.episode.action], dtype=np.float64)
        joints = {part.topic: [joint.name for joint in part.joints] for part in robot.parts}
        writers = {topic: TrajectoryWriter(part) for topic, part in joints.items()}
        columns = {topic: list(map(names.index, part)) for topic, part in joints.items()}
        for k in range(len(self.episode)):
            start, end = grid.stamp(first + k), grid.stamp(first + k + 1)
            times, path = np.array([start, end, end + _STOP]), rows[[k, k + 1, k + 1]]
            speeds = np.outer([1, 1, 0], (path[1] - path[0]) / grid.dt)
            messages = {
                topic: writers[topic].write(Motion(times, path[:, c], speeds[:, c]), start)
                for topic, c in columns.items()
            }
            if robot.base:
                messages[robot.base.topic] = twist = TwistStamped(header=header(start))
                twist.twist.linear.x, twist.twist.angular.z = path[1, :2].tolist()
            yield messages


class Rehearser:
    """A worker that finds the episodes of `abot_sim.collect`, and tries them on the controllers."""

    def __init__(self, task: str, seed: int) -> None:
        self._env, self._seed = Env(task), seed

    def run(self, index: int) -> Rehearsal:
        """Episode `index`."""
        for attempt in range(MAX_ATTEMPTS):
            scene = demonstration_seed(self._seed, index, attempt)
            episode = demonstrate(self._env, scene)
            if episode and self._succeeds(found := Rehearsal(scene, replace(episode, images={}))):
                return found
        raise AbotError(f"The expert failed {MAX_ATTEMPTS} times in a row at episode {index}.")

    def close(self) -> None:
        """Free the renderer."""
        self._env.close()

    def _succeeds(self, rehearsal: Rehearsal) -> bool:
        world = self._env.world
        sim = Simulation(world, rehearsal.scene, ramped=True)
        sim.run_to(tick := FIRST_STEP * sim.ticks_per_step)
        for messages in rehearsal.commands(world.robot, FIRST_STEP):
            for topic, message in messages.items():
                sim.accept(topic, message, sim.grid.stamp(tick))
            sim.run_to(tick := tick + sim.ticks_per_step)
        return world.progress().success
