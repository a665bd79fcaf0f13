"""The command that serves a checkpoint."""

import signal
import time
from contextlib import suppress
from functools import cache
from typing import Annotated

from typer import Option

from abot_cli import model_options as options
from abot_cli.learning import Mode


def serve(
    checkpoint: Annotated[str, Option(help="A checkpoint folder, a Hub id or a shipped name.")],
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    host: Annotated[str, Option(help="Any but loopback needs ABOT_API_KEY.")] = "127.0.0.1",
    mode: Annotated[Mode, Option(help="Act through the dreamed video, or skip it.")] = Mode.DREAM,
    max_clients: Annotated[int, Option(min=1, help="Each has a cache of its own.")] = 1,
    video_steps: options.VideoSteps = None,
    action_steps: options.ActionSteps = None,
    guidance: options.Guidance = None,
    device: options.Device = None,
    dtype: options.Dtype = None,
    threads: options.Threads = None,
) -> None:
    """Serve a policy over WebSocket until Ctrl-C."""
    from abot_wam.hardware import Hardware
    from abot_wam.loading import load_checkpoint
    from abot_wam.policy import WorldActionPolicy
    from abot_wam.server.hosting import serving

    weights = cache(lambda: load_checkpoint(checkpoint, Hardware(device, dtype, threads)))

    def make_policy() -> WorldActionPolicy:
        sampling = weights().manifest.sampling.changed(video_steps, action_steps, guidance)
        return WorldActionPolicy(weights(), mode.value, sampling)

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with (
        suppress(KeyboardInterrupt),
        serving(make_policy, mode.value, host, port, max_clients) as url,
    ):
        print(f"Serving {checkpoint} at {url}", flush=True)
        while True:
            time.sleep(0.2)  # A signal that another thread takes does not end a longer wait.
