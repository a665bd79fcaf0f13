"""Which of the authors' tensors, or of diffusers' Wan tensors, each of ours is made from."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from abot_wam.config import ModelConfig


def _alone(tensor: Tensor) -> Tensor:
    return tensor


@dataclass(frozen=True)
class Source:
    """Our tensor `name` is `convert` of their tensors `parts`."""

    name: str
    parts: tuple[str, ...]
    convert: Callable[..., Tensor] = _alone
    shape: tuple[int, ...] | None = None
    """The shape of each part, if it is not ours divided among them along the first axis."""


def released_sources(config: ModelConfig, used: Sequence[int], channels: int) -> Iterator[Source]:
    """Sources in a released checkpoint with `channels` action channels, of which we keep `used`."""
    arch, kept = config.architecture, list(used)
    width = arch.action.width
    yield Source("embed.video.linear.weight", ("patch_embedding_mlp.weight",))
    yield Source("embed.video.linear.bias", ("patch_embedding_mlp.bias",))
    yield Source(
        "embed.arm.linear.weight",
        ("action_embedder.weight",),
        lambda t: t[:, kept],
        (width, channels),
    )
    yield Source("embed.arm.linear.bias", ("action_embedder.bias",))
    yield Source(
        "head.arm.weight", ("action_proj_out.weight",), lambda t: t[kept], (channels, width)
    )
    yield Source("head.arm.bias", ("action_proj_out.bias",), lambda t: t[kept], (channels,))
    yield from _video_head(config)
    yield from _tower(config, "video", ".lat", "condition_embedder", "scale_shift_table_lat")
    yield from _tower(
        config, "action", ".act", "condition_embedder_action", "scale_shift_table_act"
    )


def wan_sources(config: ModelConfig) -> Iterator[Source]:
    """Sources in diffusers' `WanTransformer3DModel`, which is the video tower alone."""
    arch = config.architecture
    kernel = (arch.video.width, config.sizes.video_channels, 1, *arch.patch)
    yield Source(
        "embed.video.linear.weight", ("patch_embedding.weight",), lambda t: t.flatten(1), kernel
    )
    yield Source("embed.video.linear.bias", ("patch_embedding.bias",))
    yield from _video_head(config)
    yield from _tower(config, "video", "", "condition_embedder", "scale_shift_table")


def _video_head(config: ModelConfig) -> Iterator[Source]:
    def channel_first(rows: Tensor) -> Tensor:
        """Their output is ordered (patch, channel), unlike their input and both of ours."""
        patches = torch.unflatten(rows, 0, (-1, config.sizes.video_channels))
        return patches.transpose(0, 1).flatten(0, 1)

    for part in ("weight", "bias"):
        yield Source(f"head.video.{part}", (f"proj_out.{part}",), channel_first)


def _tower(
    config: ModelConfig, tower: str, infix: str, embedder: str, table: str
) -> Iterator[Source]:
    arch = config.architecture
    width, expert = getattr(arch, tower).width, "arm" if tower == "action" else tower

    def unzip(rows: Tensor) -> Tensor:
        """They rotate adjacent features of a head; we rotate its two halves, which vectorises."""
        return torch.unflatten(rows, 0, (arch.heads, -1, 2)).transpose(1, 2).flatten(0, 2)

    def fuse_qkv(q: Tensor, k: Tensor, v: Tensor) -> Tensor:
        return torch.cat([unzip(q), unzip(k), v])

    layers = {f"condition.{tower}.modulation": f"{embedder}.time_proj"}
    for kind in ("time", "text"):
        layers[f"condition.{tower}.{kind}.0"] = f"{embedder}.{kind}_embedder.linear_1"
        layers[f"condition.{tower}.{kind}.2"] = f"{embedder}.{kind}_embedder.linear_2"
    yield Source(f"condition.{tower}.output_table", (table,), lambda t: t[0], (1, 2, width))
    for depth in range(arch.layers):
        ours, theirs = f"blocks.{depth}.{tower}", f"blocks.{depth}"
        joint, cross = f"{theirs}.attn1{infix}", f"{theirs}.attn2{infix}"
        yield Source(
            f"{ours}.table", (f"{theirs}.scale_shift_table{infix}",), lambda t: t[0], (1, 6, width)
        )
        for norm in ("norm_q.weight", "norm_k.weight"):
            yield Source(f"{ours}.{norm}", (f"{joint}.{norm}",), unzip)
            yield Source(f"{ours}.cross.{norm}", (f"{cross}.{norm}",))
        for part in ("weight", "bias"):
            yield Source(
                f"{ours}.qkv.{part}", tuple(f"{joint}.to_{n}.{part}" for n in "qkv"), fuse_qkv
            )
            pair = tuple(f"{cross}.to_{n}.{part}" for n in "kv")
            yield Source(f"{ours}.cross.kv.{part}", pair, lambda k, v: torch.cat([k, v]))
        layers |= {
            f"{ours}.out": f"{joint}.to_out.0",
            f"{ours}.cross.norm": f"{theirs}.norm2{infix}",
            f"{ours}.cross.q": f"{cross}.to_q",
            f"{ours}.cross.out": f"{cross}.to_out.0",
            f"{ours}.ffn.{expert}.0": f"{theirs}.ffn{infix}.net.0.proj",
            f"{ours}.ffn.{expert}.2": f"{theirs}.ffn{infix}.net.2",
        }
    for ours, theirs in layers.items():
        for part in ("weight", "bias"):
            yield Source(f"{ours}.{part}", (f"{theirs}.{part}",))
