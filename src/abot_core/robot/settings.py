"""The sections of a robot file that say when it stops and how it homes."""

from pathlib import Path
from typing import Annotated

from pydantic import Field, model_validator

from abot_core.robot.topics import Topic
from abot_core.section import Section


class Safety(Section):
    """What stops the robot. Nothing here turns a check off."""

    timeout: Annotated[float, Field(ge=0.05, le=2)] = 0.14
    """Seconds of silence from a sensor, a node or the server."""
    emergency_stop: Topic = "/emergency_stop"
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
