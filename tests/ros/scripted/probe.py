"""Watches sim_mobile from outside the graph."""

import time
from collections import defaultdict

import numpy as np

from abot_core.motion import Motion
from abot_core.robot import load_robot
from abot_core.sensors import header_stamp

PATIENCE = 90


class Probe:
    """A task client that also records what sim_mobile is sent and what it senses."""

    def __init__(self, *watchers):
        from diagnostic_msgs.msg import DiagnosticArray
        from geometry_msgs.msg import TwistStamped
        from nav_msgs.msg import Odometry
        from rclpy.qos import QoSProfile
        from sensor_msgs.msg import JointState
        from std_msgs.msg import Bool, String
        from tf2_msgs.msg import TFMessage
        from trajectory_msgs.msg import JointTrajectory

        from abot_msgs.msg import ActionChunk, SentCommand
        from abot_policy.task_client import TaskClient

        self.robot = robot = load_robot("sim_mobile")
        self.client = TaskClient(*watchers)
        self.close = self.client.close
        self.seen, self.arrived = defaultdict(list), defaultdict(list)
        for name, kind, topic in [
            ("twist", TwistStamped, robot.base.topic),
            ("arm", JointTrajectory, robot.groups[0].topic),
            ("gripper", JointTrajectory, robot.grippers[0].topic),
            ("odometry", Odometry, robot.base.odometry),
            ("joints", JointState, robot.joint_states[0]),
            ("tf", TFMessage, "/tf"),
            ("chunks", ActionChunk, "abot/chunk"),
            ("sent", SentCommand, "abot/sent"),
            ("diagnostics", DiagnosticArray, "/diagnostics"),
        ]:
            qos = QoSProfile(depth=1 if name == "tf" else 1000)
            self.client.node.create_subscription(kind, topic, self._keeper(name), qos)
        self._faults = self.client.node.create_publisher(String, "sim/fault", 10)
        self._button = self.client.node.create_publisher(Bool, robot.safety.emergency_stop, 10)

    def _keeper(self, name):
        def keep(message):
            self.seen[name].append(message)
            self.arrived[name].append(time.time_ns())

        return keep

    def fault(self, name):
        """See scripted/sim_robot.py."""
        self._faults.publish(self._faults.msg_type(data=name))

    def press(self, pressed=True):
        self._button.publish(self._button.msg_type(data=pressed))

    def diagnosed(self, node):
        """The latest figures of a node."""
        statuses = (message.status[0] for message in reversed(self.seen["diagnostics"]))
        latest = next((status for status in statuses if status.name == f"/{node}"), None)
        return {"": latest.message, **{v.key: v.value for v in latest.values}} if latest else {}

    def idle_steps(self):
        """Steps without an action for base or arm, from the first with one to the last."""
        busy = [header_stamp(report) for report in self.seen["sent"] if not report.idle]
        idle = {header_stamp(report) for report in self.seen["sent"] if report.idle}
        return sum(min(busy) < stamp < max(busy) for stamp in idle if busy)

    def until(self, done):
        assert self.client.wait(done, PATIENCE)

    def forget(self):
        for messages in (*self.seen.values(), *self.arrived.values()):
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
        base, twists = self.robot.base, self.twists()
        gaps = np.diff([header_stamp(m) for m in self.seen["twist"]]) / 1e9
        allowed = np.outer(gaps, (base.acceleration, base.turn_acceleration))
        assert (np.abs(twists) <= np.array([base.speed, base.turn_rate]) + 1e-9).all()
        assert (np.abs(np.diff(twists, axis=0)) <= allowed + 1e-9)[gaps <= 0.5].all()
        assert not twists[-1].any()
        for group in self.robot.groups + self.robot.grippers:
            for message in self.seen[group.name]:
                assert not any(message.points[-1].velocities)
                motion = motion_of(message)
                times = range(max(motion.times[0], motion.end - 2 * 10**9), motion.end, 10**7)
                paths = np.array([motion.at(time)[0] for time in times]).T
                for joint, path in zip(group.joints, paths, strict=True):
                    speed = np.append(np.diff(path) / 0.01, 0)
                    assert joint.min - 1e-3 <= path.min() <= path.max() <= joint.max + 1e-3
                    assert (np.abs(speed) <= joint.speed + 1e-5).all()
                    assert (np.abs(np.diff(speed)) <= joint.acceleration * 0.01 + 1e-4).all()


def motion_of(trajectory):
    """The spline that a controller runs for a JointTrajectory."""
    points = trajectory.points
    times = [point.time_from_start.sec * 10**9 + point.time_from_start.nanosec for point in points]
    return Motion(
        header_stamp(trajectory) + np.array(times),
        np.array([point.positions for point in points]),
        np.array([point.velocities for point in points]),
    )


def transition(probe, node, name):
    from lifecycle_msgs.msg import Transition
    from lifecycle_msgs.srv import ChangeState

    client = probe.client.node.create_client(ChangeState, f"{node}/change_state")
    probe.until(client.service_is_ready)
    wanted = Transition(id=getattr(Transition, f"TRANSITION_{name}"))
    answer = client.call_async(ChangeState.Request(transition=wanted))
    probe.until(answer.done)
    probe.client.node.destroy_client(client)
    return answer.result().success


def ready(probe):
    """Wait until no node has a problem, with a clean record."""
    probe.forget()
    probe.until(lambda: probe.diagnosed("policy_node").get("") == "OK")
    probe.forget()
    return probe
