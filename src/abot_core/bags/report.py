"""What a conversion wrote, left out and noticed."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from abot_core.bags.actions import NEXT_STATE
from abot_core.grid import SECOND


@dataclass
class Report:
    """The findings for one episode, or for all so far."""

    grippers: Sequence[str] = ()
    episodes: int = 0
    frames: int = 0
    disturbed: int = 0
    sources: Counter[tuple[str, str]] = field(default_factory=Counter)
    """Steps by part and by where its action came from."""
    repeats: Counter[str] = field(default_factory=Counter)
    """By topic, the steps that had nothing newer than the step before."""
    longest: dict[str, int] = field(default_factory=dict)
    """By topic, the greatest age (ns) of a sample in those steps."""
    skipped: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def repeated(self, ages: Mapping[str, int]) -> None:
        """Count a step in which these topics' samples were old."""
        self.repeats.update(ages.keys())
        self._lengthen(ages)

    def add(self, episode: "Report") -> None:
        """Count an episode that was written."""
        self.episodes += 1
        self.frames += episode.frames
        self.disturbed += episode.disturbed
        self.sources += episode.sources
        self.repeats += episode.repeats
        self._lengthen(episode.longest)
        self.notes += episode.notes

    def warnings(self) -> list[str]:
        """What would make a policy fail, although the dataset is valid."""
        return [
            f"In {steps} of {self.frames} steps, the action of '{name}' is its next state and not "
            "a command. That is the width of what it holds, so it gives no grip force there. "
            "See Grippers in docs/bags.md."
            for name in self.grippers
            if (steps := self.sources[name, NEXT_STATE])
        ]

    def to_dict(self) -> dict[str, Any]:
        """As `abot convert` prints it."""
        actions: dict[str, dict[str, int]] = {}
        for (part, source), steps in self.sources.items():
            actions.setdefault(part, {})[source] = steps
        return {
            "episodes": self.episodes,
            "frames": self.frames,
            "disturbed_frames": self.disturbed,
            "actions": actions,
            "gaps": {
                topic: {"repeated_frames": steps, "longest_seconds": self.longest[topic] / SECOND}
                for topic, steps in self.repeats.items()
            },
            "skipped": self.skipped,
            "notes": self.notes,
            "warnings": self.warnings(),
        }

    def _lengthen(self, ages: Mapping[str, int]) -> None:
        for topic, age in ages.items():
            self.longest[topic] = max(self.longest.get(topic, 0), age)
