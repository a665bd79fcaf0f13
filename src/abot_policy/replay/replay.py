"""Streams a recording through one or two policies."""

import math
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from abot_core.errors import AbotError
from abot_core.grid import SECOND
from abot_core.policy import Policy
from abot_policy.replay.album import Album, picture
from abot_policy.replay.dreams import Moment
from abot_policy.replay.recording import Episode, Frame, Recording, require_length
from abot_policy.replay.rerun import Rerun
from abot_policy.replay.rows import Rows

EVERYTHING = (-math.inf, math.inf)


class Replay:
    """Iterate over `run` once, and then summarise or report. Seconds count from the first step.

    `policies` come with their names, and share an embodiment. Pictures are kept only for the
    seconds in `focus`.
    """

    def __init__(
        self,
        recording: Recording,
        policies: Sequence[tuple[str, Policy]],
        focus: tuple[float, float] = EVERYTHING,
    ) -> None:
        self.recording, self.embodiment = recording, policies[0][1].embodiment
        self.reruns = [Rerun(name, policy, Album(focus)) for name, policy in policies]
        self.film = Album(focus)
        self.origin = 0
        """The stamp (ns) of the first step."""
        self.times: list[float] = []
        self.scored: list[bool] = []
        self.episodes: dict[Episode, range] = {}
        """The steps of each."""
        self.actions = Rows(len(self.embodiment.channels))
        self.states = Rows(len(self.embodiment.channels))
        self.live: list[tuple[float, float, float]] = []
        """For each recorded chunk, its time, and the seconds of its inference and its latency."""

    def run(self) -> Iterator[tuple[Frame, Moment | None]]:
        """Give each frame once the policies have run it, with the first policy's chunk."""
        ahead = max(rerun.policy.timing.prefix for rerun in self.reruns)
        for step, frames in enumerate(_windows(self.recording.frames(), max(ahead, 1))):
            require_length(step + 1)
            frame = frames[0]
            self.origin = self.origin if step else frame.stamp
            seconds = self.seconds(frame.stamp)
            moments = [rerun.step(step, seconds, frames) for rerun in self.reruns]
            self._keep(step, seconds, frame)
            yield frame, moments[0]
        if not self.times:
            why = " ".join(self.recording.findings.notes[:3])
            raise AbotError(f"The bag has no step to replay. {why}".strip())
        for rerun in self.reruns:
            rerun.dreams.end_episode()

    def seconds(self, stamp: int) -> float:
        """A stamp (ns) on the report's time axis."""
        return (stamp - self.origin) / SECOND

    def _keep(self, step: int, seconds: float, frame: Frame) -> None:
        self.times.append(seconds)
        self.scored.append(frame.scored)
        self.episodes[frame.episode] = range(step - frame.number, step + 1)
        self.actions.add(frame.action)
        self.states.add(frame.observation.state)
        if frame.chunk:
            self.live.append((seconds, frame.chunk.inference_time, frame.chunk.latency))
        images = [frame.observation.images[view.name] for view in self.embodiment.views]
        self.film.offer(seconds, lambda: {"time": seconds, "real": [*map(picture, images)]})


def _windows(frames: Iterable[Frame], length: int) -> Iterator[Sequence[Frame]]:
    """Each frame with those after it, `length` in all, or as many as are left."""
    rest = iter(frames)
    window = deque(islice(rest, length))
    while window:
        yield window
        window.popleft()
        window.extend(islice(rest, 1))
