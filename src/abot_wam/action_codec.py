"""Actions between robot units and the model's."""

import torch
from torch import Tensor, nn

from abot_core.embodiment import Embodiment
from abot_wam.standardiser import Standardiser


class ActionCodec(nn.Module):
    """Joint targets become offsets from the observed position; base and gripper stay absolute.

    An offset is what a wrist camera shows, and needs far less precision than an absolute angle.
    """

    relative: Tensor

    def __init__(self, embodiment: Embodiment) -> None:
        super().__init__()
        relative = torch.tensor([channel.kind == "joint" for channel in embodiment.channels])
        self.register_buffer("relative", relative)
        self.has_offsets = bool(relative.any())
        self.state = Standardiser(len(relative))
        self.action = Standardiser(len(relative))

    def fit(self, actions: Tensor, state: Tensor) -> None:
        """Measure chunks of actions (B, steps, channels) and their states (B, channels)."""
        self.state.fit(state)
        self.action.fit(actions - self._origin(state))

    def encode(self, actions: Tensor, state: Tensor) -> Tensor:
        """Normalise `actions` (B, steps, channels), given the raw `state` (B, channels)."""
        encoded: Tensor = self.action(actions - self._origin(state))
        return encoded

    def decode(self, values: Tensor, state: Tensor) -> Tensor:
        """The inverse of `encode`."""
        return self.action.restore(values) + self._origin(state)

    def _origin(self, state: Tensor) -> Tensor:
        return (state * self.relative)[:, None]
