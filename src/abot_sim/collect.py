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
    def __init__(self, task: str, seed: int) -> None:
        self._env, self._seed = Env(task), seed

    def run(self, index: int) -> EncodedEpisode:
        for attempt in range(MAX_ATTEMPTS):
            episode = demonstrate(self._env, demonstration_seed(self._seed, index, attempt))
            if episode is not None:
                return encode_episode(episode, self._env.embodiment)
        raise AbotError(f"The expert failed {MAX_ATTEMPTS} times in a row at episode {index}.")

    def close(self) -> None:
        self._env.close()


def collect(
    task: str,
    episodes: int,
    seed: int,
    out: Path,
    workers: int = 1,
    progress: Callable[[int], None] | None = None,
) -> None:
    """Write `episodes` successful demonstrations to `out`, the same for any number of workers.

    `progress` gets the number of episodes written so far.
    """
    embodiment = load_robot(find_task(task).robot).embodiment
    results = run_episodes(partial(_Collector, task, seed), episodes, workers)
    with DatasetWriter(out, embodiment) as writer, closing(results):
        for done, encoded in enumerate(results, 1):
            writer.add(encoded)
            if progress:
                progress(done)
