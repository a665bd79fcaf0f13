"""The files of a checkpoint folder: `config.json`, and weights as safetensors."""

import json
import re
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor

from abot_core.embodiment import Embodiment
from abot_core.errors import AbotError
from abot_core.policy import Mode
from abot_core.resources import resolve
from abot_wam.config import ModelConfig, Sampling, Vision

FORMAT = 1
CONFIG = "config.json"
FILES = ("*.json", "*.safetensors", "*.model")
"""The kinds of file in a checkpoint: settings, weights and a vocabulary, but never a pickle."""
_SHARD_BYTES = 256 * 2**20


@dataclass(frozen=True)
class SmallEncoders:
    """Our own tokenizer and latent-action encoder, and a public text encoder."""

    tokenizer_width: int
    latent_encoder_width: int
    text_encoder: str
    vision: Vision | None = None
    """Takes the tokenizer's place."""


@dataclass(frozen=True)
class Manifest:
    """The content of `config.json`, apart from the format version."""

    embodiment: Embodiment
    model: ModelConfig
    sampling: Sampling
    encoders: SmallEncoders | Literal["wan"]
    """`wan` is the Wan VAE and UMT5, in the folders `vae`, `text_encoder` and `tokenizer`."""
    modes: tuple[Mode, ...]
    """The modes that the weights were trained for."""
    instructions: tuple[str, ...]
    """The training instructions, whose embeddings are stored."""


@contextmanager
def new_folder(folder: Path) -> Iterator[Path]:
    """A place to write, which becomes `folder` whole or not at all."""
    if folder.exists() and any(folder.iterdir()):
        raise AbotError(f"{folder} is not empty. Choose another folder.")
    folder = folder.resolve()  # A link cannot be renamed over, and may lead to another disk.
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".saving-") as scratch:
        (staged := Path(scratch) / "checkpoint").mkdir()
        yield staged
        staged.rename(folder)


def write_checkpoint(
    folder: Path, manifest: Manifest, tensors: Iterable[tuple[str, Tensor]]
) -> None:
    """Write the manifest, and the tensors in shards, of which only one is in memory at a time."""
    (folder / CONFIG).write_text(
        json.dumps({"format": FORMAT, **asdict(manifest)}, indent=1) + "\n"
    )
    shard: dict[str, Tensor] = {}

    def flush() -> None:
        number = len(list(folder.glob("*.safetensors")))
        file = folder / f"model-{number:03}.safetensors"
        try:
            save_file(shard, file)
        except SafetensorError as error:
            raise AbotError(f"Cannot write the checkpoint: {error}") from error
        file.chmod((folder / CONFIG).stat().st_mode)  # The library makes it private.
        shard.clear()

    for name, tensor in tensors:
        if sum(held.nbytes for held in shard.values()) >= _SHARD_BYTES:
            flush()
        shard[name] = tensor.contiguous()
    flush()


class Weights:
    """The tensors in a folder's safetensors files, read one at a time."""

    def __init__(self, folder: Path) -> None:
        self.files: dict[str, Path] = {}
        self.shapes: dict[str, tuple[int, ...]] = {}
        for file in sorted(folder.glob("*.safetensors")):
            try:
                with safe_open(file, "pt") as opened:
                    for name in opened.keys():  # noqa: SIM118
                        if (other := self.files.setdefault(name, file)) != file:
                            raise AbotError(f"The tensor {name} is in both {other} and {file}.")
                        self.shapes[name] = tuple(opened.get_slice(name).get_shape())
            except SafetensorError as error:
                raise AbotError(f"{file} is damaged or incomplete: {error}") from error
        self._folder = folder

    def require(self, name: str, shape: Sequence[int] | None = None) -> None:
        """Raise unless the tensor `name` exists, and has `shape` if that is given."""
        if name not in self.files:
            raise AbotError(f"The tensor {name} is missing from {self._folder}.")
        if shape is not None and (found := self.shapes[name]) != tuple(shape):
            raise AbotError(f"The tensor {name} has the shape {found}, not {tuple(shape)}.")

    def read(self, name: str, shape: Sequence[int] | None = None) -> Tensor:
        """The tensor `name`. Its file stays mapped only for as long as the result lives."""
        self.require(name, shape)
        with safe_open(self.files[name], "pt") as opened:
            tensor: Tensor = opened.get_tensor(name)
        return tensor


def download(name: str | Path, patterns: Sequence[str], missing: str) -> Path:
    """Matching files of the Hugging Face repository `name`; `missing` says that it is no folder."""
    # A mistyped path into a folder that exists is not sent to the Hub.
    if not re.fullmatch(r"\w[\w.-]*/[\w.-]+", str(name)) or Path(name).parent.exists():
        raise AbotError(missing)
    from huggingface_hub import snapshot_download

    try:
        return Path(snapshot_download(str(name), allow_patterns=list(patterns)))
    except Exception as error:  # Its network errors share no narrower base class.
        cause = str(error).partition("\n")[0]
        raise AbotError(f"{missing} Hugging Face did not provide it either: {cause}") from error


def locate(name: str | Path) -> Path:
    """The folder of a checkpoint that is given as a path, a shipped name or a Hugging Face id."""
    try:
        return resolve(name, "checkpoints", "", "checkpoint")
    except AbotError as missing:
        read_manifest(download(name, [CONFIG], str(missing)))  # Before gigabytes of another format.
        return download(name, FILES, str(missing))


def read_manifest(folder: Path) -> Manifest:
    """Read and check `config.json`."""
    from pydantic import TypeAdapter  # Models that are built in memory run without it.

    if not (folder / CONFIG).exists():
        raise AbotError(
            f"{folder} has no readable checkpoint {CONFIG}. Released weights need `abot import`."
        )
    try:
        config = json.loads((folder / CONFIG).read_bytes())
        if (version := config.pop("format")) != FORMAT:
            raise AbotError(f"{folder} has format {version}; this abot reads format {FORMAT}.")
        return TypeAdapter(Manifest).validate_python(config)
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        cause = " ".join(str(error).split())
        raise AbotError(f"{folder} has no readable checkpoint {CONFIG}: {cause}") from error
