"""Attention kernels. Tensors are (B, tokens, heads, head_dim)."""

import torch
from torch import Tensor
from torch.nn import functional as F

_TILE = 128
"""Queries whose scores over a long history still fit the CPU's cache."""
_LONG = 1024
"""Keys from which tiles beat the fused CPU kernel in bf16."""


def attend(query: Tensor, keys: Tensor, values: Tensor, bias: Tensor | None) -> Tensor:
    """Attention with `bias` (B, 1, queries, keys) added to the scores."""
    query, keys, values = (tensor.transpose(1, 2) for tensor in (query, keys, values))
    bias = None if bias is None else bias.to(query.dtype)
    # In bf16, the fused CPU kernel is slow at the backward pass and at long histories.
    slow = query.is_cpu and query.dtype is torch.bfloat16
    if slow and query.requires_grad:
        mixed = _by_matrices(query, keys, values, bias)
    elif slow and keys.shape[2] >= _LONG:
        mixed = _by_tiles(query, keys, values, bias)
    else:
        mixed = F.scaled_dot_product_attention(query, keys, values, bias)
    return mixed.transpose(1, 2)


def _by_matrices(query: Tensor, keys: Tensor, values: Tensor, bias: Tensor | None) -> Tensor:
    scores: Tensor = (query * query.shape[-1] ** -0.5) @ keys.mT
    return (scores if bias is None else scores + bias).softmax(-1) @ values


def _by_tiles(query: Tensor, keys: Tensor, values: Tensor, bias: Tensor | None) -> Tensor:
    mixed = torch.empty_like(query)
    for row in range(len(query)):
        for head in range(query.shape[1]):
            for start in range(0, query.shape[2], _TILE):
                tile = slice(start, start + _TILE)
                part = None if bias is None else bias[row, 0, tile]
                mixed[row, head, tile] = _by_matrices(
                    query[row, head, tile], keys[row, head], values[row, head], part
                )
    return mixed
