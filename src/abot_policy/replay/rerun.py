"""One policy's pass over a recording. It sees what was recorded, and moves nothing."""

import time
from collections.abc import Sequence

import numpy as np

from abot_core.embodiment import Floats
from abot_core.policy import Policy
from abot_policy.replay.album import Album
from abot_policy.replay.dreams import Dreams, Moment
from abot_policy.replay.recording import Frame
from abot_policy.replay.rows import Rows


class Rerun:
    """Makes the live planner's calls, and keeps what the report needs."""

    def __init__(self, name: str, policy: Policy, album: Album) -> None:
        self.name, self.policy = name, policy
        embodiment = policy.embodiment
        self.predicted = Rows(len(embodiment.channels))
        """For each step, the action of the latest chunk that was free to choose it."""
        self.held = Rows(len(embodiment.channels))
        """The baseline for that action: keep the last command known to that chunk, and stand."""
        self.dreams = Dreams([view.name for view in embodiment.views], album)
        self.inference: list[tuple[float, float]] = []
        """For each chunk, its time and the seconds that it took."""
        self.identical = self.not_finite = 0
        """Chunks that equal the recorded one bit for bit, and chunks that cannot be run."""
        self._rows: dict[int, tuple[Floats, Floats]] = {}

    def step(self, step: int, seconds: float, frames: Sequence[Frame]) -> Moment | None:
        """Run `frames[0]`, which is `step` of the bag. Returns the chunk, if one was due.

        The frames after it give the committed actions where the bag has no chunk.
        """
        frame, policy, moment = frames[0], self.policy, None
        if frame.number == 0:
            self.dreams.end_episode()
            self._rows = {}
            policy.reset(frame.episode.instruction, frame.episode.seed)
        began = time.monotonic()
        policy.observe(frame.observation, frame.executed)
        if policy.timing.plans_at(frame.number):
            committed = self._committed(frames)
            chunk = policy.act(committed)
            self.inference.append((seconds, time.monotonic() - began))
            actions, count = np.asarray(chunk.actions, np.float32), len(committed)
            self._score(frame, actions)
            held = policy.embodiment.hold(committed[-1] if count else frame.executed)
            self._rows.update((k, (r, held)) for k, r in enumerate(actions[count:], step + count))
            decoded, ahead = (chunk.dream.decode(), chunk.dream.steps) if chunk.dream else ({}, ())
            dreamed = {a: {c: film[k] for c, film in decoded.items()} for k, a in enumerate(ahead)}
            moment = Moment(step, seconds, frame.observation.images, actions, count, dreamed)
            self.dreams.add(moment)
        self.dreams.see(step, seconds, frame.observation.images)
        predicted, baseline = self._rows.pop(step, (None, None))
        self.predicted.add(predicted)
        self.held.add(baseline)
        return moment

    def _score(self, frame: Frame, actions: Floats) -> None:
        self.not_finite += not np.isfinite(actions).all()
        if frame.chunk:
            recorded = frame.chunk.plan.actions  # Step by step, only a stride is published.
            self.identical += actions[: len(recorded)].tobytes() == recorded.tobytes()

    def _committed(self, frames: Sequence[Frame]) -> Floats:
        """The recorded chunk's committed rows, or else the recorded actions, as in training."""
        frame, timing = frames[0], self.policy.timing
        if frame.chunk:
            return frame.chunk.plan.actions[: min(frame.chunk.plan.committed, timing.max_prefix)]
        known = [f.action for f in frames if f.episode is frame.episode]
        rows, row = [], frame.executed
        for k in range(0 if frame.episode.rests else timing.prefix):
            action = known[k] if k < len(known) else None
            rows.append(row := self.policy.embodiment.hold(row) if action is None else action)
        return np.array(rows, np.float32).reshape(len(rows), len(row))
