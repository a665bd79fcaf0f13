"""Flow matching. Sigma runs from 1 (noise) to 0 (clean), so it is 1 minus the paper's tau."""

from collections.abc import Callable
from dataclasses import replace

import torch
from torch import Tensor

from abot_wam.config import Architecture, Schedule
from abot_wam.model.tokens import Group

Noise = Callable[[Group], Tensor]
"""Gives unit noise in the shape of a group's values."""


def sigmas(schedule: Schedule) -> Tensor:
    """The `steps` + 1 noise levels that sampling visits."""
    even = torch.linspace(1, 0, schedule.steps + 1)
    return schedule.shift * even / (1 + (schedule.shift - 1) * even)


def gaussian(generator: torch.Generator) -> Noise:
    """Noise that is drawn on the CPU, so that a seed means the same on any device."""
    return lambda g: torch.randn(g.values.shape, generator=generator).to(g.values.device)


def corrupt(clean: Group, sigma: Tensor, noise: Tensor, arch: Architecture) -> tuple[Group, Tensor]:
    """Mix `noise` into `clean` at `sigma` (B, 1); also returns what the model should predict."""
    values = torch.where(clean.valid[..., None], clean.values, 0)
    noisy = replace(clean, values=torch.lerp(values, noise, sigma[..., None]), sigma=sigma)
    return noisy, values if arch.prediction == "sample" else noise - values


def euler_step(
    noisy: Group, output: Tensor, now: Tensor, then: Tensor, arch: Architecture
) -> Group:
    """Move `noisy` from sigma `now` to sigma `then` along the model's `output`.

    Runs of tokens that are clean stay as they are.
    """
    velocity = (noisy.values - output) / now if arch.prediction == "sample" else output
    sigma = torch.where(noisy.sigma > 0, then, 0)
    change = (sigma - noisy.sigma)[..., None, None] * velocity.unflatten(1, (sigma.shape[1], -1))
    return replace(noisy, values=noisy.values + change.flatten(1, 2), sigma=sigma)
