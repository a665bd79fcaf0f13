"""Per-feature standardisation whose statistics are saved with the weights."""

import torch
from torch import Tensor, nn

_MAX_SCORE = 10.0
_MIN_SCALE = 1e-3


class Standardiser(nn.Module):
    """Maps the last axis to mean 0 and a spread of about 1, and back."""

    mean: Tensor
    scale: Tensor

    def __init__(self, features: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(features))
        self.register_buffer("scale", torch.ones(features))

    def fit(self, values: Tensor) -> None:
        """Measure (..., features). Constant or rarely moving features stay within +-10."""
        values = values.flatten(0, -2).float()
        self.mean.copy_(values.mean(0))
        furthest = (values - self.mean).abs().amax(0)
        spread = torch.maximum(values.std(0, correction=0), furthest / _MAX_SCORE)
        self.scale.copy_(spread.clamp_min(_MIN_SCALE))

    def forward(self, values: Tensor) -> Tensor:
        """Standardise (..., features)."""
        return (values - self.mean) / self.scale

    def restore(self, values: Tensor) -> Tensor:
        """The inverse of `forward`."""
        return values * self.scale + self.mean
