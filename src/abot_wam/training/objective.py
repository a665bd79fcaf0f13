"""The transformer's losses: direct tokens, teacher forcing and Dream Forcing."""

from dataclasses import replace

import torch
from torch import Tensor

from abot_wam.checkpoint import SmallCheckpoint
from abot_wam.model import flow
from abot_wam.model.planner import Planner
from abot_wam.model.tokens import Group, text_group
from abot_wam.model.transformer import WorldActionModel
from abot_wam.model.visibility import Role, Stream, Tag
from abot_wam.training.clips import Clips
from abot_wam.training.recipe import Objective, Recipe

_ACTIONS = (Stream.BASE, Stream.ARM)
_NOISE = flow.gaussian(torch.default_generator)


def dream_futures(checkpoint: SmallCheckpoint, clips: Clips) -> list[Group]:
    """Phase A of Dream Forcing: sample each clip's future exactly as the policy would."""
    sampling, batch = checkpoint.manifest.sampling, len(clips.views)
    planner = Planner(checkpoint.model, checkpoint.tokens, sampling, batch)
    with torch.compiler.set_stance("force_eager"):  # Each small pass would need compiling.
        planner.reset(*clips.text)
        for groups in clips.context:
            planner.remember(groups)
        return planner.dream(clips.chunk, clips.views, _NOISE)


def flow_losses(
    model: WorldActionModel, clips: Clips, futures: list[Group], targets: list[Group], bias: float
) -> dict[Tag, Tensor]:
    """The mean squared error of each of `targets` over its valid tokens, in one forward pass."""
    levels: dict[tuple[Role, Stream], Tensor] = {}
    noisy, wanted = [], {}
    for clean in targets:
        # Base, arm and a future state that follows them share their timestep, but not their noise.
        together = clean.tag.stream in _ACTIONS or clean.tag.role is Role.DIRECT
        stage = clean.tag.role, Stream.ARM if together else clean.tag.stream
        sigma = levels.setdefault(stage, 1 - torch.rand_like(clean.sigma) ** bias)
        group, wanted[clean.tag] = flow.corrupt(clean, sigma, _NOISE(clean), model.arch)
        noisy.append(group)
    groups = [group for block in clips.context for group in block] + futures + noisy
    embeddings, valid, index = clips.text
    if model.arch.text == "joint":
        groups.append(text_group(embeddings[index], valid[index]))
    outputs = model(groups, model.read_text(embeddings, valid, index))
    errors = {tag: (outputs[tag] - target).square().mean(-1) for tag, target in wanted.items()}
    return {g.tag: (errors[g.tag] * g.valid).sum() / g.valid.sum().clamp_min(1) for g in noisy}


def with_memory(checkpoint: SmallCheckpoint, clips: Clips) -> tuple[Clips, dict[str, Tensor]]:
    """`clips` with their event memory beside the prefix, and the memory's own unweighted losses."""
    model, life = checkpoint.model, clips.lifetime
    if model.memory is None or life is None:
        return clips, {}
    events = torch.unflatten(model.events(life.seen), 0, (len(life.counts), -1))
    banks = model.memory.recall(events, life.counts)
    known = clips.context[-1] + checkpoint.tokens.memory(clips.chunk, model.memory.read(banks))
    losses = model.memory.losses(banks, life.share)
    return replace(clips, context=[*clips.context[:-1], known]), losses


def policy_losses(
    checkpoint: SmallCheckpoint, clips: Clips, objective: Objective, recipe: Recipe
) -> dict[str, Tensor]:
    """The weighted terms of equation 23 or 27, and those of the direct tokens and the memory."""
    clips, terms = with_memory(checkpoint, clips)
    losses = {name: getattr(recipe.weights, name) * term for name, term in terms.items()}
    direct = (*_ACTIONS, Stream.VIDEO) if objective == "future_state" else _ACTIONS
    targets = [group.recast(Role.DIRECT) for group in clips.targets if group.tag.stream in direct]
    futures = []
    if objective in ("teacher_forcing", "dream_forcing"):
        targets += clips.targets
        futures = (
            dream_futures(checkpoint, clips) if objective == "dream_forcing" else clips.futures
        )
    for tag, loss in flow_losses(
        checkpoint.model, clips, futures, targets, recipe.noise_bias
    ).items():
        name = tag.stream.name.lower()
        weight = getattr(recipe.weights, name)
        if tag.role is Role.DIRECT:
            name, weight = f"direct_{name}", weight * recipe.weights.direct
        losses[name] = weight * loss
    return losses
