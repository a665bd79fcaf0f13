"""The shipped checkpoint's run is recorded, and then replayed beside the live executors."""

import json
import re
import runpy
from contextlib import closing, suppress
from pathlib import Path

import pytest

from abot_cli.processes import stop
from abot_cli.running_graph import RunningGraph
from abot_core import graph
from abot_core.bags.reader import Bag
from abot_policy.replay.viewer import REMAPPINGS, describe_recorder


class TestBesideTheRobot:
    def test_the_chunks_come_again_and_reach_only_a_viewer(self, start, patient, tmp_path):
        from rclpy.node import NodeNameNonExistentError
        from sensor_msgs.msg import Image
        from visualization_msgs.msg import MarkerArray

        bag, out, robot = tmp_path / "bag", tmp_path / "report.html", patient("sim_mobile", 2)
        nodes = graph.describe_graph(robot, "demo", scene=graph.Scene("fetch"), record=bag)
        live, probe = start(nodes)
        node, client = probe.client.node, probe.client
        for seed, steps in ((2**62 + 1, 14), (7, 6)):
            client.start("put the red cube in the bin", 600, seed)
            client.follow(stop=lambda steps=steps: client.feedback.steps > steps)
            assert client.feedback.progress == -1
        probe.assert_comes_to_rest()
        stop([live.processes["recorder_node"]])
        chunks = len(probe.seen["chunks"])
        probe.forget()

        pictures, markers = [], []
        node.create_subscription(Image, REMAPPINGS[graph.VIZ_DREAM], pictures.append, 50)
        node.create_subscription(MarkerArray, REMAPPINGS[graph.VIZ_MARKERS], markers.append, 50)
        parameters = {"bag": str(bag), "checkpoint": "demo", "out": str(out), "viewers": 2}
        nodes = [graph.NodeSpec("abot_policy", "replay_node", parameters)]
        with closing(RunningGraph([describe_recorder(tmp_path / "shown"), *nodes], True)) as replay:
            process = replay.processes["replay_node"]
            published = {}

            def ended():
                with suppress(NodeNameNonExistentError):
                    published.update(node.get_publisher_names_and_types_by_node("replay_node", "/"))
                return process.poll() is not None

            probe.until(ended)
        assert process.returncode == 0
        assert published.keys() - {"/rosout", "/parameter_events"} == {
            f"/abot_replay/{name}" for name in ("dream", "markers", "tf")
        }
        assert not any(probe.seen[name] for name in ("twist", "arm", "gripper", "chunks", "sent"))
        assert pictures
        with Bag(tmp_path / "shown") as shown:
            assert shown.finished
            assert {topic for topic, _, _ in shown.messages(shown.topics)} == {
                f"/abot_replay/{name}" for name in ("dream", "markers", "tf")
            }
        assert any(m.ns == "tool path" and m.points for array in markers for m in array.markers)

        data = json.loads(re.search('application/json">(.*?)</script>', out.read_text())[1])
        summary = data["summary"]
        assert (summary["episodes"], summary["notes"]) == (2, [])
        assert summary["checkpoints"][0]["identical_chunks"] == summary["recorded_chunks"] == chunks
        assert chunks >= 4
        assert 0 < summary["recorded_inference"]["median"] <= summary["recorded_latency"]["median"]


def test_the_launch_file_starts_no_executor():
    pytest.importorskip("launch_ros")
    from launch import LaunchContext

    context = LaunchContext()
    context.launch_configurations.update(bag="bag", checkpoint="demo", rviz="true", record="true")
    file = runpy.run_path(Path(__file__).parents[2] / "launch" / "replay.launch.py")
    *declarations, start = file["generate_launch_description"]().entities
    for declaration in declarations:
        declaration.execute(context)
    started = [node.node_executable for node in start.execute(context)]
    assert started == ["rviz2", "recorder_node", "replay_node"]
