"""Who may attend to whom. The training mask and the inference cache both follow `sees`."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from abot_wam.config import Window


class Stream(IntEnum):
    """What a token carries. A pass orders its tokens by this value."""

    TEXT = 0
    VIDEO = 1
    LATENT = 2
    BASE = 3
    ARM = 4
    STATE = 5
    MEMORY = 6


class Role(IntEnum):
    """What a token is for."""

    HISTORY = 0
    """Really observed or executed, up to the observation of its chunk."""
    PREFIX = 1
    """Known when a chunk is planned, and to it alone: committed actions, and event memory."""
    NOISY = 2
    """Being denoised in the cascade."""
    FUTURE = 3
    """A clean future, true or dreamed, that conditions the later stages of the cascade."""
    DIRECT = 4
    """An action that is being denoised without any future, or the future state that follows it."""


class Tag(NamedTuple):
    """All that visibility depends on. Chunk c is planned at control step c * stride."""

    stream: Stream
    role: Role
    chunk: int


_VIDEO, _LATENT, _ACTION = range(3)
_STAGE = {
    Stream.VIDEO: _VIDEO,
    Stream.STATE: _VIDEO,
    Stream.LATENT: _LATENT,
    Stream.BASE: _ACTION,
    Stream.ARM: _ACTION,
    Stream.MEMORY: _ACTION,
}


def sees(query: Tag, key: Tag, window: Window) -> bool:
    """Whether tokens tagged `query` attend to tokens tagged `key`."""
    if Stream.TEXT in (query.stream, key.stream):
        return key.stream is Stream.TEXT
    age, asking, asked = query.chunk - key.chunk, _STAGE[query.stream], _STAGE[key.stream]
    if key.role is Role.HISTORY:
        if query.role is Role.HISTORY:
            return asked <= asking if age == 0 else 0 < age <= window.context
        extra = window.extra_actions if (asking, asked) == (_VIDEO, _ACTION) else 0
        return 0 <= age < window.history + extra
    if age != 0 or query.role is Role.HISTORY:
        return False
    if key.role is Role.PREFIX or (key.role, asked) == (query.role, asking):
        return True
    if query.role is Role.DIRECT:
        return key.role is Role.DIRECT and asking == _VIDEO
    return key.role is Role.FUTURE and query.role in (Role.NOISY, Role.FUTURE) and asked < asking


def visibility_mask(
    queries: Sequence[tuple[Tag, int]],
    keys: Sequence[tuple[Tag | None, int]],
    window: Window,
    device: torch.device | None = None,
) -> Tensor:
    """Expand `sees` over runs of (tag, token count) to a boolean (queries, keys) mask.

    A key run without a tag is empty, and seen by nothing.
    """
    table = torch.tensor([[bool(k and sees(q, k, window)) for k, _ in keys] for q, _ in queries])
    rows, columns = (
        torch.from_numpy(np.repeat(np.arange(len(runs)), [count for _, count in runs])).to(device)
        for runs in (queries, keys)
    )
    return table.to(device)[:, columns][rows]
