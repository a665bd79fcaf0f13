"""The command that describes a bag, a dataset or a checkpoint, without loading torch."""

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
    path: Annotated[str, Argument(help="A folder, a bag's file, or a shipped checkpoint.")],
    as_json: AsJson = False,
) -> None:
    """Describe a bag, a dataset or a checkpoint."""
    if (file := Path(path).expanduser()).is_file():
        show(_bag(file, as_json), as_json)
        return
    folder = resolve(path, "checkpoints", "", "bag, dataset or checkpoint")
    if (folder / "config.json").is_file():
        show(_checkpoint(folder), as_json)
    elif (folder / "meta").is_dir():
        show(_dataset(folder), as_json)
    else:
        show(_bag(folder, as_json), as_json)


def _bag(path: Path, as_json: bool) -> dict[str, Any]:
    from abot_core.bags.reader import Bag, bag_files
    from abot_core.grid import SECOND

    if not bag_files(path):
        raise AbotError(
            f"{path} is neither a bag (.mcap or .db3), a dataset (meta/) "
            "nor a checkpoint (config.json)."
        )
    with Bag(path) as bag:
        counts = {name: topic.count for name, topic in bag.topics.items()}
        types = {name: topic.type for name, topic in bag.topics.items()}
        lines = {name: f"{count} of {types[name]}" for name, count in counts.items()}
        return {
            "kind": "bag",
            "files": [file.name for file in bag.files],
            "finished": bag.finished,
            "start": bag.start / SECOND,
            "seconds": (bag.end - bag.start) / SECOND,
            "messages": sum(counts.values()),
            **({"topics": counts, "types": types} if as_json else {"topics": lines}),
        }


def _dataset(folder: Path) -> dict[str, Any]:
    from abot_core.dataset import Dataset, layout
    from abot_core.dataset.catalogue import Catalogue, reading
    from abot_core.embodiment import Embodiment

    spans, embodiment, notes = Catalogue(folder).spans, None, ["Training needs a camera."]
    if (folder / layout.ABOT).exists():
        with reading(folder / layout.ABOT) as file:
            embodiment = Embodiment.from_dict(json.loads(file.read_bytes())["embodiment"])
    if not embodiment or embodiment.views:  # Dataset refuses what `convert --only base` writes.
        dataset = Dataset(folder)
        embodiment, notes = dataset.embodiment, dataset.notes
    return {
        "kind": "dataset",
        "episodes": len(spans),
        "frames": (frames := sum(span.length for span in spans)),
        "seconds": frames / embodiment.rate,
        **_robot(embodiment),
        "instructions": dict(Counter(span.instruction for span in spans).most_common()),
        **({"notes": notes} if notes else {}),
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
