"""Runs the frozen encoders over a dataset once, so that training reads no video."""

from dataclasses import dataclass

import torch
from torch import Tensor

from abot_core.dataset import Dataset
from abot_wam.checkpoint import SmallCheckpoint
from abot_wam.training.frames import shift_views, stack_views
from abot_wam.training.loop import fast_precision, progress_bar
from abot_wam.training.recipe import Recipe


@dataclass(frozen=True)
class Features:
    """E episodes end to end, T steps in all."""

    video: Tensor
    """(1 + shifted copies, T, V, channels, rows, columns) float16, standardised."""
    motion: Tensor
    """(T, V, latent_dim): the latent action from each step to the next."""
    state: Tensor
    """(T, channels), in robot units."""
    action: Tensor
    """(T, channels), in robot units."""
    expert: Tensor
    """(T,) bool: actions that are to be imitated."""
    lengths: Tensor
    """(E,)."""
    instruction: Tensor
    """(E,) indices into the checkpoint's instructions."""


@torch.no_grad()
def extract_features(dataset: Dataset, checkpoint: SmallCheckpoint, recipe: Recipe) -> Features:
    """Encode every frame, and label every step with its latent actions."""
    sizes, device = checkpoint.model.config.sizes, checkpoint.model.device
    total, views = sum(dataset.lengths), len(dataset.embodiment.views)
    known = {text: index for index, text in enumerate(checkpoint.manifest.instructions)}
    augmentation, generator = recipe.augmentation, torch.Generator().manual_seed(recipe.seed)
    latent = sizes.video_channels, *sizes.video_grid
    features = Features(
        video=torch.empty(1 + augmentation.copies, total, views, *latent, dtype=torch.half),
        motion=torch.empty(total, views, sizes.latent_dim),
        state=torch.empty(total, sizes.base_dim + sizes.arm_dim),
        action=torch.empty(total, sizes.base_dim + sizes.arm_dim),
        expert=torch.empty(total, dtype=torch.bool),
        lengths=torch.tensor(dataset.lengths),
        instruction=torch.tensor([known[text] for text in dataset.instructions]),
    )
    steps = slice(0, 0)
    with progress_bar() as bar, fast_precision(device):
        for index in bar.track(range(len(dataset)), description="features"):
            episode = dataset.episode(index)
            frames = stack_views(episode, dataset.embodiment).to(device)
            steps = slice(steps.stop, steps.stop + len(frames))
            features.video[0, steps] = checkpoint.tokenizer.encode(frames)
            for copy in features.video[1:]:
                shifted = shift_views(frames, augmentation.shift, generator)
                copy[steps] = checkpoint.tokenizer.encode(shifted)
            features.motion[steps] = checkpoint.label_motion(torch.cat([frames, frames[-1:]]))
            features.state[steps] = torch.tensor(episode.state)
            features.action[steps] = torch.tensor(episode.action)
            features.expert[steps] = torch.tensor(episode.expert)
    return features
