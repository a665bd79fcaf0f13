"""Where the latest chunks would take the base and the tools."""

from dataclasses import dataclass
from itertools import zip_longest

import numpy as np
import pinocchio as pin

from abot_core.embodiment import Floats
from abot_core.kinematics import Kinematics
from abot_core.robot import Robot
from abot_core.timeline import MAX_ROWS, Timeline


@dataclass(frozen=True)
class ToolPath:
    """A tool's positions (points, 3), and its gripper's (points,) as shares of its range."""

    name: str
    positions: Floats
    opening: Floats


@dataclass(frozen=True)
class Outlook:
    """In m and rad, in the odometry's frame or, without a base, in that of the URDF's root.

    Point 0 is the present, and each further point is the end of a step.
    """

    base: Floats
    """(points, 3): x, y and yaw."""
    tools: list[ToolPath]
    bones: Floats
    """(2 x bones, 3): both ends of the line from each joint to its parent, at present."""


def travel(pose: Floats, twist: Floats, dt: float) -> Floats:
    """The pose (x, y, yaw) after `dt` s at `twist` (forward, maybe sideways, turn rate)."""
    forward, sideways, turn = twist[0], twist[1] if len(twist) == 3 else 0.0, twist[-1] * dt
    chord = (forward + 1j * sideways) * dt * np.sinc(turn / 2 / np.pi)
    chord *= np.exp(1j * (pose[2] + turn / 2))
    return np.array([pose[0] + chord.real, pose[1] + chord.imag, pose[2] + turn])


class Preview:
    """Put plans on `timeline`. Tools and grippers are paired in the robot file's order."""

    def __init__(self, robot: Robot) -> None:
        self.timeline = Timeline(robot.embodiment)
        self._kinematics = Kinematics(robot)
        self._data = self._kinematics.model.createData()
        self.root = str(self._kinematics.model.frames[1].name)
        """The URDF's root link."""
        self._dt, self._split, self._joints = (
            1 / robot.rate,
            robot.embodiment.base_dim,
            robot.joints,
        )
        tools = [group.tool for group in robot.groups if group.tool]
        grippers = [robot.joints.index(gripper.joints[0]) for gripper in robot.grippers]
        self._tools = dict(zip_longest(tools, grippers[: len(tools)]))

    def outlook(self, step: int, state: Floats, pose: Floats) -> Outlook:
        """From the `state` (channels,) and the base's `pose` (3,) at the start of `step`."""
        planned = map(self.timeline.action, range(step, step + MAX_ROWS))
        rows = np.array([state, *(row for row in planned if row is not None)], np.float64)
        poses, joints = [pose], rows[:, self._split :]
        for row in rows[1:]:
            poses.append(travel(poses[-1], row[: self._split], self._dt) if self._split else pose)
        tools = []
        for link, column in self._tools.items():
            local = (self._kinematics.pose(row, link).translation for row in joints)
            opening = np.ones(len(rows))
            if column is not None:
                joint = self._joints[column]
                opening = np.interp(joints[:, column], (joint.min, joint.max), (0, 1))
            tools.append(ToolPath(link, np.array(list(map(_place, poses, local))), opening))
        return Outlook(np.array(poses), tools, _place(pose, self._bones(joints[0])))

    def _bones(self, positions: Floats) -> Floats:
        model, data = self._kinematics.model, self._data
        pin.forwardKinematics(model, data, self._kinematics.configuration(positions))
        ends = [k for joint in range(1, model.njoints) for k in (model.parents[joint], joint)]
        return np.array([data.oMi[k].translation for k in ends])


def _place(pose: Floats, points: Floats) -> Floats:
    """Points (..., 3) of a base at `pose`, in the frame of that pose."""
    placed: Floats = points @ pin.rpy.rpyToMatrix(0, 0, pose[2]).T + (pose[0], pose[1], 0)
    return placed
