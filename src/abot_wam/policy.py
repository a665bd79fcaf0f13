"""A checkpoint behind the policy interface: images and robot units in, robot units out."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from abot_core.embodiment import Embodiment, Floats, Image
from abot_core.errors import AbotError
from abot_core.policy import Chunk, Mode, Observation, Timing
from abot_wam.checkpoint import Checkpoint
from abot_wam.config import Sampling
from abot_wam.hardware import Hardware
from abot_wam.loading import load_checkpoint
from abot_wam.model.banks import Banks, first_event, write
from abot_wam.model.flow import Noise, gaussian
from abot_wam.model.planner import Planner
from abot_wam.model.tokens import Group, Past
from abot_wam.model.visibility import Role

_WARM_UP_CHUNKS = 4


@dataclass(frozen=True)
class LatentDream:
    """Dreamed video latents (frames, V, channels, rows, columns), decoded on request."""

    checkpoint: Checkpoint
    latents: Tensor
    steps: tuple[int, ...]
    """For each dreamed frame, the steps from the chunk's observation to it."""

    @torch.inference_mode()
    def decode(self) -> dict[str, Image]:
        """RGB frames (frames, height, width, 3) by camera name."""
        images = self.checkpoint.decode(self.latents).cpu().numpy()
        views = self.checkpoint.manifest.embodiment.views
        return {view.name: images[:, index].copy() for index, view in enumerate(views)}


def _seeded(seed: int) -> Noise:
    return gaussian(torch.Generator().manual_seed(seed))


class WorldActionPolicy:
    """Implements `abot_core.policy.Policy`, on the device that the checkpoint is on.

    Policies can share a checkpoint. `sampling` replaces its step counts and guidance, and `noise`
    turns an episode's seed into its source of noise. On CUDA, the constructor compiles and warms
    up; the policy must then be used on the same thread.
    """

    def __init__(
        self,
        checkpoint: Checkpoint,
        mode: Mode = "dream",
        sampling: Sampling | None = None,
        noise: Callable[[int], Noise] = _seeded,
    ) -> None:
        manifest, sampling = checkpoint.manifest, sampling or checkpoint.manifest.sampling
        if mode not in manifest.modes:
            modes = ", ".join(manifest.modes) or "none, as its action tower is untrained"
            raise AbotError(
                f"This checkpoint was not trained for the mode '{mode}'. Its modes: {modes}."
            )
        if sampling.guided() and manifest.encoders != "wan":
            raise AbotError("This checkpoint was not trained for guidance.")
        self._checkpoint, self._mode, self._device = checkpoint, mode, checkpoint.model.device
        self.planner = Planner(checkpoint.model, checkpoint.tokens, sampling, batch=1)
        self._views = torch.ones(1, len(self.embodiment.views), device=self._device).bool()
        self.rest_action: Floats = checkpoint.codec.action.mean.cpu().numpy()
        """The action (channels,) that the model knows as zero."""
        self._seeded = noise
        self._step: int | None = None
        if self._device.type == "cuda":
            self.planner.compile()
            self._warm_up()

    @property
    def embodiment(self) -> Embodiment:
        """The robot that the policy was trained for."""
        return self._checkpoint.manifest.embodiment

    @property
    def timing(self) -> Timing:
        """Horizon, stride and prefix."""
        return self._checkpoint.model.arch.timing

    @torch.inference_mode()
    def reset(self, instruction: str, seed: int = 0) -> None:
        """Start an episode. The same seed and inputs give the same chunks."""
        self._step = None
        if not instruction.strip():
            raise AbotError("The instruction is empty.")
        rows, counts = self._checkpoint.embed(instruction, self.planner.sampling.guided())
        self.planner.reset(rows.to(self._device), counts.to(self._device))
        self._noise, self._encode = self._seeded(seed), self._checkpoint.video_stream()
        self._banks: Banks | None = None
        self._frames: list[list[Image]] = []
        self._executed: list[Floats] = []
        self.skipped = np.tile(self.rest_action, (self.timing.lead, 1))
        """What the history holds for the steps (lead, channels) that the first chunk leaves out."""
        self._step = -1

    @torch.inference_mode()
    def observe(self, observation: Observation, executed: Floats | None) -> None:
        """Record a step. Where a plan is due, the steps since the last one enter the history."""
        if self._step is None:
            raise AbotError("Call reset before observe.")
        images, state = self._images(observation), np.zeros_like(self.rest_action)
        if self._checkpoint.model.arch.use_state or self._checkpoint.codec.has_offsets:
            state = self._vector(observation.state, "state")
        if self._step >= 0:
            self._executed.append(self._vector(executed, "executed action"))
        self._frames.append(images)
        self._step += 1
        if self.timing.plans_at(self._step):
            self._state = torch.tensor(state, device=self._device)[None]
            self._chunk = -(-self._step // self.timing.stride)
            self._remember()

    @torch.inference_mode()
    def act(self, committed: Floats) -> Chunk:
        """Plan from the latest observation, after the `committed` actions (steps, channels)."""
        timing, count, checkpoint = self.timing, len(committed), self._checkpoint
        if self._step is None or self._step < 0 or not timing.plans_at(self._step):
            second = timing.stride - timing.lead
            raise AbotError(f"Call act after observing step 0, {second}, and so on.")
        if count > timing.max_prefix:
            raise AbotError(f"{count} actions are committed; the limit is {timing.max_prefix}.")
        memory, banks = checkpoint.model.memory, self._banks
        prefix = [self._vector(action, "committed action") for action in committed]
        free = torch.arange(timing.horizon, device=self._device)[None] >= count
        with self.planner.stage("history"):
            values = self._normalised(prefix + [self.rest_action] * (timing.max_prefix - count))
            valid = ~free[:, : timing.max_prefix]
            known = checkpoint.tokens.actions(Role.PREFIX, self._chunk, values, valid)
            if memory and banks:
                known += checkpoint.tokens.memory(self._chunk, memory.read(banks))
            self.planner.remember(known)
        skipped, dream = timing.lead if self._chunk == 0 else 0, None
        if self._mode == "dream":
            first = self._first[None] if skipped else None
            video, *_ = self.planner.dream(self._chunk, self._views, self._noise, first)
            steps = tuple(s + timing.lead - skipped for s in checkpoint.model.arch.dream_steps)
            dream = LatentDream(checkpoint, checkpoint.tokens.latents(video.values)[0], steps)
        role = Role.NOISY if dream else Role.DIRECT
        planned = self.planner.act(self._chunk, free, role, self._noise)
        actions = checkpoint.codec.decode(planned, self._state)[0, count + skipped :]
        rows = np.vstack([*prefix, actions.cpu().numpy()])
        if not (memory and banks):
            return Chunk(rows, dream)
        events = torch.stack([banks.times[0] * timing.stride, banks.masses[0]], dim=-1)
        return Chunk(rows, dream, memory.progress(banks).item(), events.cpu().numpy())

    def _remember(self) -> None:
        """Move the recorded steps into the history. With a lead, the first image waits a chunk."""
        checkpoint, timing, chunk = self._checkpoint, self.timing, self._chunk
        with self.planner.stage("encode"):
            video, motion = self._encode(self._frames)
        # Before the first step nothing was executed, and these stand-ins are masked out.
        executed = self._executed or [self.rest_action] * timing.stride
        if chunk == 1:
            executed = [*self.skipped, *executed]
        self._frames, self._executed = self._frames[-1:], []
        if timing.lead and chunk == 0:
            self._first = video
            return
        with self.planner.stage("history"):
            past = Past(
                video=(torch.cat([self._first, video]) if timing.lead and chunk == 1 else video)[
                    None
                ],
                state=checkpoint.codec.state(self._state),
                latent_actions=motion[None],
                actions=self._normalised(executed),
                views=self._views,
                observed=self._views.new_ones(1),
                acted=self._views.new_full((1, timing.stride), chunk > 0),
            )
            block = checkpoint.tokens.history(chunk, past)
            self.planner.remember(block)
            self._memorise(block[0])

    def _memorise(self, seen: Group) -> None:
        """Offer the newest real frames to event memory, if the model has one."""
        model = self._checkpoint.model
        if model.memory is None:
            return
        event = model.events(seen)
        if self._banks is None:
            self._banks = first_event(event, model.memory.slots)
        else:
            time = event.new_full((1,), self._chunk)
            self._banks = write(self._banks, event, time, self._views.new_ones(1))

    def _warm_up(self) -> None:
        """Run every kind of pass often enough for it to be compiled and recorded."""
        images = {v.name: np.zeros((v.height, v.width, 3), np.uint8) for v in self.embodiment.views}
        self.reset((*self._checkpoint.manifest.instructions, "wait")[0])
        for step in range(_WARM_UP_CHUNKS * self.timing.stride):
            self.observe(Observation(images, self.rest_action), self.rest_action)
            if self.timing.plans_at(step):
                self.act(np.tile(self.rest_action, (self.timing.prefix, 1)))
        self._step = None

    def _normalised(self, actions: list[Floats]) -> Tensor:
        rows = np.reshape(actions, (1, len(actions), len(self.embodiment.channels)))
        return self._checkpoint.codec.encode(self._state.new_tensor(rows), self._state)

    def _images(self, observation: Observation) -> list[Image]:
        for view in self.embodiment.views:
            image = observation.images.get(view.name)
            if image is None:
                raise AbotError(f"The observation has no image from the camera '{view.name}'.")
            rgb = image.dtype == np.uint8 and image.shape[2:] == (3,) and image.size
            if not (rgb and self._checkpoint.accepts(view, *image.shape[:2])):
                wanted, found = (view.height, view.width, 3), f"{image.dtype} {image.shape}"
                raise AbotError(f"The camera '{view.name}' must give uint8 {wanted}, not {found}.")
        return [observation.images[view.name].copy() for view in self.embodiment.views]

    def _vector(self, values: Floats | None, what: str) -> Floats:
        names = self.embodiment.channel_names
        if values is None or np.shape(values) != (len(names),) or not np.isfinite(values).all():
            raise AbotError(f"The {what} must be finite values for {', '.join(names)}: {values}.")
        return np.array(values, dtype=np.float32)


def load_policy(
    checkpoint: str, mode: Mode = "dream", hardware: Hardware | None = None
) -> WorldActionPolicy:
    """Load a folder, a Hugging Face id or a shipped name."""
    return WorldActionPolicy(load_checkpoint(checkpoint, hardware), mode)
