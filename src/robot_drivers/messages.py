"""Conversions between ROS messages and plain values, and the QoS of shared topics."""

from array import array
from typing import Any

import numpy as np
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.time import Time
from sensor_msgs.msg import Image as ImageMessage
from std_msgs.msg import Header

from abot_core.embodiment import Floats, Image
from abot_core.grid import Grid
from abot_core.images import decode_image
from abot_core.policy import Observation
from abot_core.timeline import Plan
from abot_msgs import msg

RELIABLE = QoSProfile(depth=20)
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


def header(stamp: int, frame: str = "") -> Any:
    """A Header for `stamp` (ns)."""
    return Header(stamp=Time(nanoseconds=stamp).to_msg(), frame_id=frame)


def float32s(values: Floats) -> "array[float]":
    """An array of any shape, flattened for a float32[] field."""
    return array("f", np.asarray(values, np.float32).tobytes())


def image_message(image: Image, stamp: int, frame: str) -> Any:
    """An rgb8 Image from (height, width, 3)."""
    height, width, _ = image.shape
    return ImageMessage(
        header=header(stamp, frame),
        height=height,
        width=width,
        encoding="rgb8",
        step=3 * width,
        data=array("B", image.tobytes()),  # Any other type is copied byte by byte.
    )


def observation_message(observation: Observation, stamp: int) -> Any:
    """The abot_msgs Observation for the step that starts at `stamp` (ns)."""
    images = [image_message(image, stamp, name) for name, image in observation.images.items()]
    return msg.Observation(header=header(stamp), images=images, state=float32s(observation.state))


def read_observation(message: Any) -> Observation:
    """The inverse of `observation_message`."""
    images = {image.header.frame_id: decode_image(image) for image in message.images}
    return Observation(images, np.array(message.state, np.float32))


def plan_message(plan: Plan, grid: Grid, channels: list[str]) -> Any:
    """The ActionChunk for `plan`."""
    return msg.ActionChunk(
        header=header(grid.stamp(plan.observed)),
        task_id=plan.task,
        channels=channels,
        delay=max(plan.start - plan.observed, 0),
        committed=plan.committed,
        rests=plan.rests,
        actions=float32s(plan.actions),
    )
