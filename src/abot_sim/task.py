"""What the tasks share: the named one of two cubes goes into a container."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import mujoco
import numpy as np

from abot_core.embodiment import Floats
from abot_core.errors import AbotError
from abot_sim.props import COLOURS, CUBE_HALF, add_container, add_cube

CUBES = ("cube_0", "cube_1")


@dataclass(frozen=True)
class Progress:
    """Ordered stages completed so far. The first success or failure is final."""

    stages_done: int = 0
    success: bool = False
    failed: bool = False


@dataclass(frozen=True)
class Situation:
    """True positions (3,) in the `arm_base` frame, in metres. For experts, never for policies."""

    tool: Floats
    cube: Floats
    other: Floats
    container: Floats
    finger: float
    """Measured distance from the tool's centre to a pad."""
    gripped: bool
    """The named cube is between the pads, and they are no wider than its diagonal."""
    over_container: bool
    """The named cube is in or above the named container."""


class Task(ABC):
    """Adds its props to a robot's specification, then lays out and judges episodes."""

    robot: ClassVar[str]
    stages: ClassVar[tuple[str, ...]]
    max_steps: ClassVar[int]
    wordings: ClassVar[tuple[str, ...]]
    containers: ClassVar[tuple[str, ...]]
    """Their colours, which are also their body names."""
    container_half: ClassVar[float]
    container_height: ClassVar[float]

    def __init__(self, spec: mujoco.MjSpec) -> None:
        for name in CUBES:
            add_cube(spec, name)
        for colour in self.containers:
            add_container(spec, colour, self.container_half, self.container_height)
        self._furnish(spec)
        self.model = spec.compile()
        self.data = mujoco.MjData(self.model)
        self.cube, self.other = CUBES
        self.container = self.containers[0]
        self._progress = Progress()

    def _furnish(self, spec: mujoco.MjSpec) -> None:  # noqa: B027
        """Add any props besides the cubes and the containers."""

    @abstractmethod
    def _lay_out(self, rng: np.random.Generator) -> None:
        """Place every prop."""

    @abstractmethod
    def _arrived(self, now: Situation) -> bool:
        """Whether the first stage is complete."""

    def reset(self, rng: np.random.Generator, target: int | None) -> str:
        """Draw a scene, and return the instruction for cube `target` (None draws that too)."""
        if target not in (None, *range(len(CUBES))):
            raise AbotError(f"No target {target!r}. Valid targets: 0, 1.")
        self._lay_out(rng)
        colours = rng.permutation(["red", "green", "blue"])
        for name, colour in zip(CUBES, colours, strict=False):
            self.model.geom(name).rgba = COLOURS[colour]
        self.container = str(rng.choice(self.containers))
        wording = str(rng.choice(self.wordings))
        index = int(rng.integers(len(CUBES))) if target is None else target
        self.cube, self.other = CUBES[index], CUBES[1 - index]
        self._progress = Progress()
        return wording.format(cube=colours[index], container=self.container)

    def situation(self) -> Situation:
        """The present state."""
        arm = self.data.body("arm_base")
        names = ("tool", self.cube, self.other, self.container)
        points = np.array([self.data.body(name).xpos for name in names])
        tool, cube, other, container = (points - arm.xpos) @ arm.xmat.reshape(3, 3)
        finger = float(self.data.joint("gripper").qpos[0])
        gripped = math.dist(tool, cube) < 0.04 and 0.7 * CUBE_HALF < finger < 1.6 * CUBE_HALF
        over = self._within(self.cube, self.container, math.inf)
        return Situation(tool, cube, other, container, finger, gripped, over)

    def progress(self) -> Progress:
        """Judge the present state. Stages are only seen if this is called while they hold."""
        if self._progress.success or self._progress.failed:
            return self._progress
        now, rim = self.situation(), self.container_height
        carried = now.gripped and now.cube[2] > 2 * CUBE_HALF
        reached = (self._arrived(now), carried, now.gripped and now.over_container, False)
        done = self._progress.stages_done
        while reached[done]:
            done += 1
        inside = [name for name in self.containers if self._within(self.cube, name, rim)]
        success = self.container in inside and not now.gripped
        dropped = now.cube[2] < -CUBE_HALF and not now.over_container
        misplaced = bool(inside) and self.container not in inside and not now.gripped
        if dropped or misplaced or self._within(self.other, self.container, rim):
            self._progress = Progress(done, failed=True)
        else:
            self._progress = Progress(len(self.stages) if success else done, success)
        return self._progress

    def _within(self, cube: str, container: str, height: float) -> bool:
        box = self.data.body(container)
        x, y, z = (self.data.body(cube).xpos - box.xpos) @ box.xmat.reshape(3, 3)
        return bool(max(abs(x), abs(y)) < self.container_half and z < height)

    def _place(self, name: str, xy: Floats, z: float, yaw: float) -> None:
        """Put a prop at a pose in the world frame."""
        position, turn = (*xy, z), (math.cos(yaw / 2), 0, 0, math.sin(yaw / 2))
        if name in CUBES:
            self.data.joint(name).qpos = (*position, *turn)
        else:
            index = self.model.body(name).mocapid[0]
            self.data.mocap_pos[index], self.data.mocap_quat[index] = position, turn
