import json
from dataclasses import asdict, astuple

import pytest
from hypothesis import given
from hypothesis import strategies as st

from abot_sim.report import EpisodeResult, summarise, wilson

STAGES = ("reach", "grasp", "place")


@given(st.integers(1, 10_000), st.floats(0, 1))
def test_the_bounds_are_where_the_score_test_just_rejects(trials: int, share: float) -> None:
    successes = round(share * trials)
    low, high = astuple(wilson(successes, trials))
    assert 0 <= low <= successes / trials <= high <= 1
    assert high > low
    for bound in (low, high):
        expected = 1.959964**2 * bound * (1 - bound) / trials
        assert (successes / trials - bound) ** 2 == pytest.approx(expected, rel=1e-5)


@given(st.lists(st.lists(st.integers(0, 3), min_size=1, max_size=3), min_size=1))
def test_every_scene_succeeds_or_fails_first_at_one_stage(reached: list[list[int]]) -> None:
    scenes = [
        [EpisodeResult(0, done == 3, done, 10 * done, done > 1, not done, 0, "") for done in runs]
        for runs in reached
    ]
    report = summarise(scenes, STAGES, 10)
    left = report.episodes
    for stage in STAGES:
        left -= report.first_failure[stage]
        assert report.stages[stage] == left
    assert report.success_rate == left / report.episodes <= report.completed_rate
    assert report.median_seconds == (3 if any(3 in runs for runs in reached) else None)
    assert json.loads(json.dumps(asdict(report)))["episodes"] == len(reached)
