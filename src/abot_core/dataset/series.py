"""Numbered files that each hold many episodes, and roll over when they are full."""

from collections.abc import Callable
from pathlib import Path
from typing import Generic, Protocol, TypeVar

import pyarrow as pa
import pyarrow.parquet as pq

from abot_core.dataset.layout import FILES_PER_CHUNK

_TABLES_PER_ROW_GROUP = 64


class _Closable(Protocol):
    def close(self) -> None: ...


File = TypeVar("File", bound=_Closable)


class Series(Generic[File]):
    """Files at `root / template`, made by `create`, of about `megabytes` each."""

    def __init__(
        self, root: Path, template: str, megabytes: float, create: Callable[[Path], File]
    ) -> None:
        self._root, self._template, self._create = root, template, create
        self._limit = megabytes * 2**20
        self._file: File | None = None
        self._number, self._used = -1, 0

    def reserve(self, size: int) -> tuple[File, dict[str, int]]:
        """The file that takes the next `size` bytes, with its `chunk_index` and `file_index`."""
        if self._used + size > self._limit:
            self.close()
        if self._file is None:
            self._number, self._used = self._number + 1, 0
            path = self._root / self._template.format(**self._place())
            path.parent.mkdir(parents=True, exist_ok=True)
            self._file = self._create(path)
        self._used += size
        return self._file, self._place()

    def close(self) -> None:
        """Finish the open file, if there is one."""
        file, self._file = self._file, None
        if file is not None:
            file.close()

    def _place(self) -> dict[str, int]:
        chunk, file = divmod(self._number, FILES_PER_CHUNK)
        return {"chunk_index": chunk, "file_index": file}


class TableWriter:
    """A Parquet file that gathers small tables into row groups."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._pending: list[pa.Table] = []
        self._writer: pq.ParquetWriter | None = None

    def append(self, table: pa.Table) -> None:
        """Add rows. Every table has the same columns."""
        self._pending.append(table)
        if len(self._pending) == _TABLES_PER_ROW_GROUP:
            self._flush()

    def close(self) -> None:
        """Write the remaining rows and the footer."""
        self._flush()
        if self._writer is not None:
            self._writer.close()

    def _flush(self) -> None:
        if self._pending:
            table, self._pending = pa.concat_tables(self._pending), []
            self._writer = self._writer or pq.ParquetWriter(self._path, table.schema)
            self._writer.write_table(table)
