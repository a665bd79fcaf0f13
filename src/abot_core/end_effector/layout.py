"""The `end_effector` section of a robot file."""

from typing import Literal

from pydantic import Field

from abot_core.section import Section


class EndEffector(Section):
    """The parts of the robot that a checkpoint's tool, gripper and torso channels drive."""

    group: str
    """The arm. Its `tool` link moves along the axes of the URDF's root link."""
    gripper: str
    closed: Literal["min", "max"] = "min"
    """The end of the gripper's range at which it is closed."""
    torso: str | None = None
    """A group of one joint that lifts the arm as it grows."""
    cameras: dict[str, str] = Field(default_factory=dict)
    """For a camera of the checkpoint, the name or slot of the robot's. By default, its own name."""
