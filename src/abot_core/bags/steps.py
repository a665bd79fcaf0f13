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
        self.bag = bag
        try:
            self.playback = Playback(bag, robot)
        except MissingTopicError as error:
            fix = "Name your topics in the robot file, or choose parts with `abot convert --only`."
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

    def notes(self) -> Iterator[str]:
        """After the pass, what was unusual about the bag."""
        if not self.bag.finished:
            yield "its recorder did not finish, so it is read up to the cut."
        if self.playback.ros_time.simulated:
            yield "it was logged in wall time, so steps follow the simulator's /clock."
        for topic, count in self.playback.sensors.restamped().items():
            yield (
                f"{count} of the stamps on {topic} were unset or from another clock, "
                "so the time of arrival was used."
            )
        for topic, count in self.actions.unusable.items():
            yield (
                f"{count} of the commands on {topic} were ignored: they lack positions for the "
                "robot's joints, finite values or rising times."
            )
        if self.marks.reworded:
            yield (
                "its instruction changes, but it has no episodes, so all steps got the first. "
                "Mark the episodes on a topic, and pass --episode-topic."
            )
