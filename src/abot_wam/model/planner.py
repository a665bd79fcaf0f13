"""The cascade on a key-value cache. The policy runs it, and so does Dream Forcing's first phase."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F
from torch.utils import _pytree as pytree

from abot_wam.config import Sampling, Schedule
from abot_wam.model import flow
from abot_wam.model.arrangement import Arrangement, Sight
from abot_wam.model.cache import KVCache
from abot_wam.model.cuda_graphs import Graphed
from abot_wam.model.tokens import Group, TokenMaker, text_group
from abot_wam.model.transformer import Text, WorldActionModel
from abot_wam.model.visibility import Role

_TEXT_ROWS = 64
"""Compiled passes get text rows in multiples of this, so that most instructions share a graph."""
_GRAPHS = 64
"""Room for each stage at each length of text. Past torch's own limit of 8, a pass would fail."""

for _argument in (Group, Text, Arrangement, Sight):
    pytree.register_dataclass(_argument)


def _doubled(group: Group) -> Group:
    """The group once for each branch of guidance."""
    values, valid, sigma = (torch.cat([t, t]) for t in (group.values, group.valid, group.sigma))
    return replace(group, values=values, valid=valid, sigma=sigma)


def _timeless(groups: Sequence[Group]) -> list[Group]:
    """Once groups are arranged their chunk is spent; a compiled pass must not specialise on it."""
    return [replace(group, tag=group.tag._replace(chunk=0)) for group in groups]


def write_pass(
    model: WorldActionModel, groups: Sequence[Group], text: Text, arrangement: Arrangement
) -> None:
    """Put the keys and values of clean groups in the cache."""
    model(groups, text, arrangement)


def denoising_step(
    model: WorldActionModel,
    groups: Sequence[Group],
    text: Text,
    arrangement: Arrangement,
    levels: Tensor,
    guidance: float,
) -> list[tuple[Tensor, Tensor]]:
    """Values and sigma of each group, after one step between the two sigmas in `levels`."""
    outputs = model([_doubled(g) for g in groups] if guidance != 1 else groups, text, arrangement)
    results = []
    for group in groups:
        output = outputs[group.tag]
        if guidance != 1:
            told, untold = output.chunk(2)
            output = untold + guidance * (told - untold)
        moved = flow.euler_step(group, output, levels[0], levels[1], model.arch)
        results.append((moved.values, moved.sigma))
    return results


class Planner:
    """Runs B episodes side by side, without gradients. All values are normalised.

    With guidance, the cache holds B more episodes, which have no instruction. A pass includes them
    only if a guided stage will read its result.
    """

    def __init__(
        self, model: WorldActionModel, tokens: TokenMaker, sampling: Sampling, batch: int
    ) -> None:
        self.model, self.tokens, self.sampling, self._batch = model, tokens, sampling, batch
        rows = batch * (2 if sampling.guided() else 1)
        self.cache = KVCache(model.arch, tokens.capacity(), rows, model.device, model.compute_dtype)
        self.stage: Callable[[str], AbstractContextManager[object]] = lambda _: nullcontext()
        """Entered around each stage, with its name. A benchmark puts its timer here."""
        self._write, self._step = write_pass, denoising_step
        self._text: dict[int, Text] = {}

    def compile(self, wrap: Callable[[Any], Any] | None = None) -> None:
        """Fix the shapes of each pass, and run it through `wrap`.

        By default that records a CUDA graph of compiled blocks. All layers share their compiled
        code, which starts far sooner than compiling a whole pass.
        """
        self.cache.static = True
        torch._dynamo.config.recompile_limit = max(torch._dynamo.config.recompile_limit, _GRAPHS)
        if wrap is None:
            for block in self.model.layers:
                block.compile(fullgraph=True, dynamic=False)
            batches = {self._batch, len(self.cache.valid)}
            kept = [t for batch in batches for store in self.cache.stores(batch) for t in store]
            wrap = partial(Graphed, kept=kept)
        self._write, self._step = wrap(write_pass), wrap(denoising_step)

    @torch.no_grad()
    def reset(self, embeddings: Tensor, counts: Tensor, index: Tensor | None = None) -> None:
        """Start episodes. The arguments are those of `read_text`, for every row of the cache."""
        self.cache.clear()
        if self.cache.static:
            rows = counts.shape[1]
            spare = max(0, min(-rows % _TEXT_ROWS, self.model.arch.text_length - rows))
            embeddings, counts = F.pad(embeddings, (0, 0, 0, spare)), F.pad(counts, (0, spare))
        text = self.model.read_text(embeddings, counts, index)
        self._text = {batch: text.first(batch) for batch in (self._batch, len(self.cache.valid))}
        if self.model.arch.text == "joint":
            pick = slice(None) if index is None else index
            self._put([text_group(embeddings[pick], counts[pick] > 0)])

    def remember(self, groups: Sequence[Group], readers: Sequence[str] = ()) -> None:
        """Write clean groups to the cache: at most one history block, a prefix, or a future.

        `readers` names the stages that will see them, if not all do.
        """
        if groups:
            self._put([_doubled(g) for g in groups] if self.sampling.guided(*readers) else groups)

    def dream(
        self, chunk: int, views: Tensor, noise: flow.Noise, first: Tensor | None = None
    ) -> list[Group]:
        """Dream the video, then the latent actions, for the cameras in `views` (B, V).

        Both go into the cache, and are returned as futures with the video first. `first`
        (B, 1, V, channels, rows, columns) fixes the first frame.
        """
        sizes, arch, (batch, count) = self.model.config.sizes, self.model.arch, views.shape
        frame = (sizes.video_channels, *sizes.video_grid)
        video = torch.zeros(batch, len(arch.dream_steps), count, *frame, device=views.device)
        if first is not None:
            video[:, :1] = first
        with self.stage("video"):
            blanks = self.tokens.video(Role.NOISY, chunk, video, views[:, None])
            futures = self._future(blanks, self.sampling.video, noise, ("latent", "action"))
        if arch.latent:
            with self.stage("latent"):
                latent = video.new_zeros(batch, arch.timing.horizon, count, sizes.latent_dim)
                blanks = self.tokens.latent_actions(Role.NOISY, chunk, latent, views[:, None])
                futures += self._future(blanks, self.sampling.latent, noise, ("action",))
        return futures

    def act(self, chunk: int, free: Tensor, role: Role, noise: flow.Noise) -> Tensor:
        """Actions (B, horizon, channels): in the role NOISY after `dream`, or DIRECT without it.

        Only the steps marked in `free` (B, horizon) are planned; the others are committed.
        """
        sizes = self.model.config.sizes
        with self.stage("action"):
            blank = torch.zeros(*free.shape, sizes.base_dim + sizes.arm_dim, device=free.device)
            blanks = self.tokens.actions(role, chunk, blank, free)
            groups = self._denoise(blanks, self.sampling.action, noise)
            return torch.cat([group.values for group in groups], dim=-1)

    def _future(
        self, blanks: Sequence[Group], schedule: Schedule, noise: flow.Noise, readers: Sequence[str]
    ) -> list[Group]:
        clean = [group.recast(Role.FUTURE) for group in self._denoise(blanks, schedule, noise)]
        self.remember(clean, readers)
        return clean

    @torch.no_grad()
    def _put(self, groups: Sequence[Group]) -> None:
        arrangement = self.model.arrange(groups, self.cache)
        self._write(self.model, _timeless(groups), self._text[len(groups[0].values)], arrangement)

    @torch.no_grad()
    def _denoise(
        self, blanks: Sequence[Group], schedule: Schedule, noise: flow.Noise
    ) -> list[Group]:
        levels, guided = flow.sigmas(schedule).to(self.model.device), schedule.guidance != 1
        arrangement = self.model.arrange([_doubled(g) if guided else g for g in blanks], self.cache)
        text = self._text[self._batch * (1 + guided)]
        groups = _timeless([self._start(blank, levels[0], noise) for blank in blanks])
        for pair in torch.stack([levels[:-1], levels[1:]], dim=1):
            moved = self._step(self.model, groups, text, arrangement, pair, schedule.guidance)
            groups = [
                replace(g, values=v, sigma=s) for g, (v, s) in zip(groups, moved, strict=True)
            ]
        return [replace(group, tag=blank.tag) for group, blank in zip(groups, blanks, strict=True)]

    def _start(self, blank: Group, level: Tensor, noise: flow.Noise) -> Group:
        """Pure noise, except that a first chunk with a lead keeps that share of `blank`, clean."""
        timing = self.model.arch.timing
        runs = timing.horizon // timing.lead if timing.lead else 1
        values, sigma = noise(blank).clone(), level.repeat(len(blank.values), runs)
        if timing.lead and blank.tag.chunk == 0:
            held = slice(len(blank) // runs)
            values[:, held], sigma[:, 0] = blank.values[:, held], 0
        return replace(blank, values=values, sigma=sigma)
