"""Tiny models with random weights, and episodes of random frames."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from abot_core.dataset import Episode
from abot_core.embodiment import Channel, Embodiment, View
from abot_wam.checkpoint import SmallCheckpoint
from abot_wam.config import Architecture, ModelConfig, Sampling, Sizes, Tower
from abot_wam.manifest import Manifest, SmallEncoders
from abot_wam.training.clips import ClipSampler
from abot_wam.training.features import Features

TINY = Architecture(
    layers=3,
    heads=2,
    head_dim=12,
    video=Tower(24, 32),
    latent=Tower(12, 16),
    action=Tower(12, 16),
    text_length=8,
)


class Tiny:
    @staticmethod
    def robot(base=True, slots=("scene_0", "wrist_0")):
        channels = [Channel("forward", "base"), Channel("turn", "base")] if base else []
        channels += [Channel("a", "joint"), Channel("b", "joint"), Channel("grip", "gripper")]
        return Embodiment("tiny", 10, tuple(View(s, s, 16, 32) for s in slots), tuple(channels))

    def checkpoint(self, base=True, slots=("scene_0", "wrist_0"), **settings):
        torch.manual_seed(0)
        robot, arch = self.robot(base, slots), replace(TINY, **settings)
        config = ModelConfig(Sizes(2, (2, 4), 4 if arch.latent else 0, robot.base_dim, 3, 6), arch)
        manifest = Manifest(
            robot,
            config,
            Sampling(),
            SmallEncoders(8, 4, "unused"),
            ("dream", "direct"),
            ("short", "a longer one"),
        )
        checkpoint = SmallCheckpoint(manifest, [torch.randn(3, 6), torch.randn(5, 6)])
        for weight in checkpoint.model.parameters():  # Some start at zero, which would hide faults.
            weight.data += 0.2 * torch.randn_like(weight)
        return checkpoint

    @staticmethod
    def episode(robot, length, seed=0):
        rng = np.random.default_rng(seed)
        state, action = rng.normal(size=(2, length, len(robot.channels))).astype(np.float32)
        images = {
            view.name: rng.integers(256, size=(length, view.height, view.width, 3), dtype=np.uint8)
            for view in robot.views
        }
        return Episode("short", images, state, action, np.ones(length, dtype=bool))

    @staticmethod
    def features(checkpoint, lengths=(40, 40)):
        sizes, total = checkpoint.model.config.sizes, sum(lengths)
        views, channels = len(checkpoint.tokens.slots), sizes.base_dim + sizes.arm_dim
        return Features(
            video=torch.randn(1, total, views, sizes.video_channels, *sizes.video_grid),
            motion=torch.randn(total, views, sizes.latent_dim),
            state=torch.randn(total, channels),
            action=torch.randn(total, channels),
            expert=torch.ones(total, dtype=torch.bool),
            lengths=torch.tensor(lengths),
            instruction=torch.arange(len(lengths)) % 2,
        )

    def clips(self, checkpoint, now=(24, 65), prefix=(2, 1), blocks=2, features=None):
        sampler = ClipSampler(features or self.features(checkpoint), checkpoint)
        remembers = torch.ones(len(now), dtype=torch.bool)
        return sampler.cut(torch.tensor(now), torch.tensor(prefix), remembers, blocks)


@pytest.fixture(scope="session")
def tiny():
    return Tiny()
