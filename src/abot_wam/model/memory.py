"""Event memory (DiM-WAM): what each bank takes from an observation, and what is read back."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from abot_wam.config import Memory
from abot_wam.model.banks import Banks, first_event, write
from abot_wam.model.block import mlp

_BINS = 10


class EventMemory(nn.Module):
    """Bank queries over the video tower's embedded patches, and the progress head."""

    def __init__(self, settings: Memory, width: int) -> None:
        super().__init__()
        self.slots = settings.slots
        self.queries = nn.Parameter(torch.randn(settings.banks, width))
        self.identity = nn.Parameter(0.3 * torch.randn(settings.banks, 1, width))
        self.q, self.k = nn.Linear(width, width), nn.Linear(width, width, bias=False)
        self.ffn = nn.Sequential(nn.LayerNorm(width), mlp(width, 2 * width, width))
        self.progress_head = nn.Linear(width, _BINS)

    def events(self, patches: Tensor) -> Tensor:
        """One candidate for each bank, (..., K, width) float32, from patches (..., P, width)."""
        normed = F.layer_norm(patches, patches.shape[-1:])
        scores = normed @ (self.q(self.queries) @ self.k.weight).T * normed.shape[-1] ** -0.5
        pooled = scores.softmax(-2).mT @ normed
        candidates: Tensor = (pooled + self.ffn(pooled)).float()
        return candidates

    def recall(self, events: Tensor, counts: Tensor) -> Banks:
        """The banks after the first `counts` (B,) of each episode's `events` (B, T, K, width)."""
        first, *later = events.unbind(1)
        banks, time = first_event(first, self.slots), first.new_zeros(len(first))
        for event in later:
            time = time + 1
            banks = write(banks, event, time, time < counts)
        return banks

    def read(self, banks: Banks) -> Tensor:
        """Tokens (B, K, N, width) that say which bank they are from."""
        return banks.tokens + self.identity

    def progress(self, banks: Banks) -> Tensor:
        """The expected share (B,) of the episode that is over."""
        centres = (torch.arange(_BINS, device=banks.tokens.device) + 0.5) / _BINS
        return self._logits(banks).softmax(1) @ centres

    def losses(self, banks: Banks, share: Tensor) -> dict[str, Tensor]:
        """Unweighted terms, given the true `share` (B,) of each episode that is over."""
        means = F.normalize(banks.tokens.mean(2), dim=2)
        count = means.shape[1]
        overlap = (means @ means.mT).float().triu(1).square().sum((1, 2)).mean()
        bins = (share * _BINS).long().clamp_max(_BINS - 1)
        return {
            "progress": F.cross_entropy(self._logits(banks), bins),
            "diversity": overlap / max(1, count * (count - 1) // 2),
        }

    def _logits(self, banks: Banks) -> Tensor:
        logits: Tensor = self.progress_head(banks.tokens.mean((1, 2)).to(self.queries.dtype))
        return logits.float()
