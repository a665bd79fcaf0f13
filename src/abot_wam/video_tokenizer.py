"""A small convolutional autoencoder from frames to video latents."""

from abc import ABC, abstractmethod

import torch
from torch import Tensor, nn

from abot_wam.standardiser import Standardiser

SCALE = 8
"""Pixels along each side of one latent cell."""


def to_pixels(images: Tensor) -> Tensor:
    """uint8 RGB (N, height, width, 3) to (N, 3, height, width) in [-1, 1]."""
    return images.permute(0, 3, 1, 2) / 127.5 - 1


def conv(inputs: int, outputs: int, stride: int = 1) -> nn.Module:
    """A 3 x 3 convolution and a SiLU."""
    return nn.Sequential(nn.Conv2d(inputs, outputs, 3, stride, 1), nn.SiLU())


class Residual(nn.Module):
    """A 3 x 3 and a 1 x 1 convolution around a skip connection."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.body = nn.Sequential(conv(width, width), nn.Conv2d(width, width, 1))

    def forward(self, features: Tensor) -> Tensor:
        """Refine (N, width, rows, columns)."""
        update: Tensor = self.body(features)
        return features + update


class FrameEncoder(nn.Module, ABC):
    """Encodes each frame of each camera on its own."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.standard = Standardiser(channels)

    @abstractmethod
    def code(self, pixels: Tensor) -> Tensor:
        """Raw latents (N, channels, rows, columns) of `pixels` (N, 3, height, width)."""

    def encode(self, images: Tensor) -> Tensor:
        """uint8 (..., height, width, 3) to standardised latents (..., channels, rows, columns)."""
        code = self.code(to_pixels(images.flatten(0, -4))).movedim(1, -1)
        latents: Tensor = self.standard(code).movedim(-1, 1)
        return latents.reshape(*images.shape[:-3], *latents.shape[1:])


class VideoTokenizer(FrameEncoder):
    """An encoder that is trained on the robot's own frames, with its decoder."""

    def __init__(self, channels: int, width: int) -> None:
        super().__init__(channels)
        half = width // 2
        self.features = nn.Sequential(
            nn.Conv2d(3, half, 4, 4), nn.SiLU(), nn.Conv2d(half, width, 2, 2), Residual(width)
        )
        self.bottleneck = nn.Conv2d(width, channels, 1)
        self.decoder = nn.Sequential(
            nn.Conv2d(channels, width, 3, padding=1),
            Residual(width),
            Residual(width),
            nn.ConvTranspose2d(width, half, 2, 2),
            Residual(half),
            nn.ConvTranspose2d(half, 3, 4, 4),
        )

    def code(self, pixels: Tensor) -> Tensor:
        """One latent cell for each square of `SCALE` pixels."""
        code: Tensor = self.bottleneck(self.features(pixels))
        return code

    def decode(self, latents: Tensor) -> Tensor:
        """The inverse of `encode`."""
        code = self.standard.restore(latents.flatten(0, -4).movedim(1, -1)).movedim(-1, 1)
        pixels: Tensor = self.decoder(code).permute(0, 2, 3, 1)
        images = ((pixels + 1) * 127.5).round().clamp(0, 255).to(torch.uint8)
        return images.reshape(*latents.shape[:-3], *images.shape[1:])
