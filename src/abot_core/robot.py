"""The robot file: cameras, joints, base, topics and limits."""

from collections import Counter
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, PositiveFloat, PositiveInt, model_validator

from abot_core.embodiment import Channel, Embodiment, Slot, View
from abot_core.end_effector.layout import EndEffector
from abot_core.resources import resolve
from abot_core.section import Section
from abot_core.yaml_file import read_yaml

_Names = Annotated[
    tuple[str, ...],
    BeforeValidator(lambda names: [names] if isinstance(names, str) else names),
    Field(min_length=1),
]
_LAG = 0.2
"""Seconds that a joint at full speed may trail its command, unless it sets `tracking_error`."""


class Camera(Section):
    """An image topic, and the size in pixels that the policy sees it at."""

    name: Annotated[str, Field(pattern=r"^\w+$")]
    slot: Slot
    topic: str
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

    min: tuple[float, float, float]
    max: tuple[float, float, float]


class Group(Section):
    """Joints that one controller takes. `topic` names an action where the interface is one."""

    name: str
    topic: str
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


class Gripper(Section):
    """Joints that hold by being sent past what they grip."""

    name: str
    topic: str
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


class Base(Section):
    """A wheeled base. Limits are in m/s, rad/s, m/s^2 and rad/s^2."""

    topic: str
    odometry: str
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

    timeout: Annotated[float, Field(ge=0.05, le=2)] = 0.15
    """Seconds of silence from a sensor, a node or the server."""
    emergency_stop: str = "/emergency_stop"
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
    poses: dict[str, dict[str, float]] = {}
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
    """Read a robot file, given its path or a shipped name. `urdf` is relative to the file."""
    path = resolve(name, "config/robots", ".yaml", "robot file")
    robot = read_yaml(path, Robot)
    return robot.model_copy(update={"urdf": (path.parent / robot.urdf).resolve()})
