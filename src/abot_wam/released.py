"""The authors' released transformer, as a configuration and weights of ours."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import torch
from torch import Tensor

from abot_core.errors import AbotError
from abot_core.policy import Timing
from abot_wam.config import Architecture, ModelConfig, Sizes, Tower, Window

_VAE_SCALE = 16
_TEXT_ROWS = 512


def released_config(transformer: Mapping[str, Any], settings: Mapping[str, Any]) -> ModelConfig:
    """Translate the transformer's `config.json` and the settings of its benchmark."""
    if transformer.get("enable_m3"):
        raise AbotError("This checkpoint sets enable_m3, a third tower with no published layout.")
    heads, head_dim = transformer["num_attention_heads"], transformer["attention_head_dim"]
    video = Tower(heads * head_dim, transformer["ffn_dim"])
    width = transformer["mot_action_hidden_dim"]
    action = Tower(width, width * transformer["mot_action_ffn_multiplier"])
    per_frame = settings["action_per_frame"]
    horizon, earlier = settings["frame_chunk_size"] * per_frame, settings["attn_window"] // 2 - 1
    architecture = Architecture(
        layers=transformer["num_layers"],
        heads=heads,
        head_dim=head_dim,
        video=video,
        latent=None,
        action=video if width == video.width else action,
        freq_dim=transformer["freq_dim"],
        eps=transformer["eps"],
        patch=(transformer["patch_size"][1], transformer["patch_size"][2]),
        absolute_positions=False,
        pooled_text=False,
        text_length=_TEXT_ROWS,
        use_state=False,
        prediction="velocity",
        window=Window(history=earlier, context=earlier, extra_actions=1),
        timing=Timing(horizon=horizon, stride=horizon, prefix=0, max_prefix=0),
        steps_per_frame=per_frame,
        dream_steps=tuple(range(0, horizon, per_frame)),
        seen_steps=tuple(range(-horizon, 0, per_frame)),
    )
    sizes = Sizes(
        video_channels=transformer["in_channels"],
        video_grid=(settings["height"] // _VAE_SCALE, settings["width"] // _VAE_SCALE),
        latent_dim=0,
        base_dim=0,
        arm_dim=transformer["action_dim"],
        text_dim=transformer["text_dim"],
    )
    return ModelConfig(sizes, architecture)


def released_weights(
    read: Callable[[str], Tensor], config: ModelConfig
) -> Iterator[tuple[str, Tensor]]:
    """Yield our tensors by name, one at a time; `read` fetches one of theirs by its name."""
    arch = config.architecture

    def unzip_pairs(rows: Tensor) -> Tensor:
        """They rotate adjacent features of a head; we rotate its two halves, which vectorises."""
        return torch.unflatten(rows, 0, (arch.heads, -1, 2)).transpose(1, 2).flatten(0, 2)

    for part in ("weight", "bias"):
        # Their video output is ordered (patch, channel), unlike their input and both of ours.
        rows = read(f"proj_out.{part}").unflatten(0, (-1, config.sizes.video_channels))
        yield f"head.video.{part}", rows.transpose(0, 1).flatten(0, 1)
        for ours, theirs in _plain_layers(arch.layers):
            yield f"{ours}.{part}", read(f"{theirs}.{part}")
    for tower, short in (("video", "lat"), ("action", "act")):
        yield f"condition.{tower}.output_table", read(f"scale_shift_table_{short}").reshape(2, -1)
        for depth in range(arch.layers):
            ours, theirs = f"blocks.{depth}.{tower}", f"blocks.{depth}"
            joint, cross = f"{theirs}.attn1.{short}", f"{theirs}.attn2.{short}"
            yield f"{ours}.table", read(f"{theirs}.scale_shift_table.{short}").reshape(6, -1)
            for norm in ("norm_q.weight", "norm_k.weight"):
                yield f"{ours}.{norm}", unzip_pairs(read(f"{joint}.{norm}"))
                yield f"{ours}.cross.{norm}", read(f"{cross}.{norm}")
            for part in ("weight", "bias"):
                q, k, v = (read(f"{joint}.to_{name}.{part}") for name in "qkv")
                yield f"{ours}.qkv.{part}", torch.cat([unzip_pairs(q), unzip_pairs(k), v])
                pair = [read(f"{cross}.to_{name}.{part}") for name in "kv"]
                yield f"{ours}.cross.kv.{part}", torch.cat(pair)


def _plain_layers(layers: int) -> Iterator[tuple[str, str]]:
    """Our name and theirs, for the layers whose weight and bias carry over unchanged."""
    yield "embed.video.linear", "patch_embedding_mlp"
    yield "embed.arm.linear", "action_embedder"
    yield "head.arm", "action_proj_out"
    for tower, expert, short, embedder in (
        ("video", "video", "lat", "condition_embedder"),
        ("action", "arm", "act", "condition_embedder_action"),
    ):
        yield f"condition.{tower}.modulation", f"{embedder}.time_proj"
        for kind in ("time", "text"):
            yield f"condition.{tower}.{kind}.0", f"{embedder}.{kind}_embedder.linear_1"
            yield f"condition.{tower}.{kind}.2", f"{embedder}.{kind}_embedder.linear_2"
        for depth in range(layers):
            ours, theirs = f"blocks.{depth}.{tower}", f"blocks.{depth}"
            yield f"{ours}.out", f"{theirs}.attn1.{short}.to_out.0"
            yield f"{ours}.cross.norm", f"{theirs}.norm2.{short}"
            yield f"{ours}.cross.q", f"{theirs}.attn2.{short}.to_q"
            yield f"{ours}.cross.out", f"{theirs}.attn2.{short}.to_out.0"
            yield f"{ours}.ffn.{expert}.0", f"{theirs}.ffn.{short}.net.0.proj"
            yield f"{ours}.ffn.{expert}.2", f"{theirs}.ffn.{short}.net.2"
