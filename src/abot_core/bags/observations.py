"""Streams a bag's sensor messages through `Sensors`, on camera_node's schedule."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from abot_core.bags.clock import RosTime
from abot_core.bags.reader import Bag, Logged, MissingTopicError
from abot_core.errors import AbotError
from abot_core.grid import SECOND, Grid
from abot_core.robot import Robot
from abot_core.sensors import Selection, Sensors, header_stamp

LONGEST_SILENCE = 10
"""Seconds without any message, after which steps are left out until the next one."""
_IMAGES = "sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"


@dataclass(frozen=True)
class Sample:
    """What camera_node had for step `index` of the robot's grid, which starts at `stamp` (ns)."""

    index: int
    stamp: int
    inputs: Selection
    """`inputs.observation()` decodes the images, and gives what the policy sees."""
    problem: str
    """Why camera_node would have stopped the robot instead of publishing, or nothing."""


class Playback:
    """One pass over a bag. Raises at once if a sensor's topic is missing or has another type."""

    def __init__(self, bag: Bag, robot: Robot) -> None:
        self._bag, self._grid = bag, Grid(robot.rate)
        self.now = 0
        """The ROS time (ns) that the pass has reached."""
        self.sensors = sensors = Sensors(robot, lambda: self.now / SECOND)
        self._takers: dict[str, list[Callable[[Any, int], None]]] = {}
        for camera in robot.cameras:
            self._listen(camera.topic, _IMAGES, partial(sensors.add_image, camera))
        for topic in robot.joint_states:
            self._listen(topic, ["sensor_msgs/msg/JointState"], sensors.add_joint_state)
        if robot.base:
            self._listen(robot.base.odometry, ["nav_msgs/msg/Odometry"], sensors.add_odometry)
        self.ros_time = RosTime(bag)
        self._pending: int | None = None
        self._stamp = 0

    def events(self, others: Iterable[str] = ()) -> Iterator[Sample | Logged]:
        """A Sample for each step from the first that has every input, among messages on `others`.

        Those come with ROS time in place of log time. A Sample comes when camera_node would
        publish it: after every message from before its step, and by the end of that step.
        """
        extra, grid, ros_time = set(others), self._grid, self.ros_time
        step, due = None, 0
        for topic, logged, message in self._bag.messages({*self._takers, *extra}):
            now = ros_time(logged)
            if ros_time.simulated and topic in self._takers:
                # Between ticks of /clock the time is an estimate, and a stamp shows better.
                now = stamp if now < (stamp := header_stamp(message)) < now + SECOND // 4 else now
            if step is None:
                step, self.now = grid.index(now - 1), now
                due = grid.stamp(step + 1)
            silence = self.now + LONGEST_SILENCE * SECOND
            while due <= now:
                self.now = due
                yield from self._publish(overdue=True)
                self._pending = step = step + 1 if due < silence else grid.index(now)
                self._stamp, due = grid.stamp(step), grid.stamp(step + 1)
            self.now = max(self.now, now)
            for take in self._takers.get(topic, ()):
                take(message, self.now)
            if topic in extra:
                yield topic, self.now, message
            if self._pending is not None:
                yield from self._publish(overdue=False)
        yield from self._publish(overdue=True)
        if unheard := self.sensors.unheard():
            raise AbotError(f"{self._bag.path} has no values for {unheard}.")

    def _listen(self, name: str, types: Iterable[str], take: Callable[[Any, int], None]) -> None:
        topic = self._bag.find(name, *types)
        if not self._bag.has(topic):
            listing = self._bag.listing()
            raise MissingTopicError(f"{self._bag.path} has no message on {topic}. {listing}")
        self._takers.setdefault(topic, []).append(take)

    def _publish(self, overdue: bool) -> Iterator[Sample]:
        step, sensors = self._pending, self.sensors
        if step is not None and (overdue or sensors.reached(self._stamp)):
            self._pending = None
            if sensors.covers(self._stamp):
                yield Sample(step, self._stamp, sensors.select(self._stamp), sensors.problem())


def observations(bag: Bag, robot: Robot) -> Iterator[Sample]:
    """A Sample for each step of a bag. An input that has a gap keeps its latest value."""
    return (event for event in Playback(bag, robot).events() if isinstance(event, Sample))
