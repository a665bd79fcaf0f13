"""A checkpoint: one folder with `config.json` and `model.safetensors`."""

import json
import re
import tempfile
from dataclasses import asdict, dataclass
from pathlib import Path

from huggingface_hub import snapshot_download
from pydantic import TypeAdapter
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor, nn

from abot_core.embodiment import SLOTS, Embodiment
from abot_core.errors import AbotError
from abot_core.resources import resolve
from abot_wam.action_codec import ActionCodec
from abot_wam.config import ModelConfig, Sampling
from abot_wam.latent_action import LatentActionEncoder
from abot_wam.model.tokens import TokenMaker
from abot_wam.model.transformer import WorldActionModel
from abot_wam.text import TextEncoder
from abot_wam.video_tokenizer import VideoTokenizer

FORMAT = 1
_CONFIG, _WEIGHTS = "config.json", "model.safetensors"


@dataclass(frozen=True)
class Manifest:
    """The content of `config.json`, apart from the format version."""

    embodiment: Embodiment
    model: ModelConfig
    sampling: Sampling
    tokenizer_width: int
    latent_encoder_width: int
    text_encoder: str
    instructions: tuple[str, ...]
    """The training instructions, whose embeddings are stored."""


class Checkpoint(nn.Module):
    """All the networks and statistics that a policy needs."""

    def __init__(self, manifest: Manifest, embeddings: list[Tensor]) -> None:
        super().__init__()
        config, sizes = manifest.model, manifest.model.sizes
        self.manifest = manifest
        self.model = WorldActionModel(config)
        self.codec = ActionCodec(manifest.embodiment)
        self.tokenizer = VideoTokenizer(sizes.video_channels, manifest.tokenizer_width)
        self.latent_encoder = (
            LatentActionEncoder(sizes.latent_dim, manifest.latent_encoder_width)
            if config.architecture.latent
            else None
        )
        self.tokens = TokenMaker(config, [SLOTS.index(v.slot) for v in manifest.embodiment.views])
        stored = dict(zip(manifest.instructions, embeddings, strict=True))
        self.text = TextEncoder(manifest.text_encoder, config.architecture.text_length, stored)

    def label_motion(self, images: Tensor) -> Tensor:
        """Latent actions (T, V, latent_dim) between uint8 frames (T + 1, V, height, width, 3)."""
        if self.latent_encoder is None:
            return images.new_zeros(len(images) - 1, images.shape[1], 0).float()
        return self.latent_encoder.encode(images)

    def save(self, folder: Path) -> None:
        """Write a new `folder`, which appears whole or not at all."""
        tensors = self.state_dict() | {
            f"text.{i}": e for i, e in enumerate(self.text.stored.values())
        }
        with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".saving-") as scratch:
            (staged := Path(scratch) / folder.name).mkdir()
            (staged / _WEIGHTS).write_bytes(save({k: v.contiguous() for k, v in tensors.items()}))
            config = json.dumps({"format": FORMAT, **asdict(self.manifest)}, indent=1)
            (staged / _CONFIG).write_text(config + "\n")
            staged.rename(folder)


def locate(name: str | Path) -> Path:
    """The folder of a checkpoint that is given as a path, a shipped name or a Hugging Face id."""
    try:
        return resolve(name, "checkpoints", "", "checkpoint")
    except AbotError as missing:
        # A mistyped path into a folder that exists is not sent to the Hub.
        if not re.fullmatch(r"\w[\w.-]*/[\w.-]+", str(name)) or Path(name).parent.exists():
            raise
        try:
            return Path(snapshot_download(str(name), allow_patterns=[_CONFIG, _WEIGHTS]))
        except (OSError, ValueError) as error:
            raise AbotError(f"{missing} Hugging Face did not provide it either.") from error


def read_manifest(folder: Path) -> Manifest:
    """Read and check `config.json`."""
    try:
        config = json.loads((folder / _CONFIG).read_bytes())
        if (version := config.pop("format")) != FORMAT:
            raise AbotError(f"{folder} has format {version}; this abot reads format {FORMAT}.")
        return TypeAdapter(Manifest).validate_python(config)
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        cause = " ".join(str(error).split())
        raise AbotError(f"{folder} has no readable checkpoint {_CONFIG}: {cause}") from error


def load_checkpoint(name: str | Path) -> Checkpoint:
    """Load a checkpoint onto the CPU."""
    folder = locate(name)
    manifest = read_manifest(folder)
    try:
        tensors = load_file(folder / _WEIGHTS)
        embeddings = [tensors.pop(f"text.{i}") for i in range(len(manifest.instructions))]
        checkpoint = Checkpoint(manifest, embeddings)
        checkpoint.load_state_dict(tensors)
    except (OSError, SafetensorError, KeyError, RuntimeError) as error:
        cause = " ".join(str(error).split())
        raise AbotError(f"{folder / _WEIGHTS} is damaged or incomplete: {cause}") from error
    return checkpoint
