"""The commands that collect demonstrations and train a policy."""

import os
from enum import Enum
from pathlib import Path
from typing import Annotated

from typer import Option

from abot_cli.output import progress_bar

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1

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
    workers: Workers = CORES,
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
    robot: Annotated[
        str, Option(help="Fit a dataset made elsewhere to this robot file's cameras and joints.")
    ] = "",
    resume: Annotated[bool, Option("--resume", help="Continue the run in OUT.")] = False,
) -> None:
    """Train a policy on a dataset."""
    from abot_wam.training import run

    print(f"Wrote {run.train(recipe, data, out, resume, robot)}")
