"""The optimisation loop that every stage shares."""

import json
import time
from collections.abc import Callable, Mapping
from pathlib import Path

import torch
from rich.console import Console
from rich.progress import Progress
from torch import Tensor, nn

from abot_core.errors import AbotError
from abot_wam.hardware import has_bf16
from abot_wam.training.muon import Muon
from abot_wam.training.recipe import Budget

_WARM_UP_STEPS = 50
_LOG_EVERY = 100


def fast_precision(device: torch.device) -> torch.autocast:
    """Autocast to bf16 where the hardware has it.

    The weight cache is off: a cast made while dreaming would carry no gradient afterwards.
    """
    return torch.autocast(device.type, torch.bfloat16, has_bf16(device), cache_enabled=False)


def progress_bar() -> Progress:
    """A bar with the time left, on standard error."""
    return Progress(console=Console(stderr=True))


def _optimisers(module: nn.Module, rate: float) -> list[torch.optim.Optimizer]:
    """Muon for the transformer blocks' matrices, and AdamW for everything else."""
    matrices: list[Tensor] = []
    others: list[Tensor] = []
    for name, weight in module.named_parameters():
        in_block = name.startswith("blocks.") and name.endswith(".weight") and weight.ndim == 2
        (matrices if in_block else others).append(weight)
    adam = torch.optim.AdamW(others, rate, betas=(0.9, 0.99), weight_decay=0.0, fused=True)
    if not matrices:
        return [adam]
    return [adam, Muon(matrices, rate)]


def optimise(
    name: str,
    module: nn.Module,
    losses: Callable[[], Mapping[str, Tensor]],
    budget: Budget,
    log: Path,
) -> None:
    """Minimise the sum of `losses()`, which draws a batch. Mean losses are appended to `log`."""
    optimisers, device = _optimisers(module, budget.rate), next(module.parameters()).device
    recent: list[Tensor] = []
    started = time.monotonic()
    with progress_bar() as bar:
        for step in bar.track(range(1, budget.steps + 1), description=name):
            with fast_precision(device):
                terms = losses()
            values = torch.stack([term.float() for term in terms.values()])
            torch.autograd.backward(values.sum())
            if not nn.utils.clip_grad_norm_(module.parameters(), 1.0, foreach=True).isfinite():
                raise AbotError(
                    f"{name}: the loss diverged at step {step}. Lower the stage's rate."
                )
            left = (budget.steps - step + 1) / max(1.0, budget.decay * budget.steps)
            for optimiser in optimisers:
                optimiser.param_groups[0]["lr"] = budget.rate * min(1, step / _WARM_UP_STEPS, left)
                optimiser.step()
                optimiser.zero_grad()
            recent.append(values.detach())
            if step % _LOG_EVERY == 0 or step == budget.steps:
                means = (round(mean, 5) for mean in torch.stack(recent).mean(0).tolist())
                row = {"stage": name, "step": step, "seconds": round(time.monotonic() - started)}
                with log.open("a") as file:
                    print(json.dumps(row | dict(zip(terms, means, strict=True))), file=file)
                recent.clear()
