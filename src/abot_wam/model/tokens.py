"""Cuts video latents, latent actions, actions and state into tagged, positioned tokens."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from abot_core.embodiment import SLOTS
from abot_wam.config import ModelConfig
from abot_wam.model.visibility import Role, Stream, Tag


@dataclass(frozen=True)
class Group:
    """N tokens with one tag, for a batch of B."""

    tag: Tag
    values: Tensor
    """(B, N, features)."""
    valid: Tensor
    """(B, N) bool. Other tokens are padding: nothing attends to them."""
    position: Tensor
    """(N, 3) float64 on the CPU: rotary time, row and column."""
    place: Tensor
    """(N,) rows of the stream's table of absolute positions."""
    sigma: Tensor
    """(B, R) noise level, from 0 (clean) to 1, for each of R equal runs of tokens."""

    def __len__(self) -> int:
        return self.values.shape[1]

    def recast(self, role: Role) -> "Group":
        """The same tokens in another role."""
        return replace(self, tag=self.tag._replace(role=role))


@dataclass(frozen=True)
class Past:
    """One history block: an observation, and the stride of steps that led to it. Normalised."""

    video: Tensor
    """(B, seen frames, V, channels, rows, columns)."""
    state: Tensor
    """(B, channels)."""
    latent_actions: Tensor
    """(B, stride, V, latent_dim)."""
    actions: Tensor
    """(B, stride, channels), as executed."""
    views: Tensor
    """(B, V) bool: the cameras that exist."""
    observed: Tensor
    """(B,) bool: whether the observation exists."""
    acted: Tensor
    """(B, stride) bool: the steps that exist."""


def stream_shapes(config: ModelConfig) -> dict[Stream, tuple[int, int]]:
    """For each stream that the model has: features of a token, and absolute positions."""
    sizes, arch = config.sizes, config.architecture
    area = arch.patch[0] * arch.patch[1]
    patches = sizes.video_grid[0] * sizes.video_grid[1] // area
    steps = arch.timing.stride + arch.timing.horizon
    frames = max(len(arch.dream_steps), len(arch.seen_steps))
    shapes = {
        Stream.TEXT: (sizes.text_dim * (arch.text == "joint"), arch.text_length),
        Stream.VIDEO: (sizes.video_channels * area, frames * len(SLOTS) * patches),
        Stream.LATENT: (sizes.latent_dim if arch.latent else 0, steps * len(SLOTS)),
        Stream.BASE: (sizes.base_dim, steps),
        Stream.ARM: (sizes.arm_dim, steps),
        Stream.STATE: ((sizes.base_dim + sizes.arm_dim) * arch.use_state, 1),
    }
    if arch.memory:
        shapes[Stream.MEMORY] = arch.video.width, arch.memory.banks * arch.memory.slots
    return {stream: shape for stream, shape in shapes.items() if shape[0]}


def _group(tag: Tag, values: Tensor, valid: Tensor, place: Tensor, *position: Tensor) -> Group:
    """Flatten `values` (B, ..., features); the other tensors broadcast against its token axes."""
    shape = values.shape[1:-1]
    return Group(
        tag,
        values.flatten(1, -2),
        valid.expand(values.shape[:-1]).flatten(1),
        torch.stack([axis.double().expand(shape).flatten() for axis in position], dim=-1),
        place.expand(shape).flatten().to(values.device),
        values.new_zeros(len(values), 1, dtype=torch.float32),
    )


_OFF_IMAGE = torch.tensor(-1)


def text_group(embeddings: Tensor, valid: Tensor) -> Group:
    """Tokens for text (B, L, text_dim) that joins the sequence.

    Text is cached for a whole episode, so it has no rotary time; see `rope.rotations`.
    """
    index = torch.arange(embeddings.shape[1])
    tag = Tag(Stream.TEXT, Role.HISTORY, 0)
    return _group(tag, embeddings, valid, index, torch.tensor(torch.nan), _OFF_IMAGE, index)


class TokenMaker:
    """Builds clean groups for V cameras in the given slots. Streams the model lacks give none."""

    def __init__(self, config: ModelConfig, slots: Sequence[int]) -> None:
        self.config = config
        self.slots = torch.tensor(slots)
        self._arch = config.architecture
        self._streams = stream_shapes(config)
        self._grid = [
            n // p for n, p in zip(config.sizes.video_grid, self._arch.patch, strict=True)
        ]

    def video(self, role: Role, chunk: int, latents: Tensor, valid: Tensor) -> list[Group]:
        """`latents` (B, frames, V, channels, rows, columns); `valid` (B, frames, V)."""
        (rows, columns), (height, width) = self._grid, self._arch.patch
        patches = latents.unflatten(-1, (columns, width)).unflatten(-3, (rows, height))
        values = patches.permute(0, 1, 2, 4, 6, 3, 5, 7).flatten(-3)
        offsets = self._arch.seen_steps if role is Role.HISTORY else self._arch.dream_steps
        time = self._time(chunk, torch.tensor(offsets)).view(-1, 1, 1, 1)
        frame, slot = torch.arange(len(offsets)).view(-1, 1, 1, 1), self.slots.view(-1, 1, 1)
        row, column = torch.arange(rows)[:, None], torch.arange(columns)
        place = ((frame * len(SLOTS) + slot) * rows + row) * columns + column
        tag, valid = Tag(Stream.VIDEO, role, chunk), valid[..., None, None]
        return [_group(tag, values, valid, place, time, row, slot * columns + column)]

    def latents(self, values: Tensor) -> Tensor:
        """The inverse of `video`: tokens (B, N, features) to (B, frames, V, C, rows, columns)."""
        shape = (len(values), -1, len(self.slots), *self._grid, self.config.sizes.video_channels)
        patches = values.reshape(*shape, *self._arch.patch).permute(0, 1, 2, 5, 3, 6, 4, 7)
        return patches.flatten(-2).flatten(-3, -2)

    def latent_actions(self, role: Role, chunk: int, values: Tensor, valid: Tensor) -> list[Group]:
        """`values` (B, steps, V, latent_dim); `valid` (B, steps, V)."""
        if Stream.LATENT not in self._streams:
            return []
        place, time = (axis[:, None] for axis in self._steps(role, chunk, values.shape[1]))
        place, column = place * len(SLOTS) + self.slots, self.slots * self._grid[1]
        tag = Tag(Stream.LATENT, role, chunk)
        return [_group(tag, values, valid, place, time, _OFF_IMAGE, column)]

    def actions(self, role: Role, chunk: int, values: Tensor, valid: Tensor) -> list[Group]:
        """Base and arm tokens for `values` (B, steps, base_dim + arm_dim); `valid` (B, steps)."""
        place, time = self._steps(role, chunk, values.shape[1])
        parts = values.split([self.config.sizes.base_dim, self.config.sizes.arm_dim], dim=-1)
        return [
            _group(Tag(stream, role, chunk), part, valid, place, time, _OFF_IMAGE, _OFF_IMAGE)
            for stream, part in zip((Stream.BASE, Stream.ARM), parts, strict=True)
            if part.numel()
        ]

    def memory(self, chunk: int, values: Tensor) -> list[Group]:
        """`values` (B, banks, slots, width). Slots lie two frames apart, up to the present."""
        banks, slots = values.shape[1:3]
        place = torch.arange(banks * slots).view(banks, slots)
        time = self._time(chunk, torch.tensor(0)) - 2 * torch.arange(slots).flip(0)
        tag, valid = Tag(Stream.MEMORY, Role.PREFIX, chunk), values.new_ones(1, dtype=torch.bool)
        return [_group(tag, values, valid, place, time, _OFF_IMAGE, _OFF_IMAGE)]

    def history(self, chunk: int, past: Past) -> list[Group]:
        """All the groups of one history block."""
        role, views = Role.HISTORY, past.views[:, None]
        groups = self.video(role, chunk, past.video, views & past.observed[:, None, None])
        groups += self.latent_actions(
            role, chunk, past.latent_actions, views & past.acted[..., None]
        )
        groups += self.actions(role, chunk, past.actions, past.acted)
        if Stream.STATE in self._streams:
            tag, zero = Tag(Stream.STATE, role, chunk), torch.tensor(0)
            position = self._time(chunk, zero), _OFF_IMAGE, _OFF_IMAGE
            groups.append(_group(tag, past.state[:, None], past.observed[:, None], zero, *position))
        return groups

    def capacity(self) -> dict[tuple[Stream, Role], int]:
        """The most tokens that one chunk has, for each stream and role."""
        arch, timing, views = self._arch, self._arch.timing, len(self.slots)
        frame = views * self._grid[0] * self._grid[1]
        counts = {(Stream.TEXT, Role.HISTORY): arch.text_length, (Stream.STATE, Role.HISTORY): 1}
        for role in (Role.HISTORY, Role.NOISY, Role.FUTURE):
            past = role is Role.HISTORY
            counts[Stream.VIDEO, role] = frame * len(arch.seen_steps if past else arch.dream_steps)
            counts[Stream.LATENT, role] = views * (timing.stride if past else timing.horizon)
        for stream in (Stream.BASE, Stream.ARM):
            counts[stream, Role.HISTORY] = timing.stride
            counts[stream, Role.PREFIX] = timing.max_prefix
            counts[stream, Role.NOISY] = counts[stream, Role.DIRECT] = timing.horizon
        if arch.memory:
            counts[Stream.MEMORY, Role.PREFIX] = arch.memory.banks * arch.memory.slots
        return {key: count for key, count in counts.items() if key[0] in self._streams}

    def _time(self, chunk: int, offsets: Tensor) -> Tensor:
        return (chunk * self._arch.timing.stride + offsets.double()) / self._arch.steps_per_frame

    def _steps(self, role: Role, chunk: int, count: int) -> tuple[Tensor, Tensor]:
        """Absolute place and rotary time of steps, which lie strictly between two frames."""
        stride, per_frame = self._arch.timing.stride, self._arch.steps_per_frame
        offsets = torch.arange(count) - (stride if role is Role.HISTORY else 0)
        steps = (chunk * stride + offsets).double()
        return offsets + stride, steps // per_frame + (steps % per_frame + 1) / (per_frame + 1)
