"""Shows a replay in RViz, at the speed of the recording. This alone needs ROS."""

import time
from collections.abc import Iterator
from typing import Any

import numpy as np
from sensor_msgs.msg import Image
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import MarkerArray

from abot_core import embodiment, graph
from abot_core.grid import SECOND
from abot_core.robot import Robot
from abot_core.timeline import Plan
from abot_policy.replay.dreams import Moment
from abot_policy.replay.recording import Frame
from abot_policy.replay.replay import Replay
from abot_policy.replay.viewer import REMAPPINGS
from abot_policy.viz.dream_pairs import DreamPairs
from abot_policy.viz.markers import BASE_FRAME, VIEW_FRAME, draw, transform
from abot_policy.viz.preview import Preview, travel
from robot_drivers.messages import image_message

_VIEWER = 10.0
"""Seconds after which a replay starts without its subscribers."""
_LONGEST_PAUSE = 0.9
"""Seconds. Markers last for one."""


class Screen:
    """Draws as viz_node does. It publishes no type that an executor or a controller takes."""

    def __init__(self, node: Any, robot: Robot) -> None:
        self._node, self._robot = node, robot
        self._preview, self._pairs = Preview(robot), DreamPairs(robot.rate)
        self._pictures = node.create_publisher(Image, REMAPPINGS[graph.VIZ_DREAM], 2)
        self._markers = node.create_publisher(MarkerArray, REMAPPINGS[graph.VIZ_MARKERS], 2)
        self._tf = node.create_publisher(TFMessage, REMAPPINGS["/tf"], 2)
        self._pose: embodiment.Floats = np.zeros(3)

    def play(self, replay: Replay, viewers: int = 1) -> Iterator[Frame]:
        """Run `replay`, and give each frame once it is shown. A slow policy slows it down.

        It first waits a while for `viewers` subscribers.
        """
        due, outputs = time.monotonic() + _VIEWER, (self._pictures, self._markers)
        while time.monotonic() < due and all(o.get_subscription_count() < viewers for o in outputs):
            time.sleep(0.05)
        due, before = time.monotonic(), None
        for step, (frame, moment) in enumerate(replay.run()):
            due += min((frame.stamp - (before or frame.stamp)) / SECOND, _LONGEST_PAUSE)
            time.sleep(max(due - time.monotonic(), 0))
            due, before = max(due, time.monotonic() - _LONGEST_PAUSE), frame.stamp
            self._show(step, frame, moment, f"replay at {replay.seconds(frame.stamp):.1f} s")
            yield frame

    def _show(self, step: int, frame: Frame, moment: Moment | None, status: str) -> None:
        if frame.number == 0:
            self._pose = np.zeros(3)
            self._preview.timeline.follow("replay")
            self._pairs.forget_dreams()
        if moment and np.isfinite(moment.actions).all():
            self._preview.timeline.put(Plan("replay", step, step, moment.actions))
            for ahead, images in moment.dreamed.items():
                self._pairs.dream(step, step + ahead, images)
        now, state = self._node.get_clock().now().nanoseconds, frame.observation.state
        if (picture := self._pairs.see(step, frame.observation.images)) is not None:
            self._pictures.publish(image_message(picture, now, VIEW_FRAME))
        self._tf.publish(transform(now, VIEW_FRAME, BASE_FRAME, self._pose))
        outlook, split = (
            self._preview.outlook(step, state, self._pose),
            self._robot.embodiment.base_dim,
        )
        self._markers.publish(draw(outlook, bool(split), [frame.episode.instruction, status]))
        if split:
            self._pose = travel(self._pose, state[:split], 1 / self._robot.rate)
