"""Aligns a robot's sensor messages into one observation for each control step."""

import math
import time
from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np

from abot_core.embodiment import Image
from abot_core.errors import AbotError
from abot_core.grid import SECOND
from abot_core.images import decode_image, resize_image
from abot_core.policy import Observation
from abot_core.robot import Camera, Robot

MAX_AGE = 0.5
"""Seconds of silence after which an input is stale."""


def header_stamp(message: Any) -> int:
    """The stamp (ns) in a message's header."""
    return int(message.header.stamp.sec * SECOND + message.header.stamp.nanosec)


def joint_positions(message: Any) -> dict[str, float]:
    """The finite positions in a JointState, by name. Its arrays may be short or empty."""
    pairs = zip(message.name, message.position, strict=False)
    return {name: position for name, position in pairs if math.isfinite(position)}


class _Input:
    """The recent samples of one camera or one state channel, oldest first."""

    def __init__(self, label: str) -> None:
        self.label = label
        self.samples: deque[tuple[int, Any]] = deque()
        self.heard = -math.inf

    def at(self, stamp: int) -> Any:
        """The latest sample that is not after `stamp`, or else the oldest."""
        return next((v for t, v in reversed(self.samples) if t <= stamp), self.samples[0][1])


class Sensors:
    """Takes messages as they arrive, and samples them at a given time without looking ahead.

    `received` is always the time of arrival (ns), on the clock of the stamps that are sampled.
    """

    def __init__(self, robot: Robot, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._span = 2 * SECOND / robot.rate
        self._cameras = {camera: _Input(camera.topic) for camera in robot.cameras}
        self._twist = [_Input(robot.base.odometry) for _ in range(2)] if robot.base else []
        self._joints = {j.name: _Input(f"{j.name} on {robot.joint_states}") for j in robot.joints}
        self._state = [*self._twist, *self._joints.values()]
        self._inputs = [*self._cameras.values(), *self._state]

    def add_image(self, camera: Camera, message: Any, received: int) -> None:
        """Take an Image or a CompressedImage. It is decoded only if it is sampled."""
        self._add(self._cameras[camera], message, header_stamp(message), received)

    def add_joint_state(self, message: Any, received: int) -> None:
        """Take a JointState with any of the robot's joints, in any order."""
        stamp = header_stamp(message)
        for name, position in joint_positions(message).items():
            if name in self._joints:
                self._add(self._joints[name], position, stamp, received)

    def add_odometry(self, message: Any, received: int) -> None:
        """Take an Odometry, whose twist is in the base frame."""
        twist = message.twist.twist
        for channel, value in zip(self._twist, (twist.linear.x, twist.angular.z), strict=True):
            if math.isfinite(value):
                self._add(channel, value, header_stamp(message), received)

    def reached(self, stamp: int) -> bool:
        """Whether every input has passed `stamp`, so that waiting would not change the sample."""
        return all(i.samples and i.samples[-1][0] >= stamp for i in self._inputs)

    def sample(self, stamp: int) -> Observation:
        """The observation at `stamp` (ns). Raises if an input is stale or cannot be decoded."""
        now = self._clock()
        if stale := dict.fromkeys(i.label for i in self._inputs if now - i.heard > MAX_AGE):
            raise AbotError(f"Nothing recent from {', '.join(stale)}.")
        images = {camera.name: self._image(camera, stamp) for camera in self._cameras}
        return Observation(images, np.array([i.at(stamp) for i in self._state], np.float32))

    def _image(self, camera: Camera, stamp: int) -> Image:
        try:
            image = decode_image(self._cameras[camera].at(stamp))
        except AbotError as error:
            raise AbotError(f"{camera.topic}: {error}") from error
        return resize_image(image, camera.height, camera.width)

    def _add(self, source: _Input, value: Any, stamp: int, received: int) -> None:
        if not received - SECOND < stamp <= received:  # Unset, or from another clock.
            stamp = received
        samples = source.samples
        while samples and samples[-1][0] >= stamp:
            samples.pop()
        samples.append((stamp, value))
        while len(samples) > 1 and samples[1][0] < stamp - self._span:
            samples.popleft()
        source.heard = self._clock()
