"""The cascade on a key-value cache. The policy runs it, and so does Dream Forcing's first phase."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import torch
from torch import Tensor

from abot_wam.config import Sampling, Schedule
from abot_wam.model import flow
from abot_wam.model.cache import KVCache
from abot_wam.model.tokens import Group, TokenMaker, text_group
from abot_wam.model.transformer import Text, WorldActionModel
from abot_wam.model.visibility import Role


class Planner:
    """Runs B episodes side by side, without gradients. All values are normalised."""

    def __init__(
        self, model: WorldActionModel, tokens: TokenMaker, sampling: Sampling, batch: int
    ) -> None:
        self.model, self.tokens, self.sampling = model, tokens, sampling
        self.cache = KVCache(
            model.arch, tokens.capacity(), batch, model.device, model.compute_dtype
        )
        self._text = Text([], {})

    @torch.no_grad()
    def reset(self, embeddings: Tensor, valid: Tensor, index: Tensor | None = None) -> None:
        """Start episodes; the arguments are those of `WorldActionModel.read_text`."""
        self.cache.clear()
        self._text = self.model.read_text(embeddings, valid, index)
        if self.model.arch.text == "joint":
            pick = slice(None) if index is None else index
            self.remember([text_group(embeddings[pick], valid[pick])])

    @torch.no_grad()
    def remember(self, groups: Sequence[Group]) -> None:
        """Write clean groups to the cache: at most one history block, a prefix, or a future."""
        if groups:
            self.model(groups, self._text, self.model.arrange(groups, self.cache))

    @torch.no_grad()
    def denoise(
        self, blanks: Sequence[Group], schedule: Schedule, generator: torch.Generator
    ) -> list[Group]:
        """Sample values for noisy or direct groups, given what the cache holds."""
        if not blanks:
            return []
        groups = [
            replace(g, values=flow.draw_noise(g, generator), sigma=torch.ones_like(g.sigma))
            for g in blanks
        ]
        arrangement = self.model.arrange(groups, self.cache)
        for now, then in pairwise(flow.sigmas(schedule)):
            outputs = self.model(groups, self._text, arrangement)
            groups = [
                flow.euler_step(g, outputs[g.tag], now, then, self.model.arch) for g in groups
            ]
        return groups

    def dream(self, chunk: int, views: Tensor, generator: torch.Generator) -> list[Group]:
        """Dream the video, then the latent actions, for the cameras in `views` (B, V).

        Both go into the cache, and are returned as futures with the video first.
        """
        sizes, arch, (batch, count) = self.model.config.sizes, self.model.arch, views.shape
        frame = (sizes.video_channels, *sizes.video_grid)
        video = torch.empty(batch, len(arch.dream_steps), count, *frame, device=views.device)
        latent = video.new_empty(batch, arch.timing.horizon, count, sizes.latent_dim)
        futures = []
        for make, blank, schedule in (
            (self.tokens.video, video, self.sampling.video),
            (self.tokens.latent_actions, latent, self.sampling.latent),
        ):
            sampled = self.denoise(
                make(Role.NOISY, chunk, blank, views[:, None]), schedule, generator
            )
            clean = [group.recast(Role.FUTURE) for group in sampled]
            self.remember(clean)
            futures += clean
        return futures

    def act(self, chunk: int, free: Tensor, role: Role, generator: torch.Generator) -> Tensor:
        """Actions (B, horizon, channels): in the role NOISY after `dream`, or DIRECT without it.

        Only the steps marked in `free` (B, horizon) are planned; the others are committed.
        """
        sizes = self.model.config.sizes
        blank = torch.empty(*free.shape, sizes.base_dim + sizes.arm_dim, device=free.device)
        blanks = self.tokens.actions(role, chunk, blank, free)
        groups = self.denoise(blanks, self.sampling.action, generator)
        return torch.cat([group.values for group in groups], dim=-1)
