"""Measures what a round trip on loopback adds, with three 256 px cameras and an idle policy.

Run: python benchmarks/server.py [--rounds 200]
"""

import json
import multiprocessing
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from multiprocessing.connection import Connection

import numpy as np
import typer
from websockets.sync.client import connect

from abot_core.embodiment import SLOTS, Channel, Embodiment, Floats, View
from abot_core.policy import Chunk, Observation, Timing
from abot_core.remote_policy import RemotePolicy
from abot_core.wire import Message, pack, recycle_buffers, unpack
from abot_wam.server.authors import CAMERA_PREFIX
from abot_wam.server.hosting import serving

VIEWS = tuple(View(slot, slot, 256, 256) for slot in SLOTS[:3])
ROBOT = Embodiment("bench", 20, VIEWS, tuple(Channel(str(i), "joint") for i in range(12)))
IMAGES = {
    view.name: np.random.default_rng(0).integers(256, size=(256, 256, 3), dtype=np.uint8)
    for view in VIEWS
}
PERIOD = 0.005
"""Seconds between observations: a robot at 200 Hz."""
ZERO = np.zeros(12, np.float32)


class Idle:
    """A policy that takes no time."""

    embodiment = ROBOT

    def __init__(self, timing: Timing) -> None:
        self.timing, self._step = timing, -1
        self.skipped = np.tile(ZERO, (timing.lead, 1))

    def reset(self, instruction: str, seed: int = 0) -> None:
        """Start counting."""
        self._step = -1

    def observe(self, observation: Observation, executed: Floats | None) -> None:
        """Count."""
        self._step += 1

    def act(self, committed: Floats) -> Chunk:
        """Zeros."""
        rows = self.timing.horizon - (0 if self._step else self.timing.lead)
        return Chunk(np.tile(ZERO, (rows, 1)))


def host(timing: Timing, pipe: Connection) -> None:
    """Serve until told to stop."""
    with serving(lambda: Idle(timing)) as url:
        pipe.send(url)
        pipe.recv()


@contextmanager
def server(timing: Timing) -> Iterator[str]:
    """The address of a server in another process."""
    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.get_context("spawn").Process(target=host, args=(timing, theirs))
    process.start()
    try:
        yield ours.recv()
    finally:
        ours.send(None)
        process.join()


def measure(
    rounds: int, prepare: Callable[[], object], timed: Callable[[], object]
) -> dict[str, float]:
    """Milliseconds that `timed` takes, from before encoding to after decoding."""
    seconds = []
    for _ in range(rounds + 5):
        prepare()
        began = time.perf_counter()
        timed()
        seconds.append(time.perf_counter() - began)
    return {f"p{q}": round(float(np.percentile(seconds[5:], q)) * 1000, 2) for q in (50, 99)}


def authors(rounds: int) -> dict[str, dict[str, float]]:
    """RoboCasa's requests: one frame for a chunk, and a chunk's 8 key frames for the history."""
    recycle_buffers()
    frame = {CAMERA_PREFIX + name: image for name, image in IMAGES.items()}
    history = {"compute_kv_cache": True, "obs": [frame] * 8, "state": np.zeros((12, 2, 16))}
    with server(Timing(32, 32, 0, 0, 16)) as url, connect(url, compression=None, proxy=None) as ws:

        def ask(request: Message) -> None:
            ws.send(pack(request))
            unpack(ws.recv())

        ws.recv()
        reset = {"reset": True, "prompt": "go"}
        one = measure(rounds, lambda: ask(reset), lambda: ask({"obs": frame}))
        ask(history | {"obs": [frame] * 4})
        whole = measure(rounds, lambda: ask({"obs": frame}), lambda: ask(history))
    return {"authors, 1 frame": one, "authors, 8 frames": whole}


def extension(rounds: int, stride: int) -> dict[str, float]:
    """From a chunk's last observation to its actions, with `stride` frames in a chunk."""
    observation = Observation(IMAGES, ZERO)
    with (
        server(Timing(stride, stride, 0, 0)) as url,
        closing(RemotePolicy(url, "dream", 10)) as policy,
    ):

        def earlier_steps() -> None:
            for _ in range(stride - 1):
                policy.observe(observation, ZERO)
                time.sleep(PERIOD)

        def last_step() -> None:
            policy.observe(observation, ZERO)
            policy.act(np.zeros((0, 12)))

        policy.reset("go")
        last_step()
        return measure(rounds, earlier_steps, last_step)


def main(rounds: int = 200) -> None:
    """Print milliseconds for each kind of request."""
    ours = {f"extension, stride {n}": extension(rounds, n) for n in (1, 4, 32)}
    for name, result in (authors(rounds) | ours).items():
        print(name, json.dumps(result))


if __name__ == "__main__":
    typer.run(main)
