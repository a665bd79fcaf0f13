"""Gives each step of a bag its action, in the convention of the live history."""

import math
from collections import Counter, deque
from collections.abc import Callable
from typing import Any, Literal

import numpy as np

from abot_core import graph
from abot_core.bags.observations import Sample
from abot_core.bags.reader import Bag, Logged
from abot_core.bags.set_points import SetPoints
from abot_core.embodiment import Floats
from abot_core.errors import AbotError
from abot_core.grid import SECOND, Grid
from abot_core.robot import Robot
from abot_core.sensors import header_stamp

Mode = Literal["commands", "mixed", "next-state"]
NEXT_STATE = "next state"
_TWISTS = "geometry_msgs/msg/Twist", "geometry_msgs/msg/TwistStamped"


class Actions:
    """For each channel, abot's own report of the step, else its command, else the next state.

    A command counts as it stands at the end of the step, when joints are to have reached the row.
    """

    def __init__(self, bag: Bag, robot: Robot, mode: Mode) -> None:
        self._robot, self._grid, self._bag, self._mode = robot, Grid(robot.rate), bag, mode
        self._names, self._split = robot.embodiment.channel_names, robot.embodiment.base_dim
        self._set_points = points = SetPoints(self._names[self._split :])
        self._tolerances = np.array([joint.tolerance for joint in robot.joints])
        self._group_joints = sum(len(group.joints) for group in robot.groups)
        self._takers: dict[str, Callable[[Any, int, Floats], bool]] = {}
        self._waiting: deque[Logged] = deque()
        self._reports: dict[int, dict[str, float]] = {}
        self._twist: tuple[float, list[float]] = -math.inf, []
        self.unusable = Counter[str]()
        """By topic, the commands that name none of the joints, or that a controller refuses."""
        self._sent = ""
        if mode != "next-state" and bag.has(graph.SENT):
            self._sent = bag.find(graph.SENT, "abot_msgs/msg/SentCommand")
        self._parts: list[tuple[str, list[int], str]] = []
        """The name, the channels and the recorded command topic, if any, of each part."""
        if robot.base:
            topic = self._listen(robot.base.topic, self._take_twist, *_TWISTS)
            self._parts.append(("base", list(range(self._split)), topic))
        for part in robot.parts:
            topic = ""  # The goal of an action is a service request, and is not in a bag.
            if part.interface == "joint_trajectory":
                kind = "trajectory_msgs/msg/JointTrajectory"
                topic = self._listen(part.topic, points.take_trajectory, kind)
            elif part.interface == "joint_state":
                kind = "sensor_msgs/msg/JointState"
                topic = self._listen(part.topic, points.take_joint_state, kind)
            elif mode == "commands" and not self._sent:
                raise AbotError(
                    f"{bag.path} has no command for '{part.name}', since the goals of the action "
                    f"{part.topic} are not read. Pass --actions mixed to take its next state, "
                    "with which a gripper has no grip force, or record its set points: see "
                    "Grippers in docs/bags.md."
                )
            self._parts.append((part.name, [self._names.index(j.name) for j in part.joints], topic))
        self.topics = {*self._takers, *filter(None, [self._sent])}

    def add(self, topic: str, time: int, message: Any) -> None:
        """Take a message on one of `topics`. It may be ahead of the steps."""
        if topic == self._sent:
            report = self._reports.setdefault(self._grid.index(header_stamp(message)), {})
            pairs = zip(message.channels, message.values.tolist(), strict=False)
            report.update((name, value) for name, value in pairs if math.isfinite(value))
        else:
            self._waiting.append((topic, time, message))

    def step(self, start: Sample, end: Sample, first: bool) -> tuple[Floats, dict[str, str]]:
        """The action (channels,) between two samples, and by part where it came from.

        Call it for every step, in order. `first` says that an episode starts with this one.
        """
        measured = start.inputs.state[self._split :]
        self._follow(start.stamp, measured)
        self._forget_overtaken(start.stamp, measured, first)
        self._follow(end.stamp, measured)
        commanded = np.concatenate([self._velocity(end.stamp), self._set_points.at(end.stamp)[0]])
        report = self._reports.pop(start.index, {})
        self._reports = {i: later for i, later in self._reports.items() if i > start.index}
        action, sources = np.where(np.isnan(commanded), end.inputs.state, commanded), {}
        for part, channels, topic in self._parts:
            names = [self._names[channel] for channel in channels]
            if report.keys() >= set(names):
                action[channels], sources[part] = [report[name] for name in names], self._sent
                if not topic:
                    self._set_points.hold({name: report[name] for name in names}, end.stamp)
            else:
                told = not np.isnan(commanded[channels]).any()
                sources[part] = topic or self._sent if told else NEXT_STATE
        return action.astype(np.float32), sources

    def _listen(self, name: str, take: Callable[[Any, int, Floats], bool], *types: str) -> str:
        bag = self._bag
        if self._mode != "next-state" and bag.has(name):
            self._takers[topic := bag.find(name, *types)] = take
            return topic
        if self._mode == "commands" and not self._sent:
            raise AbotError(
                f"{bag.path} has no command on {name}. Pass --actions next-state if the robot was "
                f"guided by hand, or --actions mixed if only this part was not commanded. "
                f"{bag.listing()}"
            )
        return ""

    def _follow(self, until: int, measured: Floats) -> None:
        while self._waiting and self._waiting[0][1] < until:
            topic, time, message = self._waiting.popleft()
            if not self._takers[topic](message, time, measured):
                self.unusable[topic] += 1

    def _forget_overtaken(self, now: int, measured: Floats, first: bool) -> None:
        """Something unrecorded, such as a reset, has moved a joint that is far from an old command.

        Within an episode a gripper may well be, since that is how it holds.
        """
        far = np.abs(self._set_points.at(now)[0] - measured) > self._tolerances
        for column in np.flatnonzero(far if first else far[: self._group_joints]):
            self._set_points.forget(int(column), now if first else now - SECOND)
        for _, channels, topic in self._parts[bool(self._split) :] if first else ():
            for channel in () if topic else channels:  # A person's goals would go unseen.
                self._set_points.forget(channel - self._split, now)

    def _take_twist(self, message: Any, now: int, measured: Floats) -> bool:
        assert self._robot.base
        twist = getattr(message, "twist", message)
        values = [getattr(getattr(twist, kind), axis) for kind, axis in self._robot.base.axes]
        if usable := all(map(math.isfinite, values)):
            self._twist = now, values
        return usable

    def _velocity(self, now: int) -> list[float]:
        """The base's command (axes,), which is rest once its driver has timed out."""
        base, (time, values) = self._robot.base, self._twist
        if not base or not self._parts[0][2]:
            return [math.nan] * self._split
        return values if now - time <= base.timeout * SECOND else [0.0] * self._split
