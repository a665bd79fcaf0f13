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


def packed_bounds(span: Tensor, batch: int, queries: int, capacity: int) -> tuple[Tensor, Tensor]:
    """Variable-length attention's query and key boundaries, for one `span` of each cache row.

    The gap between two rows' spans becomes a sequence of its own, with no queries.
    """
    index = torch.arange(2 * batch, dtype=torch.int32, device=span.device)
    return (index + 1) // 2 * queries, index // 2 * capacity + span.repeat(batch)


def attend_cache(
    query: Tensor, keys: Tensor, values: Tensor, span: Tensor, bias: Tensor | None
) -> Tensor:
    """Attend to the cache rows from `span[0]` to `span[1]`; `bias` covers the whole cache.

    The span is an int32 tensor, whose value a GPU never reports to the host.
    """
    if query.is_cpu:
        rows = slice(*span.tolist())
        part = None if bias is None else bias[..., rows]
        return attend(query, keys[:, rows], values[:, rows], part).contiguous()
    # FlashAttention takes no mask, no float32, and only heads in multiples of 8.
    if bias is not None or query.dtype is torch.float32 or query.shape[-1] % 8:
        if bias is None:
            row = torch.arange(keys.shape[1], device=span.device)
            bias = torch.where((span[0] <= row) & (row < span[1]), 0.0, -torch.inf)[None]
        return attend(query, keys, values, bias).contiguous()
    from torch.nn.attention.varlen import varlen_attn

    (batch, count), capacity = query.shape[:2], keys.shape[1]
    packed = [tensor.flatten(0, 1) for tensor in (query, keys, values)]
    bounds = packed_bounds(span, batch, count, capacity)
    mixed = varlen_attn(packed[0], packed[1], packed[2], *bounds, count, capacity)
    assert isinstance(mixed, Tensor)
    return mixed.reshape(query.shape)


attend_cache_op = torch.library.custom_op("abot::attend_cache", attend_cache, mutates_args=())
"""`attend_cache` as an opaque operator: a compiled step keeps its shapes as the history grows."""


@attend_cache_op.register_fake
def _(query: Tensor, keys: Tensor, values: Tensor, span: Tensor, bias: Tensor | None) -> Tensor:
    return query.new_empty(query.shape)
