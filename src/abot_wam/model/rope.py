"""Rotary positions over time, row and column, and the sinusoidal noise-level embedding."""

from functools import cache

import torch
from torch import Tensor

_BASE = 10_000.0


def _frequencies(count: int, device: torch.device | None = None) -> Tensor:
    return _BASE ** -(torch.arange(count, dtype=torch.float64, device=device) / count)


@cache
def _axes(head_dim: int) -> tuple[Tensor, Tensor]:
    """For each rotated pair of a head: the position axis that turns it, and its frequency."""
    space = head_dim // 3 // 2
    pairs = [head_dim // 2 - 2 * space, space, space]
    axis = torch.arange(3).repeat_interleave(torch.tensor(pairs))
    return axis, torch.cat([_frequencies(count) for count in pairs])


def rotations(position: Tensor, head_dim: int) -> Tensor:
    """Cosines and sines (2, N, 1, head_dim / 2) for `position` (N, 3).

    A NaN coordinate zeroes that axis' part of the head. Attention to such a token then does not
    depend on the axis at all, however long the episode runs.
    """
    axis, frequency = _axes(head_dim)
    angle = position[:, None, axis] * frequency
    return torch.stack([angle.cos(), angle.sin()]).nan_to_num(0.0).float()


def rotate(heads: Tensor, rotation: Tensor) -> Tensor:
    """Turn the pairs (i, i + head_dim / 2) of `heads` (B, N, heads, head_dim)."""
    (cos, sin), (first, second) = rotation, heads.chunk(2, dim=-1)
    turned = torch.cat([first * cos - second * sin, first * sin + second * cos], dim=-1)
    return turned.to(heads.dtype)


def noise_features(sigma: Tensor, dim: int) -> Tensor:
    """Cosines then sines (..., dim) of the timestep 1000 `sigma`."""
    angle = 1000 * sigma[..., None] * _frequencies(dim // 2, sigma.device).to(sigma)
    return torch.cat([angle.cos(), angle.sin()], dim=-1)
