"""The CUDA path against the CPU's. Needs a GPU, and neither diffusers nor pydantic."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from torch._dynamo.utils import counters

from abot_core.policy import Observation
from abot_wam.config import Sampling, Schedule
from abot_wam.model.attention import attend, attend_cache
from abot_wam.policy import WorldActionPolicy
from abot_wam.released.checkpoint import WanCheckpoint
from abot_wam.released.settings import FULL_SIZE, PRESETS, released_manifest

DEVICE = "cuda"
pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
SMALL = {"num_layers": 2, "num_attention_heads": 2, "attention_head_dim": 128, "ffn_dim": 256}


class SeededVae:
    def __init__(self, device):
        self.device = device

    def new_state(self):
        return torch.Generator().manual_seed(0)

    def encode(self, frames, size, state):
        shape = (max(1, len(frames) // 4), len(frames[0]), 48, size[0] // 16, size[1] // 16)
        return torch.randn(shape, generator=state).to(self.device)


def words(text):
    generator = torch.Generator().manual_seed(len(text))
    return torch.randn(len(text) + 1, FULL_SIZE["text_dim"], generator=generator)


def policy_on(device, dtype, mode):
    manifest = released_manifest(
        FULL_SIZE | SMALL, "libero", replace(PRESETS["libero"], attn_window=6)
    )
    torch.manual_seed(0)
    checkpoint = WanCheckpoint(replace(manifest, modes=(mode,)), "cpu", SeededVae(device), words)
    checkpoint.to(device).model.to(dtype)
    sampling = Sampling(video=Schedule(3, guidance=2), action=Schedule(4))
    return WorldActionPolicy(checkpoint.requires_grad_(False), mode, sampling)


def run(policy, chunks=6):
    images = {view.name: np.zeros((8, 8, 3), np.uint8) for view in policy.embodiment.views}
    policy.reset("lift the mug")
    actions = []
    for step in range(chunks * policy.timing.stride):
        policy.observe(Observation(images, []), np.sin(step + np.arange(7)))
        if policy.timing.plans_at(step):
            actions.append(policy.act([]).actions)
    return np.concatenate(actions)


@pytest.mark.parametrize("head_dim", [128, 12])
@pytest.mark.parametrize("span", [(0, 300), (130, 1000)])
def test_flash_attention_reads_exactly_the_span(span, head_dim):
    torch.manual_seed(0)
    query, keys, values = (torch.randn(2, count, 4, head_dim) for count in (48, 1000, 1000))
    expected = attend(query, keys[:, slice(*span)], values[:, slice(*span)], None)
    tensors = [tensor.to(DEVICE, torch.bfloat16) for tensor in (query, keys, values)]
    mixed = attend_cache(*tensors, torch.tensor(span, dtype=torch.int32, device=DEVICE), None)
    assert (mixed.cpu() - expected).norm() < 0.02 * expected.norm()


@pytest.mark.parametrize("mode", ["dream", "direct"])
@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 1e-3), (torch.bfloat16, 3e-2)])
def test_a_warm_policy_matches_the_cpu_and_never_recompiles(mode, dtype, tolerance):
    torch.compiler.reset()
    counters.clear()
    expected, policy = run(policy_on("cpu", torch.float32, mode)), policy_on(DEVICE, dtype, mode)
    with torch.compiler.set_stance("fail_on_recompile"):
        actions = run(policy)
    assert np.linalg.norm(actions - expected) < tolerance * np.linalg.norm(expected)
    assert not counters["inductor"]["cudagraph_skips"]


def test_denoising_never_waits_for_the_host(monkeypatch):
    torch.compiler.reset()
    policy = policy_on(DEVICE, torch.bfloat16, "dream")
    step, calls = policy.planner._step, []

    def strict(*arguments):
        torch.cuda.set_sync_debug_mode("error")
        try:
            calls.append(1)
            return step(*arguments)
        finally:
            torch.cuda.set_sync_debug_mode("default")

    monkeypatch.setattr(policy.planner, "_step", strict)
    run(policy, chunks=1)
    assert len(calls) == 2 * (3 + 4)
