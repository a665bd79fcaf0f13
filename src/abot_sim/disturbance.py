"""Bursts of plausible mistakes, so that demonstrations show how to recover from them.

A policy sees its own past actions. Without bursts, it could continue them and ignore its cameras.
Without long detours to the wrong place, it could take whatever is ahead of it and ignore its
instruction or its memory.
"""

from collections.abc import Iterator
from itertools import chain, repeat

import numpy as np

from abot_core.embodiment import Embodiment, Floats
from abot_sim.expert import Expert
from abot_sim.skills import Hand, Move
from abot_sim.task import Burst

DISTURBED_SHARE = 0.85
OPENING_DETOUR_SHARE = 0.75
GUESS_SHARE = 0.6
CARRY_DETOURS = ((3, 20), (3, 16))
"""The fewest and most steps of each detour with something in hand."""
_HOLD = Burst("stall", np.zeros(0), False, 0.0)


class Demonstrator:
    """The expert for one episode: 0 to 4 steps of holding still, then clean spans and bursts."""

    def __init__(
        self, expert: Expert, embodiment: Embodiment, rng: np.random.Generator, disturbed: bool
    ) -> None:
        self._expert, self._task, self._embodiment = expert, expert.task, embodiment
        self._rng, self._disturbed, self._deciding = rng, disturbed, False
        self._schedule: Iterator[Burst | None] = chain(self._opening(), self._bursts())
        self._carry_detours = self._carry_schedule()

    def act(self, now: Hand, command: Floats) -> tuple[Floats, bool]:
        """The next action (channels,), and whether it is the expert's own."""
        if (astray := self._task.carry_astray(now, command)) and next(self._carry_detours):
            return self._expert.follow(astray, command), False
        self._guess_at_decision(now)
        burst = next(self._schedule)
        if burst and burst.kind == "stall":
            return self._embodiment.hold(command), False
        blunder = self._task.blunder(burst, now, command) if burst else None
        if burst is None or blunder is None:
            return self._expert.act(now, command), True
        if isinstance(blunder, Move):
            return self._expert.follow(blunder, command), False
        if blunder == "drift":
            return self._expert.act(now, command) + self._drift(burst, now), False
        action = self._embodiment.hold(command)
        action[-1] = 1  # Beyond the limit: fully open.
        return action, False

    def _guess_at_decision(self, now: Hand) -> None:
        before, self._deciding = self._deciding, self._task.deciding(now)
        begins = self._disturbed and self._deciding and not before
        if begins and self._task.guess and self._rng.random() < GUESS_SHARE:
            self._schedule = chain(self._burst("guess", *self._task.guess), self._bursts())

    def _opening(self) -> Iterator[Burst | None]:
        rng, detour = self._rng, self._task.opening_detour
        yield from repeat(_HOLD, int(rng.integers(0, 5)))
        if self._disturbed and detour and rng.random() < OPENING_DETOUR_SHARE:
            yield from self._burst("detour", *detour)
        else:
            yield from repeat(None, int(rng.integers(1, 15)))

    def _carry_schedule(self) -> Iterator[bool]:
        """For each step at which a carry could go astray, whether it does."""
        for fewest, most in CARRY_DETOURS if self._disturbed else ():
            yield from repeat(True, int(self._rng.integers(fewest, most + 1)))
            yield from repeat(False, int(self._rng.integers(8, 15)))
        yield from repeat(False)

    def _bursts(self) -> Iterator[Burst | None]:
        mistakes = self._task.mistakes
        while self._disturbed:
            kind = str(self._rng.choice(list(mistakes), p=[p for p, _, _ in mistakes.values()]))
            yield from self._burst(kind, *mistakes[kind][1:])
        yield from repeat(None)

    def _burst(self, kind: str, fewest: int, most: int) -> Iterator[Burst | None]:
        """One burst, and the clean span after it."""
        rng = self._rng
        noise = rng.normal(size=len(self._embodiment.channels)).clip(-2, 2)
        burst = Burst(kind, noise, rng.random() < 0.4, min(1.0, rng.uniform(0.2, 1.7)))
        yield from repeat(burst, int(rng.integers(fewest, most + 1)))
        yield from repeat(None, int(rng.integers(8, 19)))

    def _drift(self, burst: Burst, now: Hand) -> Floats:
        """An offset (channels,) to the base velocity and to each joint's motion in a step."""
        split = self._embodiment.base_dim
        scale = np.array([0.12, 0.4][:split] + [0.03] * 6 + [0.0])
        # Near the table, a full offset would ram the pads into it.
        drift: Floats = scale * burst.noise * np.interp(now.tool[2], (0.04, 0.14), (0.3, 1.0))
        return drift
