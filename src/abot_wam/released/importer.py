"""Turns a released checkpoint, or plain Wan2.2 video weights, into one of ours."""

import json
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from abot_core.errors import AbotError
from abot_core.yaml_file import read_yaml, validate
from abot_wam.action_codec import ActionCodec
from abot_wam.config import Tower
from abot_wam.manifest import FILES, Manifest, Weights, download, new_folder, write_checkpoint
from abot_wam.model.transformer import WorldActionModel
from abot_wam.released.parts import check_encoders
from abot_wam.released.settings import Benchmark, find_preset, libero_quantiles, released_manifest
from abot_wam.released.weights import Source, released_sources, wan_sources

_PARTS = ("vae", "text_encoder", "tokenizer")
_EPISODE_KEYS = ("prompt", "chunks")
"""A recorded episode's settings file also has these, which do not describe the model."""
_MIN_SPAN = 1e-6


def read_settings(preset: str, stats: str | None, overrides: str | None) -> Benchmark:
    """The preset, with the named LIBERO statistics, and a JSON object or file of overrides."""
    settings = find_preset(preset)
    sets = libero_quantiles() if preset == "libero" else {}
    if stats is not None:
        if stats not in sets:
            raise AbotError(
                f"No statistics '{stats}' for {preset}. Valid names: {', '.join(sets) or 'none'}."
            )
        settings = replace(settings, norm_stat=sets[stats])
    if overrides is not None:
        inline = overrides.lstrip().startswith("{")
        changes = read_yaml(overrides if inline else Path(overrides), dict[str, Any])
        if stats and "norm_stat" in changes:
            raise AbotError("--stats and the settings' norm_stat both give statistics. Drop one.")
        changes = {key: value for key, value in changes.items() if key not in _EPISODE_KEYS}
        settings = validate(asdict(settings) | changes, Benchmark, "The settings")
    if settings.norm_stat is None:
        raise AbotError(
            "A LIBERO checkpoint does not record the statistics that it was trained with. "
            f"Name them with --stats: {', '.join(sets)}."
        )
    return settings


def import_checkpoint(
    root: str,
    preset: str,
    settings: Benchmark,
    out: Path,
    progress: Callable[[float], None] = lambda _: None,
) -> list[str]:
    """Write the checkpoint to `out`, one tensor at a time. Returns the tensors that were not used.

    `root` is a folder or a Hugging Face id. `progress` gets the share that is done.
    """
    with new_folder(out) as staged:
        source = Path(root).expanduser()
        if not source.is_dir():
            source = _fetch(root, preset, settings)
        transformer, parts = _layout(source)
        unused = _write_model(staged, transformer, parts, preset, settings, progress)
        for name, folder in parts.items():
            (staged / name).mkdir()
            for file in (file for kind in FILES for file in folder.glob(kind)):
                shutil.copyfile(file, staged / name / file.name)
    return unused


def _fetch(name: str, preset: str, settings: Benchmark) -> Path:
    """Download only the folders that are used, and only once their settings are known to fit."""
    missing = f"No folder at '{name}'."
    root = download(name, ["*config.json"], missing)
    transformer, parts = _layout(root)
    _translate(transformer, preset, settings)
    folders = [folder.relative_to(root) for folder in (transformer, *parts.values())]
    return download(name, [f"{folder}/{kind}" for folder in folders for kind in FILES], missing)


def _layout(root: Path) -> tuple[Path, dict[str, Path]]:
    """The folders of the transformer and of the other parts."""
    transformer = _find(root, "checkpoint_step", "transformer")
    return transformer, {name: _find(root, "base_checkpoint", name) for name in _PARTS}


def _translate(transformer: Path, preset: str, settings: Benchmark) -> tuple[Manifest, bool]:
    """Our manifest for the transformer's `config.json`, and whether that declares two towers."""
    try:
        config = json.loads((transformer / "config.json").read_bytes())
        return released_manifest(config, preset, settings), bool(config.get("use_mot"))
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise AbotError(f"{transformer / 'config.json'} does not fit: {error!r}") from error


def _write_model(
    staged: Path,
    transformer: Path,
    parts: Mapping[str, Path],
    preset: str,
    settings: Benchmark,
    progress: Callable[[float], None],
) -> list[str]:
    """Check every part, and write the transformer. Returns the tensors that were not used."""
    weights = Weights(transformer)
    manifest, two_towers = _translate(transformer, preset, settings)
    video_only = not any(".act." in name for name in weights.files) and not two_towers
    if video_only:
        manifest, sources = replace(manifest, modes=()), list(wan_sources(manifest.model))
    else:
        used = settings.used_action_channel_ids
        sources = list(released_sources(manifest.model, used, settings.action_dim))
    shapes = part_shapes(manifest, sources)
    for name, shape in shapes.items():
        weights.require(name, shape)
    check_encoders(parts, manifest.model.sizes)

    def tensors() -> Iterator[tuple[str, Tensor]]:
        yield from _statistics(manifest, settings)
        for done, each in enumerate(sources, start=1):
            yield f"model.{each.name}", each.convert(*map(weights.read, each.parts))
            progress(done / len(sources))
        if video_only:
            yield from _untrained_actions(manifest, {source.name for source in sources})

    write_checkpoint(staged, manifest, tensors())
    return sorted(weights.files.keys() - shapes)


def _find(root: Path, parent: str, name: str) -> Path:
    """A part's folder, in the authors' layout or in that of a diffusers pipeline."""
    for folder in (root / parent / name, root / name):
        if folder.is_dir():
            return folder
    raise AbotError(f"{root} has neither {parent}/{name}/ nor {name}/.")


def _statistics(manifest: Manifest, settings: Benchmark) -> Iterator[tuple[str, Tensor]]:
    assert settings.norm_stat
    codec, used = ActionCodec(manifest.embodiment), list(settings.used_action_channel_ids)
    low, high = (torch.tensor(q)[used] for q in (settings.norm_stat.q01, settings.norm_stat.q99))
    codec.action.scale.copy_((high - low).clamp_min(_MIN_SPAN) / 2)
    codec.action.mean.copy_(low + codec.action.scale)
    return iter(codec.state_dict(prefix="codec.").items())


def part_shapes(manifest: Manifest, sources: Sequence[Source]) -> dict[str, tuple[int, ...]]:
    """The shape that each of their tensors must have."""
    with torch.device("meta"):
        blanks = WorldActionModel(manifest.model).state_dict()
    shapes: dict[str, tuple[int, ...]] = {}
    for source in sources:
        rows, *rest = blanks[source.name].shape
        shapes |= dict.fromkeys(source.parts, source.shape or (rows // len(source.parts), *rest))
    return shapes


def _untrained_actions(manifest: Manifest, done: set[str]) -> Iterator[tuple[str, Tensor]]:
    """Fresh weights for the action tower, from a model whose video tower takes no room."""
    arch = manifest.model.architecture
    slim = replace(manifest.model, architecture=replace(arch, video=Tower(arch.head_dim, 1)))
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        fresh = WorldActionModel(slim).state_dict()
    return ((f"model.{name}", tensor) for name, tensor in fresh.items() if name not in done)
