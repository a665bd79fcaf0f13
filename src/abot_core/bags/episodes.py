"""Gathers a bag's steps into episodes, and cuts them where a sensor fell silent."""

import math
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Protocol

from abot_core.bags.marks import Span
from abot_core.bags.report import Report
from abot_core.bags.steps import Step, Steps
from abot_core.dataset.stream import Frame
from abot_core.embodiment import Floats
from abot_core.errors import AbotError
from abot_core.grid import SECOND
from abot_core.robot import Robot
from abot_core.sensors import camera_image

_SHORTEST_PIECE = 1.0
"""Seconds that a piece of a cut episode needs."""


class Draft(Protocol):
    """An episode in the making, such as an `EpisodeStream`."""

    def add(self, frames: Mapping[str, Frame], state: Floats, action: Floats, expert: bool) -> None:
        """Append a step."""

    def write(self, instruction: str) -> None:
        """Keep the episode."""

    def close(self) -> None:
        """Let go of it, whether it was kept or not."""


class Episodes:
    """Accounts for every span in `report`. `new_draft` gets an episode's first stamp (ns)."""

    def __init__(self, robot: Robot, max_gap: float, new_draft: Callable[[int], Draft]) -> None:
        self.report = Report(grippers=[gripper.name for gripper in robot.grippers])
        self._new_draft, self._rate, self._period = new_draft, robot.rate, SECOND / robot.rate
        self._max_age = max(max_gap * SECOND, self._period)
        self._draft: Draft | None = None
        self._found = Report()
        self._index: int | None = None
        self._cut, self._in_gap, self._failure = False, False, ""
        self._held: deque[Step] = deque()
        """The latest steps that repeat a sample. They are dropped if the gap turns out long."""

    def read(self, steps: Steps) -> Iterator[float]:
        """Take a bag's episodes. Yields the share of it that has been read."""
        bag, playback, report = steps.bag, steps.playback, self.report
        start, end = playback.ros_time(bag.start), playback.ros_time(bag.end)
        self._name, self._marks, self._origin = bag.path, steps.marks, start
        before = report.episodes + len(report.skipped)
        self._next_span()
        try:
            for event in steps:
                if isinstance(event, Step):
                    self._add(event)
                    yield min((playback.now - start) / max(end - start, 1), 1)
                else:
                    self._end(event)
        except AbotError as error:
            report.skipped.append(str(error))
        if before == report.episodes + len(report.skipped):
            report.skipped.append(f"{bag.path}: no episode with every sensor is marked in it.")
        report.notes += [f"{bag.path}: {note}" for note in steps.notes()]

    def _add(self, step: Step) -> None:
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
                    self.report.notes.append(f"{since}: {why}, so the episode is cut.")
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

    def _end(self, span: Span) -> None:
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
            self.report.skipped.append(f"{self._at(span.start)}: {self._failure}")
        self._next_span()

    def close(self) -> None:
        """Drop the episode that is being made."""
        draft, self._draft, self._found = self._draft, None, Report()
        self._held.clear()
        if draft is not None:
            draft.close()

    def _next_span(self) -> None:
        self.close()
        self._index, self._cut, self._in_gap, self._failure = None, False, False, ""

    def _at(self, time: float) -> str:
        return f"{self._name} at {max(time - self._origin, 0) / SECOND:.1f} s"

    def _encode(self, step: Step) -> None:
        sample, inputs, found = step.sample, step.sample.inputs, self._found
        if self._draft is None:
            self._draft, self._began = self._new_draft(sample.stamp), sample.stamp
        frames = {c.name: partial(camera_image, c, frame) for c, frame in inputs.frames.items()}
        self._draft.add(frames, inputs.state, step.action, step.expert)
        found.frames += 1
        found.disturbed += not step.expert
        found.sources.update(step.sources.items())
        found.repeated({topic: age for topic, age in inputs.ages.items() if age >= self._period})
        if sample.problem and not found.notes:
            found.notes.append(f"{self._at(sample.stamp)}: a task would stop. {sample.problem}")

    def _write(self, span: Span) -> None:
        if self._draft is None:
            return
        if not span.instruction:
            raise AbotError("no instruction was published before or during this episode.")
        if self._cut and self._found.frames < _SHORTEST_PIECE * self._rate:
            self.report.skipped.append(f"{self._at(self._began)}: under 1 s remains beside a gap.")
        else:
            self._draft.write(span.instruction)
            self.report.add(self._found)
        self.close()
