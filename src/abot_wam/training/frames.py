"""Raw frames for the two encoders to learn from, and the tokenizer's loss."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from abot_core.dataset import Dataset, Episode
from abot_core.embodiment import Embodiment
from abot_wam.video_tokenizer import VideoTokenizer, to_pixels

_MAX_GAP = 2
_COLOUR_WEIGHT = 4.0
_LATENT_NOISE = 0.05


def stack_views(episode: Episode, embodiment: Embodiment) -> Tensor:
    """An episode's frames as uint8 (T, V, height, width, 3)."""
    return torch.from_numpy(np.stack([episode.images[v.name] for v in embodiment.views], axis=1))


def shift_views(frames: Tensor, share: float, generator: torch.Generator) -> Tensor:
    """Move each camera of (T, V, height, width, 3) by up to `share` of a side; edges repeat."""
    sides = torch.tensor(frames.shape[2:4])
    moved = []
    for view in frames.unbind(1):
        down, right = ((2 * torch.rand(2, generator=generator) - 1) * share * sides).round().long()
        rows, columns = (
            (torch.arange(side) - by).clamp(0, side - 1).to(frames.device)
            for side, by in zip(sides.tolist(), (down, right), strict=True)
        )
        moved.append(view[:, rows][:, :, columns])
    return torch.stack(moved, dim=1)


class FramePool:
    """About `steps` steps of whole episodes, from all over the dataset."""

    def __init__(self, dataset: Dataset, steps: int, device: torch.device) -> None:
        every = max(1, round(sum(dataset.lengths) / steps))
        chosen = range(0, len(dataset), every)
        self.frames = torch.cat(
            [stack_views(dataset.episode(i), dataset.embodiment) for i in chosen]
        )
        lengths = torch.tensor([dataset.lengths[i] for i in chosen])
        self._last = (lengths.cumsum(0) - 1).repeat_interleave(lengths)
        self._device = device

    def runs(self, count: int, length: int, max_gap: int = _MAX_GAP) -> list[Tensor]:
        """`count` runs of `length` ordered frames of one camera; pixels (count, 3, H, W) each."""
        step, view = (torch.randint(size, (count,)) for size in self.frames.shape[:2])
        runs = []
        for _ in range(length):
            runs.append(to_pixels(self.frames[step, view].to(self._device)))
            step = torch.minimum(step + torch.randint(1, max_gap + 1, (count,)), self._last[step])
        return runs


def tokenizer_losses(tokenizer: VideoTokenizer, pixels: Tensor) -> dict[str, Tensor]:
    """Reconstruction of `pixels` (N, 3, height, width), through slightly noisy latents.

    Pixels whose colour stands out count more: objects are small, and would be averaged away. The
    noise keeps the decoder smooth, since it must also decode imperfect dreams.
    """
    code = tokenizer.code(pixels).float()
    code = code + _LATENT_NOISE * code.std((0, 2, 3), keepdim=True) * torch.randn_like(code)
    chroma = pixels - pixels.mean(1, keepdim=True)
    surround = F.interpolate(F.avg_pool2d(chroma, 8), scale_factor=8)
    weight = 1 + _COLOUR_WEIGHT * (chroma - surround).abs().sum(1, keepdim=True)
    return {"reconstruction": (weight * (tokenizer.decoder(code) - pixels).square()).mean()}
