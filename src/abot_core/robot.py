"""The robot file: cameras, joints, base, topics and limits."""

from collections import Counter
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, PositiveInt, model_validator

from abot_core.embodiment import Channel, Embodiment, Slot, View
from abot_core.resources import resolve
from abot_core.yaml_file import read_yaml


class _Section(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, data: Any) -> Any:
        for key, value in data.items() if isinstance(data, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(f"unknown key '{key}' (valid: {', '.join(cls.model_fields)})")
            if isinstance(value, bool) and cls.model_fields[key].annotation in (int, float):
                raise ValueError(f"{key} must be a number")
        return data


class Camera(_Section):
    """An image topic, and the size in pixels that the policy sees it at."""

    name: Annotated[str, Field(pattern=r"^\w+$")]
    slot: Slot
    topic: str
    height: PositiveInt
    width: PositiveInt


class Joint(_Section):
    """Limits of one joint, in rad (or m), per second and per second squared."""

    name: str
    min: float
    max: float
    speed: PositiveFloat
    acceleration: PositiveFloat

    @model_validator(mode="after")
    def _ordered(self) -> "Joint":
        if self.min >= self.max:
            raise ValueError(f"min of '{self.name}' must be below its max")
        return self


class Group(_Section):
    """Joints that one controller takes as a JointTrajectory."""

    name: str
    topic: str
    joints: Annotated[tuple[Joint, ...], Field(min_length=1)]


class Base(_Section):
    """A differential drive. Limits are in m/s, rad/s, m/s^2 and rad/s^2."""

    topic: str
    odometry: str
    speed: PositiveFloat
    turn_rate: PositiveFloat
    acceleration: PositiveFloat
    turn_acceleration: PositiveFloat


class Robot(_Section):
    """A whole robot file. Actions are ordered base, joint groups, grippers."""

    format: Literal[1]
    name: str
    rate: PositiveFloat
    urdf: Path
    joint_states: str
    cameras: Annotated[tuple[Camera, ...], Field(min_length=1)]
    groups: Annotated[tuple[Group, ...], Field(min_length=1)]
    grippers: tuple[Group, ...] = ()
    base: Base | None = None

    @model_validator(mode="after")
    def _unique(self) -> "Robot":
        listed: dict[str, list[str]] = {
            "camera": [camera.name for camera in self.cameras],
            "camera slot": [camera.slot for camera in self.cameras],
            "joint": [joint.name for joint in self.joints],
        }
        for what, names in listed.items():
            name, count = Counter(names).most_common(1)[0]
            if count > 1:
                raise ValueError(f"{what} '{name}' is listed {count} times")
        return self

    @property
    def joints(self) -> tuple[Joint, ...]:
        """Every commanded joint, in action order."""
        return tuple(joint for group in self.groups + self.grippers for joint in group.joints)

    @property
    def embodiment(self) -> Embodiment:
        """The part of the file that a dataset or a checkpoint depends on."""
        base = ("base.linear_x", "base.angular_z") if self.base else ()
        channels = [Channel(name, "base") for name in base]
        channels += [Channel(j.name, "joint") for group in self.groups for j in group.joints]
        channels += [Channel(j.name, "gripper") for group in self.grippers for j in group.joints]
        views = tuple(View(c.name, c.slot, c.height, c.width) for c in self.cameras)
        return Embodiment(self.name, self.rate, views, tuple(channels))


def load_robot(name: str | Path) -> Robot:
    """Read a robot file, given its path or a shipped name. `urdf` is relative to the file."""
    path = resolve(name, "config/robots", ".yaml", "robot file")
    robot = read_yaml(path, Robot)
    return robot.model_copy(update={"urdf": (path.parent / robot.urdf).resolve()})
