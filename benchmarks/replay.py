"""The report's size and the replay's memory, for a recorded run repeated to a given length.

python benchmarks/replay.py BAG NEW_FOLDER [--minutes 30] [--checkpoint demo]
"""

import json
import resource
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import typer

from abot_core import graph
from abot_core.bags.message_types import typestore
from abot_core.bags.reader import Bag
from abot_core.bags.writer import BagWriter
from abot_core.grid import SECOND

_TOPICS = graph.STATUS, graph.STEP, graph.OBSERVATION, graph.CHUNK, graph.SENT, graph.STOP


def repeat(source: Path, target: Path, minutes: float) -> None:
    """Write what a replay reads of `source` again and again, each time as new tasks."""
    with Bag(source) as bag, closing(BagWriter(target, compress=True)) as writer:
        kinds = {t: bag.topics[t].type for t in map(bag.find, filter(bag.has, _TOPICS))}
        for topic, kind in kinds.items():
            writer.add(topic, kind, typestore(kind, ""))
        times = [logged for _, logged, _ in bag.messages(kinds)]
        for shift in range(0, round(60 * minutes), (times[-1] - times[0]) // SECOND + 1):
            for topic, logged, message in bag.messages(kinds):
                message.header.stamp.sec += shift
                if hasattr(message, "observed"):
                    message.observed.sec += shift
                if getattr(message, "task_id", ""):
                    message.task_id += f" {shift}"
                data = typestore(kinds[topic], "").serialize_cdr(message, kinds[topic])
                writer.write(topic, logged + shift * SECOND, bytes(data))


def main(bag: Path, folder: Path, minutes: float = 30, checkpoint: str = "demo") -> None:
    """Print the figures as JSON. The long bag and its report stay in `folder`."""
    repeat(bag, folder / "bag", minutes)
    report, began = folder / "report.html", time.monotonic()
    options = ["--checkpoint", checkpoint, "--out", str(report), "--json"]
    command = [sys.executable, "-m", "abot_cli", "replay", str(folder / "bag"), *options]
    summary = json.loads(subprocess.check_output(command))
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    figures = {key: summary[key] for key in ("seconds", "steps", "recorded_chunks")} | {
        "identical_chunks": summary["checkpoints"][0]["identical_chunks"],
        "wall_s": time.monotonic() - began,
        "cpu_s": usage.ru_utime + usage.ru_stime,
        "peak_mb": usage.ru_maxrss / 1024,
        "report_mb": report.stat().st_size / 1e6,
    }
    print(json.dumps(figures))


if __name__ == "__main__":
    typer.run(main)
