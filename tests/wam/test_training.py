"""Whole runs, with the real text encoder."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch

from abot_core.dataset import Dataset, DatasetWriter, encode_episode
from abot_core.errors import AbotError
from abot_core.policy import Observation
from abot_core.resources import ROOT
from abot_wam.loading import load_checkpoint
from abot_wam.policy import load_policy
from abot_wam.training.recipe import PolicyStage, load_recipe
from abot_wam.training.run import Trainer, train


@pytest.fixture(scope="module")
def data(tiny, tmp_path_factory):
    folder, robot = tmp_path_factory.mktemp("data"), tiny.robot()
    episode = tiny.episode(robot, 12)
    motion = np.sin(np.arange(12)[:, None] / 4 + np.arange(5)).astype(np.float32)
    episode = replace(episode, action=3 + motion, state=3 + np.roll(motion, 1, axis=0))
    with DatasetWriter(folder, robot) as writer:
        writer.add(encode_episode(episode, robot))
    return folder


@pytest.fixture(scope="module")
def run(data, tmp_path_factory):
    return train("smoke", data, tmp_path_factory.mktemp("run")).parent


def test_a_resumed_run_ends_with_the_same_weights(data, run, tmp_path):
    copy = shutil.copytree(
        run, tmp_path / "copy", ignore=shutil.ignore_patterns("checkpoint", "[23]_*")
    )
    resumed = load_checkpoint(train("smoke", data, copy, resume=True)).state_dict()
    torch.testing.assert_close(
        resumed, load_checkpoint(run / "checkpoint").state_dict(), atol=0, rtol=0
    )


def test_a_run_is_never_overwritten(data, run):
    with pytest.raises(AbotError, match="--resume"):
        train("smoke", data, run)
    with pytest.raises(AbotError, match="another recipe"):
        train("demo", data, run, resume=True)
    with pytest.raises(AbotError, match="not a training run"):
        train("smoke", data, data, resume=True)


def test_resuming_on_relabelled_data_is_refused(data, run, tmp_path):
    dataset = Dataset(data)
    episode = dataset.episode(0)
    with DatasetWriter(tmp_path, dataset.embodiment) as writer:
        writer.add(encode_episode(replace(episode, action=-episode.action), dataset.embodiment))
    with pytest.raises(AbotError, match="another recipe or dataset"):
        train("smoke", tmp_path, run, resume=True)


def test_new_instructions_go_through_the_encoder_that_embedded_the_stored_ones(run):
    text = load_checkpoint(run / "checkpoint").text
    stored = text.stored.pop("short")
    torch.testing.assert_close(text.embed("short"), stored, atol=1e-5, rtol=0)
    with pytest.raises(AbotError, match="limit is 32"):
        text.embed("go " * 40)


def test_an_overfitted_episode_comes_back_in_robot_units(data, tmp_path):
    stages = (
        PolicyStage(objective="teacher_forcing", steps=200, batch=8, rate=1e-2),
        PolicyStage(objective="dream_forcing", steps=50, batch=8, rate=3e-3),
    )
    Trainer(replace(load_recipe("smoke"), stages=stages), Dataset(data), tmp_path, False).run()
    episode, policy = Dataset(data).episode(0), load_policy(str(tmp_path / "checkpoint"))
    policy.reset("short")
    for step in range(5):
        images = {name: frames[step] for name, frames in episode.images.items()}
        policy.observe(Observation(images, episode.state[step]), episode.action[step - 1])
    error = np.abs(policy.act(episode.action[4:6]).actions - episode.action[4:])[2:].mean()
    assert error < 0.15 * np.abs(episode.action[6:] - episode.action[5]).mean()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("encoder_frames", "encoder_frame", "encoder_frame"),
        ("encoder_frames: 500", "weights: {arm: -1}", "arm must be above 0"),
        ("encoder_frames: 500", "sampling: {video: {steps: 2, guidance: 3}}", "not trained"),
        ("steps: 20", "steps: 0", "steps must be above 0"),
        ("rate: 3e-3", "rate: .nan", "finite"),
        ("heads: 1", "timing: {horizon: 4, stride: 4, prefix: 2, max_prefix: 2}", "horizon"),
        ("objective: direct", "objective: drect", "dream_forcing"),
    ],
)
def test_faults_in_a_recipe_are_named(tmp_path, old, new, message):
    file = tmp_path / "recipe.yaml"
    file.write_text((ROOT / "config/recipes/smoke.yaml").read_text().replace(old, new))
    with pytest.raises(AbotError, match=message):
        load_recipe(file)
