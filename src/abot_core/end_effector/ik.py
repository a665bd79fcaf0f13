"""Joint positions that take a tool along a series of small moves."""

import numpy as np
import pinocchio as pin

from abot_core.embodiment import Floats
from abot_core.kinematics import Kinematics
from abot_core.robot import Robot

_WEIGHTS = np.repeat([1.0, 0.3], 3)
"""A radian of error counts as 0.3 m."""
_DAMPING = 0.5
"""Metres. Damping grows with the error, so a stretched arm settles and a free one is exact."""
_LEASH = 0.005
"""Metres of error at which the target waits for a tool that cannot follow it."""
_POSTURE = 1.0
"""Per second: how fast spare joints return to the posture."""
_SINGULAR = 0.02
"""Metres per radian. A direction that moves the tool less than this counts as spare."""
_ITERATIONS, _TOLERANCE = 8, 1e-7


def move_between(start: pin.SE3, end: pin.SE3) -> Floats:
    """The translation (m) and rotation vector (rad), as (6,), along the root link's axes."""
    rotation = pin.log3(end.rotation @ start.rotation.T)
    return np.concatenate([end.translation - start.translation, rotation])


def _moved(pose: pin.SE3, move: Floats) -> pin.SE3:
    return pin.SE3(pin.exp3(move[3:]) @ pose.rotation, pose.translation + move[:3])


def _damped(jacobian: Floats, error: Floats, damping: float) -> Floats:
    step: Floats = jacobian.T @ np.linalg.solve(jacobian @ jacobian.T + damping * np.eye(6), error)
    return step


class Arm:
    """Damped least squares for the joints at `indices` of the robot file. The others stay put."""

    def __init__(self, robot: Robot, indices: list[int], tool: str) -> None:
        self._kinematics, self._indices, self._tool = Kinematics(robot), indices, tool
        self._data = self._kinematics.model.createData()
        joints = [robot.joints[k] for k in indices]
        self._min, self._max = np.array([(joint.min, joint.max) for joint in joints]).T
        self._stride = np.array([joint.speed for joint in joints]) / robot.rate
        self._pull = min(_POSTURE / robot.rate, 1)

    def pose(self, positions: Floats) -> pin.SE3:
        """The tool's pose at `positions` (all joints,)."""
        return self._kinematics.pose(positions, self._tool)

    def move(self, start: Floats, end: Floats) -> Floats:
        """The tool's move (6,) that the arm alone causes between two positions (all joints,)."""
        moved = start.copy()
        moved[self._indices] = end[self._indices]
        return move_between(self.pose(start), self.pose(moved))

    def follow(self, start: Floats, moves: Floats, posture: Floats) -> Floats:
        """The arm's positions (steps, arm joints) after each of `moves` (steps, 6).

        `start` and `posture` are (all joints,). Every step is within range and speed.
        """
        positions, path = start.copy(), np.zeros((len(moves), len(self._indices)))
        target = self.pose(positions)
        for k, move in enumerate(moves):
            wanted, before = _moved(target, move), positions[self._indices]
            step = self._solve(positions.copy(), wanted, posture) - before
            step /= max(1, np.max(np.abs(step) / self._stride))
            positions[self._indices] = path[k] = np.clip(before + step, self._min, self._max)
            # The target stays on its path, so a stretched arm does not slide along its reach.
            excess = np.linalg.norm(_WEIGHTS * move_between(self.pose(positions), wanted)) - _LEASH
            lost = np.clip(excess / max(np.linalg.norm(_WEIGHTS * move), _TOLERANCE), 0, 1)
            target = _moved(target, (1 - lost) * move)
        return path

    def _solve(self, positions: Floats, target: pin.SE3, posture: Floats) -> Floats:
        arm, jacobian = self._indices, self._jacobian(positions)
        pull = self._pull * (posture - positions)[arm]
        spare = pull - _damped(jacobian, jacobian @ pull, _SINGULAR**2)
        positions[arm] = np.clip(positions[arm] + spare, self._min, self._max)
        for _ in range(_ITERATIONS):
            error = _WEIGHTS * move_between(self.pose(positions), target)
            if np.linalg.norm(error) < _TOLERANCE:
                break
            positions[arm] += self._step(self._jacobian(positions), error, positions[arm])
        return positions[arm]

    def _step(self, jacobian: Floats, error: Floats, at: Floats) -> Floats:
        """A joint that would leave its range stops at its end, and the others solve again."""
        step, free = np.zeros(len(at)), np.ones(len(at), bool)
        damping = _DAMPING * float(np.linalg.norm(error))
        while True:
            left = error - jacobian[:, ~free] @ step[~free]
            step[free] = _damped(jacobian[:, free], left, damping)
            bounded = np.clip(step, self._min - at, self._max - at)
            if not (stopped := free & (bounded != step)).any():
                return step
            step, free = bounded, free & ~stopped

    def _jacobian(self, positions: Floats) -> Floats:
        kinematics = self._kinematics
        q, frame = kinematics.configuration(positions), kinematics.frame(self._tool)
        full = pin.computeFrameJacobian(
            kinematics.model, self._data, q, frame, pin.LOCAL_WORLD_ALIGNED
        ).reshape(6, -1)
        weighted: Floats = _WEIGHTS[:, None] * full @ kinematics.coupling[:, self._indices]
        return weighted
