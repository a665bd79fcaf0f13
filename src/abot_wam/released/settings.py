"""The settings of the authors' benchmarks, which their checkpoints do not record."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from abot_core.embodiment import SLOTS, Channel, Embodiment, View
from abot_core.end_effector.inputs import BASE, GRIPPER, HAND, LIBERO, MODE, TORSO
from abot_core.errors import AbotError
from abot_core.policy import Timing
from abot_wam.config import (
    Architecture,
    ModelConfig,
    Sampling,
    Schedule,
    Settings,
    Sizes,
    Tower,
    Window,
)
from abot_wam.manifest import Manifest
from abot_wam.released.parts import FRAMES_PER_LATENT, SCALE

_RATE = 20.0
_TEXT_ROWS = 512
_CAMERA_PREFIX = "observation.images."
_CHANNEL_NAMES = {
    "robocasa": dict(enumerate(HAND))
    | dict(enumerate((*BASE, TORSO), start=7))
    | {28: GRIPPER, 29: MODE},
    "libero": dict(enumerate(LIBERO)),
}
_FULL_SIZE_ACTION = {"mot_action_hidden_dim": 768, "mot_action_ffn_multiplier": 4}
FULL_SIZE: Mapping[str, Any] = _FULL_SIZE_ACTION | {
    "num_layers": 30,
    "num_attention_heads": 24,
    "attention_head_dim": 128,
    "ffn_dim": 14336,
    "in_channels": 48,
    "text_dim": 4096,
    "freq_dim": 256,
    "patch_size": (1, 2, 2),
    "eps": 1e-6,
}
"""The released transformer's `config.json`."""


@dataclass(frozen=True)
class Quantiles(Settings):
    """For each model channel, the raw values that the model knows as -1 and 1."""

    q01: tuple[float, ...]
    q99: tuple[float, ...]

    def __post_init__(self) -> None:
        ordered = all(low <= high for low, high in zip(self.q01, self.q99, strict=False))
        self._require({"q01 must not be above q99": ordered})


@dataclass(frozen=True, kw_only=True)
class Benchmark(Settings):
    """The names are those of the authors' configuration."""

    obs_cam_keys: tuple[str, ...]
    height: int
    width: int
    frame_chunk_size: int
    action_per_frame: int
    attn_window: int
    num_inference_steps: int
    snr_shift: float = 5.0
    guidance_scale: float = 5.0
    action_num_inference_steps: int = 50
    action_snr_shift: float
    action_guidance_scale: float = 1.0
    action_dim: int = 30
    used_action_channel_ids: tuple[int, ...]
    norm_stat: Quantiles | None = None

    def __post_init__(self) -> None:
        used, stats = self.used_action_channel_ids, self.norm_stat
        self._require(
            {
                "obs_cam_keys must name 1 to 4 different cameras": (
                    1 <= len(self.obs_cam_keys) == len(set(self.obs_cam_keys)) <= len(SLOTS)
                ),
                f"height and width must be multiples of {2 * SCALE}": all(
                    side > 0 and side % (2 * SCALE) == 0 for side in (self.height, self.width)
                ),
                "frame_chunk_size must be at least 2": self.frame_chunk_size >= 2,
                f"action_per_frame must be a multiple of {FRAMES_PER_LATENT}": (
                    self.action_per_frame > 0 and self.action_per_frame % FRAMES_PER_LATENT == 0
                ),
                "step counts and shifts must be above 0": min(
                    self.num_inference_steps,
                    self.action_num_inference_steps,
                    self.snr_shift,
                    self.action_snr_shift,
                )
                > 0,
                "guidance must be at least 1": min(self.guidance_scale, self.action_guidance_scale)
                >= 1,
                "attn_window must be at least 4": self.attn_window >= 4,
                "used_action_channel_ids must be different channels below action_dim": (
                    0 < len(used) == len(set(used) & set(range(self.action_dim)))
                ),
                "norm_stat needs q01 and q99 for every used channel": stats is None
                or min(len(stats.q01), len(stats.q99)) > max(used, default=0),
            }
        )


PRESETS = {
    "robocasa": Benchmark(
        obs_cam_keys=tuple(
            f"{_CAMERA_PREFIX}robot0_{name}"
            for name in ("agentview_left", "agentview_right", "eye_in_hand")
        ),
        height=256,
        width=256,
        frame_chunk_size=2,
        action_per_frame=16,
        attn_window=72,
        num_inference_steps=25,
        action_snr_shift=1.0,
        used_action_channel_ids=(7, 8, 9, 10, 29, 0, 1, 2, 3, 4, 5, 28),
        norm_stat=Quantiles((-1.0,) * 30, (1.0,) * 30),
    ),
    "libero": Benchmark(
        obs_cam_keys=(f"{_CAMERA_PREFIX}agentview_rgb", f"{_CAMERA_PREFIX}eye_in_hand_rgb"),
        height=128,
        width=128,
        frame_chunk_size=4,
        action_per_frame=4,
        attn_window=30,
        num_inference_steps=20,
        action_snr_shift=0.05,
        used_action_channel_ids=tuple(range(7)),
    ),
}


def find_preset(name: str) -> Benchmark:
    """The settings of the benchmark called `name`."""
    if name not in PRESETS:
        raise AbotError(f"No preset '{name}'. Valid names: {', '.join(PRESETS)}.")
    return PRESETS[name]


def libero_quantiles() -> dict[str, Quantiles]:
    """The authors' statistics for each LIBERO training set."""
    sets = json.loads(Path(__file__).with_name("libero_quantiles.json").read_bytes())
    return {name: Quantiles(tuple(q["q01"]), tuple(q["q99"])) for name, q in sets.items()}


def released_manifest(transformer: Mapping[str, Any], preset: str, settings: Benchmark) -> Manifest:
    """Translate a transformer's `config.json` and the settings of its benchmark.

    Only the used action channels are kept, in output order: the others are always zero.
    """
    if transformer.get("enable_m3"):
        raise AbotError("This checkpoint sets enable_m3, a third tower with no published layout.")
    transformer = {**_FULL_SIZE_ACTION, **transformer}
    heads, head_dim = transformer["num_attention_heads"], transformer["attention_head_dim"]
    video = Tower(heads * head_dim, transformer["ffn_dim"])
    width = transformer["mot_action_hidden_dim"]
    action = Tower(width, width * transformer["mot_action_ffn_multiplier"])
    per_frame = settings.action_per_frame
    horizon, earlier = settings.frame_chunk_size * per_frame, settings.attn_window // 2 - 1
    architecture = Architecture(
        layers=transformer["num_layers"],
        heads=heads,
        head_dim=head_dim,
        video=video,
        latent=None,
        action=video if width == video.width else action,
        freq_dim=transformer["freq_dim"],
        eps=transformer["eps"],
        patch=(transformer["patch_size"][1], transformer["patch_size"][2]),
        absolute_positions=False,
        pooled_text=False,
        text_length=_TEXT_ROWS,
        use_state=False,
        prediction="velocity",
        window=Window(history=earlier, context=earlier, extra_actions=1),
        timing=Timing(horizon=horizon, stride=horizon, prefix=0, max_prefix=0, lead=per_frame),
        steps_per_frame=per_frame,
        dream_steps=tuple(range(0, horizon, per_frame)),
        seen_steps=tuple(range(-horizon, 0, per_frame)),
    )
    sizes = Sizes(
        video_channels=transformer["in_channels"],
        video_grid=(settings.height // SCALE, settings.width // SCALE),
        latent_dim=0,
        base_dim=0,
        arm_dim=len(settings.used_action_channel_ids),
        text_dim=transformer["text_dim"],
    )
    # They join their cameras side by side, which is the order of our slots, whatever each shows.
    views = tuple(
        View(key.removeprefix(_CAMERA_PREFIX), slot, settings.height, settings.width)
        for key, slot in zip(settings.obs_cam_keys, SLOTS, strict=False)
    )
    names = _CHANNEL_NAMES[preset]
    channels = [
        Channel(names.get(i, f"channel_{i}"), "input") for i in settings.used_action_channel_ids
    ]
    sampling = Sampling(
        video=Schedule(settings.num_inference_steps, settings.snr_shift, settings.guidance_scale),
        action=Schedule(
            settings.action_num_inference_steps,
            settings.action_snr_shift,
            settings.action_guidance_scale,
        ),
    )
    embodiment = Embodiment(preset, _RATE, views, tuple(channels))
    return Manifest(embodiment, ModelConfig(sizes, architecture), sampling, "wan", ("dream",), ())
