"""Which elements of a dataset's state and action become which channels."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from abot_core.embodiment import Channel, Floats
from abot_core.errors import AbotError
from abot_core.robot import Robot

_BASE = re.compile(r"base\.(linear|angular)_[xyz]|(x|y|theta)\.vel")
_BASE_UNITS = {"linear": "m/s", "angular": "rad/s"}
_ORDER = ("base", "joint", "gripper")
_WIDEST_GRIPPER = 0.2
"""Metres. Larger values are angles, shares or percentages, and nothing tells which."""


@dataclass(frozen=True)
class Vector:
    """The state or the action, as the dataset has it."""

    key: str
    names: list[str]
    values: Floats
    """(steps of all episodes, elements)."""


@dataclass(frozen=True)
class Match:
    """Channels, and each one's element in the state (None if they have none) and the action."""

    channels: tuple[Channel, ...]
    state: list[int] | None
    action: list[int]
    notes: tuple[str, ...] = ()


def element_names(feature: Mapping[str, Any]) -> list[str]:
    """A feature's names, without `.pos`. If they do not tell the elements apart, numbered ones."""
    names, count = feature.get("names") or [], math.prod(feature["shape"])
    if isinstance(names, dict):
        indexed = all(isinstance(value, int) for value in names.values())
        names = sorted(names, key=names.__getitem__) if indexed else list(names.values())
    flat = [name for part in names for name in (part if isinstance(part, list) else [part])]
    plain = [str(name).removesuffix(".pos") for name in flat]
    return plain if len(plain) == len(set(plain)) == count else _numbered(count)


def guess_channels(state: Vector | None, action: Vector) -> Match:
    """Kinds from the names, and units from the values where they leave no doubt."""
    elements = range(len(action.names))
    measured: list[int] | None = None
    named = action.names != _numbered(len(elements))
    if state and named and set(action.names) <= set(state.names):
        measured = [state.names.index(name) for name in action.names]
    elif state and len(state.names) == len(elements):
        measured = list(elements)
    channels = [_guess(name, action.values[:, i]) for i, name in enumerate(action.names)]
    if not (state and measured and _follows(channels, state.values[:, measured], action.values)):
        note = (
            f"'{action.key}' holds no targets for joints that the state measures. The policy "
            "will see no state, and cannot drive a robot's joints."
        )
        return Match(tuple(Channel(n, "input") for n in action.names), None, [*elements], (note,))
    order = sorted(elements, key=lambda i: _ORDER.index(channels[i].kind))
    found = ", ".join(f"{c.name} ({c.kind}, {c.unit or 'unit unknown'})" for c in channels)
    note = f"Channels were guessed: {found}. To train for a robot file, pass it as --robot."
    return Match(tuple(channels[i] for i in order), [measured[i] for i in order], order, (note,))


def match_channels(state: Vector | None, action: Vector, robot: Robot) -> Match:
    """The robot's channels, once the values are shown to be positions in its units."""
    if state is None:
        raise AbotError(f"The dataset has no observation.state, which '{robot.name}' needs.")
    embodiment = robot.embodiment
    wanted = embodiment.channel_names
    measured, commanded = _find(state, wanted), _find(action, wanted)
    for vector, elements in ((state, measured), (action, commanded)):
        for joint, element in zip(robot.joints, elements[embodiment.base_dim :], strict=True):
            low, high = vector.values[:, element].min(), vector.values[:, element].max()
            margin = (joint.max - joint.min) / 2
            if low < joint.min - margin or high > joint.max + margin:
                raise AbotError(
                    f"'{joint.name}' spans {low:.3g} to {high:.3g} in the dataset's {vector.key}, "
                    f"and {joint.min:g} to {joint.max:g} {joint.unit} in the robot file. "
                    "The dataset has another unit, or is of another robot."
                )
    if not _follows(embodiment.channels, state.values[:, measured], action.values[:, commanded]):
        raise AbotError(
            f"The dataset's {action.key} is nearer to zero than to its {state.key}, as changes or "
            f"velocities are. '{robot.name}' needs joint positions."
        )
    notes = tuple(
        f"'{vector.key}' has no names, and is taken to be in this order: {', '.join(wanted)}."
        for vector in (state, action)
        if vector.names == _numbered(len(wanted))
    )
    return Match(embodiment.channels, measured, commanded, notes)


def _numbered(count: int) -> list[str]:
    """The names that LeRobot's own ports give to unnamed elements."""
    return [f"motor_{index}" for index in range(count)]


def _find(vector: Vector, wanted: list[str]) -> list[int]:
    if set(wanted) <= set(vector.names):
        return [vector.names.index(name) for name in wanted]
    if vector.names == _numbered(len(wanted)):
        return list(range(len(wanted)))
    raise AbotError(
        f"The dataset's {vector.key} has {', '.join(vector.names)}, and the robot needs "
        f"{', '.join(wanted)}. If they are the same, use the robot's `names` in meta/info.json."
    )


def _guess(name: str, values: Floats) -> Channel:
    largest = np.abs(values).max()
    if base := _BASE.fullmatch(name):
        return Channel(name, "base", _BASE_UNITS.get(base[1], ""))
    if re.search("gripper|finger|jaw", name, re.IGNORECASE):
        return Channel(name, "gripper", "m" if largest <= _WIDEST_GRIPPER else "")
    return Channel(name, "joint", "rad" if largest <= 2 * math.pi else "")


def _follows(channels: Sequence[Channel], state: Floats, action: Floats) -> bool:
    """Whether the joints' actions are nearer to their states than to zero, as targets are."""
    joints = [channel.kind == "joint" for channel in channels]
    return bool(np.abs(action - state)[:, joints].sum() <= np.abs(action)[:, joints].sum())
