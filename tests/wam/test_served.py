"""A served checkpoint gives what a local one gives."""

from contextlib import closing

import numpy as np
import pytest

from abot_core.policy import Observation
from abot_core.remote_policy import RemotePolicy
from abot_wam.config import Memory
from abot_wam.policy import WorldActionPolicy
from abot_wam.server.hosting import serving


@pytest.mark.parametrize("mode", ["dream", "direct"])
def test_remote_actions_and_dreams_are_bit_identical(tiny, mode):
    checkpoint = tiny.checkpoint(memory=Memory(2, 4))
    episode = tiny.episode(checkpoint.manifest.embodiment, 13)

    def run(policy):
        policy.reset("short", seed=5)
        for step, state in enumerate(episode.state):
            images = {name: frames[step] for name, frames in episode.images.items()}
            policy.observe(Observation(images, state), episode.action[step - 1] if step else None)
            if policy.timing.plans_at(step):
                chunk = policy.act(episode.action[step : step + step % 3])
                dream = chunk.dream and (chunk.dream.steps, chunk.dream.decode())
                yield chunk.actions, dream, chunk.progress, chunk.events

    local = list(run(WorldActionPolicy(checkpoint, mode)))
    with (
        serving(lambda: WorldActionPolicy(checkpoint, mode), mode) as url,
        closing(RemotePolicy(url, mode, 60)) as remote,
    ):
        assert remote.embodiment == checkpoint.manifest.embodiment
        np.testing.assert_equal(list(run(remote)), local)
    assert len(local) == 4
