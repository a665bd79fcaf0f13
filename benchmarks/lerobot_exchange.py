"""Compares every step of datasets as abot and lerobot read them, whichever of the two wrote them.

`python benchmarks/lerobot_exchange.py PYTHON [OLD_PYTHON]`: PYTHON has lerobot, and OLD_PYTHON a
release that writes v2.1 (0.3.3 is the last).
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from abot_core.dataset import Dataset, layout
from abot_core.images import resize_image
from abot_sim.collect import collect

PEER = Path(__file__).with_name("lerobot_exchange_peer.py")
ROUNDING = 2
"""Of 255: two builds of FFmpeg may round colours differently."""


def run(python: str, *arguments: object) -> None:
    """Run lerobot offline, and show its output only if it fails."""
    command, offline = [python, *map(str, arguments)], os.environ | {"HF_HUB_OFFLINE": "1"}
    result = subprocess.run(command, env=offline, capture_output=True, text=True)
    if result.returncode:
        sys.exit(result.stderr)


def compare(label: str, folder: Path, reference: Path) -> bool:
    """Print how abot's reading of `folder` differs from lerobot's, and return whether it agrees."""
    dataset, theirs = Dataset(folder), np.load(reference.with_suffix(".npz"))
    episodes = [dataset.episode(index) for index in range(len(dataset))]
    ours = {
        layout.STATE: np.concatenate([episode.state for episode in episodes]),
        layout.ACTION: np.concatenate([episode.action for episode in episodes]),
        "task": np.repeat(dataset.instructions, dataset.lengths),
    }
    equal, error = all(np.array_equal(values, theirs[key]) for key, values in ours.items()), 0
    for view in dataset.embodiment.views:
        frames = np.concatenate([episode.images[view.name] for episode in episodes]).astype(int)
        for frame, other in zip(frames, theirs[layout.video_key(view.name)], strict=True):
            error = max(error, abs(frame - resize_image(other, view.height, view.width)).max())
    tables, videos = (len(list(folder.glob(f))) for f in ("data/*/*", "videos/*/*/*"))
    print(
        f"{label}: {sum(dataset.lengths)} steps in {tables} data and {videos} video files; states, "
        f"actions and instructions {'equal' if equal else 'DIFFER'}; pixels within {error} of 255"
    )
    return equal and error <= ROUNDING


def main(out: Path, python: str, old_python: str | None = None) -> bool:
    """Run every case, and return whether all agree."""
    collect("pick_place", 3, 0, out / "ours", 1, lambda _: None)
    run(python, PEER, "read", out / "ours")
    agreed = [compare("abot's v3.0", out / "ours", out / "ours")]
    for kind in ("video", "image"):
        new, old, converted = (out / f"{name}-{kind}" for name in ("new", "old", "converted"))
        run(python, PEER, "write", new, kind)
        run(python, PEER, "read", new)
        agreed.append(compare(f"lerobot's v3.0, {kind}", new, new))
        if old_python:
            run(old_python, PEER, "write", old, kind)
            shutil.copytree(old, converted)
            options = "--repo-id=local/check", f"--root={converted}", "--push-to-hub=false"
            run(python, "-m", "lerobot.scripts.convert_dataset_v21_to_v30", *options)
            run(python, PEER, "read", converted)
            agreed.append(compare(f"lerobot's v2.1, {kind}", old, converted))
            agreed.append(compare(f"lerobot's v2.1 converted, {kind}", converted, converted))
    return all(agreed)


if __name__ == "__main__":
    if not 2 <= len(sys.argv) <= 3:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(not main(Path(folder), *sys.argv[1:]))
