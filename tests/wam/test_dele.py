"""DELE-w0.5 as a preset: its mask, its frozen encoders and a whole run."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from transformers import DINOv3ViTConfig, DINOv3ViTModel

from abot_core.dataset import Dataset, DatasetWriter, encode_episode
from abot_core.errors import AbotError
from abot_core.policy import Observation
from abot_wam.config import Vision
from abot_wam.model.tokens import text_group
from abot_wam.model.visibility import Role, Stream, Tag
from abot_wam.policy import load_policy
from abot_wam.training.recipe import PolicyStage, load_recipe
from abot_wam.training.run import Trainer
from abot_wam.vision import VisionFeatures, feature_shape


@torch.no_grad()
def test_the_future_sees_everything_and_dropping_it_changes_no_action(tiny):
    checkpoint = tiny.checkpoint(latent=None, text="joint")
    model, clips = checkpoint.model, tiny.clips(checkpoint)
    rows, valid, index = clips.text
    known = [text_group(rows[index], valid[index]), *(g for part in clips.context for g in part)]
    future, *actions = (group.recast(Role.DIRECT) for group in clips.targets)
    text, groups = model.read_text(*clips.text), [*known, *actions]
    outputs = model([*groups, future], text)
    for tag, alone in model(groups, text).items():
        torch.testing.assert_close(outputs[tag], alone, atol=1e-5, rtol=0)
    assert future.tag == Tag(Stream.VIDEO, Role.DIRECT, clips.chunk)
    for group in groups:
        changed = [replace(g, values=-g.values) if g is group else g for g in groups]
        assert not torch.allclose(model([*changed, future], text)[future.tag], outputs[future.tag])


def test_features_are_the_patches_without_class_and_register_tokens(tmp_path):
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2}
    config = DINOv3ViTConfig(**sizes, num_hidden_layers=1, num_register_tokens=4, patch_size=16)
    (encoder := DINOv3ViTModel(config).eval()).save_pretrained(tmp_path)
    vision, pixels = Vision(str(tmp_path), 32), 2 * torch.rand(3, 3, 32, 32) - 1
    assert feature_shape(vision) == (16, 2)
    mean, spread = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]
    patches = encoder((pixels / 2 + 0.5 - mean) / spread).last_hidden_state[:, 5:]
    features = VisionFeatures(vision, 16).code(pixels)
    torch.testing.assert_close(features[:, :, 0, 1], patches[:, 1], atol=1e-4, rtol=0)
    with pytest.raises(AbotError, match="multiple of 16"):
        feature_shape(replace(vision, size=40))


def test_the_small_preset_trains_and_gives_60_steps(tiny, tmp_path):
    robot = tiny.robot()
    episode = tiny.episode(robot, 16)
    with DatasetWriter(tmp_path / "data", robot) as writer:
        writer.add(encode_episode(episode, robot))
    recipe = load_recipe("dele_small")
    stages = (PolicyStage(objective="future_state", steps=2, batch=4, rate=1e-3),)
    recipe = replace(recipe, vision=replace(recipe.vision, size=14), stages=stages, compile=False)
    Trainer(recipe, Dataset(tmp_path / "data"), tmp_path / "run", False).run()
    assert "direct_video" in (tmp_path / "run/losses.jsonl").read_text()
    folder = tmp_path / "run/checkpoint"
    assert sum(file.stat().st_size for file in folder.iterdir()) < 10**7  # DINO is only named.
    with pytest.raises(AbotError, match="Its modes: direct"):
        load_policy(str(folder), "dream")
    policy = load_policy(str(folder), "direct")
    policy.reset("short")
    policy.observe(
        Observation({n: f[0] for n, f in episode.images.items()}, episode.state[0]), None
    )
    actions = policy.act(episode.action[:2]).actions
    assert actions.shape == (60, 5)
    assert np.isfinite(actions).all()


def test_frozen_features_cannot_be_dreamed():
    stages = (PolicyStage(objective="teacher_forcing", steps=1, batch=1, rate=1),)
    with pytest.raises(ValueError, match="direct or future_state"):
        replace(load_recipe("dele"), stages=stages)
