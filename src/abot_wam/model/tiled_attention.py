"""Masked attention over a long cache on a GPU, with shapes that never change.

A chunk has too few queries to fill a GPU. So the cache is cut into pieces, which FlexAttention
takes as a batch, and their results are merged by their softmax sums.
"""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F
from torch.nn.attention.flex_attention import AuxRequest, BlockMask, flex_attention

TILE = 128
PIECES = 11
"""With 24 heads, any number of query tiles then gives an H100's 132 multiprocessors equal work."""


class Tiles(NamedTuple):
    """A mask for each piece of each episode's cache, and the tiles of keys that it leaves."""

    mask: Tensor
    """(B x pieces, queries, keys of a piece) bool."""
    partial_count: Tensor
    """(B x pieces, 1, query tiles)."""
    partial: Tensor
    """(B x pieces, 1, query tiles, key tiles): the tiles that are seen in part come first."""
    whole_count: Tensor
    whole: Tensor


def tile(mask: Tensor) -> Tiles:
    """Index `mask` (B, queries, keys), whose keys are a multiple of `PIECES` tiles."""
    mask = mask.unflatten(2, (PIECES, -1)).transpose(1, 2).flatten(0, 1).contiguous()
    rows, padding = mask.unflatten(2, (-1, TILE)), (0, 0, 0, -mask.shape[1] % TILE)
    some = F.pad(rows.any(3), padding).unflatten(1, (-1, TILE)).any(2)
    whole = F.pad(rows.all(3), padding, value=True).unflatten(1, (-1, TILE)).all(2)
    lists = []
    for chosen in (some & ~whole)[:, None].int(), whole[:, None].int():
        lists += [chosen.sum(3).int(), chosen.argsort(dim=3, descending=True, stable=True).int()]
    return Tiles(mask, *lists)


def attend_tiles(query: Tensor, keys: Tensor, values: Tensor, tiles: Tiles) -> Tensor:
    """Attention for tensors (B, tokens, heads, head_dim). It is fast only when compiled."""
    mask = tiles.mask
    blocks = BlockMask.from_kv_blocks(
        tiles.partial_count,
        tiles.partial,
        tiles.whole_count,
        tiles.whole,
        TILE,
        lambda piece, _, row, column: mask[piece, row, column],
        (mask.shape[1], mask.shape[2]),
        compute_q_blocks=False,
    )
    copies = query[:, None].expand(-1, PIECES, -1, -1, -1)
    pieces = (copies, keys.unflatten(1, (PIECES, -1)), values.unflatten(1, (PIECES, -1)))
    copies, keys, values = (tensor.flatten(0, 1).transpose(1, 2) for tensor in pieces)
    mixed, extra = flex_attention(
        copies, keys, values, block_mask=blocks, return_aux=AuxRequest(lse=True)
    )
    assert extra.lse is not None
    sums = extra.lse.unflatten(0, (-1, PIECES)).clamp_min(torch.finfo(torch.float32).min)
    merged: Tensor = (mixed.unflatten(0, (-1, PIECES)) * sums.softmax(1)[..., None]).sum(1)
    return merged.to(query.dtype).transpose(1, 2)
