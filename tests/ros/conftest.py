"""Real nodes as separate processes, in a private domain on loopback."""

import os
from collections import defaultdict
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from abot_cli.interfaces import provide_interfaces
from abot_cli.network import private_network
from abot_cli.running_graph import RunningGraph
from abot_core.graph import Scene, describe_graph
from abot_core.robot import load_robot
from abot_core.sensors import header_stamp

PATIENCE = 90


class Probe:
    """A task client that also records what sim_mobile is sent and what it senses."""

    def __init__(self, *watchers):
        from geometry_msgs.msg import TwistStamped
        from nav_msgs.msg import Odometry
        from rclpy.qos import QoSProfile
        from sensor_msgs.msg import JointState
        from tf2_msgs.msg import TFMessage
        from trajectory_msgs.msg import JointTrajectory

        from abot_policy.task_client import TaskClient

        self.robot = robot = load_robot("sim_mobile")
        self.client = TaskClient(*watchers)
        self.close = self.client.close
        self.seen = defaultdict(list)
        for name, kind, topic in [
            ("twist", TwistStamped, robot.base.topic),
            ("arm", JointTrajectory, robot.groups[0].topic),
            ("gripper", JointTrajectory, robot.grippers[0].topic),
            ("odometry", Odometry, robot.base.odometry),
            ("joints", JointState, robot.joint_states[0]),
            ("tf", TFMessage, "/tf"),
        ]:
            qos = QoSProfile(depth=1 if name == "tf" else 1000)
            self.client.node.create_subscription(kind, topic, self.seen[name].append, qos)

    def until(self, done):
        assert self.client.wait(done, PATIENCE)

    def forget(self):
        for messages in self.seen.values():
            messages.clear()

    def twists(self):
        return np.array([(m.twist.linear.x, m.twist.angular.z) for m in self.seen["twist"]])

    def positions(self, group):
        names = [joint.name for joint in group.joints]
        rows = [[m.position[m.name.index(name)] for name in names] for m in self.seen["joints"]]
        return np.array(rows)

    def distance(self):
        points = [(m.pose.pose.position.x, m.pose.pose.position.y) for m in self.seen["odometry"]]
        return np.linalg.norm(np.diff(points, axis=0), axis=1).sum()

    def moving(self):
        return len(self.seen["twist"]) > 25 and len(self.seen["arm"]) > 1

    def assert_comes_to_rest(self):
        """Wait for 30 sensor messages in a row without motion, and without any new command."""

        def commands():
            return len(self.seen["twist"]) + len(self.seen["arm"])

        before, since = commands(), len(self.seen["joints"])

        def rested():
            nonlocal before, since
            count = len(self.seen["joints"])
            if commands() != before:
                before, since = commands(), count
            if count < since + 30:
                return False
            twists = [m.twist.twist for m in self.seen["odometry"][-30:]]
            base = max(max(abs(t.linear.x), abs(t.angular.z)) for t in twists)
            recent = self.positions(self.robot.groups[0])[-30:]
            return base < 0.02 and np.ptp(recent, axis=0).max() < 0.01

        self.until(rested)

    def assert_commands_respect_limits(self):
        base, twists, dt = self.robot.base, self.twists(), 1 / self.robot.rate
        gaps = np.diff([header_stamp(m) for m in self.seen["twist"]]) / 1e9
        allowed = np.outer(np.maximum(gaps, 0.02), (base.acceleration, base.turn_acceleration))
        assert (np.abs(twists) <= np.array([base.speed, base.turn_rate]) + 1e-9).all()
        assert (np.abs(np.diff(twists, axis=0)) <= allowed + 1e-9)[gaps <= 0.5].all()
        assert not twists[-1].any()
        for group in self.robot.groups + self.robot.grippers:
            for message in self.seen[group.name]:
                assert not any(message.points[-1].velocities)
                paths = np.array([point.positions for point in message.points]).T
                for joint, path in zip(group.joints, paths, strict=True):
                    speed = np.append(np.diff(path) / dt, 0)
                    assert joint.min - 1e-6 <= path.min() <= path.max() <= joint.max + 1e-6
                    assert (np.abs(speed) <= joint.speed + 1e-6).all()
                    assert (np.abs(np.diff(speed)) <= joint.acceleration * dt + 1e-6).all()


@pytest.fixture(scope="session", autouse=True)
def ros():
    pytest.importorskip("rclpy")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ROS_PYTHON_CHECK_FIELDS", "1")
        provide_interfaces()
        patch.setenv("PYTHONPATH", str(Path(__file__).parent), prepend=os.pathsep)
        yield


@pytest.fixture(scope="session")
def scripted_nodes():
    """The graph of a simulated task, with a scripted policy that was made for `made_for`."""

    def nodes(robot="sim_mobile", task="fetch", made_for=None):
        graph = describe_graph(robot, made_for or robot, scene=Scene(task))
        return [replace(n, package="scripted") if n.name == "policy_node" else n for n in graph]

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
