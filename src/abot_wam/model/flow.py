"""Flow matching. Sigma runs from 1 (noise) to 0 (clean), so it is 1 minus the paper's tau."""

from dataclasses import replace

import torch
from torch import Tensor

from abot_wam.config import Architecture, Schedule
from abot_wam.model.tokens import Group


def sigmas(schedule: Schedule) -> list[float]:
    """The `steps` + 1 noise levels that sampling visits."""
    even = torch.linspace(1, 0, schedule.steps + 1)
    return (schedule.shift * even / (1 + (schedule.shift - 1) * even)).tolist()


def draw_noise(group: Group, generator: torch.Generator) -> Tensor:
    """Unit noise for `group`, drawn on the CPU so that a seed means the same on any device."""
    return torch.randn(group.values.shape, generator=generator).to(group.values.device)


def corrupt(clean: Group, sigma: Tensor, noise: Tensor, arch: Architecture) -> tuple[Group, Tensor]:
    """Mix `noise` into `clean` at `sigma` (B, 1); also returns what the model should predict."""
    values = torch.where(clean.valid[..., None], clean.values, 0)
    noisy = replace(clean, values=torch.lerp(values, noise, sigma[..., None]), sigma=sigma)
    return noisy, values if arch.prediction == "sample" else noise - values


def euler_step(noisy: Group, output: Tensor, now: float, then: float, arch: Architecture) -> Group:
    """Move `noisy` from sigma `now` to sigma `then`, along the model's `output`."""
    velocity = (noisy.values - output) / now if arch.prediction == "sample" else output
    values = noisy.values.add(velocity, alpha=then - now)
    return replace(noisy, values=values, sigma=torch.full_like(noisy.sigma, then))
