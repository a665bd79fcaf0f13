"""What the two storage formats of rosbag2 have in common."""

from collections import defaultdict, deque
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import Protocol

from abot_core.grid import SECOND

Raw = tuple[str, int, bytes | memoryview]
"""A topic, a log time (ns) and a serialised message."""


@dataclass(frozen=True)
class Topic:
    """A topic's message type, such as sensor_msgs/msg/Image, and its number of messages."""

    type: str
    count: int
    definition: str = ""
    """The type's .msg or .idl text, where the recorder stored it."""


class Storage(Protocol):
    """One file of a bag."""

    topics: dict[str, Topic]
    start: int
    """The first log time (ns), if there are messages."""
    end: int
    """The last one."""
    finished: bool
    """False if the recorder is known not to have closed the file."""

    def messages(self, topics: Collection[str]) -> Iterator[Raw]:
        """The messages on `topics`, by log time and then as they were written."""


def one_run(messages: Iterable[tuple[int, Raw]]) -> Iterator[Raw]:
    """Pass on messages that come by log time, each with its place in the order of writing.

    Raises where a topic's time went back by over a second, since sorting has then mixed two runs.
    """
    recent = defaultdict[str, deque[tuple[int, int]]](deque)
    furthest = defaultdict[str, int](int)
    for place, raw in messages:
        topic, time, _ = raw
        waiting = recent[topic]
        while waiting and waiting[0][0] < time - SECOND:
            furthest[topic] = max(furthest[topic], waiting.popleft()[1])
        if place < furthest[topic]:
            raise ValueError(
                f"the log time of {topic} goes back, as when a simulator is reset. "
                "Record in wall time, or each run to a bag of its own."
            )
        waiting.append((time, place))
        yield raw
