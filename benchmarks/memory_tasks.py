"""How well the memory tasks' experts do, and whether the answer can be read at the decision."""

import time
from contextlib import closing

import numpy as np

from abot_core.embodiment import Floats
from abot_core.policy import Observation
from abot_sim.demonstration import STEPS_AFTER_SUCCESS, demonstrate
from abot_sim.env import Env
from abot_sim.seeds import demonstration_seed

EPISODES, SEED, FOLDS = 150, 100_000, 10


class Watched(Env):
    """Notes each step at which the expert needs the answer."""

    deciding: list[bool]

    def step(self, action: Floats) -> tuple[Observation, Floats]:
        """Run one control step."""
        self.deciding.append(self.world.task.deciding(self.world.task.situation()))
        return super().step(action)


def probe(features: list[Floats], answers: list[int]) -> int:
    """Right answers of a cross-validated ridge classifier on standardised features."""
    x, y = np.array(features, np.float32), np.array(answers)
    x = (x - x.mean(axis=0)) / (x.std(axis=0) + 1e-3)
    kernel, right = x @ x.T / x.shape[1], 0
    for fold in range(FOLDS):
        held = np.arange(len(y)) % FOLDS == fold
        known = kernel[~held][:, ~held] + 0.01 * np.eye((~held).sum())
        scores = kernel[held][:, ~held] @ np.linalg.solve(known, np.eye(3)[y[~held]] - 1 / 3)
        right += int((scores.argmax(axis=1) == y[held]).sum())
    return right


def measure(task: str) -> None:
    """Print the expert's counts, and each probe's."""
    features: dict[str, list[Floats]] = {"cue": [], "frames": [], "numbers": []}
    answers = []
    with closing(Watched(task)) as env:
        for share in (0, 1):
            lengths, start, steps = [], time.process_time(), 0
            for index in range(EPISODES):
                env.deciding = []
                episode = demonstrate(env, demonstration_seed(SEED + share, index, 0), share)
                steps += len(env.deciding)
                if episode is None:
                    continue
                lengths.append(len(episode) - STEPS_AFTER_SUCCESS)
                now, images = env.deciding.index(True), np.stack(list(episode.images.values()), 1)
                features["cue"].append(images[:40:4, 0].mean(axis=0).ravel())
                features["frames"].append(images[[now - 4, now]].ravel().astype(np.float32))
                past = np.append(episode.state[[now - 4, now]], episode.action[now - 8 : now])
                features["numbers"].append(past)
                answers.append(env.world.task.target)
            cost = 1e3 * (time.process_time() - start) / steps
            print(f"{task}, bursts {share}: {len(lengths)} of {EPISODES},", end=" ")
            print(f"median {np.median(lengths):.0f} steps, {cost:.2f} ms a step")
    right = {name: probe(rows, answers) for name, rows in features.items()}
    print(
        f"{task}: answers {np.bincount(answers)}, read from {right} of {len(answers)}", flush=True
    )


if __name__ == "__main__":
    for name in ("put_back", "press_count", "find_again"):
        measure(name)
