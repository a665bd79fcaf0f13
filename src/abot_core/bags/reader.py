"""Reads a rosbag2 recording as a stream of messages."""

import re
import shutil
import sqlite3
import struct
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pyarrow as pa
from rosbags.serde import SerdeError
from rosbags.typesys import TypesysError

from abot_core.bags.mcap_file import McapFile
from abot_core.bags.message_types import typestore
from abot_core.bags.sqlite_file import SqliteFile
from abot_core.bags.storage import Storage, Topic
from abot_core.errors import AbotError
from abot_core.grid import SECOND

Logged = tuple[str, int, Any]
"""A topic, a log time (ns) and a rosbags message."""

_SUFFIXES = (".mcap", ".db3", ".mcap.zstd", ".db3.zstd")
_ZSTD = b"\x28\xb5\x2f\xfd"


class MissingTopicError(AbotError):
    """The message lists the topics that the bag does have."""


def bag_files(path: Path) -> list[Path]:
    """The storage files of the bag at `path`, in the order of their numbers. None if it is none."""
    files = [f for f in (path.iterdir() if path.is_dir() else [path]) if f.name.endswith(_SUFFIXES)]
    # A recorder that is killed while it compresses a file leaves the original too.
    files = [file for file in files if file.is_file() and file.with_suffix("") not in files]
    return sorted(files, key=lambda f: re.sub(r"\d+", lambda n: n[0].zfill(20), f.name))


class Bag:
    """A context manager for a bag's folder, or for one .mcap or .db3 file.

    All that it knows comes from the storage files, so metadata.yaml may be absent or out of date.
    """

    def __init__(self, path: Path | str) -> None:
        self.path = Path(path)
        self.files = bag_files(self.path)
        if not self.files:
            raise AbotError(f"No bag at '{path}': give an .mcap or .db3 file, or its folder.")
        self._require_all_parts()
        self._scratch = TemporaryDirectory(prefix="abot-bag-")
        try:
            self._storages = [self._open(file) for file in self.files]
        except BaseException:
            self.close()
            raise
        self.topics: dict[str, Topic] = {}
        for name, topic in sorted(
            (item for storage in self._storages for item in storage.topics.items()),
            key=lambda item: item[0],
        ):
            earlier = self.topics[name].count if name in self.topics else 0
            self.topics[name] = replace(topic, count=earlier + topic.count)
        filled = [s for s in self._storages if any(topic.count for topic in s.topics.values())]
        self.start = min((storage.start for storage in filled), default=0)
        """The first log time (ns)."""
        self.end = max((storage.end for storage in filled), default=0)
        """The last one."""
        self.finished = all(storage.finished for storage in self._storages)
        """False if a file was cut short. What came before the cut is read."""

    def __enter__(self) -> "Bag":
        """Start reading."""
        return self

    def __exit__(self, *_: object) -> None:
        """Close the bag."""
        self.close()

    def close(self) -> None:
        """Delete the copies of files that had to be unpacked or recovered."""
        self._scratch.cleanup()

    def has(self, name: str) -> bool:
        """Whether there are messages on a topic that `find` would give for `name`."""
        return any(self.topics[topic].count for topic in self._matches(name))

    def find(self, name: str, *types: str) -> str:
        """The bag's topic for an absolute name, or for a relative one in any namespace.

        With `types`, such as sensor_msgs/msg/Image, it must have one of them.
        """
        found = self._matches(name)
        if len(found) > 1:
            raise AbotError(f"In {self.path}, {name} could be any of {', '.join(found)}.")
        if not found:
            raise MissingTopicError(f"{self.path} has no topic {name}. {self.listing()}")
        if types and (kind := self.topics[found[0]].type) not in types:
            raise AbotError(f"In {self.path}, {found[0]} is {kind}, not {' or '.join(types)}.")
        return found[0]

    def listing(self) -> str:
        """A sentence that names the topics, for an error about one that is missing."""
        names = (name if topic.count else f"{name} (empty)" for name, topic in self.topics.items())
        return f"Its topics: {', '.join(names) or 'none'}."

    def messages(self, topics: Iterable[str]) -> Iterator[Logged]:
        """The messages on these topics of the bag, in log order. Their arrays are read-only."""
        wanted, latest = set(topics), 0
        for file, storage in zip(self.files, self._storages, strict=True):
            with _reading(file):
                found = {n: t for n, t in storage.topics.items() if n in wanted and t.count}
                stores = {name: typestore(t.type, t.definition) for name, t in found.items()}
                for name, time, data in storage.messages(found):
                    if time < (latest := max(latest, time)) - SECOND:
                        raise ValueError(
                            "it goes back in time, so it does not continue what came before. "
                            "If the folder holds several recordings, give their files one by one."
                        )
                    if data[:4] == _ZSTD:
                        data = pa.input_stream(pa.py_buffer(data), compression="zstd").read()
                    yield name, time, stores[name].deserialize_cdr(data, found[name].type)

    def _matches(self, name: str) -> list[str]:
        if exact := [topic for topic in self.topics if topic.lstrip("/") == name.lstrip("/")]:
            return exact
        return [topic for topic in self.topics if topic.endswith(f"/{name}")]

    def _require_all_parts(self) -> None:
        """A recorder numbers its files. One that is missing in between would be a silent gap."""
        parts = [re.fullmatch(r"(.*)_(\d{1,5})\.\w+(\.zstd)?", file.name) for file in self.files]
        numbered = [(part[1], int(part[2])) for part in parts if part]
        for (stem, number), (other, following) in pairwise(numbered):
            if stem == other and following > number + 1:
                raise AbotError(f"{self.path} lacks its file {stem}_{number + 1}.")

    def _open(self, file: Path) -> Storage:
        scratch = Path(self._scratch.name)
        with _reading(file):
            if file.suffix == ".zstd":
                with pa.input_stream(file, compression="zstd") as packed:
                    file = scratch / file.stem
                    with file.open("wb") as unpacked:
                        shutil.copyfileobj(packed, unpacked, 2**20)
            return McapFile(file) if file.suffix == ".mcap" else SqliteFile(file, scratch)


@contextmanager
def _reading(file: Path) -> Iterator[None]:
    try:
        yield
    except (
        OSError,
        ValueError,
        KeyError,
        struct.error,
        sqlite3.Error,
        SerdeError,
        TypesysError,
    ) as error:
        raise AbotError(f"{file} cannot be read: {' '.join(str(error).split())[:300]}") from error
