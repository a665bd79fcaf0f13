"""The command that describes a dataset or a checkpoint, without loading torch."""

import json
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument

from abot_cli.output import AsJson, show
from abot_core.errors import AbotError
from abot_core.resources import resolve

if TYPE_CHECKING:
    from abot_core.embodiment import Embodiment


def inspect(
    path: Annotated[str, Argument(help="A folder, or the name of a shipped checkpoint.")],
    as_json: AsJson = False,
) -> None:
    """Describe a dataset or a checkpoint."""
    folder = resolve(path, "checkpoints", "", "dataset or checkpoint folder")
    if (folder / "config.json").is_file():
        show(_checkpoint(folder), as_json)
    elif (folder / "meta").is_dir():
        show(_dataset(folder), as_json)
    else:
        raise AbotError(f"{folder} is neither a dataset (meta/) nor a checkpoint (config.json).")


def _dataset(folder: Path) -> dict[str, Any]:
    from abot_core.dataset import Dataset

    dataset = Dataset(folder)
    return {
        "kind": "dataset",
        "episodes": len(dataset),
        "frames": sum(dataset.lengths),
        "seconds": sum(dataset.lengths) / dataset.embodiment.rate,
        **_robot(dataset.embodiment),
        "instructions": dict(Counter(dataset.instructions).most_common()),
    }


def _checkpoint(folder: Path) -> dict[str, Any]:
    from abot_core.embodiment import Embodiment

    file = folder / "config.json"
    weights = {path.name: path.stat().st_size for path in sorted(folder.glob("*.safetensors"))}
    if not weights:
        raise AbotError(f"The checkpoint is incomplete: {folder} has no .safetensors file.")
    try:
        config = json.loads(file.read_bytes())
        return {
            "kind": "checkpoint",
            "format": config["format"],
            **_robot(Embodiment.from_dict(config["embodiment"])),
            "instructions": config["instructions"],
            "modes": config["modes"],
            "sampling": config["sampling"],
            "model": config["model"],
            "bytes": weights,
        }
    except (KeyError, TypeError, ValueError) as error:
        raise AbotError(f"{file} is damaged, or is not an abot checkpoint: {error!r}") from error


def _robot(embodiment: "Embodiment") -> dict[str, Any]:
    return {
        "robot": embodiment.name,
        "rate": embodiment.rate,
        "cameras": {v.name: f"{v.width}x{v.height} in {v.slot}" for v in embodiment.views},
        "channels": {channel.name: channel.kind for channel in embodiment.channels},
    }
