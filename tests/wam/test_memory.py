"""Event memory: the banks' rules, and the policy against training."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from abot_core.policy import Observation
from abot_wam.config import Memory
from abot_wam.model.banks import first_event, write
from abot_wam.model.flow import gaussian
from abot_wam.model.planner import Planner
from abot_wam.model.visibility import Role, Stream
from abot_wam.policy import WorldActionPolicy
from abot_wam.training.features import Features
from abot_wam.training.frames import stack_views
from abot_wam.training.objective import flow_losses, with_memory

MEMORY = Memory(banks=2, slots=4)
YES = torch.ones(1, dtype=torch.bool)


def lifetime(events, slots):
    """The banks after each of `events` (T, K, width)."""
    banks = [first_event(events[:1], slots)]
    for time in range(1, len(events)):
        banks.append(write(banks[-1], events[[time]], torch.tensor([float(time)]), YES))
    return banks


def by_the_paper(events, slots):
    """One bank, as a list of (token, time, mass)."""

    def redundancy(p, q):
        cosine = torch.cosine_similarity(p[0], q[0], dim=0)
        return (1 + cosine) / 2 * np.exp(-abs(p[1] - q[1]) / (slots - 1))

    bank = []
    for time, token in enumerate(events):
        if len(bank) == slots:
            n = max(range(1, slots - 2), key=lambda n: redundancy(bank[n], bank[n + 1]))
            p, q = bank[n : n + 2]
            if redundancy(bank[-1], (token, time)) >= redundancy(p, q):
                continue
            means = [(p[2] * p[i] + q[2] * q[i]) / (p[2] + q[2]) for i in (0, 1)]
            bank[n : n + 2] = [(*means, p[2] + q[2])]
        bank.append((token, time, 1))
    return bank


@given(st.integers(0, 999), st.integers(4, 9), st.integers(1, 25))
def test_banks_follow_the_papers_rules(seed, slots, count):
    events = torch.randn(count, 2, 3, generator=torch.Generator().manual_seed(seed))
    states = lifetime(events, slots)
    for index in range(2):
        tokens, times, masses = (part[0, index] for part in states[-1])
        expected = by_the_paper(events[:, index], slots)
        torch.testing.assert_close(tokens[masses > 0], torch.stack([e[0] for e in expected]))
        np.testing.assert_allclose(times[masses > 0], [e[1] for e in expected], atol=1e-4)
        assert masses[masses > 0].tolist() == [e[2] for e in expected]
    for time, (before, banks) in enumerate(itertools.pairwise(states), start=1):
        assert banks.tokens.shape == (1, 2, slots, 3)
        assert torch.equal(banks.tokens[0, :, 0], events[0])
        assert (banks.times.diff() >= 0).all()
        taken = banks.times[..., -1] == time
        assert torch.equal(banks.masses.sum(2), before.masses.sum(2) + taken)


def test_one_slot_keeps_the_anchor_alone():
    events = torch.randn(5, 2, 3)
    assert torch.equal(lifetime(events, 1)[-1].tokens[0, :, 0], events[0])


def test_a_batch_of_episodes_of_different_lengths_equals_each_alone(tiny):
    memory, counts = tiny.checkpoint(memory=MEMORY).model.memory, [1, 3, 12]
    events = torch.randn(3, 12, 2, 24)
    together = memory.recall(events, torch.tensor(counts))
    for row, count in enumerate(counts):
        alone = lifetime(events[row, :count], MEMORY.slots)[-1]
        for ours, expected in zip(together, alone, strict=True):
            torch.testing.assert_close(ours[row], expected[0])


def play(policy, episode, steps, seed=7):
    """The chunks up to step `steps`."""
    policy.reset("short", seed)
    chunks = []
    for step in range(steps + 1):
        images = {name: frames[step] for name, frames in episode.images.items()}
        executed = episode.action[step - 1] if step else None
        policy.observe(Observation(images, episode.state[step]), executed)
        if policy.timing.plans_at(step):
            chunks.append(policy.act(episode.action[step : step + 2]))
    return chunks


def same_noise(_):
    return lambda group: gaussian(torch.Generator().manual_seed(0))(group)


@pytest.mark.parametrize("mode", ["dream", "direct"])
@torch.no_grad()
def test_the_policy_remembers_what_training_does(tiny, mode):
    checkpoint, now = tiny.checkpoint(memory=MEMORY), 28
    robot = checkpoint.manifest.embodiment
    episode = tiny.episode(robot, 40)
    frames = stack_views(episode, robot)
    arrays = [torch.tensor(a) for a in (episode.state, episode.action, episode.expert, [40], [0])]
    video, motion = checkpoint.tokenizer.encode(frames)[None], checkpoint.label_motion(frames)
    features = Features(video, motion, *arrays)
    clips, _ = with_memory(checkpoint, tiny.clips(checkpoint, (now,), (2,), features=features))
    planner = Planner(checkpoint.model, checkpoint.tokens, checkpoint.manifest.sampling, 1)
    planner.reset(*clips.text)
    for groups in clips.context:
        planner.remember(groups)
    if mode == "dream":
        planner.dream(clips.chunk, clips.views, same_noise(0))
    role = Role.NOISY if mode == "dream" else Role.DIRECT
    values = planner.act(clips.chunk, torch.arange(8)[None] >= 2, role, same_noise(0))
    expected = checkpoint.codec.decode(values, features.state[[now]])[0].numpy()
    chunk = play(WorldActionPolicy(checkpoint, mode, noise=same_noise), episode, now)[-1]
    np.testing.assert_allclose(chunk.actions[2:], expected[2:], atol=2e-4)
    assert 0 < chunk.progress < 1
    assert chunk.events.shape == (2, 4, 2)
    assert chunk.events[..., 0].max() <= now


@pytest.mark.parametrize("memory", [None, MEMORY])
def test_a_frame_beyond_the_window_counts_only_with_memory_and_only_in_its_task(tiny, memory):
    policy = WorldActionPolicy(tiny.checkpoint(memory=memory))
    episode = tiny.episode(policy.embodiment, 24)
    other = replace(episode, images={name: f.copy() for name, f in episode.images.items()})
    other.images["scene_0"][0] = 0
    first, changed, again = (play(policy, e, 20)[-1] for e in (episode, other, episode))
    assert np.array_equal(first.actions, changed.actions) == (memory is None)
    assert torch.equal(first.dream.latents, changed.dream.latents) == (memory is None)
    np.testing.assert_array_equal(first.actions, again.actions)


def test_no_dream_is_written(tiny):
    checkpoint = tiny.checkpoint(memory=MEMORY)
    episode, banks = tiny.episode(checkpoint.manifest.embodiment, 32), []
    for mode, seed in (("dream", 1), ("dream", 2), ("direct", 3)):
        play(policy := WorldActionPolicy(checkpoint, mode), episode, 28, seed)
        banks.append(policy._banks.tokens)
    assert all(torch.equal(banks[0], other) for other in banks)


def test_the_action_loss_reaches_the_first_frame_and_the_banks_queries(tiny):
    checkpoint = tiny.checkpoint(memory=MEMORY)
    clips = tiny.clips(checkpoint)
    seen = clips.lifetime.seen.values.requires_grad_()
    clips, terms = with_memory(checkpoint, clips)
    losses = flow_losses(checkpoint.model, clips, clips.futures, clips.targets, 2.0)
    losses[Stream.ARM, Role.NOISY, clips.chunk].backward()
    assert seen.grad[0].any()
    assert checkpoint.model.memory.queries.grad.any()
    assert terms["progress"] > 0
    assert 0 < terms["diversity"] <= 1
    np.testing.assert_allclose(clips.lifetime.share, [24 / 39, 25 / 39], rtol=1e-6)
