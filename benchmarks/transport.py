"""Runs the real nodes on three 640x480 cameras at 30 Hz and joints at 500 Hz, on loopback.

Run: python benchmarks/transport.py [--minutes 1] [--size 64] [--no-shared-memory]
"""

import json
import os
import signal
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import psutil
import typer

from abot_cli.interfaces import provide_interfaces
from abot_cli.network import LOOPBACK_CAMERAS, private_network
from abot_cli.processes import spawn, stop
from abot_cli.running_graph import RunningGraph
from abot_core.graph import describe_graph
from abot_core.robot import load_robot
from robot_drivers.dds import CAMERA_PROFILE, camera_environment

HERE = Path(__file__).resolve().parent
CAMERAS = {f"/camera/{slot}/image_raw": slot for slot in ("scene_0", "scene_1", "wrist_0")}
Logs = dict[str, Any]


def write_robot(folder: Path, size: int) -> str:
    """sim_mobile with three cameras, which the policy sees at `size` px."""
    robot = load_robot("sim_mobile").model_dump(mode="json", exclude_defaults=True)
    robot["cameras"] = [
        {"name": slot, "slot": slot, "topic": topic, "height": size, "width": size}
        for topic, slot in CAMERAS.items()
    ]
    (path := folder / "robot.yaml").write_text(json.dumps(robot))
    return str(path)


def run(folder: Path, seconds: float, size: int) -> dict[str, Any]:
    """Keep a task running for `seconds`. After a false stop, the next one starts."""
    from diagnostic_msgs.msg import DiagnosticArray

    from abot_policy.task_client import TaskClient

    robot = write_robot(folder, size)
    specs = [
        replace(node, package="transport_nodes") if node.name == "policy_node" else node
        for node in describe_graph(robot, robot)
    ]
    figures: dict[str, dict[str, str]] = {}
    memory: dict[str, list[float]] = defaultdict(list)

    def note(message: Any) -> None:
        for status in message.status:
            figures[status.name.strip("/")] = {item.key: item.value for item in status.values}

    def sample_memory() -> None:
        if time.monotonic() >= began + seconds * len(memory["camera_node"]) / 10:
            for name, process in processes.items():
                usage = process.memory_info()
                memory[name].append(round((usage.rss - usage.shared) / 2**20, 1))

    with ExitStack() as stack:
        stand_ins = {}
        for role in ("cameras", "controllers"):
            script, log = HERE / "transport_nodes" / "stand_in.py", folder / f"{role}.log"
            env = os.environ | (camera_environment() if role == "cameras" else {})
            command = [sys.executable, str(script), role, robot, str(log)]
            stand_ins[role] = spawn(command, sys.stderr.fileno(), env)
            stack.callback(stop, [stand_ins[role]])
        graph = stack.enter_context(closing(RunningGraph(specs, echo=True)))
        client = stack.enter_context(closing(TaskClient(graph.check)))
        client.node.create_subscription(DiagnosticArray, "/diagnostics", note, 20)
        client.connect(180)
        client.wait(lambda: "camera_node" in figures and (folder / "cameras.log").read_text())
        client.wait(lambda: False, 2)
        stand_ins["cameras"].send_signal(signal.SIGUSR1)
        client.wait(lambda: False, 2)
        processes = {n: psutil.Process(p.pid) for n, p in (graph.processes | stand_ins).items()}
        del processes["lifecycle_manager"]
        for process in processes.values():
            process.cpu_percent()
        began, stops = time.monotonic(), []
        while (left := began + seconds - time.monotonic()) > 1:
            client.start("sway", left)
            result = client.follow(stop=sample_memory)
            if result.outcome != result.TIMEOUT:
                stops.append(result.reason)
                client.wait(lambda: False, 1)
        cpu = {name: process.cpu_percent() for name, process in processes.items()}
        client.wait(lambda: sample_memory() or len(memory["camera_node"]) > 10)
        stand_ins["cameras"].send_signal(signal.SIGUSR1)
        client.wait(lambda: False, 2.5)
    return {
        "frames_received": sum(int(figures["camera_node"][f"{t} messages"]) for t in CAMERAS),
        "false_stops": stops,
        "idle_steps": int(figures["arm_executor"]["idle steps"]),
        "cpu_percent_of_a_core": cpu,
        "private_mib_at_each_tenth": memory,
    }


def read_logs(folder: Path) -> Logs:
    """By name, an array (lines, times)."""
    rows = defaultdict(list)
    for log in folder.glob("*.log"):
        for name, *times in map(str.split, log.read_text().splitlines()):
            rows[name].append(list(map(int, times)))
    return {name: np.array(values, np.int64) for name, values in rows.items()}


def delays(logs: Logs) -> dict[str, Any]:
    """Milliseconds for each chunk, from the stand-ins' own records."""

    def row(name: str, stamp: int, offset: int = 0) -> Any:
        """The first row at or after `stamp`; with an `offset` of -1, the last before it."""
        return logs[name][np.searchsorted(logs[name][:, 0], stamp) + offset]

    found = defaultdict(list)
    for step, first_new in logs["chunk"]:
        complete = max(row(name, step)[0] for name in (*CAMERAS, "joints", "odometry"))
        thought, thinking = row("thought", step)
        if thought > logs["trajectory"][-1, 0]:
            continue  # The task ended first.
        command, seen = row("trajectory", thought)[0], min(row(t, step, -1)[0] for t in CAMERAS)
        found["processing_ms"].append(command - complete - thinking)
        found["of_which_before_the_policy_ms"].append(thought - complete)
        found["policy_ms"].append(thinking)
        found["frame_to_command_ms"].append(command - seen)
        found["frame_to_motion_ms"].append(max(command, first_new) - seen)
    shares = {"min": 0, "p50": 50, "p99": 99, "max": 100}
    return {"chunks": len(found["policy_ms"])} | {
        name: {label: round(np.percentile(values, q) / 1e6, 2) for label, q in shares.items()}
        for name, values in found.items()
    }


def main(minutes: float = 1.0, size: int = 64, shared_memory: bool = True) -> None:
    """Print the figures as JSON. `size` is the side of the images that the policy gets."""
    provide_interfaces()
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [str(HERE), os.getenv("PYTHONPATH")]))
    load = os.getloadavg()[0]
    with private_network(), tempfile.TemporaryDirectory() as scratch:
        if shared_memory:
            os.environ[CAMERA_PROFILE] = LOOPBACK_CAMERAS
        result = run(Path(scratch), minutes * 60, size)
        logs = read_logs(Path(scratch))
    joints = logs["joints"][:, 0]
    sent = {
        "load_before": round(load, 2),
        "joint_hz": round((len(joints) - 1) / np.ptp(joints) * 1e9, 1),
        "frames_sent": sum(len(logs.get(topic, ())) for topic in CAMERAS),
    }
    print(json.dumps(sent | result | (delays(logs) if "trajectory" in logs else {})))


if __name__ == "__main__":
    typer.run(main)
