"""The family of tasks whose answer is shown early, and is out of sight when it is needed."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import ClassVar, Literal

import numpy as np

from abot_core.embodiment import Floats
from abot_sim.arm import HOME
from abot_sim.skills import Hand, Move, pick, put, touch
from abot_sim.task import Blunder, Burst, Progress, Task

GUESS_HEIGHT = 0.11
"""A guess stays this high, where it commits to nothing."""


@dataclass(frozen=True)
class Aim(Hand):
    """What the expert is to do now. Positions are (3,), in metres in the `arm_base` frame."""

    skill: Literal["watch", "hover", "touch", "pick", "put"]
    """`watch` is `hover` while the answer is, or may be, on show."""
    goal: Floats
    stand: Floats
    """The point that the base brings under the tool's home position."""
    close: bool = False
    """The gripper's state, unless it picks or puts."""
    options: tuple[Floats, ...] = ()
    """The goals between which only memory can choose."""


class MemoryTask(Task[Aim]):
    """`target` is the answer. Neither the instruction nor the rest of the scene depends on it."""

    robot = "sim_mobile"
    max_steps = 300
    targets = 3
    mistakes: ClassVar[Mapping[str, tuple[float, int, int]]] = {
        "misplace": (0.36, 2, 8),
        "drift": (0.28, 2, 5),
        "stall": (0.1, 2, 5),
        "gripper": (0.12, 2, 5),
        "empty_hand": (0.14, 4, 10),
    }

    def deciding(self, now: Aim) -> bool:
        """Whether the goal depends on the answer."""
        return bool(now.options)

    def solve(self, now: Aim, command: Floats) -> Move:
        """Run the skill that the situation asks for."""
        if now.skill == "pick":
            return pick(now, now.goal, now.stand)
        if now.skill == "put":
            return put(now, now.goal, now.stand)
        if now.skill == "touch":
            return touch(now, now.goal, now.stand, now.close)
        return touch(now, now.goal, now.stand, now.close, HOME[2])

    def blunder(self, burst: Burst, now: Aim, command: Floats) -> Blunder:
        """No burst looks away from the cue, gives an answer, or knows the right one."""
        if now.skill == "watch":
            goal, stand = np.append(0.025 * burst.noise[:2], 0), np.append(0, burst.noise[2:4])
            return self.solve(
                replace(now, goal=HOME + goal, stand=now.stand + 0.03 * stand), command
            )
        if burst.kind == "guess":
            return self._guess(burst, now, command) if now.options else None
        if now.skill == "pick" and burst.kind in ("gripper", "empty_hand") and now.tool[2] < 0.1:
            if burst.kind == "gripper":
                return replace(self.solve(now, command), close=True)
            return Move(np.zeros(2), np.append(burst.misplace(now, now.goal)[:2], 0.2), True)
        if burst.kind in ("drift", "gripper"):
            return "drift"
        move = self.solve(self._toward(now, burst.misplace(now, now.goal)), command)
        return replace(move, close=True) if now.options else move

    def _guess(self, burst: Burst, now: Aim, command: Floats) -> Move:
        """Head for an option that the burst draws, whatever the answer."""
        goal = now.options[int(np.argmax(burst.noise[-len(now.options) :]))]
        move = self.solve(self._toward(now, goal), command)
        return Move(move.twist, np.append(move.tool[:2], max(move.tool[2], GUESS_HEIGHT)), True)

    def _toward(self, now: Aim, goal: Floats) -> Aim:
        """`now` with another goal. A base that was heading for the old one follows."""
        return replace(now, goal=goal, stand=goal if now.stand is now.goal else now.stand)

    def _verdict(self, done: int, answer: int | None) -> Progress:
        """The progress after `done` stages, and after `answer` if one has been given."""
        if answer is None:
            return Progress(done)
        right = answer == self.target
        return Progress(len(self.stages) - (not right), right, not right, completed=True)
