"""Writes a dataset, one encoded episode at a time."""

import io
import json
import signal
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from abot_core.dataset import layout
from abot_core.dataset.episode import EncodedEpisode, Episode
from abot_core.dataset.series import Series, TableWriter
from abot_core.dataset.stats import Stats
from abot_core.dataset.video import VideoWriter
from abot_core.embodiment import Embodiment
from abot_core.errors import AbotError


def require_empty(out: Path) -> None:
    """Raise unless `out` is new or an empty folder. A dataset is never written to again."""
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise AbotError(f"{out} exists and is not an empty folder. Choose another.")


class DatasetWriter:
    """A context manager that makes `out` a dataset of the episodes added before it is left.

    `meta/info.json` is written last, and only if every write succeeded. So an error or Ctrl-C in
    the caller keeps the finished episodes, and a kill or a full disk leaves no false dataset.
    """

    def __init__(
        self, out: Path, embodiment: Embodiment, *, data_mb: float = 100, video_mb: float = 200
    ) -> None:
        require_empty(out)
        out.mkdir(parents=True, exist_ok=True)
        self.out, self.embodiment = out, embodiment
        self._sizes = {"data_files_size_in_mb": data_mb, "video_files_size_in_mb": video_mb}
        self._data = Series(out, layout.DATA, data_mb, TableWriter)
        self._index = Series(out, layout.EPISODES, data_mb, TableWriter)
        create = partial(VideoWriter, rate=embodiment.rate)
        self._videos = {
            key: Series(out, layout.VIDEO.replace("{video_key}", key), video_mb, create)
            for key in (layout.video_key(view.name) for view in embodiment.views)
        }
        self._tasks: dict[str, int] = {}
        self._stats: dict[str, Stats] = {}
        self._begun = self._episodes = self._frames = 0

    def __enter__(self) -> "DatasetWriter":
        """Start writing."""
        return self

    def __exit__(self, *_: object) -> None:
        """Finish the open files and write the metadata."""
        with _uninterrupted():
            with ExitStack() as files:
                for close in (self._data.close, self._index.close):
                    files.callback(close)
                for videos in self._videos.values():
                    files.callback(videos.close)
            if self._begun == self._episodes > 0:
                self._write_metadata()

    def add(self, encoded: EncodedEpisode) -> None:
        """Append an episode from `encode_episode`."""
        if encoded.embodiment != self.embodiment:
            raise AbotError(f"The episode was encoded for another robot than {self.out} holds.")
        clips = {key: io.BytesIO(clip) for key, clip in encoded.clips.items()}
        self.add_files(encoded.episode, clips, encoded.stats)

    def add_files(
        self, episode: Episode, clips: Mapping[str, IO[bytes]], stats: Mapping[str, Stats]
    ) -> None:
        """Append the parts of an `EncodedEpisode` whose clips are files, of any length."""
        with _uninterrupted():
            self._begun += 1
            self._append(episode, clips, stats)
            self._episodes += 1
            self._frames += len(episode)

    def _append(
        self, episode: Episode, clips: Mapping[str, IO[bytes]], features: Mapping[str, Stats]
    ) -> None:
        table = self._frame_table(episode)
        data, place = self._data.reserve(table.nbytes)
        data.append(table)
        row = {
            "episode_index": self._episodes,
            "tasks": [episode.instruction],
            "length": len(episode),
            "dataset_from_index": self._frames,
            "dataset_to_index": self._frames + len(episode),
            **_under("data", place),
        }
        for key, videos in self._videos.items():
            video, place = videos.reserve(clips[key].seek(0, io.SEEK_END))
            start, end = video.append(clips[key])
            row |= _under(f"videos/{key}", {**place, "from_timestamp": start, "to_timestamp": end})
        for key, stats in sorted(features.items()):
            row |= _under(f"stats/{key}", stats.to_dict())
            self._stats[key] = self._stats[key] + stats if key in self._stats else stats
        index, place = self._index.reserve(len(repr(row)))
        index.append(pa.Table.from_pylist([row | _under("meta/episodes", place)]))

    def _frame_table(self, episode: Episode) -> pa.Table:
        steps = np.arange(len(episode), dtype=np.int64)
        task = self._tasks.setdefault(episode.instruction, len(self._tasks))
        width = len(self.embodiment.channels)
        return pa.table(
            {
                layout.STATE: pa.FixedSizeListArray.from_arrays(episode.state.ravel(), width),
                layout.ACTION: pa.FixedSizeListArray.from_arrays(episode.action.ravel(), width),
                layout.EXPERT: episode.expert,
                "timestamp": (steps / self.embodiment.rate).astype(np.float32),
                "frame_index": steps,
                "episode_index": np.full_like(steps, self._episodes),
                "index": steps + self._frames,
                "task_index": np.full_like(steps, task),
            }
        )

    def _write_metadata(self) -> None:
        pq.write_table(layout.tasks_table(list(self._tasks)), self.out / layout.TASKS)
        info = {
            "codebase_version": layout.LEROBOT_VERSION,
            "robot_type": self.embodiment.name,
            "fps": layout.fps(self.embodiment),
            "total_episodes": self._episodes,
            "total_frames": self._frames,
            "total_tasks": len(self._tasks),
            "splits": {"train": f"0:{self._episodes}"},
            "chunks_size": layout.FILES_PER_CHUNK,
            **self._sizes,
            "data_path": layout.DATA,
            "video_path": layout.VIDEO,
            "features": layout.features(self.embodiment),
        }
        for name, content in {
            layout.STATS: {key: stats.to_dict() for key, stats in self._stats.items()},
            layout.ABOT: {"format": layout.FORMAT, "embodiment": asdict(self.embodiment)},
            layout.INFO: info,
        }.items():
            (self.out / name).write_text(json.dumps(content, indent=2) + "\n")


def _under(prefix: str, values: Mapping[str, Any]) -> dict[str, Any]:
    return {f"{prefix}/{name}": value for name, value in values.items()}


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Hold back Ctrl-C until the block ends. Python delivers it to the main thread only."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    held: list[int] = []
    previous = signal.signal(signal.SIGINT, lambda number, _: held.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)
        if held:
            signal.raise_signal(signal.SIGINT)
