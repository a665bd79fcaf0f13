"""Runs a recipe's stages in order: tokenizer, latent actions, features, then the transformer."""

import sys
import zlib
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path

import torch
from torch import Tensor, nn

from abot_core.dataset import Dataset
from abot_core.robot import load_robot
from abot_wam.hardware import best_device
from abot_wam.latent_action import LatentActionEncoder
from abot_wam.training.alam import Alam
from abot_wam.training.clips import ClipSampler
from abot_wam.training.features import Features, extract_features
from abot_wam.training.frames import FramePool, tokenizer_losses
from abot_wam.training.loop import optimise
from abot_wam.training.objective import policy_losses
from abot_wam.training.recipe import PolicyStage, Recipe, load_recipe
from abot_wam.training.run_folder import RunFolder
from abot_wam.training.untrained import new_checkpoint
from abot_wam.video_tokenizer import VideoTokenizer

_CALIBRATION_FRAMES = 2048


class Trainer:
    """One run of a recipe on a dataset."""

    def __init__(self, recipe: Recipe, dataset: Dataset, out: Path, resume: bool) -> None:
        self.recipe, self.dataset = recipe, dataset
        self.device = best_device()
        self.checkpoint = new_checkpoint(recipe, dataset).to(self.device)
        self.folder = RunFolder(out, recipe, dataset, resume)

    def run(self) -> None:
        """Do whatever stages are not finished yet, and save the checkpoint."""
        checkpoint = self.checkpoint
        self._stage("tokenizer", checkpoint.tokenizer, self._train_tokenizer)
        checkpoint.tokenizer.requires_grad_(False)
        if encoder := checkpoint.latent_encoder:
            self._stage("latent_actions", encoder, partial(self._train_latent_actions, encoder))
        vars(self).pop("_pool", None)
        saved = self.folder.once(
            "features", lambda: vars(extract_features(self.dataset, checkpoint, self.recipe))
        )
        sampler = ClipSampler(Features(**saved), checkpoint, self.recipe.augmentation.state_noise)
        sampler.fit_codec()
        if self.recipe.compile:
            for block in checkpoint.model.layers:
                block.compile(dynamic=False)
        for number, stage in enumerate(self.recipe.stages, start=1):
            train_stage = partial(self._train_policy, stage, sampler)
            self._stage(f"{number}_{stage.objective}", checkpoint.model, train_stage)
        checkpoint.save(self.folder.checkpoint)

    def _stage(self, name: str, module: nn.Module, train_stage: Callable[[str], None]) -> None:
        def compute() -> dict[str, Tensor]:
            # Each stage has its own seed, so a resumed run draws what an unbroken one does.
            torch.manual_seed(zlib.crc32(f"{self.recipe.seed} {name}".encode()))
            train_stage(name)
            return module.state_dict()

        module.load_state_dict(self.folder.once(name, compute))

    @cached_property
    def _pool(self) -> FramePool:
        return FramePool(self.dataset, self.recipe.encoder_frames, self.device)

    def _train_tokenizer(self, name: str) -> None:
        tokenizer, stage = self.checkpoint.tokenizer, self.recipe.tokenizer
        count = _CALIBRATION_FRAMES // 4  # A public encoder is slow.
        if stage and isinstance(tokenizer, VideoTokenizer):

            def losses() -> dict[str, Tensor]:
                return tokenizer_losses(tokenizer, *self._pool.runs(stage.batch, 1))

            optimise(name, tokenizer, losses, stage, self.folder.log)
            count = _CALIBRATION_FRAMES
        with torch.no_grad():
            code = tokenizer.code(*self._pool.runs(count, 1))
            tokenizer.standard.fit(code.movedim(1, -1))

    def _train_latent_actions(self, encoder: LatentActionEncoder, name: str) -> None:
        stage, tokenizer = self.recipe.latent_actions, self.checkpoint.tokenizer
        assert stage
        assert isinstance(tokenizer, VideoTokenizer)
        alam = Alam(encoder, stage.dim, stage.width).to(self.device)

        def losses() -> dict[str, Tensor]:
            return alam.forward(self._pool.runs(stage.batch, 3), tokenizer.features)

        optimise(name, alam, losses, stage, self.folder.log)
        with torch.no_grad():
            encoder.standard.fit(encoder(*self._pool.runs(_CALIBRATION_FRAMES, 2, max_gap=1)))

    def _train_policy(self, stage: PolicyStage, sampler: ClipSampler, name: str) -> None:
        recipe, window = self.recipe, self.recipe.model.window
        blocks = window.history + window.extra_actions + window.context if stage.history else 1

        def losses() -> dict[str, Tensor]:
            clips = sampler.draw(stage.batch, blocks, recipe.history_dropout)
            return policy_losses(self.checkpoint, clips, stage.objective, recipe)

        optimise(name, self.checkpoint.model, losses, stage, self.folder.log)


def train(recipe: str, data: Path, out: Path, resume: bool = False, robot: str = "") -> Path:
    """Train the named recipe on the dataset in `data`; returns the checkpoint's folder.

    With `robot`, the dataset is read with that robot file's cameras and channels.
    """
    plan, dataset = load_recipe(recipe), Dataset(data, load_robot(robot) if robot else None)
    for note in dataset.notes:
        print(note, file=sys.stderr)
    trainer = Trainer(plan, dataset, out, resume)
    if not trainer.folder.checkpoint.exists():
        trainer.run()
    return trainer.folder.checkpoint
