"""A whole robot file, and the checks across its sections."""

from collections import Counter
from itertools import combinations
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, PositiveFloat, model_validator

from abot_core.embodiment import Channel, Embodiment, View
from abot_core.end_effector.layout import EndEffector
from abot_core.resources import resolve
from abot_core.robot.hardware import Base, Camera, Gripper, Group, Joint
from abot_core.robot.settings import Homing, Safety
from abot_core.robot.topics import Topics
from abot_core.section import Number, Section
from abot_core.yaml_file import read_yaml


class Robot(Section):
    """A whole robot file. Actions are ordered base, joint groups, grippers."""

    format: Literal[1]
    name: str
    rate: PositiveFloat
    urdf: Path
    joint_states: Topics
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
