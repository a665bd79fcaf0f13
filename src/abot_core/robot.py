"""The robot file: cameras, joints, base, topics and limits."""

import re
from collections import Counter
from itertools import combinations
from pathlib import Path
from typing import Annotated, Literal

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from abot_core.embodiment import Channel, Embodiment, Slot, View
from abot_core.end_effector.layout import EndEffector
from abot_core.resources import resolve
from abot_core.section import Number, Section
from abot_core.yaml_file import read_yaml


def _ros_name(name: str) -> str:
    if len(name) > 247 or not re.fullmatch(r"(?!.*__)/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*", name, re.A):
        raise ValueError("not a ROS name such as /arm_1/command (letters, digits, single _ and /)")
    return name


_Topic = Annotated[str, AfterValidator(_ros_name)]
_Names = Annotated[
    tuple[_Topic, ...],
    BeforeValidator(lambda names: [names] if isinstance(names, str) else names),
    Field(min_length=1),
]
_LAG = 0.2
"""Seconds that a joint at full speed may trail its command, unless it sets `tracking_error`."""


class Camera(Section):
    """An image topic, and the size in pixels that the policy sees it at."""

    name: Annotated[str, Field(pattern=r"^\w+$")]
    slot: Slot
    topic: _Topic
    height: PositiveInt
    width: PositiveInt


class Joint(Section):
    """Limits of one joint, in its unit, per second and per second squared."""

    name: str
    min: float
    max: float
    speed: PositiveFloat
    acceleration: PositiveFloat
    unit: Literal["rad", "m"] = "rad"
    tracking_error: float | None = Field(None, gt=0)

    @model_validator(mode="after")
    def _ordered(self) -> "Joint":
        if self.min >= self.max:
            raise ValueError(f"min of '{self.name}' must be below its max")
        return self

    @property
    def tolerance(self) -> float:
        """How far the joint may be from its command before the robot stops."""
        return self.tracking_error or _LAG * self.speed


class Box(Section):
    """Opposite corners (m), in the frame of the URDF's root link."""

    min: tuple[Number, Number, Number]
    max: tuple[Number, Number, Number]

    @model_validator(mode="after")
    def _ordered(self) -> "Box":
        for axis, low, high in zip("xyz", self.min, self.max, strict=True):
            if low >= high:
                raise ValueError(f"min must be below max, and is not in {axis}")
        return self


class Group(Section):
    """Joints that one controller takes. `topic` names an action where the interface is one."""

    name: str
    topic: _Topic
    joints: Annotated[tuple[Joint, ...], Field(min_length=1)]
    interface: Literal["joint_trajectory", "follow_joint_trajectory", "joint_state"] = (
        "joint_trajectory"
    )
    speed_percent: int | None = Field(None, ge=1, le=100)
    """For `joint_state` on a Piper, whose driver reads it from the last velocity."""
    tool: str | None = None
    """The link at the end of the group."""
    workspace: Box | None = None
    """Where `tool` has to stay."""

    @model_validator(mode="after")
    def _applicable(self) -> "Group":
        if self.workspace and not self.tool:
            raise ValueError("workspace needs `tool`, the link that has to stay in it")
        if self.speed_percent and self.interface != "joint_state":
            raise ValueError(f"speed_percent is for joint_state, not for {self.interface}")
        return self


class Gripper(Section):
    """Joints that hold by being sent past what they grip."""

    name: str
    topic: _Topic
    joints: Annotated[tuple[Joint, ...], Field(min_length=1)]
    interface: Literal[
        "joint_trajectory",
        "follow_joint_trajectory",
        "joint_state",
        "gripper_command",
        "parallel_gripper_command",
    ] = "joint_trajectory"
    effort: float | None = Field(None, gt=0)
    """N or Nm, for the two gripper actions. Without it, the driver chooses."""

    @model_validator(mode="after")
    def _applicable(self) -> "Gripper":
        if self.effort and not self.interface.endswith("gripper_command"):
            raise ValueError(
                "effort is for gripper_command and parallel_gripper_command, "
                f"not for {self.interface}"
            )
        if self.interface == "gripper_command" and len(self.joints) > 1:
            raise ValueError("gripper_command takes one joint")
        return self


class Base(Section):
    """A wheeled base. Limits are in m/s, rad/s, m/s^2 and rad/s^2."""

    topic: _Topic
    odometry: _Topic
    speed: PositiveFloat
    turn_rate: PositiveFloat
    acceleration: PositiveFloat
    turn_acceleration: PositiveFloat
    reverse_speed: float | None = Field(None, gt=0)
    drive: Literal["differential", "holonomic"] = "differential"
    message: Literal["TwistStamped", "Twist"] = "TwistStamped"
    timeout: PositiveFloat = 0.5
    """Seconds without a command after which the driver stops the base itself."""

    @property
    def axes(self) -> tuple[tuple[str, str], ...]:
        """The fields of a Twist that are commanded, in action order."""
        sideways = (("linear", "y"),) if self.drive == "holonomic" else ()
        return (("linear", "x"), *sideways, ("angular", "z"))


class Safety(Section):
    """What stops the robot. Nothing here turns a check off."""

    timeout: Annotated[float, Field(ge=0.05, le=2)] = 0.14
    """Seconds of silence from a sensor, a node or the server."""
    emergency_stop: _Topic = "/emergency_stop"
    """A std_msgs/Bool topic."""
    collision_margin: Annotated[float, Field(ge=0, le=0.2)] = 0.005
    """Metres that links keep between them."""
    allowed_contacts: tuple[tuple[str, str], ...] = ()
    """Pairs of links that may touch, beside those that a joint connects."""


class Homing(Section):
    """How the robot goes to a named pose."""

    speed: Annotated[float, Field(gt=0, le=1)] = 0.25
    """The share of each joint's speed and acceleration limits."""
    moveit_group: str | None = None
    """Plans with moveit_py for this planning group."""
    moveit_parameters: Path | None = None
    """The ROS parameter file that configures MoveIt."""

    @model_validator(mode="after")
    def _complete(self) -> "Homing":
        if (self.moveit_group is None) != (self.moveit_parameters is None):
            raise ValueError("moveit_group and moveit_parameters need each other")
        return self


class Robot(Section):
    """A whole robot file. Actions are ordered base, joint groups, grippers."""

    format: Literal[1]
    name: str
    rate: PositiveFloat
    urdf: Path
    joint_states: _Names
    cameras: Annotated[tuple[Camera, ...], Field(min_length=1)]
    groups: Annotated[tuple[Group, ...], Field(min_length=1)]
    grippers: tuple[Gripper, ...] = ()
    base: Base | None = None
    safety: Safety = Safety()
    poses: dict[str, dict[str, Number]] = Field(default_factory=dict)
    """Positions by joint, for each named pose. A joint that is left out stays where it is."""
    homing: Homing = Homing()
    end_effector: EndEffector | None = None
    """How a checkpoint that commands the tool, and not the joints, drives this robot."""

    @model_validator(mode="after")
    def _unique(self) -> "Robot":
        listed: dict[str, list[str]] = {
            "camera": [camera.name for camera in self.cameras],
            "camera slot": [camera.slot for camera in self.cameras],
            "group": [part.name for part in self.parts],
            "joint": [joint.name for joint in self.joints],
        }
        for what, names in listed.items():
            name, count = Counter(names).most_common(1)[0]
            if count > 1:
                raise ValueError(f"{what} '{name}' is listed {count} times")
        return self

    @model_validator(mode="after")
    def _own_topics(self) -> "Robot":
        for a, b in combinations(self.parts, 2):
            if a.topic.lstrip("/") != b.topic.lstrip("/"):
                continue
            if not a.interface == b.interface == "joint_state":
                raise ValueError(
                    f"'{a.name}' and '{b.name}' share {a.topic}, which only joint_state parts can"
                )
            if a.topic != b.topic:
                raise ValueError(f"'{a.name}' and '{b.name}' must spell {a.topic} the same way")
            if isinstance(a, Group) and isinstance(b, Group) and a.speed_percent != b.speed_percent:
                raise ValueError(f"'{a.name}' and '{b.name}' share a topic but not speed_percent")
        return self

    @model_validator(mode="after")
    def _reachable_poses(self) -> "Robot":
        joints = {joint.name: joint for joint in self.joints}
        for pose, positions in self.poses.items():
            if not positions:
                raise ValueError(f"pose '{pose}' names no joint (valid: {', '.join(joints)})")
            for name, position in positions.items():
                if name not in joints:
                    raise ValueError(
                        f"pose '{pose}' has unknown joint '{name}' (valid: {', '.join(joints)})"
                    )
                if not joints[name].min <= position <= joints[name].max:
                    raise ValueError(
                        f"pose '{pose}' has '{name}' at {position}, "
                        f"outside {joints[name].min} to {joints[name].max}"
                    )
        return self

    @property
    def parts(self) -> tuple[Group | Gripper, ...]:
        """The groups and then the grippers."""
        return (*self.groups, *self.grippers)

    @property
    def joints(self) -> tuple[Joint, ...]:
        """Every commanded joint, in action order."""
        return tuple(joint for part in self.parts for joint in part.joints)

    @property
    def embodiment(self) -> Embodiment:
        """The part of the file that a dataset or a checkpoint depends on."""
        channels = [
            Channel(f"base.{kind}_{axis}", "base", "m/s" if kind == "linear" else "rad/s")
            for kind, axis in (self.base.axes if self.base else ())
        ]
        channels += [Channel(j.name, "joint", j.unit) for g in self.groups for j in g.joints]
        channels += [Channel(j.name, "gripper", j.unit) for g in self.grippers for j in g.joints]
        views = tuple(View(c.name, c.slot, c.height, c.width) for c in self.cameras)
        return Embodiment(self.name, self.rate, views, tuple(channels))


def load_robot(name: str | Path) -> Robot:
    """Read a robot file, given its path or a shipped name. Its paths are relative to the file."""
    path = resolve(name, "config/robots", ".yaml", "robot file")
    robot = read_yaml(path, Robot)

    def beside(file: Path) -> Path:
        return (path.parent / file.expanduser()).resolve()

    homing = robot.homing
    if homing.moveit_parameters:
        homing = homing.model_copy(update={"moveit_parameters": beside(homing.moveit_parameters)})
    return robot.model_copy(update={"urdf": beside(robot.urdf), "homing": homing})
