"""The deployed path: checkpoint folder, policy, and their agreement with training."""

import json

import numpy as np
import pytest
import torch

from abot_core.errors import AbotError
from abot_core.policy import Observation, Timing
from abot_wam.config import Window
from abot_wam.loading import load_checkpoint
from abot_wam.model.flow import gaussian
from abot_wam.model.planner import Planner
from abot_wam.model.visibility import Role
from abot_wam.policy import WorldActionPolicy
from abot_wam.training.features import Features
from abot_wam.training.frames import stack_views


def observation(episode, step):
    return Observation({k: v[step] for k, v in episode.images.items()}, episode.state[step])


def plan_at(policy, episode, now, prefix=2, seed=0):
    policy.reset(episode.instruction, seed)
    for step in range(now + 1):
        policy.observe(observation(episode, step), episode.action[step - 1] if step else None)
    return policy.act(episode.action[now : now + prefix])


@pytest.mark.parametrize("mode", ["dream", "direct"])
@pytest.mark.parametrize(("now", "prefix"), [(0, 2), (4, 0), (20, 4)])
@torch.no_grad()
def test_the_policy_sees_what_training_saw(tiny, mode, now, prefix):
    checkpoint = tiny.checkpoint()
    robot = checkpoint.manifest.embodiment
    episode = tiny.episode(robot, 30)
    frames = stack_views(episode, robot)
    arrays = [torch.tensor(a) for a in (episode.state, episode.action, episode.expert, [30], [0])]
    features = Features(
        checkpoint.tokenizer.encode(frames)[None], checkpoint.label_motion(frames), *arrays
    )
    checkpoint.codec.fit(3 * features.action[:, None], 2 * features.state)
    clips = tiny.clips(checkpoint, now=(now,), prefix=(prefix,), features=features)
    planner = Planner(checkpoint.model, checkpoint.tokens, checkpoint.manifest.sampling, 1)
    planner.reset(*clips.text)
    for groups in clips.context:
        planner.remember(groups)
    noise = gaussian(torch.Generator().manual_seed(7))
    if mode == "dream":
        planner.dream(clips.chunk, clips.views, noise)
    role = Role.NOISY if mode == "dream" else Role.DIRECT
    values = planner.act(clips.chunk, torch.arange(8)[None] >= prefix, role, noise)
    expected = checkpoint.codec.decode(values, features.state[[now]])[0].numpy()

    chunk = plan_at(WorldActionPolicy(checkpoint, mode), episode, now, prefix, seed=7)
    np.testing.assert_allclose(chunk.actions[prefix:], expected[prefix:], atol=1e-3)
    np.testing.assert_array_equal(chunk.actions[:prefix], episode.action[now : now + prefix])
    assert (chunk.dream is None) == (mode == "direct")


def test_reset_forgets_the_episode_and_text_is_projected_once(tiny):
    checkpoint, calls = tiny.checkpoint(), []
    checkpoint.model.conditioners["video"].text.register_forward_hook(lambda *_: calls.append(1))
    policy = WorldActionPolicy(checkpoint)
    episode = tiny.episode(policy.embodiment, 30)
    first = plan_at(policy, episode, 0)
    plan_at(policy, tiny.episode(policy.embodiment, 30, seed=1), 24)
    np.testing.assert_array_equal(plan_at(policy, episode, 0).actions, first.actions)
    assert len(calls) == 3
    assert first.dream.decode()["wrist_0"].shape == (1, 16, 32, 3)


def test_a_folder_alone_restores_a_checkpoint_with_unusual_settings(tiny, tmp_path):
    checkpoint = tiny.checkpoint(
        base=False,
        slots=("wrist_1",),
        latent=None,
        text="joint",
        prediction="velocity",
        patch=(1, 2),
        absolute_positions=False,
        use_state=False,
        window=Window(3, 1, 1),
        timing=Timing(10, 8, 0, 0),
    )
    checkpoint.codec.fit(torch.randn(9, 2, 3), torch.randn(9, 3))
    checkpoint.save(tmp_path / "saved")
    episode = tiny.episode(checkpoint.manifest.embodiment, 30)
    first, second = (
        plan_at(WorldActionPolicy(source), episode, 16, prefix=0)
        for source in (checkpoint, load_checkpoint(tmp_path / "saved"))
    )
    np.testing.assert_array_equal(first.actions, second.actions)
    np.testing.assert_array_equal(first.dream.decode()["wrist_1"], second.dream.decode()["wrist_1"])


def test_damaged_checkpoints_name_the_cause(tiny, tmp_path):
    folder = tmp_path / "saved"
    tiny.checkpoint().save(folder)
    weights, config = folder / "model-000.safetensors", folder / "config.json"
    weights.write_bytes(weights.read_bytes()[:-100])
    with pytest.raises(AbotError, match=r"model-000\.safetensors is damaged"):
        load_checkpoint(folder)
    config.write_text(json.dumps({"format": 2}))
    with pytest.raises(AbotError, match="has format 2"):
        load_checkpoint(folder)
    config.write_text('{"format": 1, "embod')
    with pytest.raises(AbotError, match=r"config\.json"):
        load_checkpoint(folder)
    with pytest.raises(AbotError, match="Shipped names"):
        load_checkpoint(tmp_path / "absent")


def test_bad_input_is_refused_and_leaves_the_episode_intact(tiny):
    policy = WorldActionPolicy(tiny.checkpoint())
    episode = tiny.episode(policy.embodiment, 30)
    good = observation(episode, 0)
    with pytest.raises(AbotError, match="reset"):
        policy.observe(good, None)
    expected = plan_at(policy, episode, 0).actions
    policy.reset("short")
    with pytest.raises(AbotError, match="wrist_0"):
        policy.observe(Observation({"scene_0": good.images["scene_0"]}, good.state), None)
    with pytest.raises(AbotError, match="finite"):
        policy.observe(Observation(good.images, good.state * np.nan), None)
    policy.observe(good, None)
    with pytest.raises(AbotError, match="limit is 4"):
        policy.act(episode.action[:5])
    np.testing.assert_array_equal(policy.act(episode.action[:2]).actions, expected)
    policy.observe(good, episode.action[0])
    with pytest.raises(AbotError, match="step 0, 4"):
        policy.act(episode.action[:2])
    with pytest.raises(AbotError, match="empty"):
        policy.reset("  ")
