"""Where each episode's rows and frames are, in a LeRobot v2.1 or v3.0 folder."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import Any

import av
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from abot_core.dataset import layout
from abot_core.errors import AbotError

_OLD = "v2.1"


@dataclass(frozen=True)
class Span:
    """`length` rows of the episode that `record` describes, from its row `first`."""

    record: dict[str, Any]
    instruction: str
    first: int
    length: int

    @property
    def number(self) -> int:
        """The `episode_index` in the files."""
        return int(self.record["episode_index"])


class Catalogue:
    """A folder's metadata. An episode whose instruction changes gives a span for each."""

    def __init__(self, path: Path) -> None:
        self.path = path
        if not (path / layout.INFO).is_file():
            raise AbotError(f"No finished dataset at '{path}': it has no {layout.INFO}.")
        with reading(path / layout.INFO) as file:
            self.info: dict[str, Any] = json.loads(file.read_bytes())
            require_format(file, self.info["codebase_version"], _OLD, layout.LEROBOT_VERSION)
            require_format(file, self.info.get("storage_format") or "lerobot", "lerobot")
            self.rate, total = float(self.info["fps"]), self.info["total_episodes"]
            if not 0 < self.rate < np.inf:
                raise ValueError(f"its fps is {self.rate}")
        self._old = self.info["codebase_version"] == _OLD
        self._tables: dict[tuple[str, ...], tuple[Path, pa.Table]] = {}
        with reading(path / ("meta/episodes.jsonl" if self._old else "meta/episodes")) as index:
            records = _lines(index) if self._old else _records(index)
            if len(records) != total:
                raise ValueError(f"it lists {len(records)} of {total} episodes")
            records.sort(key=lambda record: record["episode_index"])
            self.spans = [span for r in records if r["length"] for span in self._split(r)]
        if not self.spans:
            raise AbotError(f"The dataset at '{path}' has no episodes.")

    def data_file(self, span: Span) -> Path:
        """The Parquet file that holds the span's rows."""
        return self._file("data_path", span, "data")

    def rows(self, span: Span, *columns: str) -> pa.Table:
        """The span's rows, with those of `columns` that exist. Their latest file is kept."""
        with reading(self.data_file(span)) as file:
            if columns not in self._tables or self._tables[columns][0] != file:
                with pq.ParquetFile(file) as source:
                    table = source.read(["episode_index", *columns], use_threads=False)
                self._tables[columns] = file, table
            table, length = self._tables[columns][1], span.record["length"]
            found = np.flatnonzero(table["episode_index"].to_numpy() == span.number)
            if len(found) != length:
                raise ValueError(f"episode {span.number} has {len(found)} of {length} rows")
            if found[-1] - found[0] >= length:
                raise ValueError(f"the rows of episode {span.number} are not together")
            return table.slice(found[0] + span.first, span.length)

    def video(self, span: Span, key: str) -> tuple[Path, float]:
        """The file of a video feature, and the time (s) in it of the span's first frame."""
        with reading(self.data_file(span)):
            times = self.rows(span, "timestamp")["timestamp"].to_numpy().astype(float)
            if (np.round((times - times[0]) * self.rate) != np.arange(len(times))).any():
                raise ValueError(f"episode {span.number} has no steady {self.rate:g} rows a second")
        file = self._file("video_path", span, f"videos/{key}", video_key=key)
        if self._old:
            return file, times[0]
        with reading(self.path / "meta/episodes"):
            start, end = (span.record[f"videos/{key}/{side}_timestamp"] for side in ("from", "to"))
            # The frames that follow would be those of the next episode.
            if start + times[-1] > end - 0.5 / self.rate:
                raise ValueError(f"episode {span.number} has more rows than frames of {key}")
        return file, start + times[0]

    def _file(self, template: str, span: Span, prefix: str, **fields: object) -> Path:
        with reading(self.path / "meta"):
            if self._old:
                chunk = span.number // self.info["chunks_size"]
                fields |= {"episode_chunk": chunk, "episode_index": span.number}
            else:
                fields |= {n: span.record[f"{prefix}/{n}"] for n in ("chunk_index", "file_index")}
            return self.path / str(self.info[template]).format(**fields)

    def _split(self, record: dict[str, Any]) -> Iterator[Span]:
        whole = Span(record, "", 0, record["length"])
        if len(record["tasks"]) == 1:
            yield replace(whole, instruction=record["tasks"][0])
            return
        texts, first = self._instructions(), 0
        for task, steps in groupby(self.rows(whole, "task_index")["task_index"].to_pylist()):
            length = len(list(steps))
            yield Span(record, texts[task], first, length)
            first += length

    def _instructions(self) -> dict[int, str]:
        with reading(self.path / ("meta/tasks.jsonl" if self._old else layout.TASKS)) as file:
            if self._old:
                return {task["task_index"]: task["task"] for task in _lines(file)}
            table = pq.read_table(file)
            # The text is pandas' index, whose column has no fixed name.
            texts = table.drop_columns("task_index")[0].to_pylist()
            return dict(zip(table["task_index"].to_pylist(), texts, strict=True))


def _lines(file: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in file.read_bytes().splitlines() if line.strip()]


def _records(folder: Path) -> list[dict[str, Any]]:
    records = []
    for part in sorted(folder.glob("*/*.parquet")):
        with reading(part), pq.ParquetFile(part) as table:
            names = [n for n in table.schema_arrow.names if not n.startswith("stats/")]
            records += table.read(names, use_threads=False).to_pylist()
    return records


def require_format(file: Path, found: object, *supported: object) -> None:
    """Raise unless the format that `file` declares is supported."""
    if found not in supported:
        known = " and ".join(map(str, supported))
        raise AbotError(f"{file} has format {found}, and this version of abot reads {known}.")


_DAMAGE = (OSError, ValueError, TypeError, IndexError, AttributeError, ZeroDivisionError)


@contextmanager
def reading(path: Path) -> Iterator[Path]:
    """Report a failure to make sense of `path` as one line that names it."""
    try:
        yield path
    except FileNotFoundError as error:
        raise AbotError(f"The dataset is incomplete: {path} is missing.") from error
    except KeyError as error:
        raise AbotError(f"{path} is damaged: it lacks {error}.") from error
    except (*_DAMAGE, av.FFmpegError, pa.ArrowException) as error:
        raise AbotError(f"{path} is truncated or damaged: {error}") from error
