"""Turns a bag into the steps of its demonstrations."""

from collections.abc import Iterator
from dataclasses import dataclass

from abot_core.bags.actions import Actions, Mode
from abot_core.bags.marks import Marking, Marks, Span
from abot_core.bags.observations import Playback, Sample
from abot_core.bags.reader import Bag, MissingTopicError
from abot_core.embodiment import Floats
from abot_core.errors import AbotError
from abot_core.robot import Robot


@dataclass(frozen=True)
class Step:
    """A dataset's row: what was sensed at the start of a step, and the action during it."""

    sample: Sample
    action: Floats
    expert: bool
    sources: dict[str, str]
    """By part, where the action came from."""


class Steps:
    """One pass over a bag. Raises at once if the bag lacks a topic."""

    def __init__(self, bag: Bag, robot: Robot, marking: Marking, mode: Mode) -> None:
        try:
            self.playback = Playback(bag, robot)
        except MissingTopicError as error:
            fix = "Name your topics in the robot file, or choose the parts it has with --only."
            raise AbotError(f"{error} {fix}") from error
        self.actions, self.marks = Actions(bag, robot, mode), Marks(bag, marking)

    def __iter__(self) -> Iterator[Step | Span]:
        """The steps that lie wholly within a span, and after them that span; and so on."""
        actions, marks, spans = self.actions, self.marks, self.marks.spans
        start, current = None, None
        for event in self.playback.events(actions.topics | marks.topics):
            if not isinstance(event, Sample):
                (actions if event[0] in actions.topics else marks).add(*event)
                continue
            while spans and spans[0].end < event.stamp:
                yield spans.popleft()
            if start and start.index + 1 == event.index:
                span = spans[0] if spans and spans[0].start <= start.stamp else None
                action, sources = actions.step(start, event, bool(span) and span is not current)
                expert, current = marks.expert((start.stamp + event.stamp) // 2), span
                if span:
                    yield Step(start, action, expert, sources)
            start = event
        while spans:
            yield spans.popleft()
