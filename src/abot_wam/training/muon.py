"""The Muon optimiser, in float32. torch's own always uses bf16, which most CPUs only emulate."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

_MOMENTUM, _WEIGHT_DECAY = 0.95, 0.05
_QUINTIC, _ITERATIONS = (3.4445, -4.775, 2.0315), 5


def orthogonalise(matrices: Tensor) -> Tensor:
    """Bring the singular values of (N, rows, columns) near 1, by Newton-Schulz iteration."""
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonalise(matrices.mT).mT
    a, b, c = _QUINTIC
    x: Tensor = matrices / torch.linalg.matrix_norm(matrices, keepdim=True).clamp_min(1e-7)
    for _ in range(_ITERATIONS):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x


class Muon(torch.optim.Optimizer):
    """Orthogonalised Nesterov momentum, scaled so that AdamW's rates suit it."""

    def __init__(self, matrices: Sequence[Tensor], rate: float) -> None:
        super().__init__(matrices, {"lr": rate})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        """Update the matrices that have a gradient, those of one shape together."""
        [group] = self.param_groups
        batches: dict[torch.Size, list[tuple[Tensor, Tensor]]] = {}
        for weight in group["params"]:
            if weight.grad is not None:
                if not (state := self.state[weight]):
                    state["momentum"] = torch.zeros_like(weight)
                momentum = state["momentum"].lerp_(weight.grad, 1 - _MOMENTUM)
                ahead = weight.grad.lerp(momentum, _MOMENTUM)
                batches.setdefault(weight.shape, []).append((weight, ahead))
        for shape, pairs in batches.items():
            updates = orthogonalise(torch.stack([ahead for _, ahead in pairs]))
            for (weight, _), update in zip(pairs, updates, strict=True):
                weight.mul_(1 - group["lr"] * _WEIGHT_DECAY)
                weight.add_(update, alpha=-group["lr"] * 0.2 * max(shape) ** 0.5)
