"""What CUDA graphs need from a pass, as far as the CPU can show it."""

import numpy as np
import pytest
import torch
from torch._dynamo.testing import CompileCounter

from abot_core.policy import Observation
from abot_wam.config import Sampling, Schedule
from abot_wam.policy import WorldActionPolicy


def first_chunk(tiny, policy, instruction):
    episode = tiny.episode(policy.embodiment, 1)
    images = {name: frames[0] for name, frames in episode.images.items()}
    policy.reset(instruction)
    policy.observe(Observation(images, episode.state[0]), None)
    return policy.act([]).actions


def test_a_pass_makes_no_tensor_on_the_host(tiny, monkeypatch):
    """A copy from the host would stall the GPU, and cut the CUDA graph in two."""
    policy = WorldActionPolicy(tiny.checkpoint())
    expected, forward = first_chunk(tiny, policy, "short"), policy.planner.model.forward

    def elsewhere(*arguments):
        with torch.device("meta"):  # A tensor that names no device now holds no data.
            return forward(*arguments)

    monkeypatch.setattr(policy.planner.model, "forward", elsewhere)
    np.testing.assert_array_equal(first_chunk(tiny, policy, "short"), expected)


@pytest.mark.parametrize("text", ["cross", "joint"])
def test_instructions_of_other_lengths_share_the_graphs(tiny, text):
    torch.compiler.reset()
    checkpoint, counter = tiny.checkpoint(layers=1, text=text), CompileCounter()
    eager, compiled = (
        WorldActionPolicy(checkpoint, "direct", Sampling(action=Schedule(1))) for _ in range(2)
    )
    with torch._dynamo.config.patch(recompile_limit=1):  # Fewer than the kinds of pass.
        compiled.planner.compile(torch.compile(backend=counter, fullgraph=True, dynamic=False))
        first_chunk(tiny, compiled, "short")
    with torch.compiler.set_stance("fail_on_recompile"):
        actions = first_chunk(tiny, compiled, "a longer one")
    np.testing.assert_allclose(actions, first_chunk(tiny, eager, "a longer one"), atol=1e-5)
