"""Finds where the executors limited, outwaited or stopped a recorded policy."""

from typing import Any

from abot_core.embodiment import Embodiment, Floats
from abot_core.grid import SECOND, Grid
from abot_core.sensors import header_stamp
from abot_core.timeline import Plan
from abot_policy.replay.recording import Intervention

_CHANGED = 1e-4
"""The difference, in a channel's unit, from which it is named as limited."""


class Interventions:
    """Takes the chunks, sent commands and stops of one task, in any order."""

    def __init__(self, embodiment: Embodiment) -> None:
        self._channels, self._grid = embodiment.channels, Grid(embodiment.rate)
        self._plans: list[Plan] = []
        self._limited: dict[int, dict[str, float]] = {}
        self._idle: set[int] = set()
        self._busy: set[int] = set()
        self._sent: dict[int, dict[str, float]] = {}
        self._stops: dict[str, Intervention] = {}

    def add_plan(self, plan: Plan) -> None:
        """Take a chunk as the policy gave it."""
        self._plans.append(plan)

    def add_sent(self, message: Any) -> None:
        """Take a SentCommand."""
        index = self._grid.index(header_stamp(message))
        sent = self._sent.setdefault(index, {})
        sent.update(zip(message.channels, map(float, message.values), strict=False))
        self._sent.pop(index - 2, None)  # The executors report within the step.
        (self._idle if message.idle else self._busy).add(index)
        if message.limited:
            self._limited[index] = sent

    def add_stop(self, message: Any) -> None:
        """Take a Stop. Nodes that stop for the same reason count once."""
        stamp, text = header_stamp(message), f"{message.node}: {message.reason}"
        self._stops.setdefault(message.reason, Intervention("stop", stamp, stamp, text))

    def found(self) -> list[Intervention]:
        """Each stop, and each run of steps that were limited or had no action."""
        asked: dict[int, Floats] = {}
        for plan in self._plans:
            asked.update(enumerate(plan.actions[plan.committed :], plan.start + plan.committed))
        found = list(self._stops.values())
        for span in _spans(set(self._limited)):
            found.append(Intervention("limit", *self._stamps(span), self._changes(span, asked)))
        if not any(plan.rests for plan in self._plans):
            began = min(self._busy, default=None)
            for span in _spans({k for k in self._idle if began is not None and k > began}):
                seconds = len(span) * self._grid.dt
                text = f"No action for {seconds:.3g} s, so the robot braked."
                found.append(Intervention("late", *self._stamps(span), text))
        return found

    def _stamps(self, span: range) -> tuple[int, int]:
        return self._grid.stamp(span.start), self._grid.stamp(span.stop)

    def _changes(self, span: range, asked: dict[int, Floats]) -> str:
        changes = []
        for k, channel in enumerate(self._channels):
            sent = ((asked.get(i), self._limited[i].get(channel.name)) for i in span)
            gaps = [
                abs(row[k] - value) for row, value in sent if not (row is None or value is None)
            ]
            # A gripper is told to open or close at once, so its limits always bind.
            if channel.kind != "gripper" and (gap := max(gaps, default=0)) > _CHANGED:
                changes.append(f"{channel.name} by up to {gap:.2g} {channel.unit}")
        start, end = self._stamps(span)
        what = ", ".join(changes) or "the chunk"
        return f"For {(end - start) / SECOND:.3g} s, limits changed {what}."


def _spans(indices: set[int]) -> list[range]:
    starts = sorted(k for k in indices if k - 1 not in indices)
    ends = sorted(k + 1 for k in indices if k + 1 not in indices)
    return [range(start, end) for start, end in zip(starts, ends, strict=True)]
