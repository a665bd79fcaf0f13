"""Publishes a simulated robot's sensors on the topics of its robot file."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from geometry_msgs.msg import TransformStamped
from nav_msgs.msg import Odometry
from sensor_msgs.msg import Image, JointState
from tf2_msgs.msg import TFMessage

from robot_drivers.messages import RELIABLE, header, image_message

if TYPE_CHECKING:
    from abot_sim.world import World


class SimSensors:
    """`advertise` makes a publisher from a type, a topic and a QoS. Stamps are in ns."""

    def __init__(self, world: "World", advertise: Callable[[Any, str, Any], Any]) -> None:
        self._world, robot = world, world.robot
        self._images = {c.name: advertise(Image, c.topic, RELIABLE) for c in robot.cameras}
        self._joints = advertise(JointState, robot.joint_states[0], RELIABLE)
        if robot.base:
            self._odometry = advertise(Odometry, robot.base.odometry, RELIABLE)
            self._tf = advertise(TFMessage, "/tf", RELIABLE)

    def publish_images(self, stamp: int) -> None:
        """Render and publish every camera."""
        for name, image in self._world.render().items():
            self._images[name].publish(image_message(image, stamp, f"{name}_camera"))

    def publish_state(self, stamp: int) -> None:
        """Publish the joints and, with a base, the odometry and its frame."""
        names, positions, velocities = self._world.joint_states()
        joints = JointState(header=header(stamp), name=names)
        joints.position, joints.velocity = positions.tolist(), velocities.tolist()
        self._joints.publish(joints)
        if self._world.robot.base:
            self._publish_odometry(stamp)

    def _publish_odometry(self, stamp: int) -> None:
        x, y, yaw, linear, angular = self._world.odometry()
        odometry = Odometry(header=header(stamp, "odom"), child_frame_id="base_link")
        pose, twist = odometry.pose.pose, odometry.twist.twist
        pose.position.x, pose.position.y = x, y
        pose.orientation.z, pose.orientation.w = math.sin(yaw / 2), math.cos(yaw / 2)
        twist.linear.x, twist.angular.z = linear, angular
        self._odometry.publish(odometry)
        frame = TransformStamped(header=odometry.header, child_frame_id=odometry.child_frame_id)
        frame.transform.translation.x, frame.transform.translation.y = x, y
        frame.transform.rotation = pose.orientation
        self._tf.publish(TFMessage(transforms=[frame]))
