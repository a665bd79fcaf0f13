"""One layer of the dual-level Mixture-of-Transformers."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from abot_wam.config import Architecture, Tower
from abot_wam.model.arrangement import Sight
from abot_wam.model.attention import attend
from abot_wam.model.cache import Store
from abot_wam.model.rope import rotate
from abot_wam.model.tiled_attention import attend_tiles


class TextKeys(NamedTuple):
    """Text as one tower of one layer attends to it."""

    keys: Tensor
    """(B, L, heads, head_dim)."""
    values: Tensor
    bias: Tensor
    """(B, 1, 1, L), added to the scores."""


class Lane(NamedTuple):
    """What stays the same through the layers for one tower's N tokens."""

    modulation: Tensor
    """(B, R, 1, 6, width), for R equal runs of tokens."""
    rotation: Tensor
    experts: Mapping[str, int]
    """Token count of each feed-forward expert, in order."""


def modulate(hidden: Tensor, shift: Tensor, scale: Tensor, eps: float) -> Tensor:
    """Layer-norm `hidden` (B, N, width), then scale and shift it run by run (B, R, 1, width)."""
    normed = F.layer_norm(hidden, hidden.shape[-1:], eps=eps).unflatten(1, (shift.shape[1], -1))
    return torch.addcmul(shift, normed, 1 + scale).flatten(1, 2)


def _add_gated(hidden: Tensor, update: Tensor, gate: Tensor) -> Tensor:
    return hidden + (torch.unflatten(update, 1, (gate.shape[1], -1)) * gate).flatten(1, 2)


def mlp(inputs: int, inner: int, outputs: int, activation: nn.Module | None = None) -> nn.Module:
    """Two linear layers, by default with the tanh GELU between them."""
    activation = activation or nn.GELU(approximate="tanh")
    return nn.Sequential(nn.Linear(inputs, inner), activation, nn.Linear(inner, outputs))


class HeadNorm(nn.RMSNorm):
    """RMS norm over all heads together, which then splits them: (B, N, heads, head_dim)."""

    def __init__(self, width: int, arch: Architecture) -> None:
        super().__init__(width, eps=arch.eps)
        self.head_dim = arch.head_dim

    def forward(self, x: Tensor) -> Tensor:
        """Normalise (B, N, width), in the dtype that it came in."""
        normed = F.rms_norm(x, self.normalized_shape, self.weight.to(x.dtype), self.eps)
        return torch.unflatten(normed, -1, (-1, self.head_dim))


class CrossAttention(nn.Module):
    """Attention from one tower to the instruction."""

    def __init__(self, width: int, arch: Architecture) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width, eps=arch.eps)
        self.q, self.kv = nn.Linear(width, width), nn.Linear(width, 2 * width)
        self.norm_q, self.norm_k = HeadNorm(width, arch), HeadNorm(width, arch)
        self.out = nn.Linear(width, width)

    def project(self, text: Tensor) -> tuple[Tensor, Tensor]:
        """Keys and values for embedded `text` (B, L, width)."""
        keys, values = self.kv(text).chunk(2, dim=-1)
        keys = self.norm_k(keys)
        return keys, values.reshape(keys.shape)

    def forward(self, hidden: Tensor, text: TextKeys) -> Tensor:
        """The update for `hidden` (B, N, width)."""
        update: Tensor = self.out(attend(self.norm_q(self.q(self.norm(hidden))), *text).flatten(2))
        return update


class TowerLayer(nn.Module):
    """One modality's weights in one layer. Its experts share all but the feed-forward network."""

    def __init__(self, tower: Tower, experts: Sequence[str], arch: Architecture) -> None:
        super().__init__()
        width, inner = tower.width, arch.heads * arch.head_dim
        self.eps = arch.eps
        # Shift, scale and gate for attention, then for the feed-forward network.
        self.table = nn.Parameter(torch.tensor([0.0, 0, 1, 0, 0, 1])[:, None].repeat(1, width))
        self.qkv, self.out = nn.Linear(width, 3 * inner), nn.Linear(inner, width)
        self.norm_q, self.norm_k = HeadNorm(inner, arch), HeadNorm(inner, arch)
        self.cross = CrossAttention(width, arch) if arch.text == "cross" else None
        self.ffn = nn.ModuleDict({name: mlp(width, tower.ffn, width) for name in experts})

    def project(self, hidden: Tensor, lane: Lane) -> tuple[Tensor, Tensor, Tensor]:
        """Queries, keys and values (B, N, heads, head_dim) in the heads that all towers share."""
        shift, scale = (lane.modulation[..., :2, :] + self.table[:2]).unbind(-2)
        query, key, value = self.qkv(modulate(hidden, shift, scale, self.eps)).chunk(3, dim=-1)
        query = rotate(self.norm_q(query), lane.rotation)
        return query, rotate(self.norm_k(key), lane.rotation), value.reshape(query.shape)

    def update(self, hidden: Tensor, mixed: Tensor, lane: Lane, text: TextKeys | None) -> Tensor:
        """Add the joint attention's result `mixed`, the text, and each expert's output."""
        gate, shift, scale, ffn_gate = (lane.modulation[..., 2:, :] + self.table[2:]).unbind(-2)
        hidden = _add_gated(hidden, self.out(mixed), gate)
        if self.cross is not None:
            hidden = hidden + self.cross(hidden, text)
        parts = modulate(hidden, shift, scale, self.eps).split(list(lane.experts.values()), dim=1)
        outputs = [self.ffn[name](part) for name, part in zip(lane.experts, parts, strict=True)]
        return _add_gated(hidden, join(outputs), ffn_gate)


def join(parts: Sequence[Tensor]) -> Tensor:
    """Concatenate along the token axis, without copying a lone part."""
    return torch.cat(list(parts), dim=1) if len(parts) > 1 else parts[0]


class Block(nn.Module):
    """The towers of one layer, under one joint attention."""

    def __init__(self, towers: Mapping[str, TowerLayer]) -> None:
        super().__init__()
        self.towers = dict(towers)
        for name, tower in towers.items():
            self.add_module(name, tower)

    def forward(
        self,
        hidden: Mapping[str, Tensor],
        lanes: Mapping[str, Lane],
        text: Mapping[str, TextKeys],
        sight: Sight,
        store: Store | None,
        keys_only: bool,
    ) -> dict[str, Tensor]:
        """Advance each tower's tokens (B, N, width).

        With a `store`, keys and values are written there and attention reads from it. With
        `keys_only`, nothing else is done.
        """
        projected = [self.towers[name].project(hidden[name], lanes[name]) for name in lanes]
        query, keys, values = (join(parts) for parts in zip(*projected, strict=True))
        if store is not None:
            store.keys[:, sight.rows], store.values[:, sight.rows] = keys, values
            keys, values = store
        if keys_only:
            return {}
        if sight.span is not None:
            keys, values = keys[:, sight.span], values[:, sight.span]
        if sight.tiles is None:
            joint = attend(query, keys, values, sight.bias)
        else:
            joint = attend_tiles(query, keys, values, sight.tiles)
        mixed = joint.flatten(2).split([hidden[name].shape[1] for name in lanes], dim=1)
        return {
            name: self.towers[name].update(hidden[name], part, lanes[name], text.get(name))
            for name, part in zip(lanes, mixed, strict=True)
        }
