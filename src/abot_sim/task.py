"""What a task provides: a scene, a judge, and the law and the mistakes of its expert."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar, Generic, Literal, TypeVar

import mujoco
import numpy as np

from abot_core.embodiment import Floats
from abot_core.errors import AbotError
from abot_sim.skills import Hand, Move


@dataclass(frozen=True)
class Progress:
    """Ordered stages completed so far. The first success or failure is final."""

    stages_done: int = 0
    success: bool = False
    failed: bool = False
    completed: bool = False
    """The motions were carried through, to the right end or to a wrong one."""


@dataclass(frozen=True)
class Burst:
    """A kind of mistake, and the random numbers that stay the same while it lasts."""

    kind: str
    noise: Floats
    """(channels,), normal and clipped to 2."""
    rare: bool
    astray: float
    """From 0.2 to 1: how far toward a wrong object a detour leads."""

    def misplace(self, now: Hand, point: Floats) -> Floats:
        """`point` (3,), moved sideways by more the further it is from the tool."""
        spread = 0.025 + 0.2 * math.dist(point[:2], now.tool[:2])
        moved: Floats = point + spread * np.append(self.noise[:2], 0)
        return moved


Blunder = Move | Literal["drift", "let_go"] | None
"""What a burst does in a step. With None, it leaves the step to the expert."""
S = TypeVar("S", bound=Hand)


class Task(ABC, Generic[S]):
    """Adds its props to a robot's specification, then lays out and judges episodes.

    The robot starts at the world's origin, facing +x. `S` is what the expert knows.
    """

    robot: ClassVar[str]
    stages: ClassVar[tuple[str, ...]]
    max_steps: ClassVar[int]
    targets: ClassVar[int]
    """How many equally likely goals a scene has: cubes to name, or answers to remember."""
    wordings: ClassVar[tuple[str, ...]]
    rewordings: ClassVar[tuple[str, ...]]
    """For evaluation only. No demonstration uses them."""
    mistakes: ClassVar[Mapping[str, tuple[float, int, int]]]
    """For each kind of burst: its probability, and its fewest and most steps."""
    opening_detour: ClassVar[tuple[int, int] | None] = None
    """The fewest and most steps of a detour with which a demonstration may begin."""
    guess: ClassVar[tuple[int, int] | None] = None
    """The same for a guess, which may begin when the expert starts `deciding`."""

    def __init__(self, spec: mujoco.MjSpec) -> None:
        self._furnish(spec)
        self.model = spec.compile()
        self.data = mujoco.MjData(self.model)
        self.target = 0
        self.subjects: Mapping[str, str] = {}
        """What fills the fields of a wording in this episode."""
        self._progress = Progress()

    @abstractmethod
    def _furnish(self, spec: mujoco.MjSpec) -> None:
        """Add the props."""

    @abstractmethod
    def _lay_out(self, rng: np.random.Generator) -> None:
        """Place the props and forget the last episode. The target is not drawn yet."""

    @abstractmethod
    def _set_target(self) -> None:
        """Show or name `target`."""

    @abstractmethod
    def _judge(self, done: int) -> Progress:
        """The progress now, given that `done` stages were complete before."""

    @abstractmethod
    def situation(self) -> S:
        """The true state, for experts and never for policies."""

    @abstractmethod
    def solve(self, now: S, command: Floats) -> Move:
        """The expert's move, given the last executed action (channels,)."""

    @abstractmethod
    def blunder(self, burst: Burst, now: S, command: Floats) -> Blunder:
        """What `burst` does in place of `solve`."""

    def carry_astray(self, now: S, command: Floats) -> Move | None:
        """The move that carries what is in hand to a wrong place, if there is one."""
        return None

    def deciding(self, now: S) -> bool:
        """Whether the expert's move depends on something that it must remember."""
        return False

    def update(self) -> None:
        """Let props such as buttons react. The world calls it as time passes."""

    def reset(self, rng: np.random.Generator, target: int | None) -> str:
        """Draw a scene, and return the instruction for `target` (None draws that too)."""
        if target not in (None, *range(self.targets)):
            valid = ", ".join(map(str, range(self.targets)))
            raise AbotError(f"No target {target!r}. Valid targets: {valid}.")
        self._lay_out(rng)
        wording = str(rng.choice(self.wordings))
        self.target = int(rng.integers(self.targets)) if target is None else target
        self._set_target()
        self._progress = Progress()
        return wording.format_map(self.subjects)

    def progress(self) -> Progress:
        """Judge the present state. Stages are only seen if this is called while they hold."""
        if not (self._progress.success or self._progress.failed):
            self._progress = self._judge(self._progress.stages_done)
        return self._progress

    def _locate(self, *bodies: str) -> Floats:
        """Positions (bodies, 3) in the `arm_base` frame."""
        arm = self.data.body("arm_base")
        points = np.array([self.data.body(name).xpos for name in bodies])
        located: Floats = (points - arm.xpos) @ arm.xmat.reshape(3, 3)
        return located

    def _finger(self) -> float:
        return float(self.data.joint("gripper").qpos[0])

    def _place(self, name: str, xy: Floats, z: float, yaw: float) -> None:
        """Put a prop at a pose in the world frame."""
        position, turn = (*xy, z), (math.cos(yaw / 2), 0, 0, math.sin(yaw / 2))
        if (index := self.model.body(name).mocapid[0]) < 0:
            self.data.joint(name).qpos = (*position, *turn)
        else:
            self.data.mocap_pos[index], self.data.mocap_quat[index] = position, turn


def towards(bearing: float) -> Floats:
    """The horizontal unit vector (2,) at `bearing` rad to the left of +x."""
    return np.array([math.cos(bearing), math.sin(bearing)])
