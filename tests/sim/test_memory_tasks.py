"""One scene is run with each of its answers, so whatever differs between the runs is the answer."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pytest

from abot_sim.disturbance import Demonstrator
from abot_sim.env import Env
from abot_sim.expert import Expert
from abot_sim.task import Burst, Progress

HIDDEN_STEPS = 24


@dataclass
class Run:
    instruction: str
    images: list = field(default_factory=list)
    numbers: list = field(default_factory=list)
    """The state and the last action."""
    situations: list = field(default_factory=list)
    progress: list = field(default_factory=list)
    own: list = field(default_factory=list)

    @property
    def decision(self) -> int:
        return next(step for step, now in enumerate(self.situations) if now.options)


def play(env: Env, seed: int, target: int, believed: int | None = None, bursts=False) -> Run:
    """The expert's run. It acts on the answer `believed`, which the judge does not share."""
    observation, instruction = env.reset(seed, target)
    run, task, command = Run(instruction), env.world.task, env.embodiment.hold(observation.state)
    rng = np.random.default_rng(seed)
    demonstrator = Demonstrator(Expert(env.world), env.embodiment, rng, bursts)
    for _ in range(task.max_steps):
        run.progress.append(task.progress())
        if run.progress[-1].success or run.progress[-1].failed:
            break
        task.target = target if believed is None else believed
        run.situations.append(task.situation())
        task.target = target
        run.images.append(np.stack(list(observation.images.values())))
        run.numbers.append(np.append(observation.state, command))
        action, own = demonstrator.act(run.situations[-1], command)
        run.own.append(own)
        observation, command = env.step(action)
    return run


@pytest.fixture(scope="module", params=["put_back", "press_count", "find_again"])
def name(request: pytest.FixtureRequest) -> str:
    return request.param


@pytest.fixture(scope="module")
def env(name: str) -> Iterator[Env]:
    env = Env(name)
    yield env
    env.close()


@pytest.fixture(scope="module")
def twins(env: Env) -> list[Run]:
    return [play(env, 0, target) for target in range(3)]


def changed_pixels(images: list) -> np.ndarray:
    """For each step, the pixels that differ plainly between runs (runs, steps, ...)."""
    return (np.ptp(images, axis=0).max(axis=-1) > 30).sum(axis=(1, 2, 3))


def test_the_expert_passes_every_stage_in_order(env: Env, twins: list[Run]) -> None:
    stages = len(env.world.task.stages)
    for run in twins:
        done = [progress.stages_done for progress in run.progress]
        assert run.progress[-1] == Progress(stages, success=True, completed=True)
        assert done == sorted(done)
        assert set(done) == set(range(stages + 1))


def test_the_cue_is_large_and_lasts(name: str, twins: list[Run]) -> None:
    early = min(run.decision for run in twins)
    for pair in ((0, 1), (0, 2), (1, 2)):
        shown = np.flatnonzero(changed_pixels([twins[i].images[:early] for i in pair]) > 80)
        assert list(shown[:8]) == list(range(shown[0], shown[0] + 8))
        assert shown[0] >= 6 if name == "find_again" else shown[0] == 0


def test_the_answer_is_gone_long_before_the_decision(name: str, twins: list[Run]) -> None:
    images, numbers = [], []
    for run in twins:
        first = run.decision - HIDDEN_STEPS
        if name == "press_count":
            first = next(step for step, now in enumerate(run.situations) if now.tool[2] < 0.08) - 12
        images.append(run.images[first : run.decision + 1])
        numbers.append(run.numbers[first : run.decision + 1])
    assert len({run.instruction for run in twins}) == 1
    # Only put_back moves differently before the decision. A few edge pixels of that remain.
    pixels, radians = (40, 0.002) if name == "put_back" else (0, 0)
    assert changed_pixels(images).max() <= pixels
    assert np.ptp(numbers, axis=0).max() <= radians


def test_a_wrong_answer_is_a_completed_and_final_failure(env: Env) -> None:
    task = env.world.task
    for target, believed in ((0, 2), (1, 0)):
        run = play(env, 1, target, believed)
        assert run.progress[-1] == Progress(len(task.stages) - 1, failed=True, completed=True)
    task.target = believed
    assert task.progress() == run.progress[-1]


def test_the_expert_recovers_from_bursts(env: Env) -> None:
    runs = [play(env, seed, seed % 3, bursts=True) for seed in range(4)]
    assert all(run.progress[-1].success for run in runs)
    assert 0.5 < np.concatenate([run.own for run in runs]).mean() < 0.85


def test_a_guess_ignores_the_answer_and_commits_to_nothing(env: Env, twins: list[Run]) -> None:
    task, rng, goals = env.world.task, np.random.default_rng(0), set()
    now = [now for now in twins[0].situations if now.options][5]
    for _ in range(12):
        burst = Burst("guess", rng.normal(size=9), False, 1.0)
        answers = [task._toward(now, goal) for goal in now.options]
        moves = [task.blunder(burst, answer, np.zeros(9)) for answer in answers]
        assert len({(*move.twist, *move.tool) for move in moves}) == 1
        assert moves[0].close
        assert moves[0].tool[2] > 0.1
        goals.add((*moves[0].twist, *moves[0].tool))
    assert len(goals) > 1


def test_each_press_is_lit_for_more_than_a_stride() -> None:
    env = Env("press_count")
    lit = np.array([now.skill == "hover" for now in play(env, 2, 2).situations])
    env.close()
    spans = np.diff(np.flatnonzero(np.diff(lit)))
    assert len(spans) == 5
    assert spans.min() >= 6


def test_the_ball_comes_at_any_time_and_the_errand_hides_the_bins() -> None:
    env, starts = Env("find_again"), set()
    for seed in range(3):
        run = play(env, seed, 0)
        done = [progress.stages_done for progress in run.progress]
        starts.add(done.index(1))
        red, green, blue = np.moveaxis(run.images[done.index(2) - 1].astype(int), -1, 0)
        assert not ((green > red + 40) | (blue > green + 40)).any()
    env.close()
    assert len(starts) > 1
