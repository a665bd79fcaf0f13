"""The commands that collect demonstrations, train a policy and evaluate it."""

import os
from contextlib import closing
from dataclasses import asdict
from enum import Enum
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Option

from abot_cli.output import AsJson, progress_bar, show

_CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
_DEADLINE = 600.0
"""Seconds that a server gets for a chunk. The simulator waits meanwhile."""

Task = Annotated[str, Option(help="A simulated task, such as fetch or pick_place.")]
Episodes = Annotated[int, Option(min=1, help="Number of episodes.")]
Seed = Annotated[int, Option(min=0, help="Decides the scenes.")]
Workers = Annotated[int, Option(min=1, help="Number of processes.", show_default="all cores")]


class Mode(str, Enum):
    """How a policy gets to its actions."""

    DREAM = "dream"
    DIRECT = "direct"


def collect(
    *,
    task: Task,
    episodes: Episodes,
    seed: Seed = 0,
    out: Annotated[Path, Option(help="A new or empty folder.")],
    workers: Workers = _CORES,
    ros: Annotated[
        bool, Option("--ros", help="Record a bag in OUT through ROS, for `abot convert`.")
    ] = False,
) -> None:
    """Record scripted demonstrations as a LeRobot dataset, or as a bag."""
    with progress_bar("Collecting", episodes) as progress:
        if ros:
            from abot_cli.collect_bags import collect_bags

            out = collect_bags(task, episodes, seed, out, workers, progress)
        else:
            from abot_sim import collect as simulated

            simulated.collect(task, episodes, seed, out, workers, progress)
    print(f"Wrote {episodes} episodes to {out}")


def train(
    recipe: Annotated[str, Option(help="A recipe file, or a shipped name such as demo or smoke.")],
    data: Annotated[Path, Option(help="A dataset folder.")],
    out: Annotated[Path, Option(help="The run's folder. The result is OUT/checkpoint.")],
    resume: Annotated[bool, Option("--resume", help="Continue the run in OUT.")] = False,
) -> None:
    """Train a policy on a dataset."""
    from abot_wam.training import run

    print(f"Wrote {run.train(recipe, data, out, resume)}")


def evaluate(
    *,
    checkpoint: Annotated[str, Option(help="A folder, a shipped name or ws://HOST:PORT.")],
    task: Task,
    episodes: Episodes = 100,
    seed: Seed = 0,
    mode: Annotated[Mode, Option(help="Act through the dreamed video, or skip it.")] = Mode.DREAM,
    blind: Annotated[bool, Option("--blind", help="Show the policy blank images.")] = False,
    each_object: Annotated[
        bool, Option("--each-object", help="Run each scene once for each of its objects.")
    ] = False,
    workers: Workers = _CORES,
    as_json: AsJson = False,
) -> None:
    """Measure a policy's closed-loop success in simulation."""
    from abot_core.remote_policy import RemotePolicy, is_remote
    from abot_policy.loading import open_policy
    from abot_sim import evaluate as simulated

    if is_remote(checkpoint):
        with closing(RemotePolicy(checkpoint, mode.value, _DEADLINE)) as remote:
            workers = min(workers, remote.offer.max_clients)
    with progress_bar("Evaluating", episodes) as progress:
        report = simulated.evaluate(
            partial(open_policy, checkpoint, mode.value, _DEADLINE),
            task,
            episodes,
            seed,
            blind=blind,
            each_object=each_object,
            workers=workers,
            progress=progress,
        )
    result = asdict(report)
    if not as_json:
        del result["results"]
    show(result, as_json)
