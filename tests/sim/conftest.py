from collections.abc import Iterator

import pytest

from abot_sim.env import Env


@pytest.fixture(scope="module", params=["fetch", "pick_place"])
def env(request: pytest.FixtureRequest) -> Iterator[Env]:
    env = Env(request.param)
    yield env
    env.close()


@pytest.fixture(scope="module")
def fetch() -> Iterator[Env]:
    env = Env("fetch")
    yield env
    env.close()
