"""viz_node: the policy's dreams, plans and status as standard messages. No node depends on it."""

import math
from typing import Any

import numpy as np
from nav_msgs.msg import Odometry
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import Image
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import MarkerArray

from abot_core import embodiment, graph
from abot_core.errors import AbotError
from abot_core.grid import Grid
from abot_core.robot import load_robot
from abot_core.sensors import header_stamp
from abot_core.timeline import read_plan
from abot_msgs.msg import ActionChunk, Dream, Observation, PolicyStatus, Step, Stop
from abot_policy.viz.live_dreams import LiveDreams
from abot_policy.viz.markers import BASE_FRAME, VIEW_FRAME, draw, transform
from abot_policy.viz.preview import Preview
from robot_drivers import polled
from robot_drivers.messages import LATCHED, RELIABLE, image_message
from robot_drivers.spin import spin

_PERIOD = 0.1
_STATES = {
    getattr(PolicyStatus, s): s.lower() for s in ("INACTIVE", "IDLE", "PREPARING", "RUNNING")
}
_PASSIVE, _NEWEST = (QoSProfile(depth=n, reliability=ReliabilityPolicy.BEST_EFFORT) for n in (8, 1))


class VizNode(Node):  # type: ignore[misc]
    """Subscribes to an input only while somebody subscribes to what is drawn from it."""

    def __init__(self) -> None:
        super().__init__("viz_node")
        self._robot = robot = load_robot(self.declare_parameter("robot", "").value)
        self._grid, self._channels = Grid(robot.rate), robot.embodiment.channel_names
        self._preview, self._dreams = Preview(robot), LiveDreams(robot.rate)
        self._status: Any = None
        self._observation: Any = None
        self._stop = self._parent = ""
        self._pose: embodiment.Floats = np.zeros(3)
        self._pictures = self.create_publisher(Image, graph.VIZ_DREAM, 2)
        self._markers = self.create_publisher(MarkerArray, graph.VIZ_MARKERS, 2)
        self._tf = self.create_publisher(TFMessage, "/tf", RELIABLE)
        self._static = self.create_publisher(TFMessage, "/tf_static", LATCHED)
        pictures, markers = [self._pictures], [self._markers]
        self._inputs = {
            graph.STATUS: (PolicyStatus, LATCHED, self._on_status, pictures + markers),
            graph.STOP: (Stop, RELIABLE, self._on_stop, markers),
            graph.OBSERVATION: (Observation, _PASSIVE, self._on_observation, pictures + markers),
            graph.CHUNK: (ActionChunk, RELIABLE, self._on_chunk, pictures + markers),
            graph.STEP: (Step, RELIABLE, lambda m: self._show(self._dreams.step(m)), pictures),
            graph.DREAM: (Dream, RELIABLE, lambda m: self._show(self._dreams.dream(m)), pictures),
        }
        if robot.base:
            self._inputs[robot.base.odometry] = Odometry, _NEWEST, self._on_odometry, markers
        else:
            self._attach(self._preview.root)
        self._subscribed: dict[str, Any] = {}
        self.create_timer(_PERIOD, self._tick, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def _tick(self) -> None:
        for topic, (kind, qos, callback, outputs) in self._inputs.items():
            if any(output.get_subscription_count() for output in outputs):
                if topic not in self._subscribed:
                    self._subscribed[topic] = polled.subscribe(self, kind, topic, qos)
                for message, _ in polled.take(self._subscribed[topic]):
                    try:
                        callback(message)
                    except AbotError as error:
                        self.get_logger().warning(str(error), throttle_duration_sec=5.0)
            elif topic in self._subscribed:
                self.destroy_subscription(self._subscribed.pop(topic))
        if self._markers.get_subscription_count():
            self._draw()

    def _draw(self) -> None:
        outlook, lines, mobile = None, ["waiting for the policy"], bool(self._robot.base)
        if seen := self._observation:
            step = self._grid.index(header_stamp(seen))
            outlook = self._preview.outlook(step, np.array(seen.state), self._pose)
        if (status := self._status) and self.count_publishers(graph.STATUS):
            lines = [status.instruction, _STATES.get(status.state, ""), self._stop]
        if mobile:
            self._tf.publish(transform(self._now(), VIEW_FRAME, BASE_FRAME, self._pose))
        self._markers.publish(draw(outlook, mobile, lines))

    def _on_status(self, status: Any) -> None:
        self._status = status
        if status.task_id != self._preview.timeline.task:
            self._preview.timeline.follow(status.task_id)
            self._dreams = LiveDreams(self._robot.rate, status.task_id)
            self._stop = "" if status.task_id else self._stop

    def _on_stop(self, stop: Any) -> None:
        self._stop = f"stopped: {stop.reason}"

    def _on_chunk(self, chunk: Any) -> None:
        self._dreams.chunk(chunk)
        plan = read_plan(chunk, self._grid, self._channels)
        if plan.task == self._preview.timeline.task and np.isfinite(plan.actions).all():
            self._preview.timeline.put(plan)

    def _on_observation(self, observation: Any) -> None:
        if len(observation.state) != len(self._channels):
            raise AbotError(f"The observations are not those of the robot '{self._robot.name}'.")
        self._observation = observation
        self._dreams.observation(observation)

    def _on_odometry(self, odometry: Any) -> None:
        at, q = odometry.pose.pose.position, odometry.pose.pose.orientation
        yaw = math.atan2(2 * (q.w * q.z + q.x * q.y), 1 - 2 * (q.y**2 + q.z**2))
        self._pose = np.nan_to_num(np.array([at.x, at.y, yaw]))
        self._attach(odometry.header.frame_id)

    def _show(self, pictures: list[embodiment.Image]) -> None:
        for picture in pictures:
            self._pictures.publish(image_message(picture, self._now(), VIEW_FRAME))

    def _attach(self, parent: str) -> None:
        """Our frames hang from the robot's, so they never contradict its own TF."""
        if parent and parent != self._parent:
            self._parent = parent
            self._static.publish(transform(self._now(), parent, VIEW_FRAME, np.zeros(3)))

    def _now(self) -> int:
        return int(self.get_clock().now().nanoseconds)


if __name__ == "__main__":
    spin(VizNode)
