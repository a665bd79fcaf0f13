"""Reads a rosbag2 SQLite file. Unlike rosbags' reader, it takes one whose writer was killed."""

import shutil
import sqlite3
import struct
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from abot_core.bags.storage import Raw, Topic, one_run

_MESSAGES = "SELECT id, topic_id, timestamp, data FROM messages"
_HEADER = struct.Struct(">16xH10xI")
"""The size of a page, and the number of pages."""


class SqliteFile:
    """A .db3 file, which is never written to. A journal is applied to a copy in `scratch`."""

    def __init__(self, path: Path, scratch: Path) -> None:
        beside = (path.with_name(path.name + suffix) for suffix in ("-wal", "-journal"))
        if journals := [file for file in beside if file.is_file() and file.stat().st_size]:
            for file in (path, *journals):
                shutil.copyfile(file, scratch / file.name)
            path = scratch / path.name
            with closing(sqlite3.connect(path)) as copy:
                copy.execute("PRAGMA journal_mode = DELETE")
        self._uri = f"{path.absolute().as_uri()}?immutable=1"
        self.topics: dict[str, Topic] = {}
        self._names: dict[int, str] = {}
        self.start = self.end = 0
        tables = {name for (name,) in self._rows("SELECT name FROM sqlite_master")}
        # rosbag2 keeps its journal in memory, so a kill within a commit leaves pages missing.
        self._torn = not tables or _lacks_pages(path)
        self.finished = not (journals or self._torn)
        if not tables:
            return
        counts, definitions = self._count(), {}
        if "message_definitions" in tables:
            query = "SELECT topic_type, encoded_message_definition FROM message_definitions"
            definitions = dict(self._rows(query))
        for key, name, kind in self._rows("SELECT id, name, type FROM topics"):
            total = counts[key] + (self.topics[name].count if name in self.topics else 0)
            self._names[key] = name
            self.topics[name] = Topic(kind, total, definitions.get(kind, ""))

    def messages(self, topics: Collection[str]) -> Iterator[Raw]:
        """The messages on `topics`, by log time and then as they were written."""
        keys = [key for key, name in self._names.items() if name in topics]
        query = (
            f"{_MESSAGES} WHERE topic_id IN ({', '.join(map(str, keys))}) ORDER BY timestamp, id"
        )
        rows = self._survivors() if self._torn else self._rows(query)
        return one_run(
            (place, (self._names[key], time, memoryview(data)))
            for place, key, time, data in rows
            if key in keys
        )

    def _count(self) -> Counter[int]:
        counts = Counter[int]()
        if self._torn:
            for _, key, time, _ in self._survivors():
                self.start, self.end = self.start if counts else time, time
                counts[key] += 1
            return counts
        query = "SELECT topic_id, count(*), min(timestamp), max(timestamp) FROM messages GROUP BY 1"
        if rows := list(self._rows(query)):
            self.start, self.end = min(row[2] for row in rows), max(row[3] for row in rows)
        return Counter({key: count for key, count, _, _ in rows})

    def _survivors(self) -> Iterator[Any]:
        """Messages as they were written, up to the first missing page. The index is not used."""
        with suppress(sqlite3.DatabaseError):
            yield from self._rows(f"{_MESSAGES} ORDER BY id")

    def _rows(self, query: str) -> Iterator[Any]:
        with closing(sqlite3.connect(self._uri, uri=True)) as database:
            database.execute("PRAGMA writable_schema = ON")  # Opens a file that lacks pages.
            yield from database.execute(query)


def _lacks_pages(path: Path) -> bool:
    with path.open("rb") as file:
        size, count = _HEADER.unpack(file.read(_HEADER.size))
    return bool(path.stat().st_size < count * (2**16 if size == 1 else size))
