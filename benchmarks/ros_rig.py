"""What the ROS benchmarks share: a private graph, and the tests' probe and scripted nodes."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from abot_cli.interfaces import provide_interfaces
from abot_cli.network import private_network
from abot_cli.running_graph import RunningGraph
from abot_core.graph import NodeSpec

_FOLDERS = [str(Path(__file__).parent), str(Path(__file__).parents[1] / "tests" / "ros")]


@contextmanager
def private_graph() -> Iterator[ExitStack]:
    """A domain on loopback, in which `scripted` and this folder's packages can be started."""
    provide_interfaces()
    sys.path += _FOLDERS
    os.environ["PYTHONPATH"] = os.pathsep.join([*_FOLDERS, os.environ.get("PYTHONPATH", "")])
    with private_network(), ExitStack() as stack:
        yield stack


def taken_from(nodes: Sequence[NodeSpec], **packages: str) -> list[NodeSpec]:
    """`nodes`, with those that are named taken from other packages."""
    return [replace(node, package=packages.get(node.name, node.package)) for node in nodes]


def start(stack: ExitStack, nodes: Sequence[NodeSpec]) -> tuple[RunningGraph, Any]:
    """The running graph and its probe, once it is active."""
    from scripted.probe import Probe

    graph = stack.enter_context(closing(RunningGraph(nodes)))
    probe = stack.enter_context(closing(Probe(graph.check)))
    probe.client.connect(120)
    return graph, probe
