"""A checkpoint behind the policy interface: images and robot units in, robot units out."""

from collections import deque
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
import torch
from torch import Tensor

from abot_core.embodiment import Embodiment, Floats, Image
from abot_core.errors import AbotError
from abot_core.policy import Chunk, Observation, Timing
from abot_wam.checkpoint import Checkpoint, load_checkpoint
from abot_wam.model.planner import Planner
from abot_wam.model.tokens import Past
from abot_wam.model.visibility import Role

Mode = Literal["dream", "direct"]


@dataclass(frozen=True)
class LatentDream:
    """Dreamed video tokens (1, N, features), decoded on request."""

    checkpoint: Checkpoint
    values: Tensor

    @property
    def steps(self) -> tuple[int, ...]:
        """For each dreamed frame, the steps from the chunk's observation to it."""
        return self.checkpoint.model.arch.dream_steps

    @torch.inference_mode()
    def decode(self) -> dict[str, Image]:
        """RGB frames (frames, height, width, 3) by camera name."""
        latents = self.checkpoint.tokens.latents(self.values)[0]
        images = self.checkpoint.tokenizer.decode(latents).cpu().numpy()
        views = self.checkpoint.manifest.embodiment.views
        return {view.name: images[:, index].copy() for index, view in enumerate(views)}


class WorldActionPolicy:
    """Implements `abot_core.policy.Policy`, on the device that the checkpoint is on."""

    def __init__(self, checkpoint: Checkpoint, mode: Mode = "dream") -> None:
        if mode not in get_args(Mode):
            raise AbotError(f"Unknown mode '{mode}'. Valid modes: {', '.join(get_args(Mode))}.")
        self._checkpoint, self._mode, self._device = checkpoint, mode, checkpoint.model.device
        self._planner = Planner(
            checkpoint.model, checkpoint.tokens, checkpoint.manifest.sampling, 1
        )
        self._generator = torch.Generator()
        self._views = torch.ones(
            1, len(self.embodiment.views), dtype=torch.bool, device=self._device
        )
        self._frames: deque[Image] = deque(maxlen=self.timing.stride + 1)
        self._executed: deque[Tensor] = deque(maxlen=self.timing.stride)
        self._state = torch.empty(0)
        self._step: int | None = None

    @property
    def embodiment(self) -> Embodiment:
        """The robot that the policy was trained for."""
        return self._checkpoint.manifest.embodiment

    @property
    def timing(self) -> Timing:
        """Horizon, stride and prefix."""
        return self._checkpoint.model.arch.timing

    def reset(self, instruction: str, seed: int = 0) -> None:
        """Start an episode. The same seed and inputs give the same chunks."""
        self._step = None
        text = self._checkpoint.text.embed(instruction)[None].to(self._device)
        self._planner.reset(text, text.new_ones(text.shape[:2], dtype=torch.bool))
        self._generator.manual_seed(seed)
        self._step = -1

    @torch.inference_mode()
    def observe(self, observation: Observation, executed: Floats | None) -> None:
        """Record a step. Each stride, the steps since the last plan enter the history."""
        if self._step is None:
            raise AbotError("Call reset before observe.")
        frames, state = self._stack(observation), self._vector(observation.state, "state")
        if self._step < 0:  # Nothing came before; these stand-ins are masked out.
            self._frames.extend([frames] * self.timing.stride)
            self._executed.extend([state] * self.timing.stride)
        else:
            self._executed.append(self._vector(executed, "executed action"))
        self._frames.append(frames)
        self._state = state[None]
        self._step += 1
        chunk, offset = divmod(self._step, self.timing.stride)
        if offset == 0:
            self._planner.remember(self._checkpoint.tokens.history(chunk, self._past(chunk > 0)))

    @torch.inference_mode()
    def act(self, committed: Floats) -> Chunk:
        """Plan from the latest observation, after the `committed` actions (steps, channels)."""
        timing, count, codec = self.timing, len(committed), self._checkpoint.codec
        if self._step is None or self._step < 0 or self._step % timing.stride:
            raise AbotError(f"Call act after observing step 0, {timing.stride}, and so on.")
        if count > timing.max_prefix:
            raise AbotError(f"{count} actions are committed; the limit is {timing.max_prefix}.")
        chunk, steps = (
            self._step // timing.stride,
            torch.arange(timing.horizon, device=self._device),
        )
        prefix = self._state.repeat(timing.max_prefix, 1)
        for row, action in enumerate(committed):
            prefix[row] = self._vector(action, "committed action")
        values, valid = codec.encode(prefix[None], self._state), steps[None, : len(prefix)] < count
        self._planner.remember(self._checkpoint.tokens.actions(Role.PREFIX, chunk, values, valid))
        dream = None
        if self._mode == "dream":
            video, *_ = self._planner.dream(chunk, self._views, self._generator)
            dream = LatentDream(self._checkpoint, video.values)
        role = Role.NOISY if dream else Role.DIRECT
        planned = self._planner.act(chunk, steps[None] >= count, role, self._generator)
        actions = torch.cat([prefix[:count], codec.decode(planned, self._state)[0, count:]])
        return Chunk(actions.cpu().numpy(), dream)

    def _past(self, acted: bool) -> Past:
        checkpoint, stride = self._checkpoint, self.timing.stride
        frames = torch.from_numpy(np.stack(self._frames)).to(self._device)
        seen = [stride + step for step in checkpoint.model.arch.seen_steps]
        return Past(
            video=checkpoint.tokenizer.encode(frames[None, seen]),
            state=checkpoint.codec.state(self._state),
            latent_actions=checkpoint.label_motion(frames)[None],
            actions=checkpoint.codec.encode(torch.stack(list(self._executed))[None], self._state),
            views=self._views,
            observed=self._views.new_ones(1),
            acted=self._views.new_full((1, stride), acted),
        )

    def _stack(self, observation: Observation) -> Image:
        for view in self.embodiment.views:
            image, shape = observation.images.get(view.name), (view.height, view.width, 3)
            if image is None or image.shape != shape or image.dtype != np.uint8:
                found = "nothing" if image is None else f"{image.dtype} {image.shape}"
                raise AbotError(f"Camera '{view.name}' must give uint8 {shape}, not {found}.")
        return np.stack([observation.images[view.name] for view in self.embodiment.views])

    def _vector(self, values: Floats | None, what: str) -> Tensor:
        names = self.embodiment.channel_names
        if values is None or np.shape(values) != (len(names),) or not np.isfinite(values).all():
            raise AbotError(f"The {what} must be finite values for {', '.join(names)}: {values}.")
        return torch.tensor(values, dtype=torch.float32, device=self._device)


def load_policy(checkpoint: str, mode: Mode = "dream", threads: int = 1) -> WorldActionPolicy:
    """Load a folder, a Hugging Face id or a shipped name. Sets this process's torch threads."""
    torch.set_num_threads(threads)
    return WorldActionPolicy(load_checkpoint(checkpoint), mode)
