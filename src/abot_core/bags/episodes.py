"""Writes a bag's steps as episodes, and cuts them where a sensor fell silent."""

import math
from collections import deque
from collections.abc import Callable
from functools import partial

from abot_core.bags.marks import Span
from abot_core.bags.report import Report
from abot_core.bags.steps import Step, Steps
from abot_core.dataset.stream import EpisodeStream
from abot_core.dataset.writer import DatasetWriter
from abot_core.errors import AbotError
from abot_core.grid import SECOND
from abot_core.sensors import camera_image

_SHORTEST_PIECE = 1.0
"""Seconds that a piece of a cut episode needs."""


class Episodes:
    """Writes episodes to `writer`, and accounts for every span in `report`."""

    def __init__(
        self,
        writer: DatasetWriter,
        new_stream: Callable[[], EpisodeStream],
        rate: float,
        max_gap: float,
        report: Report,
    ) -> None:
        self._writer, self._report, self._rate = writer, report, rate
        self._new_stream = new_stream
        self._period = SECOND / rate
        self._max_age = max(max_gap * SECOND, self._period)
        self._stream: EpisodeStream | None = None
        self._found = Report()
        self._index: int | None = None
        self._cut, self._in_gap, self._failure = False, False, ""
        self._held: deque[Step] = deque()
        """The latest steps that repeat a sample. They are dropped if the gap turns out long."""

    def begin(self, name: str, steps: Steps, origin: int) -> None:
        """Start on a bag, whose first message is at the ROS time `origin` (ns)."""
        self._name, self._marks, self._origin = name, steps.marks, origin
        self._next_span()

    def add(self, step: Step) -> None:
        """Take the next step of the current span."""
        if self._failure:
            return
        sample, span = step.sample, self._marks.spans[0]
        topic, age = max(sample.inputs.ages.items(), key=lambda item: item[1])
        jumped = self._index is not None and sample.index != self._index + 1
        self._index = sample.index
        try:
            if age > self._max_age or jumped:
                if not self._in_gap:
                    since = self._at(sample.stamp - age)
                    why = f"{topic} falls silent" if age > self._max_age else "the time jumps"
                    self._report.notes.append(f"{since}: {why}, so the episode is cut.")
                    self._held.clear()
                    self._cut = self._in_gap = True
                    self._write(span)
                return
            self._in_gap = False
            self._held.append(step)
            while len(self._held) > (self._max_age / self._period if age >= self._period else 0):
                self._encode(self._held.popleft())
        except AbotError as error:
            self._failure = str(error)

    def end(self, span: Span) -> None:
        """Finish the current span."""
        if self._marks.marked and span.end == math.inf:
            self._failure = self._failure or "the bag ends before this episode's end is marked."
        elif self._index is None:
            self._failure = "no whole step has every sensor."
        if not self._failure:
            try:
                while self._held:
                    self._encode(self._held.popleft())
                self._write(span)
            except AbotError as error:
                self._failure = str(error)
        if self._failure:
            self._report.skipped.append(f"{self._at(span.start)}: {self._failure}")
        self._next_span()

    def close(self) -> None:
        """Drop the episode that is being made."""
        stream, self._stream, self._found = self._stream, None, Report()
        self._held.clear()
        if stream is not None:
            stream.close()

    def _next_span(self) -> None:
        self.close()
        self._index, self._cut, self._in_gap, self._failure = None, False, False, ""

    def _at(self, time: float) -> str:
        return f"{self._name} at {max(time - self._origin, 0) / SECOND:.1f} s"

    def _encode(self, step: Step) -> None:
        sample, inputs, found = step.sample, step.sample.inputs, self._found
        if self._stream is None:
            self._stream, self._began = self._new_stream(), sample.stamp
        frames = {c.name: partial(camera_image, c, frame) for c, frame in inputs.frames.items()}
        self._stream.add(frames, inputs.state, step.action, step.expert)
        found.frames += 1
        found.disturbed += not step.expert
        found.sources.update(step.sources.items())
        found.repeated({topic: age for topic, age in inputs.ages.items() if age >= self._period})
        if sample.problem and not found.notes:
            found.notes.append(f"{self._at(sample.stamp)}: a task would stop. {sample.problem}")

    def _write(self, span: Span) -> None:
        if self._stream is None:
            return
        if not span.instruction:
            raise AbotError("no instruction was published before or during this episode.")
        if self._cut and len(self._stream) < _SHORTEST_PIECE * self._rate:
            self._report.skipped.append(f"{self._at(self._began)}: under 1 s remains beside a gap.")
        else:
            self._stream.write(self._writer, span.instruction)
            self._report.add(self._found)
        self.close()
