"""The episodes in a bag of sensors and commands: the same ones that `abot convert` writes."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial

from abot_core.bags.episodes import Episodes
from abot_core.bags.options import Conversion
from abot_core.bags.reader import Bag
from abot_core.bags.steps import Step, Steps
from abot_core.embodiment import Floats, Image
from abot_core.grid import SECOND
from abot_core.robot import Robot
from abot_policy.replay.recording import Episode, Findings, Frame, require_length

_MAX_NOTES = 20


class Demonstrations:
    """Implements `Recording`. A first pass finds the episodes, as only its end settles one."""

    def __init__(self, bag: Bag, robot: Robot, conversion: Conversion) -> None:
        self._embodiment = robot.embodiment
        self._pass = partial(Steps, bag, robot, conversion.marking, conversion.actions)
        steps = self._pass()
        start, end = map(steps.playback.ros_time, (bag.start, bag.end))
        require_length(int((end - start) / SECOND * robot.rate))
        self._outlines: list[_Outline] = []
        episodes = Episodes(robot, conversion.max_gap, partial(_Outline, self._outlines))
        deque(episodes.read(steps), maxlen=0)
        report = episodes.report
        self.steps = report.frames
        notes = [*(f"Left out: {why}" for why in report.skipped), *report.notes]
        if len(notes) > _MAX_NOTES:
            notes[_MAX_NOTES:] = [f"`abot convert` lists {len(notes) - _MAX_NOTES} more notes."]
        self.findings = Findings(notes=notes + report.warnings())

    def frames(self) -> Iterator[Frame]:
        """Every step in order of time."""
        steps = (event for event in self._pass() if isinstance(event, Step))
        for outline in self._outlines:
            episode = Episode(outline.instruction)
            step = next(step for step in steps if step.sample.stamp == outline.start)
            executed = self._embodiment.hold(step.sample.inputs.state)
            for number in range(outline.length):
                step = next(steps) if number else step
                stamp, seen = step.sample.stamp, step.sample.inputs.observation()
                yield Frame(episode, number, stamp, seen, executed, step.action, None, step.expert)
                executed = step.action


@dataclass
class _Outline:
    """Implements `Draft`, and keeps only where its episode is. `start` is a stamp (ns)."""

    kept: list["_Outline"]
    start: int
    length: int = 0
    instruction: str = ""

    def add(
        self, frames: Mapping[str, Callable[[], Image]], state: Floats, action: Floats, expert: bool
    ) -> None:
        """Count a step. An image that cannot be decoded fails its episode."""
        for decode in frames.values():
            decode()
        self.length += 1

    def write(self, instruction: str) -> None:
        """Join the episodes that are kept."""
        self.instruction = instruction
        self.kept.append(self)

    def close(self) -> None:
        """Nothing is held."""
