"""Reads a rosbag2 SQLite file. Unlike rosbags' reader, it takes a killed writer's journal in."""

import shutil
import sqlite3
from collections.abc import Collection, Iterator
from contextlib import closing
from pathlib import Path

from abot_core.bags.storage import Raw, Topic


class SqliteFile:
    """A .db3 file, which is never written to. A journal is applied to a copy in `scratch`."""

    def __init__(self, path: Path, scratch: Path) -> None:
        beside = (path.with_name(path.name + suffix) for suffix in ("-wal", "-journal"))
        journals = [file for file in beside if file.is_file() and file.stat().st_size]
        self.finished = not journals
        if journals:
            for file in (path, *journals):
                shutil.copyfile(file, scratch / file.name)
            path = scratch / path.name
            with closing(sqlite3.connect(path)) as copy:
                copy.execute("PRAGMA journal_mode = DELETE")
        self._uri = f"{path.absolute().as_uri()}?immutable=1"
        with closing(sqlite3.connect(self._uri, uri=True)) as database:
            rows = database.execute
            definitions = {}
            if rows("SELECT 1 FROM sqlite_master WHERE name = 'message_definitions'").fetchone():
                query = "SELECT topic_type, encoded_message_definition FROM message_definitions"
                definitions = dict(rows(query))
            counts = dict(rows("SELECT topic_id, count(*) FROM messages GROUP BY topic_id"))
            self._names: dict[int, str] = {}
            self.topics: dict[str, Topic] = {}
            for key, name, kind in rows("SELECT id, name, type FROM topics"):
                total = counts.get(key, 0) + (self.topics[name].count if name in self.topics else 0)
                self._names[key] = name
                self.topics[name] = Topic(kind, total, definitions.get(kind, ""))
            self.start: int = rows("SELECT min(timestamp) FROM messages").fetchone()[0] or 0
            self.end: int = rows("SELECT max(timestamp) FROM messages").fetchone()[0] or 0

    def messages(self, topics: Collection[str]) -> Iterator[Raw]:
        """The messages on `topics`, by log time and then as they were written."""
        keys = [key for key, name in self._names.items() if name in topics]
        query = (
            "SELECT topic_id, timestamp, data FROM messages "
            f"WHERE topic_id IN ({', '.join('?' * len(keys))}) ORDER BY timestamp, id"
        )
        with closing(sqlite3.connect(self._uri, uri=True)) as database:
            for key, time, data in database.execute(query, keys):
                yield self._names[key], time, memoryview(data)
