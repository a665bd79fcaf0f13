"""A checkpoint in memory: the transformer, its statistics, and the encoders around it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from abot_core.embodiment import SLOTS, Image, View
from abot_wam.action_codec import ActionCodec
from abot_wam.latent_action import LatentActionEncoder
from abot_wam.manifest import Manifest, SmallEncoders, new_folder, write_checkpoint
from abot_wam.model.tokens import TokenMaker
from abot_wam.model.transformer import WorldActionModel
from abot_wam.text import TextEncoder
from abot_wam.video_tokenizer import FrameEncoder, VideoTokenizer
from abot_wam.vision import VisionFeatures

Frames = Sequence[Sequence[Image]]
"""For consecutive steps, each camera's image."""
VideoStream = Callable[[Frames], tuple[Tensor, Tensor]]
"""Encodes one episode. It gets the first step alone, then the steps from each plan to the next.

It returns video latents (frames, V, channels, rows, columns) and latent actions (stride, V, dim).
"""


class Checkpoint(nn.Module, ABC):
    """What a policy needs. Subclasses bring the encoders for video and text."""

    def __init__(self, manifest: Manifest, device: str | torch.device = "cpu") -> None:
        super().__init__()
        self.manifest = manifest
        with torch.device(device):
            self.model = WorldActionModel(manifest.model)
        self.codec = ActionCodec(manifest.embodiment)
        slots = [SLOTS.index(view.slot) for view in manifest.embodiment.views]
        self.tokens = TokenMaker(manifest.model, slots)

    @abstractmethod
    def embed(self, instruction: str, guided: bool) -> tuple[Tensor, Tensor]:
        """The arguments of `read_text`. If `guided`, a second row has no instruction."""

    @abstractmethod
    def accepts(self, view: View, height: int, width: int) -> bool:
        """Whether a camera may give images of this size."""

    @abstractmethod
    def video_stream(self) -> VideoStream:
        """An encoder for a new episode."""

    @abstractmethod
    def decode(self, latents: Tensor) -> Tensor:
        """Latents (frames, V, channels, rows, columns) to uint8 (frames, V, height, width, 3)."""


class SmallCheckpoint(Checkpoint):
    """A model that `abot train` makes from nothing, with encoders of its own."""

    def __init__(self, manifest: Manifest, embeddings: Sequence[Tensor]) -> None:
        super().__init__(manifest)
        sizes, arch, encoders = manifest.model.sizes, self.model.arch, manifest.encoders
        assert isinstance(encoders, SmallEncoders)
        self.tokenizer: FrameEncoder = (
            VisionFeatures(encoders.vision, sizes.video_channels)
            if encoders.vision
            else VideoTokenizer(sizes.video_channels, encoders.tokenizer_width)
        )
        self.latent_encoder = None
        if arch.latent:
            self.latent_encoder = LatentActionEncoder(
                sizes.latent_dim, encoders.latent_encoder_width
            )
        stored = dict(zip(manifest.instructions, embeddings, strict=True))
        self.text = TextEncoder(encoders.text_encoder, arch.text_length, stored)

    def embed(self, instruction: str, guided: bool) -> tuple[Tensor, Tensor]:
        """The instruction's embeddings. These models have no branch without one."""
        rows = self.text.embed(instruction)[None]
        return rows, rows.new_ones(rows.shape[:2])

    def accepts(self, view: View, height: int, width: int) -> bool:
        """Only the size that it was trained on, to which `camera_node` resizes."""
        return (height, width) == (view.height, view.width)

    def video_stream(self) -> VideoStream:
        """Each frame is encoded on its own, so there is no state."""
        return self._encode

    def decode(self, latents: Tensor) -> Tensor:
        """Decode each frame on its own."""
        assert isinstance(self.tokenizer, VideoTokenizer), "Only a tokenizer's models dream."
        return self.tokenizer.decode(latents)

    def label_motion(self, images: Tensor) -> Tensor:
        """Latent actions (T, V, latent_dim) between uint8 frames (T + 1, V, height, width, 3)."""
        if self.latent_encoder is None:
            return images.new_zeros(len(images) - 1, images.shape[1], 0).float()
        return self.latent_encoder.encode(images)

    def save(self, folder: Path) -> None:
        """Write a new `folder`, which appears whole or not at all."""
        texts = {f"text.{index}": rows for index, rows in enumerate(self.text.stored.values())}
        with new_folder(folder) as staged:
            write_checkpoint(staged, self.manifest, (self.state_dict() | texts).items())

    def _encode(self, frames: Frames) -> tuple[Tensor, Tensor]:
        arch = self.model.arch
        images = torch.from_numpy(np.array(frames)).to(self.model.device)
        images = images.expand(arch.timing.stride + 1, *images.shape[1:])
        seen = [arch.timing.stride + step for step in arch.seen_steps]
        return self.tokenizer.encode(images[seen]), self.label_motion(images)
