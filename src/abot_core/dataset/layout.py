"""The names, paths and metadata that make a folder a LeRobot v3.0 dataset."""

import json
from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from abot_core.dataset.video import PIXEL_FORMAT
from abot_core.embodiment import Embodiment

LEROBOT_VERSION = "v3.0"
FORMAT = 1
"""Version of `meta/abot.json`."""

INFO = "meta/info.json"
ABOT = "meta/abot.json"
STATS = "meta/stats.json"
TASKS = "meta/tasks.parquet"
_FILE = "chunk-{chunk_index:03d}/file-{file_index:03d}"
EPISODES = f"meta/episodes/{_FILE}.parquet"
DATA = f"data/{_FILE}.parquet"
VIDEO = f"videos/{{video_key}}/{_FILE}.mp4"
FILES_PER_CHUNK = 1000

STATE = "observation.state"
ACTION = "action"
EXPERT = "expert"


def video_key(camera: str) -> str:
    """The feature that holds a camera's frames."""
    return f"observation.images.{camera}"


def features(embodiment: Embodiment) -> dict[str, dict[str, Any]]:
    """The `features` entry of `meta/info.json`."""
    names = embodiment.channel_names
    found: dict[str, dict[str, Any]] = {
        key: {"dtype": "float32", "shape": [len(names)], "names": names} for key in (STATE, ACTION)
    }
    for view in embodiment.views:
        found[video_key(view.name)] = {
            "dtype": "video",
            "shape": [view.height, view.width, 3],
            "names": ["height", "width", "channels"],
            "info": {
                "video.height": view.height,
                "video.width": view.width,
                "video.channels": 3,
                "video.codec": "h264",
                "video.pix_fmt": PIXEL_FORMAT,
                "video.fps": fps(embodiment),
                "is_depth_map": False,
                "has_audio": False,
            },
        }
    scalars = {EXPERT: "bool", "timestamp": "float32"}
    scalars |= dict.fromkeys(("frame_index", "episode_index", "index", "task_index"), "int64")
    return found | {key: {"dtype": t, "shape": [1], "names": None} for key, t in scalars.items()}


def fps(embodiment: Embodiment) -> float:
    """The control rate in Hz, as an integer where it is one, which is what LeRobot expects."""
    return int(embodiment.rate) if embodiment.rate % 1 == 0 else embodiment.rate


def tasks_table(instructions: Sequence[str]) -> pa.Table:
    """The table of `meta/tasks.parquet`. LeRobot needs pandas to load the text as the index."""
    types = {"task_index": ("int64", "int64"), "task": ("unicode", "object")}
    columns = [
        {"name": name, "field_name": name, "pandas_type": p, "numpy_type": n, "metadata": None}
        for name, (p, n) in types.items()
    ]
    pandas = {"index_columns": ["task"], "column_indexes": [], "columns": columns}
    return pa.table(
        {"task_index": range(len(instructions)), "task": instructions},
        metadata={"pandas": json.dumps(pandas)},
    )
