"""A checkpoint whose encoders are the Wan VAE and UMT5."""

from collections.abc import Callable
from functools import lru_cache

import torch
from torch import Tensor

from abot_core.embodiment import View
from abot_wam.checkpoint import Checkpoint, Frames, VideoStream
from abot_wam.manifest import Manifest
from abot_wam.released.parts import FRAMES_PER_LATENT
from abot_wam.released.text import fold_padding
from abot_wam.released.vae import WanVae


class WanCheckpoint(Checkpoint):
    """`vae` and `text` are not submodules: they have folders of their own."""

    def __init__(
        self,
        manifest: Manifest,
        device: str | torch.device,
        vae: WanVae,
        text: Callable[[str], Tensor],
    ) -> None:
        super().__init__(manifest, device)
        self._vae, self._text = vae, lru_cache(maxsize=16)(text)

    def embed(self, instruction: str, guided: bool) -> tuple[Tensor, Tensor]:
        """The instruction and, for guidance, the empty one."""
        texts = [self._text(text) for text in (instruction, "")[: 1 + guided]]
        return fold_padding(texts, self.model.arch.text_length)

    def accepts(self, view: View, height: int, width: int) -> bool:
        """Any size: images are resized as the authors do it."""
        return True

    def video_stream(self) -> VideoStream:
        """Encodes four evenly spaced steps for each latent frame."""
        arch, view, state = (
            self.model.arch,
            self.manifest.embodiment.views[0],
            self._vae.new_state(),
        )
        gap = arch.steps_per_frame // FRAMES_PER_LATENT

        def encode(frames: Frames) -> tuple[Tensor, Tensor]:
            video = self._vae.encode(frames[gap::gap] or frames, (view.height, view.width), state)
            return video, video.new_zeros(arch.timing.stride, video.shape[1], 0)

        return encode

    def decode(self, latents: Tensor) -> Tensor:
        """One image for each latent frame."""
        return self._vae.decode(latents)
