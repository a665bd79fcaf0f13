"""Reads a dataset, one episode at a time."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import av
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from abot_core.dataset import layout
from abot_core.dataset.episode import Episode
from abot_core.dataset.video import VideoReader
from abot_core.embodiment import Embodiment, Floats, Image
from abot_core.errors import AbotError


class Dataset:
    """A dataset folder. The latest files stay open, so give each thread or process its own."""

    def __init__(self, path: Path | str) -> None:
        self.path = Path(path)
        if not (self.path / layout.INFO).is_file():
            raise AbotError(f"No finished dataset at '{path}': it has no {layout.INFO}.")
        with _reading(self.path / layout.INFO) as file:
            info = json.loads(file.read_bytes())
            _require_version(file, info["codebase_version"], layout.LEROBOT_VERSION)
            self._data_path, self._video_path = info["data_path"], info["video_path"]
            total = info["total_episodes"]
        with _reading(self.path / layout.ABOT) as file:
            abot = json.loads(file.read_bytes())
            _require_version(file, abot["format"], layout.FORMAT)
            self.embodiment = Embodiment.from_dict(abot["embodiment"])
        self._rows: list[dict[str, Any]] = []
        with _reading(self.path / "meta/episodes") as folder:
            for part in sorted(folder.glob("*/*.parquet")):
                with _reading(part), pq.ParquetFile(part) as table:
                    names = [n for n in table.schema_arrow.names if not n.startswith("stats/")]
                    self._rows += table.read(names, use_threads=False).to_pylist()
            if len(self._rows) != total:
                raise ValueError(f"it lists {len(self._rows)} of {total} episodes")
            self.lengths: list[int] = [row["length"] for row in self._rows]
            self.instructions: list[str] = [row["tasks"][0] for row in self._rows]
        self._table: tuple[Path, pa.Table] | None = None
        self._videos: dict[str, VideoReader] = {}

    def __len__(self) -> int:
        """Number of episodes."""
        return len(self._rows)

    def episode(self, index: int, images: bool = True) -> Episode:
        """Load an episode. Without `images` no video is decoded, and the result has none."""
        row = self._rows[index]
        with _reading(self.path / self._data_path.format(**_place(row, "data"))) as file:
            if self._table is None or self._table[0] != file:
                with pq.ParquetFile(file) as source:
                    self._table = file, source.read(use_threads=False)
            table = self._table[1]
            table = table.slice(
                row["dataset_from_index"] - table["index"][0].as_py(), row["length"]
            )
            if len(table) != row["length"]:
                raise ValueError(f"episode {index} has {len(table)} of {row['length']} rows")
            state, action = _matrix(table[layout.STATE]), _matrix(table[layout.ACTION])
            marked = layout.EXPERT in table.column_names
            expert = table[layout.EXPERT].to_numpy() if marked else np.ones(len(table), np.bool_)
        views = self.embodiment.views if images else ()
        frames = {view.name: self._frames(row, layout.video_key(view.name)) for view in views}
        return Episode(self.instructions[index], frames, state, action, expert)

    def _frames(self, row: dict[str, Any], key: str) -> Image:
        name = self._video_path.format(video_key=key, **_place(row, f"videos/{key}"))
        with _reading(self.path / name) as file:
            if key not in self._videos or self._videos[key].path != file:
                self._videos[key] = VideoReader(file, self.embodiment.rate)
            return self._videos[key].read(row[f"videos/{key}/from_timestamp"], row["length"])


def _place(row: dict[str, Any], prefix: str) -> dict[str, int]:
    return {name: row[f"{prefix}/{name}"] for name in ("chunk_index", "file_index")}


def _matrix(column: pa.ChunkedArray) -> Floats:
    values = column.combine_chunks().flatten().to_numpy()
    return np.array(values, dtype=np.float32).reshape(len(column), -1)


def _require_version(file: Path, found: object, supported: object) -> None:
    if found != supported:
        raise AbotError(f"{file} has format {found}, and this version of abot reads {supported}.")


@contextmanager
def _reading(path: Path) -> Iterator[Path]:
    """Report a failure to make sense of `path` as one line that names it."""
    try:
        yield path
    except FileNotFoundError as error:
        raise AbotError(f"The dataset is incomplete: {path} is missing.") from error
    except KeyError as error:
        raise AbotError(f"{path} is damaged: it lacks {error}.") from error
    except (OSError, ValueError, TypeError, IndexError, av.FFmpegError, pa.ArrowException) as error:
        raise AbotError(f"{path} is truncated or damaged: {error}") from error
