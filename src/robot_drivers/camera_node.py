"""camera_node: one Observation for each control step, from the robot's sensor topics."""

from collections.abc import Callable
from functools import partial
from typing import Any

from nav_msgs.msg import Odometry
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import CompressedImage, Image, JointState

from abot_core import graph
from abot_core.errors import AbotError
from abot_core.grid import Grid
from abot_core.robot import load_robot
from abot_core.sensors import Sensors
from abot_msgs.msg import Observation
from robot_drivers.managed_node import ManagedNode
from robot_drivers.messages import RELIABLE, observation_message
from robot_drivers.spin import spin


class CameraNode(ManagedNode):
    """Publishes a step once every input has passed its start, and at the latest at its end."""

    def __init__(self) -> None:
        super().__init__("camera_node", robot="")

    def configure(self) -> None:
        """Subscribe to the robot file's sensor topics."""
        robot = load_robot(self.setting("robot"))
        self._sensors = Sensors(robot)
        self._grid = Grid(robot.rate)
        self._pending: int | None = None
        self._publisher = self.advertise(Observation, graph.OBSERVATION, RELIABLE)
        for camera in robot.cameras:
            kind = CompressedImage if camera.topic.endswith("/compressed") else Image
            self._sense(kind, camera.topic, partial(self._sensors.add_image, camera))
        for topic in robot.joint_states:
            self._sense(JointState, topic, self._sensors.add_joint_state)
        if robot.base:
            self._sense(Odometry, robot.base.odometry, self._sensors.add_odometry)
        self.every(self._grid, self._tick)

    def halt(self) -> None:
        """Forget the step that was waiting for its inputs."""
        self._pending = None

    def _sense(self, kind: Any, topic: str, add: Callable[[Any, int], None]) -> None:
        def on_message(message: Any) -> None:
            add(message, self.now())
            self._publish(overdue=False)

        self.listen(kind, topic, on_message, qos_profile_sensor_data)

    def _tick(self, step: int) -> None:
        self._publish(overdue=True)
        self._pending = self._grid.stamp(step)
        self._publish(overdue=False)

    def _publish(self, overdue: bool) -> None:
        stamp = self._pending
        if stamp is None or not (overdue or self._sensors.reached(stamp)):
            return
        self._pending = None
        try:
            self._publisher.publish(observation_message(self._sensors.sample(stamp), stamp))
        except AbotError as error:
            self.get_logger().warning(str(error), throttle_duration_sec=5.0)


if __name__ == "__main__":
    spin(CameraNode)
