"""The recorder and viz_node beside a running graph, and bags of demonstrations."""

import os
import signal
import subprocess
import sys
import time
from dataclasses import replace

import numpy as np
import pytest

from abot_cli.collect_bags import collect_bags
from abot_core import graph
from abot_core.bags.marks import Marking
from abot_core.bags.reader import Bag
from abot_core.bags.steps import Step, Steps
from abot_core.errors import AbotError
from abot_core.grid import SECOND
from abot_core.robot import load_robot
from abot_core.sensors import header_stamp
from abot_sim.demonstration import demonstrate
from abot_sim.env import Env
from abot_sim.seeds import demonstration_seed


def test_a_collected_bag_holds_the_steps_of_plain_collection(tmp_path):
    path, env = collect_bags("fetch", 2, 3, tmp_path, 1, lambda done: None), Env("fetch")
    with Bag(path) as bag:
        events = iter(list(Steps(bag, load_robot("sim_mobile"), Marking(), "commands")))
    for index in range(2):
        plain = demonstrate(env, demonstration_seed(3, index, 0))
        steps = []
        while isinstance(event := next(events), Step):
            steps.append(event)
        seen = [step.sample.inputs.observation() for step in steps]
        assert event.instruction == plain.instruction
        assert [step.expert for step in steps] == plain.expert.tolist()
        assert not plain.expert.all()
        assert np.allclose([step.action for step in steps], plain.action, atol=1e-6)
        assert np.allclose([observation.state for observation in seen], plain.state, atol=5e-3)
        for name, frames in plain.images.items():
            assert (np.array([o.images[name] for o in seen]) != frames).mean() < 0.002
    env.close()
    with pytest.raises(AbotError, match="not an empty folder"):
        collect_bags("fetch", 1, 4, tmp_path, 1, lambda done: None)


def test_definitions_have_the_hashes_that_ros_gives_them():
    import json
    from pathlib import Path

    import abot_msgs
    from robot_drivers.recorded_topics import definitions

    share = Path(abot_msgs.__path__[0]).parents[1] / "share"
    built = json.loads((share / "abot_msgs/msg/Dream.json").read_text())["type_hashes"]
    store = definitions(["abot_msgs/msg/Dream"])
    assert all(store.hash_rihs01(t["type_name"]) == t["hash_string"] for t in built)


class TestBesideAGraph:
    """In order: the last test kills the recorder and viz_node."""

    @pytest.fixture(scope="class")
    @staticmethod
    def running(start, patient, tmp_path_factory):
        robot, bag = patient("sim_mobile", timeout=2), tmp_path_factory.mktemp("bag")
        nodes = graph.describe_graph(robot, "sim_mobile", scene=graph.Scene("fetch"), record=bag)
        scripted = [replace(n, package="scripted") if n.name == "policy_node" else n for n in nodes]
        return *start([*scripted, graph.describe_viz(robot)]), bag

    def test_viz_node_takes_only_what_a_viewer_needs(self, running):
        from sensor_msgs.msg import Image
        from visualization_msgs.msg import MarkerArray

        probe, pictures, markers = running[1], [], {}
        node = probe.client.node

        def inputs():
            return {
                name for name, _ in node.get_subscriber_names_and_types_by_node("viz_node", "/")
            }

        def keep(array):
            markers.update({marker.ns: marker for marker in array.markers if marker.points})
            markers["text"] = array.markers[0].text

        probe.until(lambda: "viz_node" in node.get_node_names())
        assert not inputs()
        viewers = [node.create_subscription(MarkerArray, graph.VIZ_MARKERS, keep, 5)]
        probe.client.start("steady ü", 600, seed=77)
        probe.until(lambda: "base path" in markers and "running" in markers["text"])
        assert markers["text"].startswith("steady ?")
        assert markers["tool gripper"].colors[-1].r == 1
        assert "/abot/dream" not in inputs()
        viewers.append(node.create_subscription(Image, graph.VIZ_DREAM, pictures.append, 5))
        probe.until(lambda: pictures)
        for viewer in viewers:
            node.destroy_subscription(viewer)
        probe.until(lambda: not inputs())

    def test_a_kill_costs_the_last_second_at_most_and_the_robot_goes_on(self, running, capfd):
        nodes, probe, path = running
        probe.forget()
        probe.until(lambda: probe.diagnosed("recorder_node"))  # It is not stalled just now.
        killed = time.time_ns()
        for name in ("recorder_node", "viz_node"):
            nodes.processes[name].kill()
        steps = probe.client.feedback.steps
        probe.until(lambda: probe.client.feedback.steps > steps + 10)
        result = probe.client.follow(stop=lambda: True)
        assert result.outcome == result.CANCELED
        assert "NOT RECORDING" in capfd.readouterr().err
        with pytest.raises(AbotError, match="recorder_node ended"):
            nodes.finish()
        with Bag(path) as bag:
            assert not bag.finished
            for topic in (graph.CHUNK, graph.DREAM, graph.SENT, graph.STEP, "/cmd_vel", "/tf"):
                assert bag.has(topic)
            assert 77 in {status.seed for _, _, status in bag.messages(["/abot/status"])}
            assert next(bag.messages(["/abot/step"]))[2].number == 0
            stamps = [header_stamp(joints) for _, _, joints in bag.messages(["/joint_states"])]
            assert stamps[-1] > killed - SECOND


class TestTeleoperation:
    def test_typed_lines_mark_episodes(self, stack, tmp_path):
        options = ["--robot", "sim_arm", "--no-sim", "--out", tmp_path]
        pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        command = [sys.executable, "-m", "abot_cli", "record", *options]
        process = stack.enter_context(subprocess.Popen(command, start_new_session=True, **pipes))
        stack.callback(process.kill)
        process.stdin.write("\nlift it\n\n\ndrop it\n\n")
        process.stdin.close()
        assert any("Episode 3 has ended" in line for line in process.stderr)
        os.killpg(process.pid, signal.SIGINT)
        assert process.wait(60) == 0
        with Bag(tmp_path) as bag:
            marks = [mark.data for _, _, mark in bag.messages(["/abot/episode"])]
            assert bag.finished
            assert marks == ["lift it", "", "lift it", "drop it", ""]
