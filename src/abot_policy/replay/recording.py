"""What a replay takes from a bag, whoever recorded it. Stamps are in nanoseconds."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, Protocol

from abot_core.embodiment import Floats
from abot_core.errors import AbotError
from abot_core.policy import Observation
from abot_core.timeline import Plan

MAX_STEPS = 200_000


@dataclass(eq=False)
class Episode:
    """A task that a policy ran, or a demonstration."""

    instruction: str
    seed: int = 0
    ending: str = ""
    """Why a task ended, if the bag says."""
    rests: bool = False
    """Whether it ran step by step, so that no action was committed."""


@dataclass(frozen=True)
class RecordedChunk:
    """What the live policy answered, and the seconds of its inference and since its step began."""

    plan: Plan
    inference_time: float
    latency: float


@dataclass(frozen=True)
class Frame:
    """Step `number` of an episode. Actions are (channels,)."""

    episode: Episode
    number: int
    stamp: int
    observation: Observation
    executed: Floats
    """What was in force in the step before. At step 0, a hold."""
    action: Floats | None
    """What was in force in this step. None if the recording ends first."""
    chunk: RecordedChunk | None = None
    scored: bool = True
    """False while a demonstration is disturbed, as its action is then not one to imitate."""


@dataclass(frozen=True)
class Intervention:
    """A span in which the robot did not do as the policy asked."""

    kind: Literal["stop", "limit", "late"]
    start: int
    end: int
    text: str


@dataclass
class Findings:
    """What a bag says beside its frames. It is complete once they have been read."""

    interventions: list[Intervention] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What the bag lacks, and how that bears on the result."""


class Recording(Protocol):
    """The episodes of a bag."""

    findings: Findings
    steps: int
    """About how many frames there are."""

    def frames(self) -> Iterator[Frame]:
        """Every step in order of time, one in memory at a time."""


def require_length(steps: int) -> None:
    """Refuse a bag that is too long."""
    if steps > MAX_STEPS:
        raise AbotError(f"The bag has {steps} steps, and a replay takes {MAX_STEPS}. Split it.")
