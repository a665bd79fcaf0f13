"""The shipped checkpoint does its task, in a small and repeatable sample."""

from functools import partial

from abot_sim.evaluate import evaluate
from abot_wam.policy import load_policy

DEMO = partial(load_policy, "demo", "dream")


def test_it_fetches_whichever_cube_is_named():
    assert evaluate(DEMO, "fetch", episodes=6, seed=0, each_object=True).success_rate >= 4 / 6


def test_it_fails_without_images():
    assert evaluate(DEMO, "fetch", episodes=2, seed=0, blind=True).success_rate == 0
