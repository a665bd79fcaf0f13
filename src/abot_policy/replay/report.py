"""Writes a finished replay as one HTML file that loads nothing else."""

import base64
import hashlib
import json
import math
import os
from bisect import bisect_right
from collections.abc import Mapping
from pathlib import Path
from string import Template
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from abot_core.errors import AbotError
from abot_policy.replay.replay import Replay
from abot_policy.replay.rerun import Rerun

MAX_VALUES = 400_000
"""In one plotted table. A longer one is thinned."""
MAX_LISTED = 5000
"""Interventions in the report. Stops come first, and then the longest of the others."""
_MAX_TEXT = 1000
_PAGE = Path(__file__).parent / "page"
_SCRIPTS = ("elements.js", "charts.js", "tables.js", "report.js")


def require_writable(path: Path) -> None:
    """Make the report's folder, and raise now if it could not be written or would replace data."""
    if path.suffix not in (".html", ".htm") or path.is_dir():
        raise AbotError(f"The report needs the name of an .html file, not {path}.")
    path.parent.mkdir(parents=True, exist_ok=True)
    if not os.access(path.parent, os.W_OK):
        raise AbotError(f"The report cannot be written to {path.parent}.")


def write_report(replay: Replay, summary: Mapping[str, Any], title: str, path: Path) -> None:
    """Replace the file at `path`, or leave it as it was."""
    script = "".join((_PAGE / name).read_text("utf-8") for name in _SCRIPTS)
    # Without a `<`, no text can end the data's element. The page sets it only as textContent.
    data = json.dumps(_data(replay, summary, title), separators=(",", ":"), allow_nan=False)
    page = Template((_PAGE / "report.html").read_text("utf-8")).substitute(
        style=(_PAGE / "report.css").read_text("utf-8"),
        data=data.replace("<", "\\u003c"),
        script=script,
        digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    partial = path.with_name(f"{path.name}.partial")
    try:
        partial.write_text(page, "utf-8")
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _data(replay: Replay, summary: Mapping[str, Any], title: str) -> dict[str, Any]:
    times, embodiment, found = replay.times, replay.embodiment, replay.recording.findings
    listed = sorted(found.interventions, key=lambda i: (i.kind != "stop", i.start - i.end))
    return {
        "title": title,
        "summary": {key: value for key, value in summary.items() if key != "stops"},
        "rate": embodiment.rate,
        "cameras": [view.name for view in embodiment.views],
        "channels": [{"name": c.name, "unit": c.unit} for c in embodiment.channels],
        "episodes": [
            {
                "start": times[steps[0]],
                "end": times[steps[-1]],
                "instruction": episode.instruction[:_MAX_TEXT],
                "seed": str(episode.seed),  # JavaScript's numbers have 53 bits.
                "ending": episode.ending[:_MAX_TEXT],
            }
            for episode, steps in replay.episodes.items()
        ],
        "interventions": [
            {
                "kind": each.kind,
                "start": replay.seconds(each.start),
                "end": replay.seconds(each.end),
                "text": each.text[:_MAX_TEXT],
            }
            for each in sorted(listed[:MAX_LISTED], key=lambda each: each.start)
        ],
        "disturbed": [
            (times[first], times[stop - 1] + 1 / embodiment.rate)
            for first, stop in np.flatnonzero(np.diff([True, *replay.scored, True])).reshape(-1, 2)
        ][:MAX_LISTED],
        "film": replay.film.entries,
        "filmEvery": replay.film.every,
        "recorded": _table(np.column_stack([times, replay.actions.table()])),
        "measured": _table(np.column_stack([times, replay.states.table()])),
        "live": _table(replay.live),
        "reruns": [_rerun(replay, rerun) for rerun in replay.reruns],
    }


def _rerun(replay: Replay, rerun: Rerun) -> dict[str, Any]:
    ends, moments = [steps.stop for steps in replay.episodes.values()], []
    for entry in rerun.dreams.album.entries:
        step = entry["step"]
        end = min(step + max(len(entry["rows"]), 1), ends[bisect_right(ends, step)])
        moments.append(entry | {"time": replay.times[step], "times": replay.times[step:end]})
    return {
        "predicted": _table(np.column_stack([replay.times, rerun.predicted.table()])),
        "dreamErrors": _table(rerun.dreams.errors),
        "inference": _table(rerun.inference),
        "moments": moments,
        "momentsEvery": rerun.dreams.album.every,
    }


def _table(rows: ArrayLike) -> dict[str, Any]:
    """Rows that start with their time, as base64 float32 columns."""
    table = np.asarray(rows, "<f4")
    every = max(math.ceil(table.size / MAX_VALUES), 1)
    columns = list(table[::every].T) if table.size else []
    return {"every": every, "columns": [base64.b64encode(c.tobytes()).decode() for c in columns]}
