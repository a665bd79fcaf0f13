"""The CUDA path against the CPU's. Needs a GPU, and neither diffusers nor pydantic."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from abot_core.policy import Observation
from abot_wam.config import Sampling, Schedule
from abot_wam.model.attention import attend
from abot_wam.model.tiled_attention import PIECES, TILE, attend_tiles, tile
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


def policy_on(device, dtype, mode, window=20):
    manifest = released_manifest(
        FULL_SIZE | SMALL, "libero", replace(PRESETS["libero"], attn_window=window)
    )
    torch.manual_seed(0)
    checkpoint = WanCheckpoint(replace(manifest, modes=(mode,)), "cpu", SeededVae(device), words)
    checkpoint.to(device).model.to(dtype)
    sampling = Sampling(video=Schedule(3, guidance=2), action=Schedule(4))
    return WorldActionPolicy(checkpoint.requires_grad_(False), mode, sampling)


def run(policy, chunks=13):
    images = {view.name: np.zeros((8, 8, 3), np.uint8) for view in policy.embodiment.views}
    policy.reset("lift the mug")
    actions = []
    for step in range(chunks * policy.timing.stride):
        policy.observe(Observation(images, []), np.sin(step + np.arange(7)))
        if policy.timing.plans_at(step):
            actions.append(policy.act([]).actions)
    return np.concatenate(actions)


@pytest.mark.parametrize(("queries", "head_dim"), [(32, 128), (416, 128), (200, 32)])
def test_tiles_give_masked_attention(queries, head_dim):
    torch.manual_seed(0)
    rows = 2 * PIECES * TILE
    query, keys, values = (torch.randn(2, count, 4, head_dim) for count in (queries, rows, rows))
    mask = torch.ones(2, queries, rows, dtype=torch.bool)
    mask[..., :300] = mask[0, 10:, 1000:1700] = mask[1, -5:, 2000:] = False
    expected = attend(query, keys, values, mask.log()[:, None])
    tensors = [tensor.to(DEVICE, torch.bfloat16) for tensor in (query, keys, values)]
    mixed = torch.compile(attend_tiles, dynamic=False)(*tensors, tile(mask.to(DEVICE)))
    assert (mixed.cpu() - expected).norm() < 0.01 * expected.norm()


@pytest.mark.parametrize("window", [6, 20], ids=["dense", "tiled"])
@pytest.mark.parametrize("mode", ["dream", "direct"])
@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 1e-3), (torch.bfloat16, 3e-2)])
def test_a_warm_policy_matches_the_cpu_and_never_recompiles(mode, dtype, tolerance, window):
    torch.compiler.reset()
    expected = run(policy_on("cpu", torch.float32, mode, window))
    policy = policy_on(DEVICE, dtype, mode, window)
    assert policy.planner.cache.tiled == (window == 20)
    graphs = [policy.planner._write.recordings, policy.planner._step.recordings]
    warm = [len(recordings) for recordings in graphs]
    for _ in range(2):
        assert np.linalg.norm(run(policy) - expected) < tolerance * np.linalg.norm(expected)
    assert [len(recordings) for recordings in graphs] == warm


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
