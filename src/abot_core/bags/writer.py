"""Writes an MCAP rosbag2 that can still be read if its process is killed."""

import errno
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import cast

from rosbags import interfaces
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer, WriterError
from rosbags.rosbag2.storage_mcap import McapWriter
from rosbags.typesys.store import Typestore

from abot_core.errors import AbotError

RESERVE = 100 * 2**20
"""Bytes that stay free, for the bag's index and for whatever else needs the disk."""
_UNSET = interfaces.QosTime(0, 0)
_LATCHED = interfaces.Qos(
    history=interfaces.QosHistory.KEEP_LAST,
    depth=10,
    reliability=interfaces.QosReliability.RELIABLE,
    durability=interfaces.QosDurability.TRANSIENT_LOCAL,
    deadline=_UNSET,
    lifespan=_UNSET,
    liveliness=interfaces.QosLiveliness.AUTOMATIC,
    liveliness_lease_duration=_UNSET,
    avoid_ros_namespace_conventions=False,
)


def require_room(path: Path) -> None:
    """Raise unless `path` is a new or empty folder, on a disk that is not full."""
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise AbotError(f"{path} exists and is not an empty folder. Choose another.")
    _require_space(path)


def _require_space(path: Path) -> None:
    folder = next(p for p in (path, *path.absolute().parents) if p.exists())
    if (free := shutil.disk_usage(folder).free) < RESERVE:
        raise AbotError(
            f"The disk of {path} is full: {free >> 20} MiB are free, "
            f"and a recording leaves {RESERVE >> 20}."
        )


class BagWriter:
    """Makes the bag folder `path`. What was written before a `flush` survives a kill."""

    def __init__(self, path: Path, compress: bool = False) -> None:
        require_room(path)
        self.path = path
        self._topics: dict[str, interfaces.Connection] = {}
        with self._errors():
            if path.exists():
                path.rmdir()  # rosbags makes it again, and fails if another writer was first.
            self._writer = Writer(path, version=9, storage_plugin=StoragePlugin.MCAP)
            if compress:
                self._writer.set_compression(CompressionMode.STORAGE, CompressionFormat.ZSTD)
            self._writer.open()

    def add(self, topic: str, kind: str, types: Typestore, latched: bool = False) -> None:
        """Declare an absolute `topic`. `ros2 bag play` latches it if it is `latched`."""
        self._topics[topic] = self._writer.add_connection(
            topic, kind, typestore=types, offered_qos_profiles=[_LATCHED] * latched
        )

    def write(self, topic: str, time: int, data: bytes) -> None:
        """Append a message in CDR, with its log time (ns)."""
        with self._errors(abort=True):
            self._writer.write(self._topics[topic], time, data)

    def flush(self) -> None:
        """Hand every message to the operating system. Raises if the disk is nearly full."""
        storage = cast(McapWriter, self._writer.storage)
        with self._errors(abort=True):
            if storage.chunk.msgs:
                storage.close_chunk()
            storage.bio.flush()
        if not storage.path.exists():
            raise AbotError(f"{storage.path} was moved or deleted.")
        _require_space(self.path)

    def close(self) -> None:
        """Add the index and the metadata. After a failed write, the bag stays as if killed."""
        if self._writer.storage:
            with self._errors(abort=True):
                self._writer.close()

    @contextmanager
    def _errors(self, abort: bool = False) -> Iterator[None]:
        try:
            yield
        except WriterError as error:
            raise AbotError(str(error)) from error
        except OSError as error:
            if abort:  # An index after half a record would make the whole file invalid.
                with suppress(OSError):
                    self._writer.abort()
            if error.errno == errno.ENOSPC:
                raise AbotError(f"The disk of {self.path} is full.") from error
            raise AbotError(f"Cannot write {self.path}: {error.strerror}.") from error
