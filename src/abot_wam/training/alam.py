"""Trains the latent-action encoder with the five losses of equation 19 (ALAM)."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from abot_wam.latent_action import LatentActionEncoder
from abot_wam.video_tokenizer import Residual

_WEIGHTS = {"vq": 0.02, "rec": 10.0, "perc": 0.5, "add": 0.02, "rev": 0.02}
_CODES, _CODE_DIM, _COMMITMENT = 64, 2, 0.25


class Quantiser(nn.Module):
    """A product quantiser: each pair of elements has its own codebook."""

    def __init__(self, dim: int) -> None:
        super().__init__()
        self.codes = nn.Parameter(torch.randn(dim // _CODE_DIM, _CODES, _CODE_DIM))

    def forward(self, motion: Tensor) -> tuple[Tensor, Tensor]:
        """The nearest codes for (N, dim) with a straight-through gradient, and the VQ loss."""
        parts = motion.unflatten(-1, (-1, 1, _CODE_DIM))
        nearest = (parts - self.codes).square().sum(-1).argmin(-1)
        codes = self.codes[torch.arange(len(self.codes)), nearest].flatten(1)
        loss = F.mse_loss(codes, motion.detach()) + _COMMITMENT * F.mse_loss(motion, codes.detach())
        return motion + (codes - motion).detach(), loss


class Warper(nn.Module):
    """Predicts a later frame by moving the pixels of an earlier one.

    It cannot paint, so a latent action is of use to it only as a description of motion.
    """

    def __init__(self, dim: int, width: int) -> None:
        super().__init__()
        self.features = nn.Sequential(nn.Conv2d(5, width, 8, 8), nn.SiLU(), Residual(width))
        self.gain = nn.Linear(dim, width)
        self.flow = nn.Sequential(Residual(width), nn.Conv2d(width, 2, 1))

    def forward(self, before: Tensor, motion: Tensor) -> Tensor:
        """Pixels (N, 3, height, width) after `motion` (N, dim)."""
        axes = [torch.linspace(-1, 1, size, device=before.device) for size in before.shape[-2:]]
        grid = torch.stack(torch.meshgrid(*axes[::-1], indexing="xy")).expand(
            len(before), -1, -1, -1
        )
        features = self.features(torch.cat([before, grid], dim=1))
        flow = 0.2 * self.flow(features * self.gain(motion)[..., None, None]).float()
        flow = F.interpolate(flow, before.shape[-2:], mode="bilinear")
        source = (grid + flow).permute(0, 2, 3, 1)
        return F.grid_sample(before, source, padding_mode="border", align_corners=True)


class Alam(nn.Module):
    """The encoder, with the quantiser and decoder that are dropped after training."""

    def __init__(self, encoder: LatentActionEncoder, dim: int, width: int) -> None:
        super().__init__()
        self.encoder, self.quantiser, self.decoder = encoder, Quantiser(dim), Warper(dim, width)

    def forward(self, frames: list[Tensor], perceiver: nn.Module) -> dict[str, Tensor]:
        """Weighted losses for pixels at three times i < j < k.

        `perceiver` is the frozen network in whose features the perceptual loss is measured.
        """
        i, j, k = frames
        motion = self.encoder(torch.cat([i, j, i, j]), torch.cat([j, k, k, i])).float()
        # At a fixed scale, shrinking every latent action cannot satisfy the two constraints.
        ij, jk, ik, ji = (motion * (motion.square().mean() + 1e-12).rsqrt()).chunk(4)
        quantised, vq = self.quantiser(ij)
        predicted = self.decoder(i, quantised)
        seen, wanted = perceiver(predicted).float(), perceiver(j).float()
        losses = {
            "vq": vq,
            "rec": F.mse_loss(predicted, j),
            "perc": F.mse_loss(seen, wanted) / wanted.var((0, 2, 3)).mean().clamp_min(1e-6),
            "add": F.mse_loss(ik, ij + jk),
            "rev": F.mse_loss(ij, -ji),
        }
        return {name: _WEIGHTS[name] * loss for name, loss in losses.items()}
