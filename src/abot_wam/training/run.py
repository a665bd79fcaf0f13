"""Runs a recipe's stages in order: tokenizer, latent actions, features, then the transformer."""

import sys
import zlib
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path

import torch
from torch import Tensor, nn

from abot_core.dataset import Dataset
from abot_core.errors import AbotError
from abot_core.robot import load_robot
from abot_wam.checkpoint import SmallCheckpoint
from abot_wam.config import ModelConfig, Sizes
from abot_wam.hardware import best_device
from abot_wam.latent_action import LatentActionEncoder
from abot_wam.manifest import Manifest, SmallEncoders
from abot_wam.text import TextEncoder
from abot_wam.training.alam import Alam
from abot_wam.training.clips import ClipSampler
from abot_wam.training.features import Features, extract_features
from abot_wam.training.frames import FramePool, tokenizer_losses
from abot_wam.training.loop import optimise
from abot_wam.training.objective import policy_losses
from abot_wam.training.recipe import PolicyStage, Recipe, load_recipe
from abot_wam.training.run_folder import RunFolder
from abot_wam.video_tokenizer import SCALE

_CALIBRATION_FRAMES = 2048


def new_checkpoint(recipe: Recipe, dataset: Dataset) -> SmallCheckpoint:
    """Untrained networks, sized for the dataset's robot."""
    robot, arch = dataset.embodiment, recipe.model
    if not robot.views:
        raise AbotError("The dataset has no camera, and a policy needs at least one.")
    shapes = {(view.height, view.width) for view in robot.views}
    (height, width), (rows, columns) = min(shapes), (SCALE * side for side in arch.patch)
    if len(shapes) > 1 or height % rows or width % columns:
        raise AbotError(
            f"All cameras need one size, a multiple of {rows} x {columns}; found {sorted(shapes)}."
        )
    instructions = tuple(sorted(set(dataset.instructions)))
    text = TextEncoder(recipe.text_encoder, arch.text_length, {})
    embeddings = [text.embed(instruction) for instruction in instructions]
    sizes = Sizes(
        video_channels=recipe.tokenizer.dim,
        video_grid=(height // SCALE, width // SCALE),
        latent_dim=recipe.latent_actions.dim if arch.latent else 0,
        base_dim=robot.base_dim,
        arm_dim=len(robot.channels) - robot.base_dim,
        text_dim=embeddings[0].shape[1],
    )
    cascade = any(stage.objective != "direct" for stage in recipe.stages)
    manifest = Manifest(
        embodiment=robot,
        model=ModelConfig(sizes, arch),
        sampling=recipe.sampling,
        encoders=SmallEncoders(
            recipe.tokenizer.width, recipe.latent_actions.width, recipe.text_encoder
        ),
        modes=("dream", "direct") if cascade else ("direct",),
        instructions=instructions,
    )
    torch.manual_seed(recipe.seed)
    checkpoint = SmallCheckpoint(manifest, embeddings)
    if arch.pooled_text:
        checkpoint.model.text_centre.copy_(torch.stack([e.mean(0) for e in embeddings]).mean(0))
    return checkpoint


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

        def losses() -> dict[str, Tensor]:
            return tokenizer_losses(tokenizer, *self._pool.runs(stage.batch, 1))

        optimise(name, tokenizer, losses, stage, self.folder.log)
        with torch.no_grad():
            code = tokenizer.code(*self._pool.runs(_CALIBRATION_FRAMES, 1))
            tokenizer.standard.fit(code.movedim(1, -1))

    def _train_latent_actions(self, encoder: LatentActionEncoder, name: str) -> None:
        stage, perceiver = self.recipe.latent_actions, self.checkpoint.tokenizer.features
        alam = Alam(encoder, stage.dim, stage.width).to(self.device)

        def losses() -> dict[str, Tensor]:
            return alam.forward(self._pool.runs(stage.batch, 3), perceiver)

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
