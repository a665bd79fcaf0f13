"""Which of a dataset's image features become which cameras."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from abot_core.embodiment import SLOTS, View
from abot_core.errors import AbotError

_DEFAULT_SIDE = 64
_KEPT_SIDES = range(16, 129, 16)


def colour_cameras(features: Mapping[str, Any]) -> dict[str, tuple[str, tuple[int, int]]]:
    """For each camera's name, its feature and its (height, width). Depth is left out."""
    found: dict[str, tuple[str, tuple[int, int]]] = {}
    for key, feature in features.items():
        if feature["dtype"] not in ("video", "image") or len(shape := feature["shape"]) != 3:
            continue
        height, width, channels = shape if shape[2] <= 4 else (*shape[1:], shape[0])
        info = feature.get("info") or feature.get("video_info") or {}
        if channels < 3 or info.get("is_depth_map") or info.get("video.is_depth_map"):
            continue
        name = re.sub(r"\W", "_", re.sub(r"^observation\.(images?\.)?", "", key))
        if name in found:
            raise AbotError(f"The features {found[name][0]} and {key} are both camera '{name}'.")
        found[name] = key, (height, width)
    if not found:
        raise AbotError(f"The dataset has no colour camera. Its features: {', '.join(features)}.")
    return found


def guess_views(sizes: Mapping[str, tuple[int, int]]) -> tuple[View, ...]:
    """Slots, and one size that the trainer takes, for cameras of these (height, width)."""
    if len(sizes) > len(SLOTS):
        raise AbotError(
            f"The dataset has {len(sizes)} cameras ({', '.join(sizes)}), and a model takes "
            f"{len(SLOTS)}. Choose them in a robot file, and pass it as --robot."
        )
    size, *others = set(sizes.values())
    if others or any(side not in _KEPT_SIDES for side in size):
        size = _DEFAULT_SIDE, _DEFAULT_SIDE
    names = dict.fromkeys(SLOTS, "")
    spare = []
    for name in sizes:
        kind = "wrist" if re.search("wrist|hand|gripper", name, re.IGNORECASE) else "scene"
        if free := [slot for slot in SLOTS if slot.startswith(kind) and not names[slot]]:
            names[free[0]] = name
        else:
            spare.append(name)
    names |= dict(zip([slot for slot in SLOTS if not names[slot]], spare, strict=False))
    return tuple(View(name, slot, *size) for slot, name in names.items() if name)


def require_cameras(views: Sequence[View], names: Sequence[str]) -> None:
    """Raise unless each of a robot's `views` is one of the dataset's cameras."""
    if missing := [view.name for view in views if view.name not in names]:
        raise AbotError(
            f"The dataset has no camera '{missing[0]}'. Give the robot's cameras the names "
            f"that they have in the dataset: {', '.join(names)}."
        )
