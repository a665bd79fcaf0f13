"""Reads an MCAP file. Unlike rosbags' reader, it needs no footer, and never copies a frame."""

import heapq
import os
import struct
import zlib
from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa

from abot_core.bags.storage import Raw, Topic, one_run

_MAGIC = b"\x89MCAP0\r\n"
_FOOTER, _SCHEMA, _CHANNEL, _MESSAGE, _CHUNK, _STATISTICS = 2, 3, 4, 5, 6, 11
_RECORD = struct.Struct("<BQ")
_MESSAGE_HEAD = struct.Struct("<H4xQ8x")
_CHUNK_HEAD = struct.Struct("<QQQI")
_STATISTICS_HEAD = 42
_BLOCK = 2**20
"""Bytes of messages outside chunks that are read at once."""
_LARGEST_CHUNK = 2**31


class McapFile:
    """The whole records of a file, up to its footer or to where its writer stopped."""

    def __init__(self, path: Path) -> None:
        self._path, self.finished = path, False
        self._schemas: dict[int, tuple[str, str]] = {}
        self._channels: dict[int, tuple[str, int]] = {}
        self._blocks: list[tuple[int, int, int]] = []
        """The first log time, offset and size of each chunk or run of messages."""
        self.end = 0
        with path.open("rb") as file:
            if not _MAGIC.startswith(file.read(len(_MAGIC)).rstrip(b"\0")):
                raise ValueError("it is not an MCAP file")
            counts = self._walk(file, path.stat().st_size)
            if not counts or not counts.keys() <= self._channels.keys() or not self._schemas:
                counts = self._count(file)
        self._blocks.sort()
        self.start = next((first for first, _, _ in self._blocks if first), 0)
        self.topics: dict[str, Topic] = {}
        for channel, (name, schema) in self._channels.items():
            kind, definition = self._schemas.get(schema, ("", ""))
            earlier = self.topics[name].count if name in self.topics else 0
            self.topics[name] = Topic(kind, earlier + counts.get(channel, 0), definition)

    def messages(self, topics: Collection[str]) -> Iterator[Raw]:
        """The messages on `topics`, by log time and then as they were written."""
        return one_run(self._sorted(topics))

    def _sorted(self, topics: Collection[str]) -> Iterator[tuple[int, Raw]]:
        wanted = {channel: name for channel, (name, _) in self._channels.items() if name in topics}
        waiting: list[tuple[int, int, Raw]] = []
        with self._path.open("rb") as file:
            for start, offset, size in self._blocks if wanted else ():
                while waiting and waiting[0][:2] < (start, offset << 32):
                    yield heapq.heappop(waiting)[1:]
                for place, (kind, body) in enumerate(_block(file, offset, size), offset << 32):
                    if kind == _MESSAGE and (head := _MESSAGE_HEAD.unpack_from(body))[0] in wanted:
                        raw = wanted[head[0]], head[1], body[_MESSAGE_HEAD.size :]
                        heapq.heappush(waiting, (head[1], place, raw))
        while waiting:
            yield heapq.heappop(waiting)[1:]

    def _walk(self, file: BinaryIO, length: int) -> dict[int, int]:
        """Find the blocks. Returns the summary's count of messages by channel, if there is one."""
        counts: dict[int, int] = {}
        offset, run = len(_MAGIC), False
        while offset + _RECORD.size <= length and not self.finished:
            file.seek(offset)
            kind, size = _RECORD.unpack(file.read(_RECORD.size))
            if not kind or (after := offset + _RECORD.size + size) > length:
                break
            if kind != _FOOTER and os.pread(file.fileno(), 1, after) == b"\0":
                break  # A power cut leaves zeros, which may start within this record.
            if kind == _CHUNK:
                first, last, _, _ = _CHUNK_HEAD.unpack(file.read(_CHUNK_HEAD.size))
                self._blocks.append((first, offset, after - offset))
                self.end = max(self.end, last)
            elif kind == _MESSAGE:
                time = _MESSAGE_HEAD.unpack(file.read(_MESSAGE_HEAD.size))[1]
                run = run and self._blocks[-1][2] < _BLOCK
                first, begin, _ = self._blocks.pop() if run else (time, offset, 0)
                self._blocks.append((min(first, time), begin, after - begin))
                self.end = max(self.end, time)
            elif kind == _STATISTICS:
                table, _ = _sized(memoryview(file.read(size)), _STATISTICS_HEAD)
                counts = dict(struct.iter_unpack("<HQ", table))
            elif kind in (_SCHEMA, _CHANNEL):
                self._declare(kind, memoryview(file.read(size)))
            offset, run, self.finished = after, kind == _MESSAGE, kind == _FOOTER
        file.seek(max(length - len(_MAGIC), 1))
        if not self.finished and file.read() == _MAGIC:
            raise ValueError(f"the record at byte {offset} is broken")
        return counts

    def _count(self, file: BinaryIO) -> Counter[int]:
        counts = Counter[int]()
        for _, offset, size in self._blocks:
            for kind, body in _block(file, offset, size):
                if kind == _MESSAGE:
                    counts[_MESSAGE_HEAD.unpack_from(body)[0]] += 1
                elif kind in (_SCHEMA, _CHANNEL):
                    self._declare(kind, body)
        return counts

    def _declare(self, kind: int, body: memoryview) -> None:
        key, schema = struct.unpack_from("<HH", body)
        if kind == _CHANNEL:
            self._channels[key] = str(_sized(body, 4)[0], "utf-8"), schema
        else:
            name, offset = _sized(body, 2)
            definition, _ = _sized(body, _sized(body, offset)[1])
            self._schemas[key] = str(name, "utf-8"), str(definition, "utf-8", "replace")


def _sized(data: memoryview, offset: int) -> tuple[memoryview, int]:
    """The field that starts with its length at `offset`, and the offset after it."""
    end = offset + 4 + struct.unpack_from("<I", data, offset)[0]
    return data[offset + 4 : end], end


def _block(file: BinaryIO, offset: int, size: int) -> Iterator[tuple[int, memoryview]]:
    """The kind and body of each record in a chunk or a run of messages."""
    file.seek(offset)
    data = memoryview(file.read(size))
    if data[0] == _CHUNK:
        _, _, content, checksum = _CHUNK_HEAD.unpack_from(data, _RECORD.size)
        codec, position = _sized(data, _RECORD.size + _CHUNK_HEAD.size)
        data = data[position + 8 :][: struct.unpack_from("<Q", data, position)[0]]
        if content > _LARGEST_CHUNK:
            raise ValueError(f"the chunk at byte {offset} is over 2 GB")
        if codec:
            data = memoryview(pa.decompress(data, content, str(codec, "utf-8"), asbytes=True))
        if checksum and zlib.crc32(data) != checksum:
            raise ValueError(f"the chunk at byte {offset} fails its checksum")
    position = 0
    while position < len(data):
        kind, length = _RECORD.unpack_from(data, position)
        position += _RECORD.size + length
        yield kind, data[position - length : position]
