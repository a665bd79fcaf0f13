"""The distances that a robot has to keep, and how fast its joints can use them up."""

from itertools import combinations

import numpy as np
import pinocchio as pin
from numpy.typing import NDArray

from abot_core.embodiment import Floats
from abot_core.kinematics import Kinematics
from abot_core.robot import Robot

Indices = NDArray[np.intp]


class Clearances:
    """One for each pair of shapes that must not meet, and then one for each workspace wall.

    For each, `required` is its least value (m) and `faults` says what a smaller one means.
    `reach` (clearances, moving joints) bounds its change, in metres per rad or m of a joint.
    """

    def __init__(self, robot: Robot, kinematics: Kinematics) -> None:
        self._kinematics, self._model = kinematics, kinematics.model
        self._data = self._model.createData()
        pin.computeJointJacobians(self._model, self._data, pin.neutral(self._model))
        self._shapes = kinematics.urdf.shapes()
        self.faults: list[str] = []
        self._walls: list[tuple[int, int, float, float]] = []
        reach = self._add_pairs(robot)
        self._pairs = len(reach)
        reach += self._add_walls(robot)
        self.reach: Floats = np.reshape(reach, (len(reach), self._model.nv))
        self.required: Floats = robot.safety.collision_margin * (
            np.arange(len(reach)) < self._pairs
        )
        self._placed = pin.GeometryData(self._shapes)

    def measure(self, values: Floats, which: Indices) -> Floats:
        """The clearances `which` (m, negative in overlap) at `values` (moving joints,)."""
        model, data, shapes, placed = self._model, self._data, self._shapes, self._placed
        pin.updateGeometryPlacements(model, data, shapes, placed, self._kinematics.q(values))
        return np.array(
            [
                pin.computeDistance(shapes, placed, k).min_distance
                if k < self._pairs
                else self._inside(*self._walls[k - self._pairs])
                for k in which.tolist()
            ]
        )

    def _inside(self, frame: int, axis: int, sign: float, bound: float) -> float:
        place = pin.updateFramePlacement(self._model, self._data, frame).translation
        return float(sign * (place[axis] - bound))

    def _add_pairs(self, robot: Robot) -> list[Floats]:
        shapes, coupling = list(self._shapes.geometryObjects), self._kinematics.coupling
        links = [self._model.frames[shape.parentFrame].name for shape in shapes]
        allowed = {frozenset(pair) for pair in robot.safety.allowed_contacts}
        allowed |= {frozenset((a, self._kinematics.urdf.solid_parent(a) or a)) for a in links}
        chains = [self._chain(shape.parentJoint) for shape in shapes]
        levers = [self._levers(shape.parentJoint, _corners(shape)) for shape in shapes]
        grippers = [[robot.joints.index(j) for j in part.joints] for part in robot.grippers]
        reach: list[Floats] = []
        for a, b in combinations(range(len(shapes)), 2):
            between = chains[a] ^ chains[b]
            movers = set(np.flatnonzero(coupling[between].any(axis=0)))
            # What only one gripper's joints move against each other is that gripper's own parts.
            if not movers or any(movers <= set(joints) for joints in grippers):
                continue
            if frozenset((links[a], links[b])) not in allowed:
                self._shapes.addCollisionPair(pin.CollisionPair(a, b))
                reach.append((levers[a] + levers[b]) * between)
                self.faults.append(
                    f"Self-collision: '{links[a]}' and '{links[b]}' would come within "
                    f"{robot.safety.collision_margin * 1000:g} mm of each other."
                )
        return reach

    def _add_walls(self, robot: Robot) -> list[Floats]:
        reach: list[Floats] = []
        for tool, box in ((g.tool, g.workspace) for g in robot.groups if g.tool and g.workspace):
            index = self._kinematics.frame(tool)
            frame = self._model.frames[index]
            levers = self._levers(frame.parentJoint, frame.placement.translation[None])
            for sign, side, corner in ((1, "below", box.min), (-1, "above", box.max)):
                for axis, bound in enumerate(corner):
                    self._walls.append((index, axis, sign, bound))
                    reach.append(levers)
                    self.faults.append(
                        f"Workspace: '{tool}' would go {side} {'xyz'[axis]} = {bound:g} m."
                    )
        return reach

    def _chain(self, joint: int) -> NDArray[np.bool_]:
        """Which moving joints carry what is fixed to pinocchio's `joint`."""
        return np.isin(np.arange(1, self._model.njoints), list(self._model.supports[joint]))

    def _levers(self, joint: int, points: Floats) -> Floats:
        """How far the hull of `points` (n, 3), in `joint`'s frame, moves at most with each joint.

        Going towards the root, each point grows into a ball that holds all it can sweep.
        """
        levers, radii = np.zeros(self._model.nv), np.zeros(len(points))
        while joint:
            k = joint - 1
            jacobian = pin.getJointJacobian(self._model, self._data, joint, pin.LOCAL)
            slide, axis = jacobian.reshape(6, -1)[:, k].reshape(2, 3)
            if slide @ slide > axis @ axis:
                lower, upper = self._kinematics.lower[k], self._kinematics.upper[k]
                points, radii = points + slide * (lower + upper) / 2, radii + (upper - lower) / 2
                levers[k] = 1
            else:
                centres = np.outer(points @ axis, axis)
                points, radii = centres, radii + np.linalg.norm(points - centres, axis=1)
                levers[k] = radii.max()
            points = _moved(self._model.jointPlacements[joint], points)
            joint = self._model.parents[joint]
        return levers


def _corners(shape: pin.GeometryObject) -> Floats:
    """The corners (8, 3) of a box around `shape`, in its joint's frame."""
    box = shape.geometry.aabb_local
    corners = np.stack(np.meshgrid(*zip(box.min_, box.max_, strict=True)), axis=-1)
    return _moved(shape.placement, corners.reshape(8, 3))


def _moved(placement: pin.SE3, points: Floats) -> Floats:
    moved: Floats = points @ placement.rotation.T + placement.translation
    return moved
