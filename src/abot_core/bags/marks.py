"""Follows what a bag says about its episodes: their spans, instructions and disturbances."""

import math
from collections import deque
from dataclasses import dataclass
from typing import Any

from abot_core import graph
from abot_core.bags.reader import Bag
from abot_core.errors import AbotError
from abot_core.grid import SECOND

_STRING, _BOOL = "std_msgs/msg/String", "std_msgs/msg/Bool"


@dataclass(frozen=True)
class Marking:
    """Where episodes and their instructions come from."""

    episode_topic: str = ""
    """Without one, abot/episode in a bag that has it, and otherwise the whole bag."""
    whole_bags: bool = False
    instruction: str = ""
    instruction_topic: str = ""


@dataclass
class Span:
    """One demonstration, between two ROS times (ns). The end is infinite until it is marked."""

    start: float
    instruction: str
    end: float = math.inf


class Marks:
    """Takes the messages on `topics`, which may be ahead of the steps."""

    def __init__(self, bag: Bag, marking: Marking) -> None:
        self._fixed = marking.instruction.strip()
        self._episodes = self._texts = self._flags = self._latest = ""
        if not marking.whole_bags and (marking.episode_topic or bag.has(graph.EPISODE)):
            self._episodes = bag.find(marking.episode_topic or graph.EPISODE, _STRING, _BOOL)
        if marking.instruction_topic:
            self._texts = bag.find(marking.instruction_topic, _STRING)
        if bag.has(graph.EXPERT):
            self._flags = bag.find(graph.EXPERT, _BOOL)
        worded = self._episodes and bag.topics[self._episodes].type == _STRING
        if not (self._fixed or self._texts or worded):
            raise AbotError(
                f"{bag.path} needs an instruction: pass --instruction or --instruction-topic. "
                f"{bag.listing()}"
            )
        self.topics = set(filter(None, (self._episodes, self._texts, self._flags)))
        self.marked = bool(self._episodes)
        self.reworded = False
        """Whether a bag that is one episode has several instructions."""
        self.spans: deque[Span] = deque([] if self.marked else [Span(-math.inf, self._fixed)])
        """Those that have begun, oldest first. The caller removes each when it is done with it."""
        self._expert, self._changes = True, deque[tuple[int, bool]]()

    def add(self, topic: str, time: int, message: Any) -> None:
        """Take a message, with its ROS time (ns)."""
        value = message.data.strip() if isinstance(message.data, str) else message.data
        current = self.spans[-1] if self.spans and self.spans[-1].end == math.inf else None
        if topic == self._flags:
            self._changes.append((time, bool(value)))
        if topic == self._texts and value:
            self.reworded |= not self.marked and self._latest not in ("", value)
            self._latest = value
            # A text that is sent together with the mark may arrive after it.
            if current and (not current.instruction or time - current.start < SECOND):
                current.instruction = value
        if topic == self._episodes and not (current and value is True):
            if current:
                current.end = time
            if value:
                own = value if isinstance(value, str) and not self._texts else self._latest
                self.spans.append(Span(time, self._fixed or own))

    def expert(self, time: int) -> bool:
        """Whether the demonstration was undisturbed at `time` (ns), which never goes back."""
        while self._changes and self._changes[0][0] <= time:
            self._expert = self._changes.popleft()[1]
        return self._expert
