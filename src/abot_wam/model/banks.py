"""The bookkeeping of event memory: which events a bounded bank keeps, merges and drops."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F


class Banks(NamedTuple):
    """K banks of N slots for each of B episodes: the anchor, the history, then the newest event."""

    tokens: Tensor
    """(B, K, N, width)."""
    times: Tensor
    """(B, K, N), in chunks since the episode's start."""
    masses: Tensor
    """(B, K, N): the events that a slot stands for. A spare copy of the anchor has 0."""


def first_event(event: Tensor, slots: int) -> Banks:
    """Banks whose every slot holds `event` (B, K, width)."""
    times = event.new_zeros(*event.shape[:2], slots)
    masses = times + (torch.arange(slots, device=event.device) == 0)
    return Banks(event[:, :, None].repeat(1, 1, slots, 1), times, masses)


def write(banks: Banks, event: Tensor, time: Tensor, happens: Tensor) -> Banks:
    """Offer `event` (B, K, width) at `time` (B,), to the episodes marked in `happens` (B,).

    The new slots are mass-weighted means of the old ones and the event, so gradients reach every
    event that is still held.
    """
    slots = banks.masses.shape[2]
    if slots == 1:
        return banks
    tokens = torch.cat([banks.tokens, event[:, :, None]], dim=2)
    times = torch.cat([banks.times, time[:, None, None].expand(*event.shape[:2], 1)], dim=2)
    masses = F.pad(banks.masses, (0, 1), value=1.0)
    first = _merged_pair(tokens.detach(), times, masses)
    first = torch.where(happens[:, None], first, slots)
    source = torch.arange(slots + 1, device=event.device)
    target = source - (source > first[..., None]).long()
    members = target[..., None, :] == source[:slots, None]
    # Two spare copies share their slot equally, and one beside a real event counts for nothing.
    weights = members * masses.clamp_min(1e-12)[..., None, :]
    weights = weights / weights.sum(3, keepdim=True)
    with torch.autocast(event.device.type, enabled=False):  # Rounding would add up over writes.
        mixed = weights @ tokens
    moments, totals = weights * times[..., None, :], members * masses[..., None, :]
    return Banks(mixed, moments.sum(3), totals.sum(3))


def _merged_pair(tokens: Tensor, times: Tensor, masses: Tensor) -> Tensor:
    """For N slots and the event: the first slot (B, K) of the pair to merge, or N to drop it."""
    slots, unit = masses.shape[2] - 1, F.normalize(tokens, dim=3)
    alike = (1 + (unit[:, :, 1:] * unit[:, :, :-1]).sum(3)) / 2
    redundancy = alike * (-times.diff(dim=2).abs() / (slots - 1)).exp()
    most, pair = redundancy[..., 1 : slots - 2].max(dim=2)
    chosen = torch.where(redundancy[..., -1] >= most, slots, pair + 1)
    return torch.where(masses[..., 1] == 0, 1, chosen)
