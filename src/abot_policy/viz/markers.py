"""An outlook and a status as RViz markers."""

import math
import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from builtin_interfaces.msg import Duration
from geometry_msgs.msg import Point, TransformStamped
from std_msgs.msg import ColorRGBA
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import Marker, MarkerArray

from abot_core.embodiment import Floats
from abot_policy.viz.preview import Outlook
from robot_drivers.messages import header

VIEW_FRAME = "abot_view"
"""Coincides with the odometry's frame or, without a base, with the URDF's root link."""
BASE_FRAME = "abot_base"
"""Where the odometry has the base, for a view that follows it."""
_GREY, _BLUE, _WHITE = (0.7, 0.7, 0.7), (0.2, 0.6, 1.0), (1.0, 1.0, 1.0)
_AT_MIN, _AT_MAX = np.array([1.0, 0.2, 0.1]), np.array([0.2, 0.9, 0.3])


def draw(outlook: Outlook | None, mobile: bool, lines: Sequence[str]) -> Any:
    """The MarkerArray with `lines` of text above the robot, which may not have been seen yet."""
    text = _marker("status", Marker.TEXT_VIEW_FACING, 0.02, _WHITE)  # The width of a space.
    wrapped = (row for line in lines for row in textwrap.wrap(line[:1000], 44, max_lines=3))
    text.text = "\n".join(wrapped).encode("ascii", "replace").decode()  # RViz's font has no more.
    text.scale.z, markers = 0.05, [text]
    if outlook:
        text.pose.position = _point(np.append(outlook.base[0, :2], outlook.bones[:, 2].max() + 0.3))
        markers.append(_shape("robot", Marker.LINE_LIST, 0.02, _GREY, outlook.bones))
        if mobile:
            floor = outlook.base * (1, 1, 0) + (0, 0, 0.005)
            markers.append(_shape("base path", Marker.LINE_STRIP, 0.025, _BLUE, floor))
        for tool in outlook.tools:
            line = _shape(f"{tool.name} path", Marker.LINE_STRIP, 0.006, _WHITE, tool.positions)
            dots = _shape(f"{tool.name} gripper", Marker.SPHERE_LIST, 0.025, _WHITE, tool.positions)
            dots.colors = [_colour(_AT_MIN + share * (_AT_MAX - _AT_MIN)) for share in tool.opening]
            markers += [line, dots]
    return MarkerArray(markers=markers)


def transform(stamp: int, parent: str, child: str, pose: Floats) -> Any:
    """The TFMessage that has `child` at `pose` (x, y, yaw) on the floor of `parent`."""
    frame = TransformStamped(header=header(stamp, parent), child_frame_id=child)
    shift, turn = frame.transform.translation, frame.transform.rotation
    shift.x, shift.y, yaw = pose.tolist()
    turn.z, turn.w = math.sin(yaw / 2), math.cos(yaw / 2)
    return TFMessage(transforms=[frame])


def _shape(name: str, kind: int, size: float, colour: Sequence[float], points: Floats) -> Any:
    marker = _marker(name, kind, size, colour)
    if kind == Marker.SPHERE_LIST:
        marker.scale.y = marker.scale.z = size
    if len(points) > 1 or kind == Marker.SPHERE_LIST:
        marker.points = list(map(_point, points))
    else:
        marker.action = Marker.DELETE  # RViz takes a line of one point for an error.
    return marker


def _marker(name: str, kind: int, size: float, colour: Sequence[float]) -> Any:
    """It has no stamp, so it shows on any clock, and it goes a second after its node."""
    marker = Marker(ns=name, type=kind, color=_colour(colour), lifetime=Duration(sec=1))
    marker.header.frame_id, marker.scale.x = VIEW_FRAME, size
    return marker


def _point(xyz: Floats) -> Any:
    return Point(x=float(xyz[0]), y=float(xyz[1]), z=float(xyz[2]))


def _colour(rgb: Sequence[float]) -> Any:
    return ColorRGBA(r=float(rgb[0]), g=float(rgb[1]), b=float(rgb[2]), a=1.0)
