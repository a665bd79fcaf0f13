"""Runs a graph description as child processes, without ROS's launch system."""

import json
import os
import re
import subprocess
import sys
from collections import deque
from collections.abc import Sequence
from threading import Thread

from abot_cli.processes import spawn, stop
from abot_core.errors import AbotError
from abot_core.graph import NodeSpec

_NODE_ENVIRONMENT = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "RCUTILS_COLORIZED_OUTPUT": "0",
    "RCUTILS_CONSOLE_OUTPUT_FORMAT": "[{severity}] {name}: {message}",
}


class RunningGraph:
    """One process for each node. With `echo`, all their output goes to standard error."""

    def __init__(self, nodes: Sequence[NodeSpec], echo: bool = False) -> None:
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
        except BaseException:
            stop(list(self.processes.values()))
            raise
        finally:
            os.close(write)

    def check(self) -> None:
        """If a node has ended, end the others and raise with the likeliest reason."""
        for name, process in self.processes.items():
            if process.poll() is not None:
                self.close()
                errors = (re.match(r"\[(?:ERROR|FATAL)\] (.*)|(\w+Error\b.*)", x) for x in self.log)
                reason = next((match[1] or match[2] for match in errors if match), None)
                raise AbotError(reason or f"{name} ended with status {process.returncode}.")

    def close(self) -> None:
        """End every node."""
        stop(list(self.processes.values()))
        self._reader.join()

    def _read(self, pipe: int, echo: bool) -> None:
        with os.fdopen(pipe, errors="replace") as lines:
            for line in lines:
                self.log.append(line.rstrip())
                if echo:
                    sys.stderr.write(line)


def _command(node: NodeSpec) -> list[str]:
    command = [sys.executable, "-m", f"{node.package}.{node.name}", "--ros-args"]
    for name, value in node.parameters.items():
        command += ["-p", f"{name}:={json.dumps(value, ensure_ascii=False)}"]
    return [*command, "--disable-external-lib-logs"]  # No file in ~/.ros/log for every run.
