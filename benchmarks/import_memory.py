"""Writes a full-size random released checkpoint, then measures importing and loading it.

Needs about 25 GB of disk. Run: python benchmarks/import_memory.py SCRATCH_FOLDER
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import torch
import typer
from diffusers import AutoencoderKLWan
from safetensors.torch import save_file
from transformers import ByT5Tokenizer, UMT5Config, UMT5EncoderModel

from abot_wam.bench.random_model import FULL_SIZE_VAE
from abot_wam.released.importer import part_shapes
from abot_wam.released.settings import FULL_SIZE, PRESETS, released_manifest
from abot_wam.released.weights import released_sources

LOAD = "import sys, abot_wam.loading as m; m.load_checkpoint(sys.argv[1])"


def write_released(root: Path) -> None:
    """The transformer and the VAE at full size in bf16, and a text encoder of one layer."""
    settings, base = PRESETS["robocasa"], root / "base_checkpoint"
    manifest = released_manifest(FULL_SIZE, "robocasa", settings)
    sources = released_sources(
        manifest.model, settings.used_action_channel_ids, settings.action_dim
    )
    shapes = list(part_shapes(manifest, list(sources)).items())
    (folder := root / "checkpoint_step" / "transformer").mkdir(parents=True)
    (folder / "config.json").write_text(json.dumps({**FULL_SIZE, "use_mot": True}))
    pool = (0.02 * torch.randn(2**26)).bfloat16()
    for shard in range(3):
        tensors = {n: pool[: torch.Size(s).numel()].view(s).clone() for n, s in shapes[shard::3]}
        save_file(tensors, folder / f"diffusion_pytorch_model-{shard}.safetensors")
    AutoencoderKLWan.from_config(FULL_SIZE_VAE).bfloat16().save_pretrained(base / "vae")
    text = UMT5Config(vocab_size=384, d_model=FULL_SIZE["text_dim"], num_layers=1)
    UMT5EncoderModel(text).bfloat16().save_pretrained(base / "text_encoder")
    ByT5Tokenizer().save_pretrained(base / "tokenizer")


def cost(*arguments: str | Path) -> dict[str, float]:
    """Seconds and peak resident memory, mapped files included, of a Python process."""
    started = time.monotonic()
    _, status, usage = os.wait4(subprocess.Popen([sys.executable, *arguments]).pid, 0)
    if status:
        raise SystemExit(f"{arguments} failed.")
    return {
        "seconds": round(time.monotonic() - started),
        "peak_gb": round(usage.ru_maxrss * 1024 / 1e9, 2),
    }


def main(scratch: Path) -> None:
    """Print one JSON object."""
    with tempfile.TemporaryDirectory(dir=scratch) as name:
        root, out = Path(name) / "released", Path(name) / "ours"
        # In another process, since a child's peak memory starts from its parent's.
        writer = torch.multiprocessing.get_context("spawn").Process(
            target=write_released, args=[root]
        )
        writer.start()
        writer.join()
        size = sum(file.stat().st_size for file in root.rglob("*.safetensors"))
        result = {
            "size_gb": round(size / 1e9, 2),
            "import": cost("-m", "abot_cli", "import", root, "--preset", "robocasa", "--out", out),
            "load": cost("-c", LOAD, out),
        }
    print(json.dumps(result))


if __name__ == "__main__":
    typer.run(main)
