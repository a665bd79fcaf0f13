from pathlib import Path

import av
import numpy as np
import pytest

from abot_core.embodiment import Floats
from abot_core.errors import AbotError
from abot_core.policy import Chunk, Observation, Timing
from abot_core.robot import load_robot
from abot_sim.env import Env
from abot_sim.evaluate import evaluate, run_episode
from abot_sim.expert import Expert


class Replay:
    """Plays a list of actions, then repeats the last one, and notes what it is given."""

    timing = Timing(horizon=8, stride=4, prefix=2, max_prefix=4)
    embodiment = load_robot("sim_arm").embodiment

    def __init__(self, actions: Floats) -> None:
        self.actions = np.concatenate([actions, np.tile(actions[-1], (300, 1))])

    def reset(self, instruction: str, seed: int = 0) -> None:
        self.seen, self.executed, self.committed = [], [], {}

    def observe(self, observation: Observation, executed: Floats | None) -> None:
        self.seen.append(observation)
        self.executed.append(executed)

    def act(self, committed: Floats) -> Chunk:
        step = len(self.seen) - 1
        self.committed[step] = committed
        return Chunk(self.actions[step : step + self.timing.horizon])


@pytest.fixture(scope="module")
def solution() -> Floats:
    """Actions that solve scene 7 of pick_place for cube 0, after two steps of holding still."""
    env = Env("pick_place")
    actions = [env.reset(7, target=0)[0].state] * 2
    for action in actions:
        env.step(action)
    while not env.world.progress().success and len(actions) < env.world.task.max_steps:
        actions.append(env.step(Expert(env.world).act(env.world.task.situation(), actions[-1]))[1])
    env.close()
    return np.array(actions)


@pytest.mark.parametrize("blind", [False, True])
def test_the_loop_commits_the_running_plan(solution: Floats, blind: bool) -> None:
    env, policy, planned = Env("pick_place"), Replay(solution), []
    result = run_episode(env, policy, 7, 0, blind, lambda step, *_: planned.append(step))
    env.close()
    assert result.success
    assert planned == list(policy.committed) == list(range(0, result.steps, 4))
    for step, committed in policy.committed.items():
        np.testing.assert_array_equal(committed, policy.actions[step : step + 2])
    assert policy.executed[0] is None
    np.testing.assert_allclose(policy.executed[1:], policy.actions[: result.steps - 1], atol=1e-5)
    assert {bool(image.any()) for o in policy.seen for image in o.images.values()} == {not blind}


def test_a_scene_counts_only_if_both_objects_succeed(solution: Floats) -> None:
    report = evaluate(lambda: Replay(solution), "pick_place", 1, 7, each_object=True)
    assert [result.success for result in report.results] == [True, False]
    assert (report.episodes, report.success_rate, report.stages["place"]) == (1, 0, 0)


def test_an_idle_policy_runs_out_of_time(solution: Floats) -> None:
    report = evaluate(lambda: Replay(solution[:1]), "pick_place", 2, 7)
    assert [(result.seed, result.steps) for result in report.results] == [(7, 200), (8, 200)]
    assert set(report.stages.values()) == {0}
    assert (report.timed_out, report.first_failure["reach_cube"]) == (2, 2)
    assert (report.completed_rate, report.median_seconds) == (0, None)


def test_only_failed_runs_are_filmed(solution: Floats, tmp_path: Path) -> None:
    report = evaluate(
        lambda: Replay(solution), "pick_place", 1, 7, each_object=True, videos=tmp_path
    )
    won, lost = report.results
    assert lost.completed
    assert report.median_seconds == won.steps / 10
    (video,) = tmp_path.iterdir()
    stage = next(name for name, count in report.first_failure.items() if count)
    assert video.name == f"pick_place-seed7-target1-{stage}.mp4"
    with av.open(str(video)) as file:
        assert [(f.width, f.height) for f in file.decode()] == [(512, 256)] * (lost.steps + 1)
    with pytest.raises(AbotError, match="not an empty folder"):
        evaluate(lambda: Replay(solution), "pick_place", 1, 7, videos=tmp_path)


def test_a_policy_for_another_robot_is_refused(fetch: Env, solution: Floats) -> None:
    with pytest.raises(AbotError, match="does not fit"):
        run_episode(fetch, Replay(solution), 0)
