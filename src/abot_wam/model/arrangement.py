"""Where a pass's tokens sit and what they see, worked out once for all its denoising steps."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from abot_wam.config import Architecture
from abot_wam.model.cache import KVCache, Store
from abot_wam.model.rope import rotations
from abot_wam.model.tiled_attention import Tiles, tile
from abot_wam.model.tokens import Group
from abot_wam.model.visibility import Stream, visibility_mask

HIDDEN = -1e9
"""Added to a masked score. Finite, so that padding which sees nothing yields no NaN."""

ROUTE = {
    Stream.TEXT: ("video", "video"),
    Stream.VIDEO: ("video", "video"),
    Stream.LATENT: ("latent", "latent"),
    Stream.BASE: ("action", "base"),
    Stream.ARM: ("action", "arm"),
    Stream.STATE: ("action", "arm"),
    Stream.MEMORY: ("action", "arm"),
}
"""The tower and the feed-forward expert of each stream."""


@dataclass(frozen=True)
class Sight:
    """The keys that a pass attends to."""

    bias: Tensor | None
    """(B, 1, queries, keys), added to the scores. None if `tiles` or `span` says it all."""
    rows: Tensor | None = None
    """(N,): the cache row of each token."""
    span: slice | None = None
    """The cache rows that count, if not all do."""
    tiles: Tiles | None = None


@dataclass(frozen=True)
class Arrangement:
    """All that a pass needs apart from its tokens' values and noise levels."""

    rotations: dict[str, Tensor]
    sight: Sight
    stores: Sequence[Store] | None


def by_tower(groups: Sequence[Group]) -> dict[str, list[Group]]:
    """The groups of each tower, in the order that their tokens have in a pass."""
    towers: dict[str, list[Group]] = {}
    for stream, (tower, _) in ROUTE.items():
        for group in groups:
            if group.tag.stream is stream:
                towers.setdefault(tower, []).append(group)
    return towers


def arrange(
    groups: Sequence[Group], arch: Architecture, dtype: torch.dtype, cache: KVCache | None
) -> Arrangement:
    """Work out positions and visibility. With a `cache`, the groups take their place in it."""
    towers, device = by_tower(groups), groups[0].values.device
    ordered = [group for members in towers.values() for group in members]
    runs = [(group.tag, len(group)) for group in ordered]
    turns = {
        name: rotations(torch.cat([group.position for group in members]), arch.head_dim).to(device)
        for name, members in towers.items()
    }

    def bias(mask: Tensor) -> Tensor:
        return torch.where(mask[:, None], 0.0, HIDDEN).to(dtype)

    if cache is None:
        valid = torch.cat([group.valid for group in ordered], dim=1)
        mask = visibility_mask(runs, runs, arch.window, device) & valid[:, None]
        return Arrangement(turns, Sight(bias(mask)), None)
    rows, batch = cache.claim(ordered), len(groups[0].values)
    valid, stores = cache.valid[:batch], cache.stores(batch)
    if cache.static:
        mask = visibility_mask(runs, cache.runs(), arch.window, device) & valid[:, None]
        sight = Sight(None, rows, tiles=tile(mask)) if cache.tiled else Sight(bias(mask), rows)
        return Arrangement(turns, sight, stores)
    seen = visibility_mask([(tag, 1) for tag, _ in runs], cache.runs(), arch.window, device)
    first, last = seen.any(0).nonzero()[[0, -1], 0].tolist()
    span = slice(first, last + 1)
    seen, valid = seen[:, span], valid[:, None, span]
    if seen.all() and valid.all():
        return Arrangement(turns, Sight(None, rows, span), stores)
    mask = torch.cat([row.expand(count, -1) for row, (_, count) in zip(seen, runs, strict=True)])
    return Arrangement(turns, Sight(bias(mask & valid), rows, span), stores)
