"""Measures a checkpoint in closed loop: time for a chunk, dream error and the latent-action probe.

Run: python benchmarks/policy.py [--checkpoint demo] [--episodes 100] [--seed 100000]
"""

import json
import time
from contextlib import closing

import numpy as np
import torch
import typer

from abot_core.embodiment import Floats, Image
from abot_core.policy import Chunk, Mode, Observation
from abot_sim.env import Env
from abot_sim.evaluate import run_episode
from abot_wam.checkpoint import SmallCheckpoint
from abot_wam.loading import load_checkpoint
from abot_wam.policy import WorldActionPolicy


class Recorded(WorldActionPolicy):
    """A policy that keeps an episode's inputs and chunks, and times itself."""

    def __init__(self, checkpoint: SmallCheckpoint, mode: Mode) -> None:
        super().__init__(checkpoint, mode)
        self.seconds: list[float] = []

    def reset(self, instruction: str, seed: int = 0) -> None:
        """Start a new record."""
        super().reset(instruction, seed)
        self.seen: list[Observation] = []
        self.executed: list[Floats | None] = []
        self.chunks: dict[int, Chunk] = {}

    def observe(self, observation: Observation, executed: Floats | None) -> None:
        """A chunk's time starts here, so it includes encoding and the history update."""
        self.seen.append(observation)
        self.executed.append(executed)
        self._started = time.perf_counter()
        super().observe(observation, executed)

    def act(self, committed: Floats) -> Chunk:
        """Plan, and keep the chunk."""
        self.chunks[len(self.seen) - 1] = chunk = super().act(committed)
        self.seconds.append(time.perf_counter() - self._started)
        return chunk


def squared_error(first: Image, second: Image) -> float:
    """Mean squared error of two frames, with pixels from 0 to 1."""
    return float(np.square((first.astype(float) - second) / 255).mean())


def dream_errors(policy: Recorded) -> list[tuple[str, float, float]]:
    """For each dreamed frame that came true: camera, the dream's error, and that of a copy."""
    errors = []
    for step, chunk in policy.chunks.items():
        if chunk.dream is None:
            continue
        for camera, frames in chunk.dream.decode().items():
            for ahead, frame in zip(chunk.dream.steps, frames, strict=True):
                if step + ahead < len(policy.seen):
                    now, real = (policy.seen[s].images[camera] for s in (step, step + ahead))
                    errors.append((camera, squared_error(frame, real), squared_error(now, real)))
    return errors


@torch.inference_mode()
def probe_rows(policy: Recorded, checkpoint: SmallCheckpoint) -> tuple[Floats, Floats]:
    """Each step's latent actions, and its true action: base velocity and change in joint target."""
    frames = np.stack([np.stack(list(seen.images.values())) for seen in policy.seen])
    latent = checkpoint.label_motion(torch.from_numpy(frames)).flatten(1).numpy()[1:]
    actions, base = np.stack(policy.executed[1:]), policy.embodiment.base_dim
    true = np.c_[actions[1:, :base], np.diff(actions[:, base:], axis=0)]
    return np.c_[latent, np.ones(len(latent))], true


def probe(rows: list[tuple[Floats, Floats]]) -> Floats:
    """R squared for each channel of a linear fit on half of the episodes, on the other half."""
    (x, y), (test_x, test_y) = (map(np.concatenate, zip(*rows[i::2], strict=True)) for i in (0, 1))
    residual = test_x @ np.linalg.lstsq(x, y, rcond=None)[0] - test_y
    return 1 - np.square(residual).mean(0) / test_y.var(0)


def main(
    checkpoint: str = "demo",
    task: str = "fetch",
    episodes: int = 100,
    seed: int = 100_000,
    direct: bool = False,
) -> None:
    """Run the episodes on one thread, and print one JSON object."""
    loaded = load_checkpoint(checkpoint)
    policy, errors, rows, successes = Recorded(loaded, "direct" if direct else "dream"), [], [], 0
    with closing(Env(task)) as env:
        for index in range(episodes):
            successes += run_episode(env, policy, seed + index).success
            errors += dream_errors(policy)
            rows.append(probe_rows(policy, loaded))
    dreams = {}
    for camera in sorted({name for name, _, _ in errors}):
        dream, copy = np.array([pair for name, *pair in errors if name == camera]).T
        dreams[camera] = {
            "frames": len(dream),
            "dream_mse": round(dream.mean(), 4),
            "copy_mse": round(copy.mean(), 4),
            "dream_closer": int((dream < copy).sum()),
        }
    times = np.percentile(1000 * np.array(policy.seconds), [50, 99, 100]).round(1).tolist()
    scores = [round(float(score), 2) for score in probe(rows)]
    result = {
        "episodes": episodes,
        "successes": successes,
        "chunks": len(policy.seconds),
        "chunk_ms": dict(zip(("p50", "p99", "max"), times, strict=True)),
        "dreams": dreams,
        "probe_r2": dict(zip(policy.embodiment.channel_names, scores, strict=True)),
    }
    print(json.dumps(result, indent=1))


if __name__ == "__main__":
    typer.run(main)
