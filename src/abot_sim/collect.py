"""Collects scripted demonstrations into a LeRobot dataset."""

from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path

from abot_core.dataset import DatasetWriter, EncodedEpisode, encode_episode
from abot_core.errors import AbotError
from abot_core.robot import load_robot
from abot_sim.demonstration import demonstrate
from abot_sim.env import Env
from abot_sim.seeds import demonstration_seed
from abot_sim.tasks import find_task
from abot_sim.workers import run_episodes

MAX_ATTEMPTS = 20


class _Collector:
    def __init__(self, tasks: list[str], seed: int) -> None:
        self._envs, self._seed = [Env(task) for task in tasks], seed

    def run(self, index: int) -> EncodedEpisode:
        env = self._envs[index % len(self._envs)]
        for attempt in range(MAX_ATTEMPTS):
            episode = demonstrate(env, demonstration_seed(self._seed, index, attempt))
            if episode is not None:
                return encode_episode(episode, env.embodiment)
        raise AbotError(f"The expert failed {MAX_ATTEMPTS} times in a row at episode {index}.")

    def close(self) -> None:
        for env in self._envs:
            env.close()


def collect(
    task: str,
    episodes: int,
    seed: int,
    out: Path,
    workers: int = 1,
    progress: Callable[[int], None] | None = None,
) -> None:
    """Write `episodes` successful demonstrations to `out`, the same for any number of workers.

    `task` is a name, or several of one robot with commas between them, which then take turns.
    `progress` gets the number of episodes written so far.
    """
    tasks = [name.strip() for name in task.split(",")]
    robots = {name: find_task(name).robot for name in tasks}
    if len(set(robots.values())) > 1:
        listed = ", ".join(f"{name} uses {robot}" for name, robot in robots.items())
        raise AbotError(f"A dataset holds one robot, but {listed}.")
    embodiment = load_robot(robots[tasks[0]]).embodiment
    results = run_episodes(partial(_Collector, tasks, seed), episodes, workers)
    with DatasetWriter(out, embodiment) as writer, closing(results):
        for done, encoded in enumerate(results, 1):
            writer.add(encoded)
            if progress:
                progress(done)
