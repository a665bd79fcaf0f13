"""Aligns a robot's sensor messages into one observation for each control step."""

import math
import time
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from abot_core.embodiment import Floats, Image
from abot_core.errors import AbotError
from abot_core.grid import SECOND
from abot_core.images import decode_image, resize_image
from abot_core.policy import Observation
from abot_core.robot import Camera, Robot
from abot_core.watchdog import Clock, Jump

MAX_AGE = SECOND // 2
"""Nanoseconds from a stamp to its arrival, past which the robot must not act on a message."""
_MAX_BACKLOG = SECOND // 2
_DRIFT = 0.01
"""The share by which an input's clock may run slow without that counting as a backlog."""


def header_stamp(message: Any) -> int:
    """The stamp (ns) in a message's header."""
    return int(message.header.stamp.sec * SECOND + message.header.stamp.nanosec)


def too_old(inputs: str, age: int) -> str:
    """The problem with `inputs` whose stamps are `age` ns old on arrival."""
    return (
        f"Stamps are {age / SECOND:.1f} s old on arrival, from {inputs}; the limit is "
        f"{MAX_AGE / SECOND:g} s. Remove the delay, or synchronise the clocks."
    )


def joint_positions(message: Any) -> dict[str, float]:
    """The finite positions in a JointState, by name. Its arrays may be short or empty."""
    pairs = zip(message.name, message.position, strict=False)
    return {name: position for name, position in pairs if math.isfinite(position)}


def camera_image(camera: Camera, message: Any) -> Image:
    """RGB (height, width, 3) at the camera's size. Raises if `message` cannot be decoded."""
    try:
        return resize_image(decode_image(message), camera.height, camera.width)
    except AbotError as error:
        raise AbotError(f"{camera.topic}: {error}") from error


@dataclass(frozen=True)
class Selection:
    """The samples that stand for one moment, with the images still to be decoded."""

    frames: Mapping[Camera, Any]
    state: Floats
    ages: Mapping[str, int]
    """By topic, the nanoseconds from its oldest sample here to that moment."""

    def observation(self) -> Observation:
        """What the policy sees. Raises if an image cannot be decoded."""
        images = {camera.name: camera_image(camera, frame) for camera, frame in self.frames.items()}
        return Observation(images, self.state)


class _Input:
    """The recent samples of one camera or one state channel, oldest first."""

    def __init__(self, topic: str, joint: str = "") -> None:
        self.topic, self.joint = topic, joint
        self.samples: deque[tuple[int, Any]] = deque()
        self.heard = -math.inf
        self.count = self.restamped = self.stamp = self.age = 0
        self.skew = self.least_skew = 0
        """Nanoseconds from a message's stamp to its arrival: the latest, and the usual."""

    def at(self, stamp: int) -> tuple[int, Any]:
        """The latest sample that is not after `stamp`, or else the oldest."""
        return next((s for s in reversed(self.samples) if s[0] <= stamp), self.samples[0])


class Sensors:
    """Takes messages as they arrive, and samples them at a given time without looking ahead.

    `received` is always the time of arrival (ns), on the clock of the stamps that are sampled.
    Old stamps are a problem only if `live`, since a bag may be logged on another clock.
    """

    def __init__(self, robot: Robot, clock: Clock = time.monotonic, live: bool = False) -> None:
        self._live = live
        self._clock, self._timeout, self._jump = clock, robot.safety.timeout, Jump(clock)
        self._span = 2 * SECOND / robot.rate
        self._cameras = {camera: _Input(camera.topic) for camera in robot.cameras}
        base, joints = robot.base, " or ".join(robot.joint_states)
        self._twist = {axis: _Input(base.odometry) for axis in base.axes} if base else {}
        self._joints = {joint.name: _Input(joints, joint.name) for joint in robot.joints}
        self._state = [*self._twist.values(), *self._joints.values()]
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
        for (kind, axis), channel in self._twist.items():
            if math.isfinite(value := getattr(getattr(message.twist.twist, kind), axis)):
                self._add(channel, value, header_stamp(message), received)

    def reached(self, stamp: int) -> bool:
        """Whether every input has passed `stamp`, so that waiting would not change the sample."""
        return all(i.samples and i.samples[-1][0] >= stamp for i in self._inputs)

    def covers(self, stamp: int) -> bool:
        """Whether every input has a sample that is not after `stamp`."""
        return all(i.samples and i.samples[0][0] <= stamp for i in self._inputs)

    def unheard(self) -> str:
        """The inputs that have never had a value, in words."""
        return _named([source for source in self._inputs if not source.samples])

    def restamped(self) -> dict[str, int]:
        """By topic, how many stamps were replaced by the time of arrival."""
        sources = sorted(self._inputs, key=lambda source: source.restamped)
        return {source.topic: source.restamped for source in sources if source.restamped}

    def problem(self) -> str:
        """Why the inputs cannot be trusted now, or nothing."""
        now = self._clock()
        if silent := [i for i in self._inputs if now - i.heard > self._timeout]:
            return f"Nothing recent from {_named(silent)}."
        if late := [i for i in self._inputs if i.skew - i.least_skew > _MAX_BACKLOG]:
            return f"Messages come ever later after their stamps, from {_named(late)}."
        if jump := self._jump.problem():
            return jump
        old = [i for i in self._inputs if self._live and i.age > MAX_AGE]
        return too_old(_named(old), max(i.age for i in old)) if old else ""

    def figures(self) -> dict[str, float | int]:
        """For each topic, the worst age and clock skew (s), and the number of messages."""
        now, figures = self._clock(), dict[str, float | int]()
        for source in sorted(self._inputs, key=lambda source: -source.heard):
            figures[f"{source.topic} age (s)"] = now - source.heard
            figures[f"{source.topic} skew (s)"] = source.skew / SECOND
            figures[f"{source.topic} messages"] = source.count
        return figures

    def sample(self, stamp: int) -> Observation:
        """The observation at `stamp` (ns), once every input has been heard.

        Raises if an image cannot be decoded.
        """
        return self.select(stamp).observation()

    def select(self, stamp: int) -> Selection:
        """The first half of `sample`, which costs next to nothing."""
        chosen, ages = {source: source.at(stamp) for source in self._inputs}, dict[str, int]()
        for source, (taken, _) in chosen.items():
            ages[source.topic] = max(ages.get(source.topic, 0), stamp - taken)
        frames = {camera: chosen[source][1] for camera, source in self._cameras.items()}
        return Selection(frames, np.array([chosen[i][1] for i in self._state], np.float32), ages)

    def _add(self, source: _Input, value: Any, stamp: int, received: int) -> None:
        source.count += 1
        source.age = received - stamp if stamp else 0
        if not stamp or stamp != source.stamp:  # A driver that repeats itself is not alive.
            source.heard = self._clock()
        if stamp:
            self._follow_clock(source, stamp, received)
        if not received - SECOND < stamp <= received:  # Unset, or from another clock.
            stamp = received
            source.restamped += 1
        samples = source.samples
        while samples and samples[-1][0] >= stamp:
            samples.pop()
        samples.append((stamp, value))
        while len(samples) > 1 and samples[1][0] < stamp - self._span:
            samples.popleft()

    def _follow_clock(self, source: _Input, stamp: int, received: int) -> None:
        """Notice a jump or a growing backlog, also on a clock that is ahead of ours."""
        skew, passed = received - stamp, stamp - source.stamp
        if source.stamp and (abs(skew - source.skew) > SECOND or passed < -_MAX_BACKLOG):
            what = f"The clock of {source.topic}"
            self._jump.note(what, passed if passed < 0 else source.skew - skew)
        elif source.stamp:
            source.least_skew = min(skew, source.least_skew + int(_DRIFT * max(passed, 0)))
            source.stamp, source.skew = stamp, skew
            return
        source.stamp, source.skew, source.least_skew = stamp, skew, skew


def _named(inputs: list[_Input]) -> str:
    joints = [source.joint for source in inputs if source.joint]
    names = (f"{', '.join(joints)} on {i.topic}" if i.joint else i.topic for i in inputs)
    return ", ".join(dict.fromkeys(names))
