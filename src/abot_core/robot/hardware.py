"""The sections of a robot file that describe its cameras, joints and base."""

from typing import Annotated, Literal

from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from abot_core.embodiment import Slot
from abot_core.robot.topics import Topic
from abot_core.section import Number, Section

_LAG = 0.2
"""Seconds that a joint at full speed may trail its command, unless it sets `tracking_error`."""


class Camera(Section):
    """An image topic, and the size in pixels that the policy sees it at."""

    name: Annotated[str, Field(pattern=r"^\w+$")]
    slot: Slot
    topic: Topic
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
    topic: Topic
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
    topic: Topic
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
        action = self.interface.endswith("gripper_command")
        if self.effort and not action:
            raise ValueError(
                "effort is for gripper_command and parallel_gripper_command, "
                f"not for {self.interface}"
            )
        if action and len(self.joints) > 1:
            raise ValueError(f"{self.interface} takes one joint")
        return self


class Base(Section):
    """A wheeled base. Limits are in m/s, rad/s, m/s^2 and rad/s^2."""

    topic: Topic
    odometry: Topic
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
