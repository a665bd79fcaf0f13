"""Finds the parts and cameras that a robot file's `end_effector` section names."""

from collections.abc import Iterable, Mapping
from typing import TypeVar

from abot_core.embodiment import View
from abot_core.end_effector.layout import EndEffector
from abot_core.errors import AbotError
from abot_core.robot import Gripper, Group, Robot

T = TypeVar("T")


def find(key: str, name: str | None, valid: Mapping[str, T]) -> T:
    """What `end_effector.<key>` names."""
    if name is None or name not in valid:
        given = "is missing" if name is None else f"cannot be '{name}'"
        raise AbotError(
            f"end_effector.{key} in the robot file {given} (valid: {', '.join(valid) or 'none'})."
        )
    return valid[name]


def indices(robot: Robot, part: Group | Gripper) -> list[int]:
    """Where the joints of `part` are among the robot's."""
    return [robot.joints.index(joint) for joint in part.joints]


def match_cameras(views: Iterable[View], robot: Robot, section: EndEffector) -> dict[str, View]:
    """The robot's camera for each of a checkpoint's `views`, by the latter's name."""
    own = robot.embodiment.views
    by_name = {view.name: view for view in own}
    valid = {str(view.slot): view for view in own} | by_name
    matched: dict[str, View] = {}
    for view in views:
        name = section.cameras.get(view.name, view.name if view.name in by_name else None)
        camera = find(f"cameras.{view.name}", name, valid)
        if camera in matched.values():
            raise AbotError(f"The camera '{camera.name}' stands for two of the checkpoint's.")
        matched[view.name] = camera
    return matched
