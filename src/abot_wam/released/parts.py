"""Loads the pretrained parts that diffusers and transformers implement."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError

from abot_core.errors import AbotError
from abot_wam.config import Sizes
from abot_wam.manifest import Weights

SCALE = 16
"""Pixels along each side of a latent cell."""
FRAMES_PER_LATENT = 4
_VOCABULARIES = ("tokenizer.json", "spiece.model")


def load_part(kind: Any, folder: Path, **options: Any) -> Any:
    """`kind.from_pretrained`, except that no weight may be missing: it would be made up."""
    try:
        part, report = kind.from_pretrained(
            str(folder),
            use_safetensors=True,
            local_files_only=True,
            output_loading_info=True,
            **options,
        )
    except (OSError, ValueError, RuntimeError, SafetensorError) as error:
        raise AbotError(f"Cannot load {folder}: {' '.join(str(error).split())}") from error
    if missing := report["missing_keys"]:
        raise AbotError(f"The tensor {min(missing)} is missing from {folder}.")
    return part.eval()


def load_tokenizer(folder: Path) -> Any:
    """The tokenizer. Without its vocabulary, transformers makes one that knows no word."""
    from transformers import AutoTokenizer

    if not any((folder / name).is_file() for name in _VOCABULARIES):
        raise AbotError(f"{folder} has neither {' nor '.join(_VOCABULARIES)}.")
    try:
        return AutoTokenizer.from_pretrained(folder, local_files_only=True)
    except Exception as error:  # The tokenizers library raises the base class.
        raise AbotError(f"Cannot load {folder}: {error}") from error


def check_encoders(folders: Mapping[str, Path], sizes: Sizes) -> None:
    """Raise unless the VAE, the text encoder and its tokenizer are whole and fit the transformer.

    Of the weights, only the headers are read.
    """
    from diffusers import AutoencoderKLWan
    from transformers import UMT5Config, UMT5EncoderModel

    try:
        with torch.device("meta"):
            vae = AutoencoderKLWan.from_config(AutoencoderKLWan.load_config(folders["vae"]))
            text = UMT5EncoderModel(
                UMT5Config.from_json_file(folders["text_encoder"] / "config.json")
            )
    except (OSError, ValueError) as error:
        raise AbotError(
            f"The VAE's or the text encoder's config.json is unusable: {error}"
        ) from error
    found = (vae.config.z_dim, vae.config.scale_factor_spatial, text.config.d_model)
    if found != (wanted := (sizes.video_channels, SCALE, sizes.text_dim)):
        raise AbotError(f"Latent channels, VAE scale and text width must be {wanted}, not {found}.")
    for name, part in (("vae", vae), ("text_encoder", text)):
        weights = Weights(folders[name])
        for key, blank in part.named_parameters():  # A tied weight is listed once.
            weights.require(key, blank.shape)
    load_tokenizer(folders["tokenizer"])
