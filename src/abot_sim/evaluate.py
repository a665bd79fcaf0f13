"""Closed-loop success of a policy, with the timing that it has under ROS."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from abot_core.dataset.writer import require_empty
from abot_core.policy import Chunk, Observation, Policy
from abot_core.robot import load_robot
from abot_sim.env import Env
from abot_sim.film import write_film
from abot_sim.report import EpisodeResult, Report, summarise
from abot_sim.tasks import find_task
from abot_sim.variations import VariedEnv, parse_variations
from abot_sim.workers import run_episodes


def run_episode(
    env: Env,
    policy: Policy,
    seed: int,
    target: int | None = None,
    blind: bool = False,
    on_chunk: Callable[[int, Observation, Chunk], None] | None = None,
    on_step: Callable[[Observation], None] = lambda _: None,
) -> EpisodeResult:
    """Run scene `seed` until success, failure or the time limit. `blind` zeroes the images.

    `on_chunk` gets each plan's step, the observation that the policy saw, and the chunk. `on_step`
    gets every observation, including the last, with its images as they are without `blind`.
    """
    policy.embodiment.require_fit(env.embodiment)
    timing = policy.timing
    observation, instruction = env.reset(seed, target)
    on_step(observation)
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
        on_step(observation)
        plan, step, progress = plan[1:], step + 1, env.world.progress()
    return EpisodeResult(
        seed,
        progress.success,
        progress.stages_done,
        step,
        progress.completed,
        timed_out=not (progress.success or progress.failed),
        target=env.world.task.target,
        instruction=instruction,
    )


@dataclass(frozen=True)
class _Trial:
    task: str
    seed: int
    blind: bool
    each_object: bool
    variations: tuple[str, ...]
    videos: Path | None


class _Evaluator:
    def __init__(self, make_policy: Callable[[], Policy], trial: _Trial) -> None:
        self._env, self._trial = VariedEnv(trial.task, trial.variations), trial
        self._policy = make_policy()

    def run(self, index: int) -> list[EpisodeResult]:
        targets = range(self._env.world.task.targets) if self._trial.each_object else [None]
        return [self._run(self._trial.seed + index, target) for target in targets]

    def close(self) -> None:
        self._env.close()

    def _run(self, seed: int, target: int | None) -> EpisodeResult:
        env, trial = self._env, self._trial
        seen: list[Observation] = []
        result = run_episode(env, self._policy, seed, target, trial.blind, on_step=seen.append)
        if trial.videos and not result.success:
            stage = env.world.task.stages[result.stages_done]
            path = trial.videos / f"{trial.task}-seed{seed}-target{result.target}-{stage}.mp4"
            write_film(path, seen, env.embodiment.rate)
        return result


def evaluate(
    make_policy: Callable[[], Policy],
    task: str,
    episodes: int,
    seed: int,
    blind: bool = False,
    each_object: bool = False,
    workers: int = 1,
    progress: Callable[[int], None] | None = None,
    vary: str = "",
    videos: Path | None = None,
) -> Report:
    """Run scenes `seed` to `seed + episodes - 1`; with `each_object`, once for each target.

    Each worker calls `make_policy` once. `progress` gets the number of scenes finished so far.
    `vary` lists variations, with commas. `videos` is a new or empty folder for the failed runs.
    """
    kind = find_task(task)
    trial = _Trial(task, seed, blind, each_object, parse_variations(vary), videos)
    if videos:
        require_empty(videos)
        videos.mkdir(parents=True, exist_ok=True)
    scenes = []
    with closing(run_episodes(partial(_Evaluator, make_policy, trial), episodes, workers)) as ended:
        for runs in ended:
            scenes.append(runs)
            if progress:
                progress(len(scenes))
    return summarise(scenes, kind.stages, load_robot(kind.robot).rate)
