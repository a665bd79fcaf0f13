"""Settings of the model and of its sampler. Every size of model is one `ModelConfig`."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import ClassVar, Literal

from abot_core.errors import AbotError
from abot_core.policy import Timing


class Settings:
    """Base of the settings that users write in recipes: unknown keys and NaN are refused."""

    __pydantic_config__: ClassVar = {"extra": "forbid", "allow_inf_nan": False}

    def _require(self, rules: Mapping[str, bool]) -> None:
        for rule, holds in rules.items():
            if not holds:
                raise ValueError(rule)

    def _require_positive(self, *names: str) -> None:
        self._require({f"{name} must be above 0": getattr(self, name) > 0 for name in names})


@dataclass(frozen=True)
class Tower(Settings):
    """Widths of one modality's residual stream and feed-forward network."""

    width: int
    ffn: int

    def __post_init__(self) -> None:
        self._require_positive("width", "ffn")


@dataclass(frozen=True)
class Window(Settings):
    """How far back tokens see, in history blocks. A block is one stride of the past."""

    history: int = 2
    """Blocks that a plan sees, the newest included."""
    context: int = 0
    """Earlier blocks that a history block sees. With 0, a short clip trains any later chunk."""
    extra_actions: int = 0
    """Further blocks whose actions the dreamed video sees."""

    def __post_init__(self) -> None:
        if self.history < 1 or min(self.context, self.extra_actions) < 0:
            raise ValueError("history must be at least 1, and the other windows at least 0")

    @property
    def blocks(self) -> int:
        """History blocks that must be kept."""
        return max(self.history + self.extra_actions, self.context + 1)


@dataclass(frozen=True)
class Memory(Settings):
    """The size of event memory. One slot keeps the first observation alone."""

    banks: int = 8
    slots: int = 12

    def __post_init__(self) -> None:
        self._require_positive("banks")
        self._require({"slots must be 1, or at least 4": self.slots == 1 or self.slots >= 4})


@dataclass(frozen=True)
class Architecture(Settings):
    """The choices that a recipe makes. Steps are control steps."""

    layers: int = 4
    heads: int = 3
    head_dim: int = 32
    video: Tower = Tower(96, 288)
    latent: Tower | None = Tower(64, 128)
    """The latent-action tower; None for a model of two streams."""
    action: Tower = Tower(96, 288)
    freq_dim: int = 32
    eps: float = 1e-6
    patch: tuple[int, int] = (2, 2)
    absolute_positions: bool = True
    text: Literal["cross", "joint"] = "cross"
    pooled_text: bool = True
    """Add the instruction's mean embedding to the time embedding, so it modulates every layer."""
    text_length: int = 32
    """The most tokens in an instruction."""
    use_state: bool = True
    prediction: Literal["sample", "velocity"] = "sample"
    window: Window = Window()
    memory: Memory | None = None
    timing: Timing = Timing(horizon=8, stride=4, prefix=2, max_prefix=4)
    steps_per_frame: int = 4
    """Steps in one unit of rotary time."""
    dream_steps: tuple[int, ...] = (8,)
    """Steps from the observation to each dreamed frame."""
    seen_steps: tuple[int, ...] = (0,)
    """Steps from the observation to each real frame of its history block."""

    def __post_init__(self) -> None:
        self._require_positive(
            "layers", "heads", "head_dim", "eps", "text_length", "steps_per_frame"
        )
        timing = self.timing
        towers = [tower for tower in (self.video, self.latent, self.action) if tower]
        rules = {
            "head_dim and head_dim // 3 must be even": self.head_dim % 6 in (0, 2),
            "freq_dim must be even and above 0": self.freq_dim > 0 and self.freq_dim % 2 == 0,
            "patch must be at least 1": min(self.patch) >= 1,
            "widths must be multiples of head_dim": all(
                tower.width % self.head_dim == 0 for tower in towers
            ),
            "prefix must lie between 0 and max_prefix": 0 <= timing.prefix <= timing.max_prefix,
            "stride must be at least 1, and stride + max_prefix at most the horizon": (
                1 <= timing.stride <= timing.horizon - timing.max_prefix
            ),
            "stride must be a multiple of steps_per_frame": timing.stride % self.steps_per_frame
            == 0,
            "lead must be 0, or one frame's steps in a model without prefix, state or memory": (
                timing.lead == 0
                or (
                    timing.lead == self.steps_per_frame
                    and not (timing.max_prefix or self.use_state or self.memory)
                )
            ),
            "dream_steps must lie between 0 and the horizon": bool(self.dream_steps)
            and all(0 <= step <= timing.horizon for step in self.dream_steps),
            "seen_steps must lie between -stride and 0": bool(self.seen_steps)
            and all(-timing.stride <= step <= 0 for step in self.seen_steps),
        }
        self._require(rules)


@dataclass(frozen=True)
class Vision(Settings):
    """A frozen public image encoder."""

    encoder: str
    """A Hugging Face id or a folder."""
    size: int
    """Frames are resized to this many pixels a side."""

    def __post_init__(self) -> None:
        self._require_positive("size")


@dataclass(frozen=True)
class Sizes(Settings):
    """The sizes that the robot and the encoders dictate."""

    video_channels: int
    video_grid: tuple[int, int]
    """Rows and columns of one camera's latent frame."""
    latent_dim: int
    base_dim: int
    """0 for a fixed arm."""
    arm_dim: int
    text_dim: int


@dataclass(frozen=True)
class ModelConfig(Settings):
    """All that is needed to build the transformer."""

    sizes: Sizes
    architecture: Architecture = field(default_factory=Architecture)


@dataclass(frozen=True)
class Schedule(Settings):
    """Euler steps from noise to a sample. A shift above 1 spends more of them near noise."""

    steps: int
    shift: float = 1.0
    guidance: float = 1.0
    """How far to extrapolate from no instruction to the instruction; 1 is no guidance."""

    def __post_init__(self) -> None:
        self._require_positive("steps", "shift")
        if not 1 <= self.guidance < math.inf:
            raise ValueError("guidance must be at least 1")


@dataclass(frozen=True)
class Sampling(Settings):
    """The schedule of each stage of the cascade."""

    video: Schedule = Schedule(2)
    latent: Schedule = Schedule(2)
    action: Schedule = Schedule(4)

    def changed(
        self, video_steps: int | None, action_steps: int | None, guidance: float | None
    ) -> "Sampling":
        """These settings with other step counts, or another guidance of the video, where given."""
        if guidance is not None and not math.isfinite(guidance):
            raise AbotError("The guidance must be a finite number.")
        video = replace(
            self.video,
            steps=video_steps or self.video.steps,
            guidance=guidance or self.video.guidance,
        )
        action = replace(self.action, steps=action_steps or self.action.steps)
        return replace(self, video=video, action=action)

    def guided(self, *stages: str) -> bool:
        """Whether any of the named stages, or by default any at all, uses guidance."""
        return any(getattr(self, stage).guidance != 1 for stage in stages or vars(self))
