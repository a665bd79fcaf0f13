"""Real nodes as separate processes, in a private domain on loopback."""

import os
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

import pytest
from ruamel.yaml import YAML
from scripted.probe import PATIENCE, Probe

from abot_cli.interfaces import provide_interfaces
from abot_cli.network import private_network
from abot_cli.running_graph import RunningGraph
from abot_core.graph import Scene, describe_graph
from abot_core.resources import ROOT


@pytest.fixture(scope="session", autouse=True)
def ros():
    pytest.importorskip("rclpy")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ROS_PYTHON_CHECK_FIELDS", "1")
        provide_interfaces()
        patch.setenv("PYTHONPATH", str(Path(__file__).parent), prepend=os.pathsep)
        yield


@pytest.fixture(scope="session")
def patient(tmp_path_factory):
    """Copies a shipped robot file, with watchdogs that a busy machine does not set off."""

    def copy(name, timeout=0.5, **base):
        folder, path = ROOT / "config" / "robots", tmp_path_factory.mktemp("robot") / "robot.yaml"
        robot = (yaml := YAML(typ="safe")).load(folder / f"{name}.yaml")
        robot["urdf"] = str(folder / robot["urdf"])
        robot.setdefault("safety", {})["timeout"] = timeout
        robot.get("base", {}).update(base)
        yaml.dump(robot, path)
        return str(path)

    return copy


@pytest.fixture(scope="session")
def scripted_nodes(patient):
    """The graph of a simulated task, with a scripted policy that was made for `made_for`."""

    def nodes(robot="sim_mobile", task="fetch", made_for=None):
        graph = describe_graph(patient(robot), made_for or robot, scene=Scene(task))
        scripted = ("policy_node", "sim_robot")
        return [replace(n, package="scripted") if n.name in scripted else n for n in graph]

    return nodes


@pytest.fixture(scope="class")
def stack():
    """Ends what a class of tests has started, which shares a private domain."""
    with ExitStack() as stack:
        stack.enter_context(private_network())
        yield stack


@pytest.fixture(scope="class")
def start(stack):
    """Starts a graph, and returns it with a probe once it is active."""

    def start(nodes):
        graph = stack.enter_context(closing(RunningGraph(nodes, echo=True)))
        probe = stack.enter_context(closing(Probe(graph.check)))
        probe.client.connect(PATIENCE)
        return graph, probe

    return start


@pytest.fixture(scope="class")
def new_probe(stack):
    return lambda: stack.enter_context(closing(Probe()))
