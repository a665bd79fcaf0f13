from pathlib import Path

import numpy as np
import pytest

from abot_core.dataset import Dataset
from abot_core.errors import AbotError
from abot_sim.collect import collect
from abot_sim.demonstration import demonstrate
from abot_sim.env import Env
from abot_sim.seeds import demonstration_seed, scene_seed
from abot_sim.tasks import TASKS


def test_the_expert_recovers_from_bursts(env: Env) -> None:
    attempts = [demonstrate(env, demonstration_seed(0, i, 0), disturbed_share=1) for i in range(12)]
    episodes = [episode for episode in attempts if episode is not None]
    assert len(episodes) >= 11
    assert 0.4 < np.concatenate([episode.expert for episode in episodes]).mean() < 0.85


def test_recorded_actions_are_the_executed_ones(env: Env) -> None:
    seed = demonstration_seed(0, 0, 0)
    episode = demonstrate(env, seed, disturbed_share=1)
    observation, instruction = env.reset(seed)
    assert instruction == episode.instruction
    for state, action in zip(episode.state[:15], episode.action[:15], strict=True):
        np.testing.assert_allclose(observation.state, state, atol=1e-4)
        observation, executed = env.step(action)
        np.testing.assert_allclose(executed, action, atol=1e-5)


def test_demonstrations_never_show_an_evaluation_scene() -> None:
    streams = [scene_seed(seed) for seed in (*range(50), 2**32, 2**64 - 1)]
    streams += [demonstration_seed(*key) for key in np.ndindex(4, 10, 2)]
    assert len({tuple(stream.generate_state(4)) for stream in streams}) == len(streams)


def test_the_dataset_is_the_same_for_any_number_of_workers(tmp_path: Path) -> None:
    contents = []
    for workers in (1, 2):
        out, counts = tmp_path / str(workers), []
        collect("pick_place", 3, 5, out, workers, counts.append)
        assert counts == [1, 2, 3]
        files = [path for path in out.rglob("*") if path.is_file()]
        contents.append({path.relative_to(out): path.read_bytes() for path in files})
    assert contents[0]
    assert contents[0] == contents[1]


@pytest.mark.parametrize(("episodes", "seed", "workers"), [(0, 0, 1), (1, -1, 1), (1, 0, 0)])
def test_bad_numbers_leave_no_dataset(
    tmp_path: Path, episodes: int, seed: int, workers: int
) -> None:
    with pytest.raises(AbotError, match="must be"):
        collect("fetch", episodes, seed, tmp_path / "data", workers, None)
    assert not list(tmp_path.glob("data/*"))


def test_several_tasks_take_turns(tmp_path: Path) -> None:
    collect("press_count, put_back", 3, 0, tmp_path)
    instructions = [episode.instruction for episode in map(Dataset(tmp_path).episode, range(3))]
    for instruction, task in zip(
        instructions, ["press_count", "put_back", "press_count"], strict=True
    ):
        assert instruction in TASKS[task].wordings


def test_tasks_of_two_robots_are_refused(tmp_path: Path) -> None:
    with pytest.raises(AbotError, match="pick_place uses sim_arm"):
        collect("fetch,pick_place", 2, 0, tmp_path / "data")
    assert not (tmp_path / "data").exists()
