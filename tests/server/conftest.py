"""Servers on loopback, around a policy that records its calls."""

import threading
from contextlib import ExitStack, closing

import numpy as np
import pytest
from websockets.sync.client import connect

from abot_core.embodiment import Channel, Embodiment, View
from abot_core.errors import AbotError
from abot_core.policy import Chunk, Timing
from abot_core.remote_policy import RemotePolicy
from abot_core.wire import pack, unpack
from abot_wam.server.hosting import serving

PATIENCE = 60


class Hold:
    """Blocks whoever passes while it is shut."""

    def __init__(self):
        self.open, self.reached = threading.Event(), threading.Event()
        self.open.set()

    def __call__(self):
        if not self.open.is_set():
            self.reached.set()
            assert self.open.wait(PATIENCE)


class Recorder:
    """Row r, channel c of the chunk at step s is 1000 seed + s + r + c / 4. It is its own dream."""

    embodiment = Embodiment(
        "toy",
        20,
        (View("left", "scene_0", 4, 6), View("hand", "wrist_0", 4, 6)),
        tuple(Channel(name, "joint") for name in "abc"),
    )
    steps = (4,)

    def __init__(self, timing):
        self.timing, self.threads = timing, {threading.current_thread()}
        self.thinking, self.decoding, self.decoded = Hold(), Hold(), 0

    def reset(self, instruction, seed=0):
        if not instruction:
            raise AbotError("The instruction is empty.")
        self.instruction, self.seed, self.seen = instruction, seed, []
        self.skipped = np.tile(np.float32([-1, -2, -3]), (self.timing.lead, 1))

    def observe(self, observation, executed):
        self.seen.append((observation, executed))

    def act(self, committed):
        self.threads.add(threading.current_thread())
        self.thinking()
        if self.instruction == "crash":
            raise RuntimeError("a private detail")
        step = len(self.seen) - 1
        rows = np.arange(self.timing.horizon - (0 if step else self.timing.lead))
        return Chunk(1000 * self.seed + step + rows[:, None] + np.arange(3) / 4, self, step / 100)

    def decode(self):
        self.decoding()
        self.decoded += 1
        return {"left": np.full((1, 4, 6, 3), 7, np.uint8)}


class Served:
    """A server, its policies, and clients that are closed with it."""

    def __init__(self, timing=Timing(8, 4, 2, 4), **options):
        self.policies, self._stack = [], ExitStack()

        def make_policy():
            self.policies.append(Recorder(timing))
            return self.policies[-1]

        self.url = self._stack.enter_context(serving(make_policy, **options))
        self.policy, self.port = self.policies[0], int(self.url.rpartition(":")[2])

    def connect(self, path="", **options):
        return self._stack.enter_context(connect(self.url + path, proxy=None, **options))

    def raw(self, path=""):
        """A function that sends a map or a frame, and gives the reply."""
        connection = self.connect(path)
        unpack(connection.recv(PATIENCE))

        def ask(request):
            connection.send(pack(request) if isinstance(request, dict) else request)
            reply = connection.recv(PATIENCE)
            return reply if isinstance(reply, str) else unpack(reply)

        return ask

    def remote(self, deadline=PATIENCE):
        return self._stack.enter_context(closing(RemotePolicy(self.url, "dream", deadline)))

    def close(self):
        for policy in self.policies:
            policy.thinking.open.set()
            policy.decoding.open.set()
        self._stack.close()


@pytest.fixture
def serve(monkeypatch):
    monkeypatch.delenv("ABOT_API_KEY", raising=False)
    with ExitStack() as stack:
        yield lambda *args, **options: stack.enter_context(closing(Served(*args, **options)))
