"""The latent-action encoder: what moved between two frames of one camera."""

import torch
from torch import Tensor, nn

from abot_wam.standardiser import Standardiser
from abot_wam.video_tokenizer import conv, to_pixels

_GRID = 4


class LatentActionEncoder(nn.Module):
    """E_m of equation 8. `training.alam` trains it without any action labels."""

    def __init__(self, dim: int, width: int) -> None:
        super().__init__()
        self.body = nn.Sequential(
            nn.Conv2d(6, width, 4, 4),
            nn.SiLU(),
            conv(width, width, stride=2),
            nn.GroupNorm(1, width),
            conv(width, width, stride=2),
            nn.AdaptiveAvgPool2d(_GRID),
            nn.Flatten(),
            nn.Linear(width * _GRID**2, 2 * width),
            nn.SiLU(),
            nn.Linear(2 * width, dim),
        )
        self.standard = Standardiser(dim)

    def forward(self, before: Tensor, after: Tensor) -> Tensor:
        """Raw latent actions (N, dim) between pixels (N, 3, height, width)."""
        motion: Tensor = self.body(torch.cat([(before + after) / 2, 2 * (after - before)], dim=1))
        return motion

    def encode(self, images: Tensor) -> Tensor:
        """uint8 (T + 1, V, height, width, 3) to standardised latent actions (T, V, dim)."""
        views, pixels = images.shape[1], to_pixels(images.flatten(0, 1))
        motion: Tensor = self.standard(self(pixels[:-views], pixels[views:]))
        return torch.unflatten(motion, 0, (-1, views))
