"""The options that decide a bag's episodes and actions, for conversion and replay alike."""

from dataclasses import dataclass, field

from abot_core.bags.actions import Mode
from abot_core.bags.marks import Marking
from abot_core.errors import AbotError


@dataclass(frozen=True)
class Conversion:
    """Raises for options that contradict each other."""

    marking: Marking = field(default_factory=Marking)
    actions: Mode = "commands"
    max_gap: float = 0.5
    """Seconds for which a sensor's sample is repeated, before the episode is cut."""

    def __post_init__(self) -> None:
        """Check the options."""
        if self.marking.instruction and self.marking.instruction_topic:
            raise AbotError("Pass --instruction or --instruction-topic, not both.")
        if self.marking.episode_topic and self.marking.whole_bags:
            raise AbotError("Pass --episode-topic or --whole-bags, not both.")
        if not 0 <= self.max_gap <= 5:
            raise AbotError(f"--max-gap is from 0 to 5 seconds, not {self.max_gap:g}.")
