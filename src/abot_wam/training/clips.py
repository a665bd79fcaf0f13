"""Cuts training clips out of the features: some history, a prefix, and the future to predict."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from abot_core.errors import AbotError
from abot_wam.checkpoint import SmallCheckpoint
from abot_wam.model.tokens import Group, Past
from abot_wam.model.visibility import Role
from abot_wam.training.features import Features

_RECOVERY_COPIES = 8
"""Extra draws of the first step after a disturbance: there, continuing the past is wrong."""


@dataclass(frozen=True)
class Lifetime:
    """What event memory was offered before each of B plans."""

    seen: Group
    """One history block's video for each chunk so far, oldest first: a batch of B x T."""
    counts: Tensor
    """(B,): the chunks that exist."""
    share: Tensor
    """(B,): how much of the episode is over."""


@dataclass(frozen=True)
class Clips:
    """A batch of B plans, as clean token groups."""

    text: tuple[Tensor, Tensor, Tensor]
    """The arguments of `WorldActionModel.read_text`."""
    chunk: int
    views: Tensor
    """(B, V) bool."""
    context: list[list[Group]]
    """The history blocks in order, then the prefix."""
    futures: list[Group]
    """True video and latent actions, valid as far as the episode goes."""
    targets: list[Group]
    """Video, latent actions and actions, valid as far as the expert is in control."""
    lifetime: Lifetime | None = None


class ClipSampler:
    """Draws clips that begin at any step, with any length of prefix."""

    def __init__(
        self, features: Features, checkpoint: SmallCheckpoint, state_noise: float = 0
    ) -> None:
        self._state_noise = state_noise
        device = checkpoint.model.device
        self._data = data = Features(**{k: v.to(device) for k, v in vars(features).items()})
        self._checkpoint, self._arch, self._device = checkpoint, checkpoint.model.arch, device
        self._episode = torch.repeat_interleave(data.lengths)
        self._end = data.lengths.cumsum(0)[self._episode]
        self._start = self._end - data.lengths[self._episode]
        recoveries = (data.expert[1:] & ~data.expert[:-1]).nonzero()[:, 0] + 1
        self._imitated = torch.cat(
            [data.expert.nonzero()[:, 0], recoveries.repeat(_RECOVERY_COPIES)]
        )
        if not len(self._imitated):
            raise AbotError("The dataset has no step that is marked as the expert's.")
        texts = list(checkpoint.text.stored.values())
        self._text = pad_sequence(texts, batch_first=True).to(device)
        valid = [torch.ones(len(text), dtype=torch.bool) for text in texts]
        self._text_valid = pad_sequence(valid, batch_first=True).to(device)

    def fit_codec(self) -> None:
        """Measure the statistics of states and of action chunks."""
        now = torch.arange(len(self._episode), device=self._device)
        steps, _ = self._around(now, range(self._arch.timing.horizon))
        self._checkpoint.codec.fit(self._data.action[steps], self._data.state)

    def draw(self, count: int, blocks: int, dropout: float) -> Clips:
        """`count` random clips whose first free action is the expert's."""
        first = self._imitated[torch.randint(len(self._imitated), (count,))]
        prefix = torch.randint(self._arch.timing.max_prefix + 1, (count,), device=self._device)
        now = torch.maximum(first - prefix, self._start[first])
        return self.cut(now, first - now, torch.rand(count, device=self._device) >= dropout, blocks)

    def cut(self, now: Tensor, prefix: Tensor, remembers: Tensor, blocks: int) -> Clips:
        """Clips planned at steps `now`, after `prefix` committed actions; all (B,).

        Each has `blocks` history blocks; where `remembers` is False, only the present observation.
        """
        data, arch, tokens, chunk = self._data, self._arch, self._checkpoint.tokens, blocks - 1
        views = remembers.new_ones(len(now), data.video.shape[2])
        copies = torch.zeros_like(views, dtype=torch.long)
        if len(data.video) > 1:  # A camera keeps one shift throughout a clip.
            copies.random_(len(data.video))
        context = [
            tokens.history(block, self._past(now, chunk - block, copies, remembers))
            for block in range(blocks)
        ]
        steps, exists = self._around(now, range(arch.timing.horizon))
        actions = self._checkpoint.codec.encode(data.action[steps], data.state[now])
        committed = torch.arange(steps.shape[1], device=self._device) < prefix[:, None]
        longest = slice(arch.timing.max_prefix)
        context.append(
            tokens.actions(Role.PREFIX, chunk, actions[:, longest], committed[:, longest])
        )

        # After a disturbance that the plan cannot know of, nothing is a fair target.
        fair = (exists & (committed | data.expert[steps])).cummin(dim=1).values
        frames, filmed = self._around(now, arch.dream_steps)
        moved = self._around(now, range(1, arch.timing.horizon + 1))[1]
        video, motion = self._video(frames, copies), data.motion[steps]

        def future(role: Role, frame_valid: Tensor, step_valid: Tensor) -> list[Group]:
            groups = tokens.video(role, chunk, video, frame_valid[..., None])
            return groups + tokens.latent_actions(role, chunk, motion, step_valid[..., None])

        reached = fair[:, [max(step - 1, 0) for step in arch.dream_steps]]
        targets = future(Role.NOISY, filmed & reached, moved & fair)
        targets += tokens.actions(Role.NOISY, chunk, actions, fair & ~committed)
        used, index = data.instruction[self._episode[now]].unique(return_inverse=True)
        text = self._text[used], self._text_valid[used], index
        futures = future(Role.FUTURE, filmed, moved)
        lifetime = self._lifetime(now, copies) if arch.memory else None
        return Clips(text, chunk, views, context, futures, targets, lifetime)

    def _lifetime(self, now: Tensor, copies: Tensor) -> Lifetime:
        """The observations at every stride up to `now`."""
        start, stride = self._start[now], self._arch.timing.stride
        counts = (now - start) // stride + 1
        ages = counts[:, None] - 1 - torch.arange(int(counts.max()), device=self._device)
        steps = now[:, None] - stride * ages.clamp_min(0)
        frames, _ = self._around(steps.flatten(), self._arch.seen_steps)
        video = self._video(frames, copies.repeat_interleave(steps.shape[1], dim=0))
        [seen] = self._checkpoint.tokens.video(Role.HISTORY, 0, video, counts.new_ones(1).bool())
        return Lifetime(seen, counts, (now - start) / (self._end[now] - 1 - start).clamp_min(1))

    def _past(self, now: Tensor, age: int, copies: Tensor, remembers: Tensor) -> Past:
        """The history block `age` strides before `now`."""
        data, codec, stride = self._data, self._checkpoint.codec, self._arch.timing.stride
        then = -age * stride
        step, observed = (part[:, 0] for part in self._around(now, [then]))
        frames, _ = self._around(now, [then + offset for offset in self._arch.seen_steps])
        steps, acted = self._around(now, range(then - stride, then))
        state = codec.state(data.state[step])
        if self._state_noise:
            state = state + self._state_noise * torch.randn_like(state)
        return Past(
            video=self._video(frames, copies),
            state=state,
            latent_actions=data.motion[steps],
            actions=codec.encode(data.action[steps], data.state[step]),
            views=torch.ones_like(copies, dtype=torch.bool),
            observed=observed & (remembers | (age == 0)),
            acted=acted & remembers[:, None],
        )

    def _video(self, steps: Tensor, copies: Tensor) -> Tensor:
        """Latents (B, frames, V, ...) at `steps` (B, frames), from each camera's copy (B, V)."""
        cameras = torch.arange(copies.shape[1], device=self._device)
        return self._data.video[copies[:, None], steps[..., None], cameras].float()

    def _around(self, now: Tensor, offsets: Sequence[int]) -> tuple[Tensor, Tensor]:
        """Steps (B, offsets) kept inside the episode of `now`, and which of them really exist."""
        steps = now[:, None] + torch.tensor(offsets, device=self._device)
        inside = steps.clamp(self._start[now, None], self._end[now, None] - 1)
        return inside, inside == steps
