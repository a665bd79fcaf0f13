"""Where a robot's links are, from its URDF."""

from collections.abc import Mapping

import numpy as np
import pinocchio as pin

from abot_core.embodiment import Floats
from abot_core.errors import AbotError
from abot_core.robot import Joint, Robot
from abot_core.urdf import Urdf


class Kinematics:
    """Forward kinematics. It refuses a robot file that disagrees with its URDF. Not thread safe.

    `names` are the URDF's moving joints, in the order of pinocchio's velocities. `coupling`
    (names, joints) is how far each of them moves with each joint of the robot file.
    """

    def __init__(self, robot: Robot) -> None:
        self.urdf = Urdf(robot.urdf)
        self.model: pin.Model = self.urdf.model
        self.names: list[str] = list(self.model.names)[1:]
        self._data = self.model.createData()
        self._zero = pin.neutral(self.model)
        self.lower, self.upper = np.full((2, len(self.names)), [[-np.inf], [np.inf]])
        for k, joint in enumerate(list(self.model.joints)[1:]):
            if joint.nq == 1:
                self.lower[k] = self.model.lowerPositionLimit[joint.idx_q]
                self.upper[k] = self.model.upperPositionLimit[joint.idx_q]
        for joint in robot.joints:
            self._require_fit(joint)
        tools = [group.tool for group in robot.groups if group.tool]
        for link in (*tools, *(link for pair in robot.safety.allowed_contacts for link in pair)):
            self.urdf.require_link(link)

        commanded = [joint.name for joint in robot.joints]
        self._follow = np.zeros((len(self.names), len(self.names)))
        self._offset = np.zeros(len(self.names))
        for k, name in enumerate(self.names):
            leader, multiplier, self._offset[k] = self._leader(name, commanded)
            self._follow[k, self.names.index(leader)] = multiplier
        self.coupling: Floats = self._follow[:, [self.names.index(name) for name in commanded]]
        self._free = {name: k for k, name in enumerate(self.names) if name not in commanded}
        self._rest = np.clip(0, self.lower, self.upper) * [n in self._free for n in self.names]

    def values(self, positions: Floats, others: Mapping[str, float] | None = None) -> Floats:
        """The positions (..., names) of every moving joint, given the robot file's (..., joints).

        A mimic joint follows its leader. Any other joint that the file does not command is where
        `others` has it, or else as near zero as its limits allow.
        """
        rest = self._rest.copy()
        for name, value in (others or {}).items():
            if name in self._free:
                if not np.isfinite(value):
                    raise AbotError(f"The position of joint '{name}' is not finite.")
                rest[self._free[name]] = value
        values: Floats = positions @ self.coupling.T + (self._follow @ rest + self._offset)
        return values

    def q(self, values: Floats) -> Floats:
        """Pinocchio's configuration for `values` (names,): a continuous joint takes two numbers."""
        q: Floats = pin.integrate(self.model, self._zero, values)
        return q

    def configuration(self, positions: Floats, others: Mapping[str, float] | None = None) -> Floats:
        """Pinocchio's configuration for `positions` (joints,), in the robot file's order."""
        return self.q(self.values(positions, others))

    def frame(self, link: str) -> int:
        """Pinocchio's frame index for a link."""
        self.urdf.require_link(link)
        return int(self.model.getFrameId(link, pin.BODY))

    def pose(
        self, positions: Floats, link: str, others: Mapping[str, float] | None = None
    ) -> pin.SE3:
        """Where `link` is at `positions` (joints,), in the frame of the URDF's root link."""
        pin.forwardKinematics(self.model, self._data, self.configuration(positions, others))
        return pin.updateFramePlacement(self.model, self._data, self.frame(link)).copy()

    def _leader(self, name: str, commanded: list[str]) -> tuple[str, float, float]:
        """The joint that `name` mimics in the end, with the multiplier and the offset."""
        leader, multiplier, offset = name, 1.0, 0.0
        for _ in self.names:
            mimic = self.urdf.joints[leader].find("mimic")
            if mimic is None or leader in commanded:
                return leader, multiplier, offset
            offset += multiplier * float(mimic.get("offset", 0))
            multiplier *= float(mimic.get("multiplier", 1))
            leader = mimic.attrib["joint"]
            self._require_joint(leader)
        raise AbotError(f"{self.urdf.path}: the joints that '{name}' mimics form a loop.")

    def _require_joint(self, name: str) -> None:
        if name not in self.names:
            raise AbotError(
                f"{self.urdf.path} has no moving joint '{name}' (valid: {', '.join(self.names)})."
            )

    def _require_fit(self, joint: Joint) -> None:
        self._require_joint(joint.name)
        k, kind = self.names.index(joint.name), self.urdf.joints[joint.name].get("type")
        unit = "m" if kind == "prismatic" else "rad"
        where = f"Joint '{joint.name}' in {self.urdf.path}"
        if joint.unit != unit:
            raise AbotError(f"{where} is {kind}: give it `unit: {unit}` in the robot file.")
        if joint.min < self.lower[k] or joint.max > self.upper[k]:
            raise AbotError(
                f"{where} goes from {self.lower[k]} to {self.upper[k]} {unit}. "
                f"The robot file's {joint.min} to {joint.max} is wider."
            )
        # CAD exporters write a velocity of 0 when nobody gave one.
        if 0 < (speed := self.model.velocityLimit[k]) < joint.speed:
            raise AbotError(
                f"{where} moves at up to {speed} {unit}/s. "
                f"The robot file's speed of {joint.speed} is higher."
            )
