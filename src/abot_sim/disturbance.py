"""Bursts of plausible mistakes, so that demonstrations show how to recover from them.

A policy sees its own past actions. Without bursts, it could continue them and ignore its cameras.
Without long detours to the wrong place, it could take whichever cube is ahead of it and ignore its
instruction.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import repeat

import numpy as np

from abot_core.embodiment import Embodiment, Floats
from abot_sim.expert import Expert, holding
from abot_sim.task import Situation

DISTURBED_SHARE = 0.85
MISTAKES = {
    "misplace": (0.18, 2, 8),
    "detour": (0.36, 4, 14),
    "empty_hand": (0.1, 4, 12),
    "drift": (0.2, 2, 5),
    "stall": (0.08, 2, 5),
    "gripper": (0.08, 2, 5),
}
"""For each kind of burst: its probability, and its fewest and most steps."""
FIRST_DETOUR_SHARE = 0.75
FIRST_DETOUR_STEPS = 45


class Demonstrator:
    """The expert for one episode: 0 to 4 steps of holding still, then clean spans and bursts."""

    def __init__(
        self, expert: Expert, embodiment: Embodiment, rng: np.random.Generator, disturbed: bool
    ) -> None:
        self._expert, self._embodiment, self._rng = expert, embodiment, rng
        self._noise = np.zeros(len(embodiment.channels))
        self._rare = False
        self._astray = 0.0
        self._mistakes = self._schedule(disturbed)

    def act(self, now: Situation, command: Floats) -> tuple[Floats, bool]:
        """The next action (channels,), and whether it is the expert's own."""
        mistake = next(self._mistakes)
        busy = holding(now, command) or now.over_container
        if mistake is None or (busy and mistake in ("detour", "empty_hand")):
            return self._expert.act(now, command), True
        if mistake == "stall":
            return self._embodiment.hold(command), False
        if mistake == "empty_hand" and (now.tool[2] < 0.1 or command[-1] < 0.01):
            shut = np.append(command[:-1], 0)
            return self._expert.act(replace(now, gripped=True), shut), False
        if mistake in ("detour", "empty_hand"):
            cube: Floats = now.cube + self._astray * (now.other - now.cube)
            cube[:2] += 0.012 * self._noise[:2]
            return self._expert.act(replace(now, cube=cube, gripped=False), command), False
        if mistake == "misplace":
            cube, container = self._misplace(now, now.cube), self._misplace(now, now.container)
            return self._expert.act(replace(now, cube=cube, container=container), command), False
        action = self._expert.act(now, command)
        near_table = now.tool[2] < 0.14 and not now.over_container
        if mistake == "gripper" and not busy and (near_table or self._rare):
            action[-1] = 0
        elif mistake == "gripper" and near_table and _over_table(now) and self._rare:
            action = self._embodiment.hold(command)
            action[-1] = 1  # Beyond the limit: fully open.
        else:
            action += self._drift(now)
        return action, False

    def _schedule(self, disturbed: bool) -> Iterator[str | None]:
        rng = self._rng
        yield from repeat("stall", int(rng.integers(0, 5)))
        if disturbed and rng.random() < FIRST_DETOUR_SHARE:
            yield from self._burst("detour", 1, FIRST_DETOUR_STEPS)
        else:
            yield from repeat(None, int(rng.integers(1, 15)))
        while disturbed:
            mistake = str(rng.choice(list(MISTAKES), p=[p for p, _, _ in MISTAKES.values()]))
            yield from self._burst(mistake, *MISTAKES[mistake][1:])
        yield from repeat(None)

    def _burst(self, mistake: str, fewest: int, most: int) -> Iterator[str | None]:
        """One burst, and the clean span after it."""
        rng = self._rng
        self._noise = rng.normal(size=self._noise.shape).clip(-2, 2)
        self._rare = rng.random() < 0.4
        # A detour leads to the other cube, or to a point between the two.
        self._astray = min(1.0, rng.uniform(0.2, 1.7))
        yield from repeat(mistake, int(rng.integers(fewest, most + 1)))
        yield from repeat(None, int(rng.integers(8, 19)))

    def _misplace(self, now: Situation, point: Floats) -> Floats:
        """`point` (3,), moved sideways by more the further it is from the tool."""
        spread = 0.025 + 0.2 * math.dist(point[:2], now.tool[:2])
        moved: Floats = point + spread * np.append(self._noise[:2], 0)
        return moved

    def _drift(self, now: Situation) -> Floats:
        """An offset (channels,) to the base velocity and to each joint's motion in a step."""
        split = self._embodiment.base_dim
        scale = np.array([0.12, 0.4][:split] + [0.03] * 6 + [0.0])
        # Near the table, a full offset would ram the pads into it.
        drift: Floats = scale * self._noise * np.interp(now.tool[2], (0.04, 0.14), (0.3, 1.0))
        return drift


def _over_table(now: Situation) -> bool:
    """Whether a cube that is let go here falls back on the table."""
    return (
        math.dist(now.cube[:2], now.other[:2]) < 0.25 and math.dist(now.cube, now.container) > 0.2
    )
