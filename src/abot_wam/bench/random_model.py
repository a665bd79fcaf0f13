"""A released checkpoint at full width with random weights, for timing. Needs only torch."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, cast

import torch
from torch import Tensor

from abot_core.embodiment import Image
from abot_wam.hardware import Hardware
from abot_wam.released.checkpoint import WanCheckpoint
from abot_wam.released.parts import FRAMES_PER_LATENT, SCALE
from abot_wam.released.settings import FULL_SIZE, find_preset, released_manifest
from abot_wam.released.vae import WanVae

_CHANNELS = FULL_SIZE["in_channels"]
FULL_SIZE_VAE = {
    "base_dim": 160,
    "decoder_base_dim": 256,
    "z_dim": _CHANNELS,
    "in_channels": 12,
    "out_channels": 12,
    "patch_size": 2,
    "is_residual": True,
    "scale_factor_spatial": SCALE,
    "latents_mean": [0.0] * _CHANNELS,
    "latents_std": [1.0] * _CHANNELS,
}
"""Where Wan2.2's VAE differs from the defaults of diffusers' class."""


class _NoVae:
    """Gives random latents at no cost."""

    def __init__(self, device: torch.device) -> None:
        self._device = device

    def new_state(self) -> list[Any]:
        return []

    def encode(self, frames: Sequence[Sequence[Image]], size: tuple[int, int], _: Any) -> Tensor:
        count, grid = max(1, len(frames) // FRAMES_PER_LATENT), (side // SCALE for side in size)
        return torch.randn(count, len(frames[0]), _CHANNELS, *grid, device=self._device)


def random_text(instruction: str) -> Tensor:
    """Embeddings (tokens, text_dim): one for each word, and one for the end."""
    return torch.randn(len(instruction.split()) + 1, FULL_SIZE["text_dim"])


def randomise(model: torch.nn.Module, device: torch.device, dtype: torch.dtype) -> None:
    """Give a model that was built on the meta device small random weights."""
    torch.nn.Module.to(model, dtype).to_empty(device=device).requires_grad_(False)
    for weight in model.parameters():
        weight.normal_(std=0.02)


def random_checkpoint(
    preset: str, layers: int, with_vae: bool, hardware: Hardware
) -> WanCheckpoint:
    """The preset's model with `layers` layers. It allows both modes, since only time matters."""
    manifest = released_manifest({**FULL_SIZE, "num_layers": layers}, preset, find_preset(preset))
    device, dtype = hardware.apply(manifest.model.architecture)
    vae = cast(WanVae, _NoVae(device))
    if with_vae:
        from diffusers import AutoencoderKLWan

        vae = WanVae(torch.nn.Module.to(AutoencoderKLWan.from_config(FULL_SIZE_VAE), device, dtype))
    checkpoint = WanCheckpoint(
        replace(manifest, modes=("dream", "direct")), "meta", vae, random_text
    )
    randomise(checkpoint.model, device, dtype)
    return checkpoint.to(device)
