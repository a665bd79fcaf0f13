"""Closed-loop success of a policy, with the timing that it has under ROS."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from abot_core.policy import Chunk, Observation, Policy
from abot_sim.env import Env
from abot_sim.tasks import find_task
from abot_sim.workers import run_episodes


@dataclass(frozen=True)
class EpisodeResult:
    """The outcome of one run, and the control steps that it took."""

    seed: int
    success: bool
    stages_done: int
    steps: int


@dataclass(frozen=True)
class Report:
    """Outcomes over `episodes` scenes. A scene counts only as far as its worst run came."""

    episodes: int
    success_rate: float
    stages: dict[str, int]
    """For each stage in order, the scenes that completed it."""
    results: tuple[EpisodeResult, ...]
    """Every run, by scene and then by object."""


def run_episode(
    env: Env,
    policy: Policy,
    seed: int,
    target: int | None = None,
    blind: bool = False,
    on_chunk: Callable[[int, Observation, Chunk], None] | None = None,
) -> EpisodeResult:
    """Run scene `seed` until success, failure or the time limit. `blind` zeroes the images.

    `on_chunk` gets each plan's step, the observation that the policy saw, and the chunk.
    """
    policy.embodiment.require_fit(env.embodiment)
    timing = policy.timing
    observation, instruction = env.reset(seed, target)
    policy.reset(instruction, seed)
    plan = np.tile(env.embodiment.hold(observation.state), (timing.prefix, 1))
    executed, step, progress = None, 0, env.world.progress()
    while step < env.world.task.max_steps and not (progress.success or progress.failed):
        if blind:
            images = {name: np.zeros_like(image) for name, image in observation.images.items()}
            observation = replace(observation, images=images)
        policy.observe(observation, executed)
        if timing.plans_at(step):
            chunk = policy.act(plan[: timing.prefix])
            plan = chunk.actions
            if on_chunk:
                on_chunk(step, observation, chunk)
        observation, executed = env.step(plan[0])
        plan, step, progress = plan[1:], step + 1, env.world.progress()
    return EpisodeResult(seed, progress.success, progress.stages_done, step)


class _Evaluator:
    def __init__(
        self, make_policy: Callable[[], Policy], task: str, seed: int, blind: bool, each: bool
    ) -> None:
        self._env, self._policy, self._seed, self._blind = Env(task), make_policy(), seed, blind
        self._targets = range(self._env.world.task.targets) if each else [None]

    def run(self, index: int) -> list[EpisodeResult]:
        return [
            run_episode(self._env, self._policy, self._seed + index, target, self._blind)
            for target in self._targets
        ]

    def close(self) -> None:
        self._env.close()


def evaluate(
    make_policy: Callable[[], Policy],
    task: str,
    episodes: int,
    seed: int,
    blind: bool = False,
    each_object: bool = False,
    workers: int = 1,
    progress: Callable[[int], None] | None = None,
) -> Report:
    """Run scenes `seed` to `seed + episodes - 1`; with `each_object`, once for each cube.

    Each worker calls `make_policy` once. `progress` gets the number of scenes finished so far.
    """
    stages = find_task(task).stages
    make_worker = partial(_Evaluator, make_policy, task, seed, blind, each_object)
    scenes = []
    with closing(run_episodes(make_worker, episodes, workers)) as finished:
        for runs in finished:
            scenes.append(runs)
            if progress:
                progress(len(scenes))
    reached = [min(run.stages_done for run in runs) for runs in scenes]
    return Report(
        episodes=episodes,
        success_rate=sum(all(run.success for run in runs) for runs in scenes) / episodes,
        stages={name: sum(done > i for done in reached) for i, name in enumerate(stages)},
        results=tuple(run for runs in scenes for run in runs),
    )
