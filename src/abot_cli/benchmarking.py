"""The command that times a model."""

from pathlib import Path
from typing import Annotated

from typer import Option

from abot_cli import model_options as options
from abot_cli.learning import Mode
from abot_cli.output import AsJson, progress_bar, show
from abot_core.errors import AbotError


def bench(
    checkpoint: Annotated[str | None, Option(help="A folder, a Hub id or a shipped name.")] = None,
    preset: Annotated[str | None, Option(help="robocasa or libero, with random weights.")] = None,
    layers: Annotated[int, Option(min=1, help="Layers of the random model.")] = 30,
    vae: Annotated[bool, Option(help="Give the random model a full-size VAE.")] = True,
    peer: Annotated[
        Path | None, Option(help="Also time this checkout of the authors' code.")
    ] = None,
    history: Annotated[int, Option(min=1, help="Chunks before the first timed one.")] = 30,
    chunks: Annotated[int, Option(min=1, help="Chunks to time.")] = 20,
    mode: Annotated[Mode, Option(help="Act through the dreamed video, or skip it.")] = Mode.DREAM,
    video_steps: options.VideoSteps = None,
    action_steps: options.ActionSteps = None,
    guidance: options.Guidance = None,
    device: options.Device = None,
    dtype: options.Dtype = None,
    threads: options.Threads = None,
    as_json: AsJson = False,
) -> None:
    """Time each stage of a chunk, for a checkpoint or for random weights at full size."""
    if (checkpoint is None) == (preset is None):
        raise AbotError("Give either --checkpoint or --preset.")
    if peer and (preset is None or mode is Mode.DIRECT):
        raise AbotError("--peer needs --preset, and the authors' code has no direct mode.")
    if peer and not (peer / "wam" / "pipelines").is_dir():
        raise AbotError(f"{peer} is not a checkout of ABot-Manipulation: it has no wam/pipelines.")
    from abot_wam.bench.measure import measure
    from abot_wam.bench.peer import time_peer
    from abot_wam.bench.random_model import random_checkpoint
    from abot_wam.checkpoint import Checkpoint
    from abot_wam.hardware import Hardware
    from abot_wam.loading import load_checkpoint
    from abot_wam.released.settings import find_preset

    hardware = Hardware(device, dtype, threads)
    if preset:
        loaded: Checkpoint = random_checkpoint(preset, layers, vae, hardware)
    else:
        loaded = load_checkpoint(str(checkpoint), hardware)
    sampling = loaded.manifest.sampling.changed(video_steps, action_steps, guidance)
    with progress_bar("Timing", chunks) as progress:
        report, planner = measure(loaded, mode.value, sampling, history, chunks, progress)
    if peer and preset:
        theirs = time_peer(peer, find_preset(preset), planner, history, chunks).summary()
        ours = {name: times["p50"] for name, times in report["ms"].items()}
        ours["chunk"] -= ours["encode"]  # Theirs runs without a VAE.
        speed_up = {name: round(times["p50"] / ours[name], 2) for name, times in theirs.items()}
        report |= {"peer_ms": theirs, "speed_up": speed_up}
    show(report, as_json)
