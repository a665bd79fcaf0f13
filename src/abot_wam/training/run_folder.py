"""The output folder of a training run, which keeps each finished stage."""

import hashlib
import json
from collections.abc import Callable, Mapping
from dataclasses import asdict
from pathlib import Path

from safetensors.torch import load_file, save_file
from torch import Tensor

from abot_core.dataset import Dataset
from abot_core.errors import AbotError
from abot_wam.training.recipe import Recipe


def _fingerprint(dataset: Dataset) -> str:
    """A digest of the robot, and of every episode's instruction, states and actions."""
    digest = hashlib.sha256(repr((dataset.embodiment, dataset.instructions)).encode())
    for index in range(len(dataset)):
        episode = dataset.episode(index, images=False)
        for values in (episode.state, episode.action, episode.expert):
            digest.update(values.tobytes())
    return digest.hexdigest()


class RunFolder:
    """Holds `run.json`, `losses.jsonl`, `stages/` and, at the end, `checkpoint/`."""

    def __init__(self, path: Path, recipe: Recipe, dataset: Dataset, resume: bool) -> None:
        self.log, self.checkpoint, self._stages = (
            path / name for name in ("losses.jsonl", "checkpoint", "stages")
        )
        identity = json.dumps(
            {"recipe": asdict(recipe), "dataset": _fingerprint(dataset)}, indent=1
        )
        record = path / "run.json"
        if not path.exists() or not any(path.iterdir()):
            path.mkdir(parents=True, exist_ok=True)
            record.write_text(identity)
        elif not record.exists():
            raise AbotError(
                f"{path} is not empty, and is not a training run. Choose another folder."
            )
        elif not resume:
            raise AbotError(f"{path} already holds a run. Pass --resume, or choose another folder.")
        elif record.read_text() != identity:
            raise AbotError(f"{path} was started with another recipe or dataset; see {record}.")
        self._stages.mkdir(exist_ok=True)

    def once(self, name: str, compute: Callable[[], Mapping[str, Tensor]]) -> dict[str, Tensor]:
        """The saved result of the stage `name`, which is computed first if there is none."""
        file = self._stages / f"{name}.safetensors"
        if not file.exists():
            partial = file.with_suffix(".partial")
            save_file({key: value.contiguous() for key, value in compute().items()}, partial)
            partial.rename(file)
        return load_file(file)
