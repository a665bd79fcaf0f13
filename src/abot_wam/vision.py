"""Frames to patch features, through a frozen public encoder such as DINO."""

from functools import cache
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from abot_core.errors import AbotError
from abot_wam.config import Vision
from abot_wam.video_tokenizer import FrameEncoder

_IMAGENET = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
"""The mean and spread of each colour, from 0 to 1, that DINO was trained with."""
_BATCH = 64


@cache
def _load(name: str, device: torch.device) -> Any:
    from transformers import AutoModel

    try:
        encoder = AutoModel.from_pretrained(name, dtype=torch.float32)
    except (OSError, ValueError) as error:
        cause = str(error).splitlines()[0]
        raise AbotError(f"Cannot load the vision encoder '{name}': {cause}") from error
    return encoder.to(device).eval().requires_grad_(False)


def feature_shape(vision: Vision) -> tuple[int, int]:
    """The channels of a patch's feature, and the patches along each side of a frame."""
    config = _load(vision.encoder, torch.device("cpu")).config
    if vision.size % config.patch_size:
        raise AbotError(f"vision.size must be a multiple of {config.patch_size} for this encoder.")
    return config.hidden_size, vision.size // config.patch_size


class VisionFeatures(FrameEncoder):
    """Stands where the video tokenizer does, but cannot decode. Only its statistics are saved."""

    def __init__(self, vision: Vision, channels: int) -> None:
        super().__init__(channels)
        self._vision = vision
        _load(vision.encoder, torch.device("cpu"))  # Not at the first step of a task.

    def code(self, pixels: Tensor) -> Tensor:
        """The last hidden state of each patch."""
        encoder, size = _load(self._vision.encoder, pixels.device), self._vision.size
        mean, spread = (pixels.new_tensor(values)[:, None, None] for values in _IMAGENET)
        side, features = size // encoder.config.patch_size, []
        for part in pixels.split(_BATCH):
            resized = F.interpolate((part + 1) / 2, (size, size), mode="bilinear", antialias=True)
            # The class token and any registers come before the patches.
            features.append(encoder((resized - mean) / spread).last_hidden_state[:, -(side**2) :])
        return torch.unflatten(torch.cat(features).mT, 2, (side, side))
