"""camera_node: one Observation for each control step, from the robot's sensor topics."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

import cv2
from nav_msgs.msg import Odometry
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CompressedImage, Image, JointState

from abot_core import graph
from abot_core.errors import AbotError
from abot_core.images import shrink_message
from abot_core.robot import Camera
from abot_core.sensors import Sensors, header_stamp
from abot_core.wire import recycle_buffers
from abot_msgs.msg import Observation
from robot_drivers.messages import RELIABLE, observation_message
from robot_drivers.robot_node import RobotNode
from robot_drivers.spin import spin
from robot_drivers.stream import Stream

_FRAMES = QoSProfile(depth=8, reliability=ReliabilityPolicy.BEST_EFFORT)


def image_type(camera: Camera) -> Any:
    """The message class on a camera's topic."""
    return CompressedImage if camera.topic.endswith("/compressed") else Image


class CameraNode(RobotNode):
    """Publishes a step once every input has passed its start, and at the latest at its end."""

    def __init__(self) -> None:
        super().__init__("camera_node")
        cv2.setNumThreads(1)  # Handing a frame to other threads takes longer than resizing it.
        recycle_buffers()

    def connect(self) -> None:
        """Subscribe to the robot file's sensor topics."""
        robot = self.robot
        self._sensors = Sensors(robot, self.awake, live=True)
        self._step, self._undecodable = 0, ""
        self._stamps = dict.fromkeys(robot.cameras, 0)
        self._pending: int | None = None
        self._publisher = self.advertise(Observation, graph.OBSERVATION, RELIABLE)
        for camera in robot.cameras:
            self.listen(image_type(camera), camera.topic, partial(self._on_image, camera), _FRAMES)
        sensors = self._sensors
        self._states = [
            Stream(self, JointState, topic, partial(self._on_state, sensors.add_joint_state))
            for topic in robot.joint_states
        ]
        if robot.base:
            on_odometry = partial(self._on_state, sensors.add_odometry)
            self._states.append(Stream(self, Odometry, robot.base.odometry, on_odometry))

    def problem(self) -> str:
        """Why there are no observations, or nothing."""
        return super().problem() or self._sensors.problem() or self._undecodable

    def diagnose(self) -> Mapping[str, object]:
        """Each input's age, clock skew and count of messages."""
        return self._sensors.figures()

    def halt(self) -> None:
        """Forget the step that was waiting for its inputs, and end the task."""
        self._pending = None
        self.beat("camera_node was stopped.")

    def tick(self, index: int) -> None:
        """At the start of a step, give up waiting for the one before."""
        for stream in self._states:
            stream.tick()
        if (step := index // self.ticks_per_step) != self._step:
            self._publish(overdue=True)
            self._step, self._pending = step, self.grid.stamp(step)
            self._publish(overdue=False)

    def _on_image(self, camera: Camera, message: Any) -> None:
        received, stamp = self.now(), header_stamp(message)
        following, self._stamps[camera] = 2 * stamp - self._stamps[camera], stamp
        # The last frame before a step will be sampled: resize it now, while nothing waits for it.
        if self.grid.index(following) >= self.grid.index(stamp - 1) + 1:
            with suppress(AbotError):  # Sampling reports it.
                message = shrink_message(message, camera.height, camera.width)
        self._sensors.add_image(camera, message, received)
        if self._pending is not None:
            for stream in self._states:
                stream.drain()
            self._publish(overdue=False)

    def _on_state(self, add: Callable[[Any, int], None], message: Any) -> None:
        add(message, self.now())
        self._publish(overdue=False)

    def _publish(self, overdue: bool) -> None:
        stamp = self._pending
        if stamp is None or not (overdue or self._sensors.reached(stamp)):
            return
        self._pending = None
        if not self._sensors.problem():
            try:
                self._publisher.publish(observation_message(self._sensors.sample(stamp), stamp))
                self._undecodable = ""
            except AbotError as error:
                self._undecodable = str(error)


if __name__ == "__main__":
    spin(CameraNode, images=True)
