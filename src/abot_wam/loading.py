"""From a checkpoint's name to its networks on a device."""

from pathlib import Path

from abot_core.errors import AbotError
from abot_wam.checkpoint import Checkpoint, SmallCheckpoint
from abot_wam.hardware import Hardware
from abot_wam.manifest import Weights, locate, read_manifest
from abot_wam.released.checkpoint import WanCheckpoint
from abot_wam.released.text import Umt5
from abot_wam.released.vae import load_vae


def load_checkpoint(name: str | Path, hardware: Hardware | None = None) -> Checkpoint:
    """Load a folder, a Hugging Face id or a shipped name, one tensor at a time."""
    folder = locate(name)
    manifest, weights = read_manifest(folder), Weights(folder)
    device, dtype = (hardware or Hardware()).apply(manifest.model.architecture)
    checkpoint: Checkpoint
    if manifest.encoders == "wan":
        text = Umt5(folder, manifest.model.architecture.text_length, dtype)
        checkpoint = WanCheckpoint(manifest, "meta", load_vae(folder / "vae", device, dtype), text)
    else:
        embeddings = [weights.read(f"text.{i}") for i in range(len(manifest.instructions))]
        checkpoint = SmallCheckpoint(manifest, embeddings)
    tensors = {}
    for key, blank in checkpoint.state_dict().items():
        wanted = dtype if key.startswith("model.") else blank.dtype
        tensors[key] = weights.read(key, blank.shape).to(device, wanted, copy=True)
    if extra := [key for key in weights.files.keys() - tensors if not key.startswith("text.")]:
        raise AbotError(
            f"{folder} has a tensor that its config.json has no place for: {min(extra)}"
        )
    checkpoint.load_state_dict(tensors, assign=True)
    return checkpoint.requires_grad_(False)
