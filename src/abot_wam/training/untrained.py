"""Untrained networks, sized for a recipe and a dataset."""

import torch

from abot_core.dataset import Dataset
from abot_core.embodiment import Embodiment
from abot_core.errors import AbotError
from abot_wam.checkpoint import SmallCheckpoint
from abot_wam.config import ModelConfig, Sizes
from abot_wam.manifest import Manifest, SmallEncoders
from abot_wam.text import TextEncoder
from abot_wam.training.recipe import Recipe
from abot_wam.video_tokenizer import SCALE
from abot_wam.vision import feature_shape


def _latent_frame(recipe: Recipe, robot: Embodiment) -> tuple[int, tuple[int, int]]:
    """The channels, rows and columns of one camera's encoded frame."""
    if not robot.views:
        raise AbotError("The dataset has no camera, and a policy needs at least one.")
    shapes = {(view.height, view.width) for view in robot.views}
    cells = (SCALE * side if recipe.tokenizer else 1 for side in recipe.model.patch)
    (height, width), (rows, columns) = min(shapes), cells
    if len(shapes) > 1 or height % rows or width % columns:
        raise AbotError(
            f"All cameras need one size, a multiple of {rows} x {columns}; found {sorted(shapes)}."
        )
    if recipe.tokenizer:
        return recipe.tokenizer.dim, (height // SCALE, width // SCALE)
    assert recipe.vision
    channels, side = feature_shape(recipe.vision)
    if any(side % patch for patch in recipe.model.patch):
        raise AbotError(f"model.patch must divide the {side} patches that vision.size gives.")
    return channels, (side, side)


def new_checkpoint(recipe: Recipe, dataset: Dataset) -> SmallCheckpoint:
    """The weights depend on the recipe's seed alone."""
    robot, arch, motion = dataset.embodiment, recipe.model, recipe.latent_actions
    channels, grid = _latent_frame(recipe, robot)
    instructions = tuple(sorted(set(dataset.instructions)))
    text = TextEncoder(recipe.text_encoder, arch.text_length, {})
    embeddings = [text.embed(instruction) for instruction in instructions]
    sizes = Sizes(
        video_channels=channels,
        video_grid=grid,
        latent_dim=motion.dim if motion and arch.latent else 0,
        base_dim=robot.base_dim,
        arm_dim=len(robot.channels) - robot.base_dim,
        text_dim=embeddings[0].shape[1],
    )
    encoders = SmallEncoders(
        tokenizer_width=recipe.tokenizer.width if recipe.tokenizer else 0,
        latent_encoder_width=motion.width if motion else 0,
        text_encoder=recipe.text_encoder,
        vision=recipe.vision,
    )
    manifest = Manifest(
        embodiment=robot,
        model=ModelConfig(sizes, arch),
        sampling=recipe.sampling,
        encoders=encoders,
        modes=("dream", "direct") if recipe.cascade else ("direct",),
        instructions=instructions,
    )
    torch.manual_seed(recipe.seed)
    checkpoint = SmallCheckpoint(manifest, embeddings)
    if arch.pooled_text:
        checkpoint.model.text_centre.copy_(torch.stack([e.mean(0) for e in embeddings]).mean(0))
    return checkpoint
