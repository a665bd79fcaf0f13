"""The half of `lerobot_exchange.py` that runs in lerobot's interpreter, and imports no abot.

`write FOLDER video|image` makes a dataset, and `read FOLDER` saves what lerobot reads: FOLDER.npz.
"""

import sys
from pathlib import Path

import numpy as np
from lerobot.datasets.lerobot_dataset import LeRobotDataset

try:
    from lerobot.datasets import CODEBASE_VERSION
except ImportError:  # Releases that write v2.1.
    from lerobot.datasets.lerobot_dataset import CODEBASE_VERSION

LENGTHS = (23, 7, 31, 2, 16, 19)
CAMERAS = {"observation.images.front": (120, 160, 3), "observation.images.wrist": (96, 128, 3)}
NAMES = ["shoulder.pos", "elbow.pos", "gripper.pos"]


def write(folder: Path, kind: str) -> None:
    """Frames of random blocks, so that none resembles its neighbour."""
    axes, old = ["height", "width", "channels"], CODEBASE_VERSION == "v2.1"
    features = {k: {"dtype": kind, "shape": shape, "names": axes} for k, shape in CAMERAS.items()}
    for key in ("observation.state", "action"):
        features[key] = {"dtype": "float32", "shape": (len(NAMES),), "names": NAMES}
    small = {} if old else {"video_files_size_in_mb": 0.05, "data_files_size_in_mb": 0.004}
    dataset = LeRobotDataset.create(
        "local/check", 30, features, root=folder, use_videos=kind == "video", **small
    )
    rng = np.random.default_rng(0)
    for number, length in enumerate(LENGTHS):
        for step in range(length):
            state = rng.uniform(0.5, 1, len(NAMES)).astype(np.float32)
            frame = {"observation.state": state, "action": state + np.float32(0.01)}
            for key, (height, width, _) in CAMERAS.items():
                blocks = rng.integers(0, 256, (6, 8, 3), np.uint8)
                frame[key] = blocks.repeat(height // 6, 0).repeat(width // 8, 1)
            task = "let go" if number == 2 and step > 20 else f"拿起 cube {number % 2}"
            dataset.add_frame(*((frame, task) if old else (frame | {"task": task},)))
        dataset.save_episode()
    if not old:
        dataset.finalize()


def read(folder: Path) -> None:
    """Every step, with cameras as uint8 (steps, height, width, 3)."""
    dataset = LeRobotDataset("local/check", root=folder, video_backend="pyav")
    steps = [dataset[index] for index in range(len(dataset))]
    cameras = dataset.meta.camera_keys
    keys = ("observation.state", "action", "task", *cameras)
    arrays = {key: np.array([np.asarray(step[key]) for step in steps]) for key in keys}
    for key in cameras:
        arrays[key] = np.round(255 * arrays[key].transpose(0, 2, 3, 1)).astype(np.uint8)
    np.savez(folder.with_suffix(".npz"), **arrays)


if __name__ == "__main__":
    {"write": write, "read": read}[sys.argv[1]](Path(sys.argv[2]), *sys.argv[3:])
