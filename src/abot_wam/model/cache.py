"""The key-value cache: allocated once, written in place, with a ring for the history."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor

from abot_wam.config import Architecture
from abot_wam.model.tokens import Group
from abot_wam.model.visibility import Role, Stream, Tag


class KVCache:
    """One fixed region for each stream and role, and for history one for each block of the ring.

    A region remembers the tag of what it holds. What is stale needs no clearing, because the
    visibility rule hides it.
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
        self._regions: dict[Tag, range] = {}
        total = 0
        for (stream, role), count in capacity.items():
            for chunk in range(self._ring):
                if (region := self._region(Tag(stream, role, chunk))) not in self._regions:
                    self._regions[region] = range(total, total + count)
                    total += count
        self._held: dict[Tag, Tag] = {}
        shape = (arch.layers, 2, batch, total, arch.heads, arch.head_dim)
        self.layers = torch.zeros(shape, device=device, dtype=dtype).unbind()
        """For each layer, keys and values (2, B, capacity, heads, head_dim)."""
        self.valid = torch.zeros(batch, total, dtype=torch.bool, device=device)

    def clear(self) -> None:
        """Forget the episode."""
        self._held.clear()
        for layer in self.layers:
            layer.zero_()  # A masked NaN would still poison attention.

    def claim(self, groups: Sequence[Group]) -> Tensor:
        """Give each group its region; returns the cache row of each token, (N,)."""
        rows: list[int] = []
        for group in groups:
            region = self._region(group.tag)
            span = self._regions[region]
            self._held[region] = group.tag
            self.valid[:, span.start : span.stop] = False
            self.valid[:, span.start : span.start + len(group)] = group.valid
            rows += span[: len(group)]
        return torch.tensor(rows, device=self.valid.device)

    def runs(self) -> list[tuple[Tag | None, int]]:
        """The tag and length of each region, in row order."""
        return [(self._held.get(region), len(span)) for region, span in self._regions.items()]

    def _region(self, tag: Tag) -> Tag:
        in_ring = tag.role is Role.HISTORY and tag.stream is not Stream.TEXT
        return tag._replace(chunk=tag.chunk % self._ring if in_ring else 0)
