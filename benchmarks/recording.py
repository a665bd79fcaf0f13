"""Records the load of transport.py: three 640x480 cameras at 30 Hz, and joints at 500 Hz.

Run: python benchmarks/recording.py [--seconds 30] [--fault none|freeze|kill]
The bag takes 83 MB a second in the temporary folder.
"""

import json
import os
import signal
import tempfile
import time
from contextlib import closing
from enum import Enum
from pathlib import Path
from threading import Event, Thread
from typing import Any

import numpy as np
import transport
import typer

from abot_cli.interfaces import provide_interfaces
from abot_cli.network import LOOPBACK_CAMERAS, private_network
from abot_cli.running_graph import RunningGraph
from abot_core.bags.reader import Bag
from abot_core.graph import describe_recorder
from robot_drivers.dds import CAMERA_PROFILE


class Fault(str, Enum):
    """What happens to the recorder again and again: 0.5 s of SIGSTOP, or SIGKILL and a new one."""

    NONE = "none"
    FREEZE = "freeze"
    KILL = "kill"


def record(folder: Path, robot: str, fault: Fault, done: Event, found: dict[str, Any]) -> None:
    """Keep a recorder running until `done`, and note what its bags hold."""
    found.update(faults=0, frames_recorded=0, seconds_lost_by_kills=[])
    while not done.is_set():
        path, killed = folder / f"bag_{found['faults']}", 0
        with closing(RunningGraph([describe_recorder(robot, path)], echo=True)) as graph:
            (process,) = graph.processes.values()
            while not (killed or done.wait(np.random.default_rng().uniform(1, 2))):
                if fault == Fault.NONE or sum(f.stat().st_size for f in path.glob("*")) < 10**7:
                    continue
                found["faults"] += 1
                if fault == Fault.KILL:
                    killed = time.time_ns()
                    process.kill()
                else:
                    process.send_signal(signal.SIGSTOP)
                    time.sleep(0.5)
                    process.send_signal(signal.SIGCONT)
        with Bag(path) as bag:
            found["frames_recorded"] += sum(bag.topics[t].count for t in transport.CAMERAS)
            if killed:
                found["seconds_lost_by_kills"].append(round((killed - bag.end) / 1e9, 2))


def main(seconds: float = 30.0, fault: Fault = Fault.NONE) -> None:
    """Print the figures as JSON."""
    provide_interfaces()
    os.environ["PYTHONPATH"] += f"{os.pathsep}{transport.HERE}"
    found: dict[str, Any] = {"load_before": round(os.getloadavg()[0], 2)}
    with private_network(), tempfile.TemporaryDirectory() as scratch:
        os.environ[CAMERA_PROFILE] = LOOPBACK_CAMERAS
        folder, done = Path(scratch), Event()
        robot = transport.write_robot(Path(tempfile.mkdtemp(dir=folder)), 64)
        (recorder := Thread(target=record, args=(folder, robot, fault, done, found))).start()
        try:
            result = transport.run(folder, seconds, 64)
        finally:
            done.set()
            recorder.join()
        logs = transport.read_logs(folder)
    found["frames_sent"] = sum(len(logs[topic]) for topic in transport.CAMERAS)
    found |= {key: result[key] for key in ("frames_received", "false_stops", "idle_steps")}
    print(json.dumps(found | {"processing_ms": transport.delays(logs)["processing_ms"]}))


if __name__ == "__main__":
    typer.run(main)
