"""The command that evaluates a policy in simulation."""

from contextlib import closing
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Option

from abot_cli.learning import CORES, Episodes, Mode, Seed, Task, Workers
from abot_cli.output import AsJson, progress_bar, show

_DEADLINE = 600.0
"""Seconds that a server gets for a chunk. The simulator waits meanwhile."""

Vary = Annotated[
    str,
    Option(
        metavar="NAMES",
        help="What to change from the demonstrations, with commas: "
        "camera, light, background, noise, start, wording, or all.",
    ),
]


def evaluate(
    *,
    checkpoint: Annotated[str, Option(help="A folder, a shipped name or ws://HOST:PORT.")],
    task: Task,
    episodes: Episodes = 100,
    seed: Seed = 0,
    mode: Annotated[Mode, Option(help="Act through the dreamed video, or skip it.")] = Mode.DREAM,
    blind: Annotated[bool, Option("--blind", help="Show the policy blank images.")] = False,
    each_object: Annotated[
        bool, Option("--each-object", help="Run each scene once for each object or answer.")
    ] = False,
    vary: Vary = "",
    videos: Annotated[
        Path | None, Option(help="A new or empty folder for a video of each failure.")
    ] = None,
    workers: Workers = CORES,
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
            vary=vary,
            videos=videos,
        )
    result = asdict(report)
    if not as_json:
        del result["results"]
    show(result, as_json)
