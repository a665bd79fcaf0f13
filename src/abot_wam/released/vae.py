"""The Wan VAE as a streaming encoder, and as a decoder of dreams."""

from collections.abc import Sequence
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from abot_core.embodiment import Image
from abot_wam.released.parts import FRAMES_PER_LATENT, load_part


class WanVae:
    """Wraps diffusers' `AutoencoderKLWan`. Latents are (frames, V, channels, rows, columns)."""

    def __init__(self, vae: Any) -> None:
        self._vae = vae.requires_grad_(False)
        self._mean, self._std = (
            torch.tensor(values, device=vae.device)[:, None, None]
            for values in (vae.config.latents_mean, vae.config.latents_std)
        )
        self._decoding = Lock()

    def new_state(self) -> list[Any]:
        """An episode's causal cache: a place for each of the encoder's convolutions."""
        return [None] * sum(isinstance(m, torch.nn.Conv3d) for m in self._vae.encoder.modules())

    def encode(
        self, frames: Sequence[Sequence[Image]], size: tuple[int, int], state: list[Any]
    ) -> Tensor:
        """Continue the stream with an episode's first frame, or with four for each latent."""
        from diffusers.models.autoencoders.autoencoder_kl_wan import patchify

        cameras = [
            torch.stack([self._resized(image, size) for image in images], dim=1)
            for images in zip(*frames, strict=True)
        ]
        video = (torch.stack(cameras) / 127.5 - 1).to(self._vae.dtype)
        video = patchify(video, self._vae.config.patch_size or 1)
        codes = [
            self._vae.encoder(part, feat_cache=state, feat_idx=[0])
            for part in video.split(FRAMES_PER_LATENT, dim=2)
        ]
        mean = self._vae.quant_conv(torch.cat(codes, dim=2)).chunk(2, dim=1)[0]
        latents: Tensor = (mean.permute(2, 0, 1, 3, 4) - self._mean) / self._std
        return latents

    def decode(self, latents: Tensor) -> Tensor:
        """The last image of each latent frame, as uint8 (frames, V, height, width, 3).

        The frames are decoded as a clip of their own, so the first is only approximate.
        """
        clip = (latents * self._std + self._mean).permute(1, 2, 0, 3, 4).to(self._vae.dtype)
        with self._decoding:  # The decoder keeps its causal cache in the module.
            video: Tensor = self._vae.decode(clip).sample[:, :, ::FRAMES_PER_LATENT]
        return ((video.permute(2, 0, 3, 4, 1).float() + 1) * 127.5).round().to(torch.uint8)

    def _resized(self, image: Image, size: tuple[int, int]) -> Tensor:
        pixels = torch.from_numpy(np.ascontiguousarray(image)).to(self._vae.device)
        return F.interpolate(pixels.permute(2, 0, 1)[None].float(), size, mode="bilinear")[0]


def load_vae(folder: Path, device: torch.device, dtype: torch.dtype) -> WanVae:
    """Load a folder in diffusers' format."""
    from diffusers import AutoencoderKLWan
    from diffusers.utils.import_utils import is_accelerate_available

    # Left to its default, diffusers prints advice to install accelerate.
    options = {"torch_dtype": dtype, "low_cpu_mem_usage": is_accelerate_available()}
    return WanVae(load_part(AutoencoderKLWan, folder, **options).to(device))
