"""A recipe: the model, and each stage that trains it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from abot_core.resources import resolve
from abot_core.yaml_file import read_yaml
from abot_wam.config import Architecture, Sampling, Settings, Vision

Objective = Literal["direct", "future_state", "teacher_forcing", "dream_forcing"]


@dataclass(frozen=True, kw_only=True)
class Budget(Settings):
    """The length and pace of one stage."""

    steps: int
    batch: int
    rate: float
    """The peak learning rate."""
    decay: float = 0.5
    """The last share of the steps, over which the rate falls linearly to zero."""

    def __post_init__(self) -> None:
        self._require_positive("steps", "batch", "rate")
        if not 0 <= self.decay <= 1:
            raise ValueError("decay must lie between 0 and 1")


@dataclass(frozen=True, kw_only=True)
class EncoderStage(Budget):
    """Trains the video tokenizer or the latent-action encoder."""

    width: int
    dim: int
    """Channels of a video latent, or elements of a latent action."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if min(self.width, self.dim) < 2 or self.dim % 2:
            raise ValueError("width and dim must be at least 2, and dim even")


@dataclass(frozen=True, kw_only=True)
class PolicyStage(Budget):
    """Trains the transformer."""

    objective: Objective
    """`direct` trains the direct tokens alone, and `future_state` adds a future that follows them.

    The other two train the cascade as well.
    """
    history: bool = True
    """False shows the newest history block only, which is cheaper."""


@dataclass(frozen=True)
class LossWeights(Settings):
    """The lambdas of equations 13 and 23, and the weights of direct tokens and event memory."""

    video: float = 1.0
    latent: float = 0.3
    base: float = 0.5
    arm: float = 1.0
    direct: float = 1.0
    progress: float = 1e-2
    diversity: float = 1e-3

    def __post_init__(self) -> None:
        self._require_positive(*vars(self))


@dataclass(frozen=True)
class Augmentation(Settings):
    """Keeps a policy from learning a small dataset by heart. The defaults change nothing."""

    copies: int = 0
    """Shifted copies of each episode's video. Each takes as much memory as the original."""
    shift: float = 0.05
    """The most that a copy is moved along each axis, as a share of the image's side."""
    state_noise: float = 0.0
    """Noise on the state that the model sees, in standard deviations of each channel."""

    def __post_init__(self) -> None:
        self._require(
            {
                "copies must lie between 0 and 64": 0 <= self.copies <= 64,
                "shift must be above 0 and at most 0.25": 0 < self.shift <= 0.25,
                "state_noise must be at least 0": self.state_noise >= 0,
            }
        )


@dataclass(frozen=True, kw_only=True)
class Recipe(Settings):
    """A whole recipe file."""

    stages: tuple[PolicyStage, ...]
    tokenizer: EncoderStage | None = None
    vision: Vision | None = None
    """Frozen features in place of a tokenizer. They cannot be decoded, so there is no cascade."""
    latent_actions: EncoderStage | None = None
    model: Architecture = Architecture()
    sampling: Sampling = Sampling()
    weights: LossWeights = LossWeights()
    augmentation: Augmentation = Augmentation()
    text_encoder: str = "sentence-transformers/all-MiniLM-L6-v2"
    encoder_frames: int = 30_000
    """Steps of the dataset that are held in memory to train the two encoders."""
    noise_bias: float = 2.0
    """Tau is a uniform number to this power: 1 is the paper's choice, more leans to noise."""
    history_dropout: float = 0.3
    """The share of samples that see nothing but the present observation and the prefix."""
    compile: bool = False
    """Compile the transformer block. Worth it for runs of more than a few minutes."""
    seed: int = 0

    def __post_init__(self) -> None:
        self._require_positive("encoder_frames", "noise_bias")
        if self.sampling.guided() or self.model.timing.lead:
            raise ValueError("guidance and lead are for released checkpoints; they are not trained")
        if not self.stages:
            raise ValueError("stages must not be empty")
        self._require(
            {
                "history_dropout must lie between 0 and 1": 0 <= self.history_dropout <= 1,
                "give either tokenizer or vision": bool(self.tokenizer) != bool(self.vision),
                "latent_actions is needed, unless model.latent is null": bool(
                    self.latent_actions or not self.model.latent
                ),
                "vision needs model.latent to be null, and direct or future_state stages": not (
                    self.vision and (self.model.latent or self.cascade)
                ),
            }
        )

    @property
    def cascade(self) -> bool:
        """Whether the result can act through its dreams."""
        return any(s.objective in ("teacher_forcing", "dream_forcing") for s in self.stages)


def load_recipe(name: str | Path) -> Recipe:
    """Read a recipe, given its path or a shipped name."""
    return read_yaml(resolve(name, "config/recipes", ".yaml", "recipe"), Recipe)
