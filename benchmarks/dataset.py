"""Times writing and reading a dataset on one core: `python benchmarks/dataset.py [EPISODES]`."""

import resource
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from abot_core.dataset import Dataset, DatasetWriter, Episode, encode_episode
from abot_core.embodiment import Channel, Embodiment, View

STEPS, SIDE = 125, 64
VIEWS = (View("scene", "scene_0", SIDE, SIDE), View("wrist", "wrist_0", SIDE, SIDE))
ROBOT = Embodiment("bench", 10, VIEWS, tuple(Channel(f"joint{i}", "joint") for i in range(9)))


def moving_scene() -> Episode:
    """A shaded, chequered floor that scrolls under a red square of 3 pixels."""
    t, y, x = np.mgrid[:STEPS, :SIDE, :SIDE]
    tiles = 30 * (((x + 0.4 * t) // 9 + y // 7) % 2)
    frames = np.stack([80 + y + tiles, 90 + x // 2 + tiles, 150 - y], -1).astype(np.uint8)
    frames[(abs(y - 30) < 2) & (abs(x - t // 3) < 2)] = (255, 0, 0)
    vectors = np.random.default_rng(0).random((2, STEPS, len(ROBOT.channels)), np.float32)
    return Episode("fetch the red cube", {view.name: frames for view in VIEWS}, *vectors)


def main(episodes: int, out: Path) -> None:
    """Print the cost of each camera frame."""
    episode, frames = moving_scene(), episodes * STEPS * len(VIEWS)
    start = time.process_time()
    with DatasetWriter(out, ROBOT) as writer:
        for _ in range(episodes):
            writer.add(encode_episode(episode, ROBOT))
    written = time.process_time()
    dataset = Dataset(out)
    for index in range(episodes):
        last = dataset.episode(index)
    print(f"write: {(written - start) / frames * 1e3:.3f} ms a frame")
    print(f"read: {(time.process_time() - written) / frames * 1e3:.3f} ms a frame")
    print(f"size: {sum(p.stat().st_size for p in out.rglob('*.*')) / frames:.0f} bytes a frame")
    print(f"error: {abs(last.images['scene'].astype(int) - episode.images['scene']).max()} of 255")
    print(f"peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(int(sys.argv[1]) if sys.argv[1:] else 200, Path(folder))
