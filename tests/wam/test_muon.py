"""Our Muon against torch's, which rounds to bf16."""

import torch

from abot_wam.training.muon import Muon


def test_steps_match_torchs():
    torch.manual_seed(0)
    start = [torch.randn(shape) for shape in ((8, 24), (8, 24), (24, 8))]
    ours, theirs = ([weight.clone() for weight in start] for _ in range(2))
    optimisers = (
        Muon(ours, 0.1),
        torch.optim.Muon(theirs, 0.1, 0.05, adjust_lr_fn="match_rms_adamw"),
    )
    for _ in range(3):
        for mine, other in zip(ours, theirs, strict=True):
            mine.grad = torch.randn_like(mine)
            other.grad = mine.grad.clone()
        for optimiser in optimisers:
            optimiser.step()
    for first, mine, other in zip(start, ours, theirs, strict=True):
        assert (mine - other).norm() < 0.05 * (other - first).norm()
