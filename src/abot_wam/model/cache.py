"""The key-value cache: allocated once, written in place, with a ring for the history."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from abot_wam.config import Architecture
from abot_wam.model.tiled_attention import PIECES, TILE
from abot_wam.model.tokens import Group
from abot_wam.model.visibility import Role, Stream, Tag

_LONG = 1024
"""Rows from which a cache is tiled."""
_NARROWEST = 16
"""The smallest head that FlexAttention takes."""


class Store(NamedTuple):
    """One layer's keys and values, each (B, capacity, heads, head_dim)."""

    keys: Tensor
    values: Tensor


class KVCache:
    """Fixed regions of rows: for the text, for each stream in each block of the ring, and the plan.

    A region remembers the tag of what it holds. What is stale needs no clearing, because the
    visibility rule hides it. Where a stream's plan is as long as its history block and the ring has
    a spare block, the plan goes where the next block will. All that such a plan sees is then one
    unbroken span of rows, which needs no mask.
    """

    def __init__(
        self,
        arch: Architecture,
        capacity: Mapping[tuple[Stream, Role], int],
        batch: int,
        device: torch.device,
        dtype: torch.dtype,
    ) -> None:
        self._ring = arch.window.blocks
        self._in_ring = {
            stream
            for (stream, role), count in capacity.items()
            if role is Role.NOISY
            and count == capacity[stream, Role.HISTORY]
            and self._ring > arch.window.history
        }
        self._regions: dict[Tag, range] = {}
        total = 0
        for chunk in range(1, self._ring + 1):
            for (stream, role), count in sorted(capacity.items()):
                if role is not Role.HISTORY and stream in self._in_ring and role is not Role.PREFIX:
                    continue
                if (region := self._region(Tag(stream, role, chunk))) not in self._regions:
                    self._regions[region] = range(total, total + count)
                    total += count
        self._held: dict[Tag, Tag] = {}
        self.static = False
        """Whether every pass reads the whole cache through a mask, so that no shape changes."""
        self.tiled = device.type == "cuda" and total >= _LONG and arch.head_dim >= _NARROWEST
        """Whether a static pass skips the tiles that it does not see."""
        self._padding = -total % (PIECES * TILE) * self.tiled
        total += self._padding

        def allocate() -> Tensor:
            # The CPU reads one head at a time; a GPU reads one token at a time.
            if device.type == "cpu":
                return torch.zeros(batch, arch.heads, total, arch.head_dim, dtype=dtype).transpose(
                    1, 2
                )
            return torch.zeros(batch, total, arch.heads, arch.head_dim, device=device, dtype=dtype)

        self._stores = {batch: [Store(allocate(), allocate()) for _ in range(arch.layers)]}
        self.valid = torch.zeros(batch, total, dtype=torch.bool, device=device)

    def stores(self, batch: int) -> list[Store]:
        """Each layer's store, for the first `batch` episodes."""
        if batch not in self._stores:
            whole = self._stores[len(self.valid)]
            self._stores[batch] = [Store(keys[:batch], values[:batch]) for keys, values in whole]
        return self._stores[batch]

    def clear(self) -> None:
        """Forget the episode."""
        for region in self._held:
            rows = self._regions[region]
            for store in self.stores(len(self.valid)):
                for tensor in store:  # A masked NaN would still poison attention.
                    tensor[:, rows.start : rows.stop] = 0
        self._held.clear()

    def claim(self, groups: Sequence[Group]) -> Tensor:
        """Give each group its region; returns the cache row of each token, (N,)."""
        rows: list[int] = []
        for group in groups:
            region = self._region(group.tag)
            span = self._regions[region]
            self._held[region] = group.tag
            self.valid[:, span.start : span.stop] = False
            self.valid[: len(group.valid), span.start : span.start + len(group)] = group.valid
            rows += span[: len(group)]
        return torch.tensor(rows, device=self.valid.device)

    def runs(self) -> list[tuple[Tag | None, int]]:
        """The tag and length of each region, in row order."""
        held = [(self._held.get(region), len(span)) for region, span in self._regions.items()]
        return [*held, (None, self._padding)]

    def _region(self, tag: Tag) -> Tag:
        """A stream's noisy, future and direct tokens follow each other in one region."""
        if tag.stream is Stream.TEXT or tag.role is Role.PREFIX:
            return tag._replace(chunk=0)
        if tag.role is Role.HISTORY:
            return tag._replace(chunk=tag.chunk % self._ring)
        if tag.stream in self._in_ring:
            return Tag(tag.stream, Role.HISTORY, (tag.chunk + 1) % self._ring)
        return Tag(tag.stream, Role.NOISY, 0)
