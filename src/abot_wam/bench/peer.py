"""Times the authors' pipeline from a checkout, on random weights of the same size."""

import importlib
import logging
import sys
import tempfile
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from abot_core.errors import AbotError
from abot_wam.bench.random_model import random_text, randomise
from abot_wam.bench.stopwatch import Stopwatch
from abot_wam.model.planner import Planner
from abot_wam.released.settings import FULL_SIZE, Benchmark


def _pipeline(checkout: Path, settings: Benchmark, ours: Planner, scratch: str) -> Any:
    """Their pipeline, with loading, text, video encoding and logging to files left out."""
    sys.path.insert(0, str(checkout))
    try:
        core: Any = importlib.import_module("wam.pipelines.core.pipeline_wam")
        network = importlib.import_module("wam.modules.model").WanTransformer3DModel
        configuration = importlib.import_module("wam.configs.shared_config").WamConfig
    except ImportError as error:
        raise AbotError(f"The authors' code needs a package that is missing: {error}") from error
    arch, device, dtype = ours.model.arch, ours.model.device, ours.model.compute_dtype
    with torch.device("meta"):
        transformer = network(**{**FULL_SIZE, "num_layers": arch.layers})
    randomise(transformer, device, dtype)
    transformer.rope = type(transformer.rope)(arch.head_dim, FULL_SIZE["patch_size"], 1024).to(
        device
    )
    core.save_async, core.tqdm = lambda *_: None, lambda steps, **_: steps
    core.logger.setLevel(logging.WARNING)
    core.load_vae = core.load_tokenizer = core.load_text_encoder = lambda *_, **__: None
    core.load_transformer = core._configure_model = lambda *_, **__: transformer
    core.WanVAEStreamingWrapper = lambda _: SimpleNamespace(clear_cache=lambda: None)
    core.WAMPipeline._resolve_transformer_load = lambda *_: ("", {})
    values = asdict(settings) | {
        "used_action_channel_ids": list(settings.used_action_channel_ids),
        "norm_stat": {"q01": [-1.0] * settings.action_dim, "q99": [1.0] * settings.action_dim},
    }
    pipeline = core.WAMPipeline(
        configuration(**values, param_dtype=dtype, save_root=scratch, save_pred_video=False)
    )
    pipeline.device = device
    return pipeline


def time_peer(
    checkout: Path, settings: Benchmark, ours: Planner, history: int, chunks: int
) -> Stopwatch:
    """Time `chunks` chunks after `history`, with the steps, guidance and hardware of `ours`."""
    sampling, device, dtype = ours.sampling, ours.model.device, ours.model.compute_dtype
    settings = replace(
        settings,
        num_inference_steps=sampling.video.steps,
        guidance_scale=sampling.video.guidance,
        action_num_inference_steps=sampling.action.steps,
    )
    watch, frames = Stopwatch(device), settings.frame_chunk_size
    with tempfile.TemporaryDirectory() as scratch, torch.no_grad():
        pipeline = _pipeline(checkout, settings, ours, scratch)
        pipeline.reset_episode()
        text = torch.zeros(2, ours.model.arch.text_length, FULL_SIZE["text_dim"])
        words = random_text("put the red mug on the shelf")
        text[0, : len(words)] = words
        pipeline.prompt_embeds, pipeline.negative_prompt_embeds = text.to(device, dtype).split(1)
        grid = (pipeline.latent_height, pipeline.latent_width)

        def latents(count: int) -> Tensor:
            return torch.randn(
                1, FULL_SIZE["in_channels"], count, *grid, device=device, dtype=dtype
            )

        pipeline.init_latent = latents(1)
        pipeline.prepare_observation_latents = lambda _: latents(
            frames - (pipeline.frame_st_id == 0)
        )
        shape = (len(settings.used_action_channel_ids), frames, settings.action_per_frame)
        remember = partial(pipeline.prepare_kv_cache, {"obs": [], "state": np.zeros(shape)})
        for _ in range(history - 1):
            remember()
        watch.watch(pipeline.transformer.blocks)
        for _ in range(chunks):
            with watch.chunk():
                remember()
                pipeline(None, frame_st_id=pipeline.frame_st_id)
    return watch
