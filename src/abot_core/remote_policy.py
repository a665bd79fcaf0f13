"""A policy that runs on a server, behind the same interface as a local one."""

from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from pydantic import TypeAdapter, ValidationError

from abot_core.embodiment import Embodiment, Floats, Image
from abot_core.errors import AbotError
from abot_core.policy import Chunk, Observation, Timing
from abot_core.wire import DREAM_PATH, EXTENSION_PATH, MAX_LENGTH, Message
from abot_core.wire_fields import field, floats
from abot_core.wire_link import Link, LinkLostError

T = TypeVar("T")
BUFFER = 2**18
"""Bytes of images that may wait for `act`. More would delay the chunk."""
PATIENCE = 120.0
"""Seconds that a reset or a dream may take at least. A reset can load a text encoder."""


def is_remote(checkpoint: str) -> bool:
    """Whether a checkpoint argument is a server's address."""
    return checkpoint.startswith(("ws://", "wss://"))


@dataclass(frozen=True)
class Offer:
    """What a server says about itself when a client connects."""

    embodiment: Embodiment
    timing: Timing
    mode: str
    max_clients: int


@dataclass(frozen=True)
class RemoteDream:
    """A dream that stays on the server until it is decoded."""

    url: str
    token: str
    steps: tuple[int, ...]

    def decode(self) -> dict[str, Image]:
        """RGB frames (frames, height, width, 3) by camera, over a connection of their own."""
        with closing(Link(self.url, DREAM_PATH + self.token, PATIENCE)) as link:
            return field(link.greeting, "frames", dict)


class RemotePolicy:
    """Implements `abot_core.policy.Policy`, with one round trip a chunk.

    A chunk that takes more than `deadline` seconds ends the episode, as any other failure does.
    The next `reset` starts afresh, and reconnects if it must.
    """

    def __init__(self, url: str, mode: str, deadline: float) -> None:
        self._url, self._deadline = url, deadline
        self._link, self.offer = self._connect()
        self._running = False
        self._steps: list[Message] = []
        self._sent = 0
        if self.offer.mode != mode:
            self.close()
            raise AbotError(f"The server at {url} runs in {self.offer.mode} mode, not {mode}.")

    @property
    def embodiment(self) -> Embodiment:
        """The robot that the policy was trained for."""
        return self.offer.embodiment

    @property
    def timing(self) -> Timing:
        """Horizon, stride and prefix."""
        return self.offer.timing

    def reset(self, instruction: str, seed: int = 0) -> None:
        """Start an episode. The same seed and inputs give the same chunks."""
        request = {"op": "reset", "instruction": instruction, "seed": seed}
        seconds = max(self._deadline, PATIENCE)
        self._running, self._steps, self._sent = False, [], 0
        self._link.forget()
        with suppress(LinkLostError):
            self._link.ask(request, seconds)
            self._running = True
            return
        self.close()
        self._link, offer = self._connect()
        before = self.embodiment, self.timing, self.offer.mode
        if (offer.embodiment, offer.timing, offer.mode) != before:
            self.close()
            raise AbotError(f"The server at {self._url} now has another robot, timing or mode.")
        self._link.ask(request, seconds)
        self._running = True

    def observe(self, observation: Observation, executed: Floats | None) -> None:
        """Keep a copy of a step for the next `act`. Large ones go ahead while the robot moves."""
        self._require_episode()
        self._send_ahead()
        images = {name: np.array(image) for name, image in observation.images.items()}
        executed = None if executed is None else np.array(executed)
        step = {"images": images, "state": np.array(observation.state), "executed": executed}
        self._steps.append(step)
        if not self.timing.plans_at(self._sent + len(self._steps) - 1):
            self._send_ahead()

    def act(self, committed: Floats) -> Chunk:
        """Plan from the latest observation, after the `committed` actions (steps, channels)."""
        self._require_episode()
        channels = len(self.embodiment.channels)
        committed = np.asarray(committed) if len(committed) else np.zeros((0, channels))
        reply = self._send(self._link.ask, {"op": "act", "committed": committed})
        dream = None
        if offered := reply.get("dream"):
            steps = tuple(field(offered, "steps", list))
            dream = RemoteDream(self._url, field(offered, "token", str), steps)
        progress = None if reply.get("progress") is None else field(reply, "progress", float)
        events = None if reply.get("events") is None else floats(reply, "events", None, None, 2)
        return Chunk(floats(reply, "actions", None, channels), dream, progress, events)

    def close(self) -> None:
        """Hang up, which frees the server's place for another client."""
        self._link.close()

    def _connect(self) -> tuple[Link, Offer]:
        link = Link(self._url, EXTENSION_PATH)
        try:
            return link, TypeAdapter(Offer).validate_python(link.greeting)
        except ValidationError as error:
            link.close()
            raise AbotError(f"{self._url} does not speak {EXTENSION_PATH}.") from error

    def _require_episode(self) -> None:
        if not self._running:
            raise AbotError("No episode is running. Call reset first.")

    def _send_ahead(self) -> None:
        size = sum(image.nbytes for step in self._steps for image in step["images"].values())
        if size > BUFFER or len(self._steps) == MAX_LENGTH:
            self._send(self._link.post, {"op": "observe"})

    def _send(self, send: Callable[[Message, float], T], request: Message) -> T:
        self._running = False  # Stays so on failure, when the server's history is unknown.
        reply = send({**request, "first_step": self._sent, "steps": self._steps}, self._deadline)
        self._running, self._sent, self._steps = True, self._sent + len(self._steps), []
        return reply
