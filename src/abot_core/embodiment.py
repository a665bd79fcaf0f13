"""What a robot senses and commands, as stored in datasets and checkpoints."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import NDArray

from abot_core.errors import AbotError

Floats = NDArray[np.floating[Any]]
Image = NDArray[np.uint8]
Slot = Literal["scene_0", "scene_1", "wrist_0", "wrist_1"]
SLOTS: tuple[Slot, ...] = get_args(Slot)


@dataclass(frozen=True)
class View:
    """A camera, the model slot that it fills, and its size after resizing, in pixels."""

    name: str
    slot: Slot
    height: int
    width: int


@dataclass(frozen=True)
class Channel:
    """One element of the action vector, and of the state vector that measures it.

    A `base` channel is a velocity in the base frame (m/s or rad/s). A `joint` or `gripper` channel
    is a position (rad or m). An `input` goes to a benchmark's own controller, and has no state.
    """

    name: str
    kind: Literal["base", "joint", "gripper", "input"]
    unit: str = ""


@dataclass(frozen=True)
class Embodiment:
    """Control rate (Hz), cameras and channels. Base channels come first."""

    name: str
    rate: float
    views: tuple[View, ...]
    channels: tuple[Channel, ...]

    @property
    def base_dim(self) -> int:
        """Number of base channels: 0 for a fixed arm."""
        return sum(channel.kind == "base" for channel in self.channels)

    @property
    def channel_names(self) -> list[str]:
        """Names of the elements of an action or a state."""
        return [channel.name for channel in self.channels]

    def hold(self, command: Floats) -> Floats:
        """The action (channels,) that keeps the joints at `command` and stops the base."""
        action = np.array(command, dtype=np.float32)
        action[: self.base_dim] = 0
        return action

    def require_fit(self, robot: "Embodiment") -> None:
        """Raise unless a policy trained for this embodiment can drive `robot`."""
        for (what, trained), actual in zip(
            self._facts().items(), robot._facts().values(), strict=True
        ):
            if trained != actual:
                raise AbotError(
                    f"The checkpoint was trained for '{self.name}' and does not fit "
                    f"'{robot.name}'. Its {what}: {trained}. The robot's: {actual}."
                )

    def _facts(self) -> dict[str, str]:
        return {
            "rate": f"{self.rate:g} Hz",
            "cameras": ", ".join(f"{v.name} ({v.slot}, {v.width}x{v.height})" for v in self.views),
            "channels": ", ".join(f"{c.name} ({c.kind})" for c in self.channels),
            "units": ", ".join(f"{c.name} in {c.unit or 'no unit'}" for c in self.channels),
        }

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> "Embodiment":
        """The inverse of `dataclasses.asdict`."""
        views = tuple(View(**view) for view in data["views"])
        return cls(data["name"], data["rate"], views, tuple(Channel(**c) for c in data["channels"]))
