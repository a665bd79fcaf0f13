"""The one policy interface, used by evaluation and by the ROS nodes.

Time is counted in control steps. Observation k is taken at the start of step k. Action k is in
force during step k: joints reach its positions at the step's end, and the base is asked for its
velocity throughout.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, Protocol

from abot_core.embodiment import Embodiment, Floats, Image

Mode = Literal["dream", "direct"]
"""Act through the dreamed video and latent actions, or without them."""


@dataclass(frozen=True)
class Observation:
    """RGB images (height, width, 3) by camera name, and the measured state (channels,)."""

    images: Mapping[str, Image]
    state: Floats


@dataclass(frozen=True)
class Timing:
    """When a policy plans, in control steps."""

    horizon: int
    """Actions in a chunk, the committed ones included."""
    stride: int
    """Steps from one plan to the next."""
    prefix: int
    """Actions that are committed by default; they run while the policy thinks."""
    max_prefix: int
    """The longest prefix that the policy was trained with."""
    lead: int = 0
    """Steps by which the first chunk, and the first stride, fall short of the others."""

    def plans_at(self, step: int) -> bool:
        """Whether a chunk is due at `step`."""
        return step == 0 or (step + self.lead) % self.stride == 0


class Dream(Protocol):
    """The future that a policy imagined. Decoding costs time, so it happens on request."""

    @property
    def steps(self) -> tuple[int, ...]:
        """For each dreamed frame, the steps from the chunk's observation to it."""

    def decode(self) -> dict[str, Image]:
        """RGB frames (frames, height, width, 3) by camera name. Safe to call from any thread."""


@dataclass(frozen=True)
class Chunk:
    """Actions (horizon, channels) in robot units. Row 0 is for the latest observation's step."""

    actions: Floats
    dream: Dream | None = None
    progress: float | None = None
    """The share of the task that is done, from a policy that estimates it."""
    events: Floats | None = None
    """(banks, slots, 2) from a policy with event memory: each slot's mean step, and its mass."""


class Policy(Protocol):
    """Call `reset`, then `observe` at every step, and `act` wherever `timing.plans_at`."""

    @property
    def embodiment(self) -> Embodiment:
        """The robot that the policy was trained for."""

    @property
    def timing(self) -> Timing:
        """Horizon, stride and prefix."""

    def reset(self, instruction: str, seed: int = 0) -> None:
        """Start an episode. The same seed and inputs give the same chunks."""

    def observe(self, observation: Observation, executed: Floats | None) -> None:
        """Record a step. `executed` (channels,) was sent in the step before.

        At step 0 it is the command that holds the robot, if that is known, and enters no history.
        """

    def act(self, committed: Floats) -> Chunk:
        """Plan from the latest observation.

        `committed` (0 to max_prefix, channels) holds the actions that will run from this step on
        whatever the answer is. The chunk starts with them.
        """
