"""recorder_node: writes the robot's and the policy's topics to a bag. No node depends on it."""

import sys
import time
from collections import Counter
from functools import partial
from pathlib import Path
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rclpy.clock import Clock, ClockType
from rclpy.event_handler import SubscriptionEventCallbacks
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy
from rclpy.serialization import serialize_message
from rosgraph_msgs import msg as rosgraph
from std_msgs.msg import UInt64

from abot_core import graph
from abot_core.bags.writer import BagWriter
from abot_core.errors import AbotError
from abot_core.grid import SECOND
from abot_core.robot import load_robot
from abot_core.wire import recycle_buffers
from robot_drivers import polled
from robot_drivers.messages import LATCHED, RELIABLE, header
from robot_drivers.recorded_topics import definitions, listed_topics, recorded_topics
from robot_drivers.spin import spin
from robot_drivers.wiring import type_name

_BATCH, _FLUSH, _DIAGNOSIS, _LINGER = 0.02, 0.25, 1.0, 0.5
"""Seconds between batches, flushes and diagnostics, and for which it records a stopping robot."""
_SILENCE = 10.0
"""Seconds after which a sensor without a message is reported."""


class RecorderNode(Node):  # type: ignore[misc]
    """Takes undecoded messages in batches, and logs each at the ROS time of its arrival.

    With `lockstep`, a simulator sends an instant's messages and then that instant on /clock. It
    goes on once the count on `graph.RECORDED` has reached the number of all that it has sent.
    With `topics`, it records those in place of a robot's.
    """

    def __init__(self) -> None:
        super().__init__("recorder_node")
        recycle_buffers()
        path = Path(self.declare_parameter("bag", "").value or graph.new_recording())
        self._lockstep = self.declare_parameter("lockstep", False).value
        self._sim_time = self.get_parameter("use_sim_time").value
        self._lost = Counter[str]()
        self._count = self._latest = 0
        self._held: list[tuple[int, str, bytes]] = []
        self._failed = False
        if any(listed := self.declare_parameter("topics", [""]).value):
            topics, sensors = listed_topics(listed), []
        else:
            robot = load_robot(self.declare_parameter("robot", "").value)
            topics = recorded_topics(robot, lossless=self._lockstep)
            sensors = [*(camera.topic for camera in robot.cameras), *robot.joint_states]
            sensors += [robot.base.odometry] if robot.base else []
        self._heard = dict.fromkeys(map(self.resolve_topic_name, sensors), time.monotonic())
        topics = {self.resolve_topic_name(name): topic for name, topic in topics.items()}
        types = definitions(type_name(kind) for kind, _ in topics.values())
        self._bag = BagWriter(path, compress=self._lockstep)
        self._inputs = {}
        for topic, (kind, qos) in topics.items():
            latched = qos.durability == DurabilityPolicy.TRANSIENT_LOCAL
            self._bag.add(topic, type_name(kind), types, latched)
            # DDS counts what a latched topic said before we came as lost.
            on_lost = None if latched else partial(self._on_lost, topic)
            events = SubscriptionEventCallbacks(message_lost=on_lost)
            self._inputs[topic] = polled.subscribe(
                self, kind, topic, qos, raw=True, event_callbacks=events
            )
        timers = {_FLUSH: self._bag.flush, _DIAGNOSIS: self._diagnose}
        if self._lockstep:
            self._bag.add("/clock", name := type_name(rosgraph.Clock), definitions([name]))
            self.create_subscription(rosgraph.Clock, "/clock", self._on_clock, RELIABLE)
            del timers[_DIAGNOSIS]
        else:
            timers[_BATCH] = self._batch
        for period, work in timers.items():
            steady = Clock(clock_type=ClockType.STEADY_TIME)
            self.create_timer(period, partial(self._guarded, work), clock=steady)
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", RELIABLE)
        # Made last, so that others can tell from it that the subscriptions exist.
        self._recorded = self.create_publisher(UInt64, graph.RECORDED, LATCHED)
        self.get_logger().info(f"Recording to {path}")

    def destroy_node(self) -> None:
        """Record the robot's braking, and finish the bag."""
        try:
            end = time.monotonic() + _LINGER
            while not (self._failed or self._lockstep) and time.monotonic() < end:
                time.sleep(_BATCH)
                self._batch()
            self._write(self._held)
        finally:
            self._bag.close()
            super().destroy_node()
        if self._lost:
            self.get_logger().warning(f"{self._bag.path} is incomplete. {self._losses()}")
        self.get_logger().info(f"{self._bag.path} holds {self._count} messages.")

    def _batch(self) -> None:
        now = self.get_clock().now().nanoseconds
        taken = self._held + self._take(now if self._sim_time else None)
        # One that came during the batch waits, since an earlier one may be in a queue already read.
        self._held = [message for message in taken if now < message[0] < now + SECOND]
        self._write([message for message in taken if not now < message[0] < now + SECOND])

    def _on_clock(self, clock: Any) -> None:
        now = clock.clock.sec * SECOND + clock.clock.nanosec
        batch = [(now, "/clock", serialize_message(clock)), *self._take(now)]
        self._guarded(partial(self._write, batch))
        self._recorded.publish(UInt64(data=self._count))

    def _take(self, instant: int | None) -> list[tuple[int, str, bytes]]:
        messages = []
        for topic, subscription in self._inputs.items():
            taken = polled.take(subscription)
            if taken and topic in self._heard:
                self._heard[topic] = time.monotonic()
            if len(taken) == subscription.qos_profile.depth:
                self._lose(topic, 1)  # The queue has overflowed, and DDS does not say by how many.
            for data, info in taken:
                arrival = info["received_timestamp"] or time.time_ns()  # Not every RMW sets it.
                messages.append((arrival if instant is None else instant, topic, data))
        return messages

    def _write(self, messages: list[tuple[int, str, bytes]]) -> None:
        for arrival, topic, data in sorted(messages, key=lambda message: message[0]):
            if not self._latest - SECOND < arrival < self._latest:  # Only a jump of time goes back.
                self._latest = arrival
            self._bag.write(topic, self._latest, data)
            self._count += 1

    def _guarded(self, work: Any) -> None:
        try:
            work()
        except AbotError as error:
            self._failed, self._held = True, []
            self._diagnose(reason := f"The recording has stopped. {error}")
            raise AbotError(reason) from error

    def _on_lost(self, topic: str, event: Any) -> None:
        self._lose(topic, event.total_count_change)

    def _lose(self, topic: str, count: int) -> None:
        self._lost[topic] += count
        self.get_logger().warning(self._losses(), throttle_duration_sec=5.0)

    def _losses(self) -> str:
        counts = ", ".join(f"{count} on {topic}" for topic, count in self._lost.items())
        return f"Messages were lost: at least {counts}. See docs/recording.md."

    def _diagnose(self, failure: str = "") -> None:
        status = DiagnosticStatus(name=self.get_fully_qualified_name())
        status.message = f"{self._count} messages in {self._bag.path}"
        if failure:
            status.level, status.message = DiagnosticStatus.ERROR, failure
        elif silent := [t for t, at in self._heard.items() if time.monotonic() - at > _SILENCE]:
            status.level = DiagnosticStatus.WARN
            status.message = f"Nothing is being recorded from {', '.join(silent)}."
            self.get_logger().warning(status.message, throttle_duration_sec=_SILENCE)
        elif self._lost:
            status.level, status.message = DiagnosticStatus.WARN, self._losses()
        now = header(self.get_clock().now().nanoseconds)
        self._diagnostics.publish(DiagnosticArray(header=now, status=[status]))


if __name__ == "__main__":
    try:
        spin(RecorderNode, images=True)
    except AbotError as error:
        sys.exit(f"[FATAL] recorder_node: {error}")
