"""The episodes in a bag of sensors and commands: the same ones that `abot convert` writes."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, cast

from abot_core.bags.actions import Mode
from abot_core.bags.convert import _convert_bag
from abot_core.bags.episodes import Episodes
from abot_core.bags.marks import Marking
from abot_core.bags.reader import Bag
from abot_core.bags.report import Report
from abot_core.bags.steps import Step, Steps
from abot_core.embodiment import Image
from abot_core.grid import SECOND
from abot_core.robot import Robot
from abot_policy.replay.recording import Episode, Findings, Frame, require_length

_MAX_NOTES = 20


@dataclass(frozen=True)
class Conversion:
    """The options of `abot convert` that decide episodes and actions."""

    marking: Marking = Marking()  # noqa: RUF009 (It is frozen.)
    actions: Mode = "commands"
    max_gap: float = 0.5


class Demonstrations:
    """Implements `Recording`. A first pass finds the episodes, as only its end settles one."""

    def __init__(self, bag: Bag, robot: Robot, conversion: Conversion) -> None:
        self._embodiment = robot.embodiment
        self._pass = partial(Steps, bag, robot, conversion.marking, conversion.actions)
        steps, report = self._pass(), Report()
        start, end = map(steps.playback.ros_time, (bag.start, bag.end))
        require_length(int((end - start) / SECOND * robot.rate))
        outlines = _Outlines(robot, conversion.max_gap, report)
        deque(_convert_bag(bag, steps, outlines, report), maxlen=0)
        self._episodes, self.steps = outlines.found, report.frames
        notes = [*(f"Left out: {why}" for why in report.skipped), *report.notes]
        if len(notes) > _MAX_NOTES:
            notes[_MAX_NOTES:] = [f"`abot convert` lists {len(notes) - _MAX_NOTES} more notes."]
        self.findings = Findings(notes=notes)

    def frames(self) -> Iterator[Frame]:
        """Every step in order of time."""
        steps = (event for event in self._pass() if isinstance(event, Step))
        for start, length, episode in self._episodes:
            step = next(step for step in steps if step.sample.stamp == start)
            executed = self._embodiment.hold(step.sample.inputs.state)
            for number in range(length):
                step = next(steps) if number else step
                stamp, seen = step.sample.stamp, step.sample.inputs.observation()
                yield Frame(episode, number, stamp, seen, executed, step.action, None, step.expert)
                executed = step.action


class _Outlines(Episodes):
    """Decides as a conversion does, and notes each episode in place of writing it."""

    def __init__(self, robot: Robot, max_gap: float, report: Report) -> None:
        super().__init__(cast(Any, self), cast(Any, _Outline), robot.rate, max_gap, report)
        self.found: list[tuple[int, int, Episode]] = []
        """The first stamp (ns) and the number of steps of each."""

    def note(self, length: int, instruction: str) -> None:
        """Take the episode that has just ended."""
        self.found.append((self._began, length, Episode(instruction)))


class _Outline:
    """Stands in for an `EpisodeStream`."""

    def __init__(self) -> None:
        self._length = 0

    def __len__(self) -> int:
        return self._length

    def add(self, frames: Mapping[str, Callable[[], Image]], *_: object) -> None:
        """Count a step. An image that cannot be decoded fails its episode."""
        for decode in frames.values():
            decode()
        self._length += 1

    def write(self, outlines: _Outlines, instruction: str) -> None:
        """Hand the episode over."""
        outlines.note(self._length, instruction)

    def close(self) -> None:
        """Nothing is held."""
