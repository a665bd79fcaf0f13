"""Listens to a robot's topics for a while. It subscribes, and makes no publisher or client."""

import os
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import partial
from typing import Any

import rclpy
from nav_msgs.msg import Odometry
from rclpy.exceptions import InvalidTopicNameException
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.signals import SignalHandlerOptions
from rclpy.validate_topic_name import validate_topic_name
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool

from abot_cli.processes import deferred_interrupts
from abot_core.errors import AbotError
from abot_core.robot import Robot
from abot_core.sensors import header_stamp, joint_positions
from abot_core.watchdog import AwakeClock
from robot_drivers.camera_node import image_type
from robot_drivers.dds import choose_transport
from robot_drivers.wiring import type_name

LISTENING = QoSProfile(depth=100, reliability=ReliabilityPolicy.BEST_EFFORT)
_DISCOVERY = 3.0


@dataclass
class Trace:
    """The messages of one topic or one joint. Of those that repeat a stamp, the first counts."""

    heard: list[float] = field(default_factory=list)
    """Seconds on a clock that leaves out this process's own stalls."""
    stamps: list[int] = field(default_factory=list)
    received: list[int] = field(default_factory=list)
    """Like `stamps` in ns, on this machine's clock."""
    repeats: int = 0
    latest: Any = None


class Survey:
    """What was heard from `began` to `ended` (as in `Trace.heard`), which took `seconds`."""

    def __init__(self, robot: Robot, node: Any) -> None:
        self.robot, self.node, self.clock = robot, node, AwakeClock()
        self.kinds = {camera.topic: image_type(camera) for camera in robot.cameras}
        self.kinds |= dict.fromkeys(robot.joint_states, JointState)
        self.kinds |= {robot.base.odometry: Odometry} if robot.base else {}
        self.topics: defaultdict[str, Trace] = defaultdict(Trace)
        self.joints: defaultdict[str, Trace] = defaultdict(Trace)
        self.pressed = False
        self.began = self.ended = self.seconds = 0.0

    def listen(self, spin: Callable[[float, Callable[[], bool]], None], seconds: float) -> None:
        """Wait for discovery, and then record. `spin` takes seconds, and what ends it sooner."""
        for topic, kind in self.kinds.items():
            self.node.create_subscription(kind, topic, partial(self._hear, topic), LISTENING)
        spin(_DISCOVERY, lambda: len(self.topics) == len(self.kinds))
        spin(0.5, lambda: False)
        for publisher in self.publishers(topic := self.robot.safety.emergency_stop):
            if publisher.topic_type == type_name(Bool):
                offered = publisher.qos_profile
                qos = QoSProfile(
                    depth=10, reliability=offered.reliability, durability=offered.durability
                )
                self.node.create_subscription(Bool, topic, self._hear_stop, qos)
        self.topics.clear()
        self.joints.clear()
        self.began, self.seconds = self.clock(), seconds
        spin(seconds, lambda: False)
        self.ended = self.clock()

    def publishers(self, topic: str) -> list[Any]:
        """The endpoints that publish `topic`."""
        return list(self.node.get_publishers_info_by_topic(self._resolved(topic)))

    def subscribers(self, topic: str) -> list[Any]:
        """The endpoints of other nodes that subscribe to `topic`."""
        found = self.node.get_subscriptions_info_by_topic(self._resolved(topic))
        return [endpoint for endpoint in found if endpoint.node_name != self.node.get_name()]

    def near(self, topic: str, kind: str, endpoints: Callable[[str], list[Any]]) -> list[str]:
        """Topics with `endpoints` that may be meant: those of the type `kind`, or named alike."""
        topic, listed = self._resolved(topic), self.node.get_topic_names_and_types()
        types = {name: found for name, found in listed if name != topic and endpoints(name)}
        typed = [name for name in types if kind in types[name]]
        alike = get_close_matches(topic, typed, 6, 0) + get_close_matches(topic, types, 3, 0.8)
        return list(dict.fromkeys(alike))

    def _resolved(self, topic: str) -> str:
        return topic if topic.startswith("/") else f"/{topic}"

    def _hear(self, topic: str, message: Any) -> None:
        stamp, heard, received = header_stamp(message), self.clock(), time.time_ns()
        found = [(self.topics[topic], message)]
        if isinstance(message, JointState):
            found += [(self.joints[name], at) for name, at in joint_positions(message).items()]
        for trace, value in found:
            trace.latest = value
            if stamp and trace.stamps and stamp == trace.stamps[-1]:
                trace.repeats += 1
            else:
                trace.heard.append(heard)
                trace.stamps.append(stamp)
                trace.received.append(received)

    def _hear_stop(self, message: Any) -> None:
        self.pressed = message.data


@contextmanager
def surveyed(robot: Robot, seconds: float) -> Iterator[Survey]:
    """Listen for `seconds`, and stay on the graph for questions about it."""
    choose_transport(images=True)
    with ExitStack() as stack:
        interrupt = stack.enter_context(deferred_interrupts())
        context = rclpy.Context()
        rclpy.init(args=[], context=context, signal_handler_options=SignalHandlerOptions.NO)
        stack.callback(rclpy.shutdown, context=context)
        node = rclpy.create_node(
            f"abot_doctor_{os.getpid()}",
            context=context,
            enable_rosout=False,
            start_parameter_services=False,
        )
        stack.callback(node.destroy_node)
        executor = SingleThreadedExecutor(context=context)
        stack.callback(executor.shutdown)
        executor.add_node(node)
        survey = Survey(robot, node)
        node.create_timer(0.02, survey.clock.tick)

        def spin(seconds: float, done: Callable[[], bool]) -> None:
            deadline = time.monotonic() + seconds
            while time.monotonic() < deadline and not done():
                interrupt()
                executor.spin_once()

        commanded = [part.topic for part in (*robot.parts, robot.base) if part]
        for topic in (*survey.kinds, *commanded, robot.safety.emergency_stop):
            try:
                validate_topic_name(topic)
            except InvalidTopicNameException as error:
                raise AbotError(f"'{topic}' is no topic name. {error}".splitlines()[0]) from error
        survey.listen(spin, seconds)
        yield survey
