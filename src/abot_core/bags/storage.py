"""What the two storage formats of rosbag2 have in common."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Protocol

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
