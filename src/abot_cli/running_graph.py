"""Runs a graph description as child processes, without ROS's launch system."""

import json
import os
import re
import subprocess
import sys
import time
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from threading import Thread

from abot_cli.processes import spawn, stop
from abot_core.errors import AbotError
from abot_core.graph import NICENESS, NodeSpec

_NODE_ENVIRONMENT = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "RCUTILS_COLORIZED_OUTPUT": "0",
    "RCUTILS_CONSOLE_OUTPUT_FORMAT": "[{severity}] {name}: {message}",
}
_REMINDER = 10.0


class RunningGraph:
    """One process for each node. With `echo`, all their output goes to standard error."""

    def __init__(self, nodes: Sequence[NodeSpec], echo: bool = False) -> None:
        self._nodes, self._reminder = nodes, 0.0
        self.processes: dict[str, subprocess.Popen[bytes]] = {}
        self.log: deque[str] = deque(maxlen=200)
        """The latest lines of output."""
        read, write = os.pipe()
        self._reader = Thread(target=self._read, args=(read, echo), daemon=True)
        self._reader.start()
        try:
            for node in nodes:
                self.processes[node.name] = spawn(
                    _command(node), write, os.environ | _NODE_ENVIRONMENT
                )
                if node.on_exit != "end all":
                    _give_way(self.processes[node.name].pid)
        except BaseException:
            stop(list(self.processes.values()))
            raise
        finally:
            os.close(write)

    def check(self) -> None:
        """If a node that all need has ended, end the others and raise with the likeliest reason.

        A recorder that has ended is announced again and again, and the robot goes on.
        """
        for node in self._nodes:
            if node.name not in self.processes or self.processes[node.name].poll() is None:
                continue
            if node.on_exit == "end all":
                self.close()
                raise AbotError(self._reason(node))
            if node.on_exit == "report" and time.monotonic() > self._reminder:
                self._reminder = time.monotonic() + _REMINDER
                self._reader.join(0.05)  # Its last words may still be in the pipe.
                print(f"NOT RECORDING. {self._reason(node)}", file=sys.stderr)

    def finish(self) -> None:
        """End every node, and raise if a recording has failed."""
        self.close()
        for node in self._nodes:
            if "bag" in node.parameters and self.processes[node.name].returncode:
                raise AbotError(self._reason(node))

    def close(self) -> None:
        """End every node."""
        stop(list(self.processes.values()))
        self._reader.join()

    def _reason(self, node: NodeSpec) -> str:
        """The first error in the log. A node that all need may have ended for another's."""
        others = tuple(n.name for n in self._nodes if n.on_exit != "end all" and n != node)
        for line in list(self.log):
            match = re.match(r"\[(?:ERROR|FATAL)\] (.*)|(\w+Error\b.*)", line)
            text = match[1] or match[2] if match else ""
            shared = node.on_exit == "end all" and text and not text.startswith(others)
            if shared or text.startswith(node.name):
                return text
        return f"{node.name} ended with status {self.processes[node.name].returncode}."

    def _read(self, pipe: int, echo: bool) -> None:
        with os.fdopen(pipe, errors="replace") as lines:
            for line in lines:
                self.log.append(line.rstrip())
                if echo or line.startswith("[WARN] recorder_node"):
                    sys.stderr.write(line)


def _give_way(pid: int) -> None:
    """Lower a node's priority. Where Linux shares the CPU out by session, its session's counts."""
    os.setpriority(os.PRIO_PROCESS, pid, NICENESS)
    with suppress(OSError):
        Path(f"/proc/{pid}/autogroup").write_text(str(NICENESS))


def _command(node: NodeSpec) -> list[str]:
    command = [sys.executable, "-m", f"{node.package}.{node.name}", "--ros-args"]
    for name, value in node.parameters.items():
        command += ["-p", f"{name}:={json.dumps(value, ensure_ascii=False)}"]
    return [*command, "--disable-external-lib-logs"]  # No file in ~/.ros/log for every run.
