"""Turns controller inputs into a robot's actions, and the actions that were sent back."""

from collections import deque
from collections.abc import Sequence

import numpy as np

from abot_core.embodiment import Floats
from abot_core.end_effector import inputs
from abot_core.end_effector.ik import Arm
from abot_core.end_effector.inputs import DRIVES, GRIPPER, HAND, MODE, TORSO, Spring
from abot_core.end_effector.layout import EndEffector
from abot_core.end_effector.parts import find, indices
from abot_core.errors import AbotError
from abot_core.robot import Robot

_WHEELS = dict(zip(inputs.BASE, ("base.linear_x", "base.linear_y", "base.angular_z"), strict=True))
_STILL = 1e-6
"""The input, or the share of a gripper's range, below which there is only rounding."""


class Translator:
    """For inputs named `channels`. Call `start`, then `forward` a chunk and `back` a step."""

    def __init__(self, channels: Sequence[str], robot: Robot, section: EndEffector) -> None:
        self._column = {name: k for k, name in enumerate(channels)}
        self._hand, self._mobile = [self._column[name] for name in HAND], MODE in channels
        self._base, self._dt = robot.embodiment.base_dim, 1 / robot.rate
        self._spring, self._joints = Spring(self._dt), robot.joints
        group = find("group", section.group, {group.name: group for group in robot.groups})
        if group.tool is None:
            raise AbotError(f"The group '{group.name}' needs a `tool`: the link that is moved.")
        self._arm_joints = indices(robot, group)
        self._arm = Arm(robot, self._arm_joints, group.tool)
        gripper = find("gripper", section.gripper, {part.name: part for part in robot.grippers})
        self._fingers = indices(robot, gripper)
        self._range = np.array([(joint.min, joint.max) for joint in gripper.joints]).T
        self._closing = (self._range[1] - self._range[0]) * (1 if section.closed == "max" else -1)
        self._wheels: dict[str, int] = {}
        if self._mobile:
            if robot.base is None:
                raise AbotError(f"The checkpoint drives a base, and '{robot.name}' has none.")
            names = robot.embodiment.channel_names
            self._wheels = {name: names.index(own) for name, own in _WHEELS.items() if own in names}
            lifts = {g.name: g for g in robot.groups if g != group and len(g.joints) == 1}
            (self._torso,) = indices(robot, find("torso", section.torso, lifts))

    def start(self, state: Floats, in_force: Floats) -> None:
        """Begin an episode at the measured `state` and the command `in_force` (robot channels,)."""
        self._posture, self._sent = state[self._base :], in_force[self._base :]
        self._grip = -1.0
        self._plan: deque[tuple[Floats, Floats, Floats]] = deque()

    def forward(self, chunk: Floats, state: Floats) -> Floats:
        """Actions (steps, robot channels) for finite inputs, from rest at the measured `state`."""
        # A finger that holds something is measured short of its target.
        start = state[self._base :].copy()
        start[self._fingers] = self._sent[self._fingers]
        actions = np.zeros((len(chunk), len(state)))
        joints = actions[:, self._base :]
        joints[:] = self._sent
        adding = np.zeros(len(chunk))
        if self._mobile:
            adding[chunk[:, self._column[MODE]] >= inputs.SWITCH] = 1
        moves = self._spring.moves(chunk[:, self._hand], adding)
        joints[:, self._arm_joints] = self._arm.follow(start, moves, self._posture)
        before = start
        for action, row, after in zip(actions, chunk, joints, strict=True):
            grip = self._closes(row) * self._closing * self._dt / inputs.GRIP_SECONDS
            after[self._fingers] = np.clip(before[self._fingers] + grip, *self._range)
            for name, k in self._wheels.items():
                action[k] = DRIVES[name].velocity(row[self._column[name]])
            if self._mobile:
                torso, speed = self._joints[self._torso], DRIVES[TORSO].velocity
                rise = np.clip(speed(row[self._column[TORSO]]), -torso.speed, torso.speed)
                height = before[self._torso] + rise * self._dt
                after[self._torso] = np.clip(height, torso.min, torso.max)
            before = after
        grips = np.diff(np.vstack([start, joints])[:, self._fingers], axis=0)
        self._plan, self._origin = deque(zip(chunk, moves, grips, strict=True)), start
        return actions

    def back(self, executed: Floats) -> Floats:
        """The inputs (channels,) that stand for the next action (robot channels,) that was sent."""
        if not self._plan:
            raise AbotError("An action was executed that was not planned: call act before observe.")
        own, move, grip = self._plan.popleft()
        before, after, row = self._origin, executed[self._base :], own.copy()
        self._origin = self._sent = after
        moved, steady = self._arm.move(before, after), self._spring.steady
        row[self._hand] = _as_sent(own[self._hand], move / steady, moved / steady)
        if self._mobile:
            speeds = dict.fromkeys(_WHEELS, 0.0) | {n: executed[k] for n, k in self._wheels.items()}
            speeds[TORSO] = (after - before)[self._torso] / self._dt
            for name, speed in speeds.items():
                k = self._column[name]
                row[k] = DRIVES[name].input(speed) * max(1, abs(own[k]))
        closed = float(np.mean((after - before)[self._fingers] / self._closing))
        if abs(closed) > _STILL:
            self._grip = float(np.sign(closed))
        elif np.abs(grip / self._closing).max() <= _STILL:
            self._grip = self._closes(own)
        if self._grip != self._closes(own):
            row[self._column[GRIPPER]] = self._grip
        return row

    def _closes(self, row: Floats) -> float:
        """1 to close, -1 to open. LIBERO goes by the sign alone, so 0 holds."""
        value = row[self._column[GRIPPER]]
        return (1.0 if value >= inputs.SWITCH else -1.0) if self._mobile else float(np.sign(value))


def _as_sent(own: Floats, wished: Floats, moved: Floats) -> Floats:
    """The tool's inputs (6,), given the moves that `own` asked for and got, in steady inputs.

    `own` counts by the share of its move that was made. Any other motion adds a steady input.
    """
    share = np.clip((moved @ wished + _STILL) / (wished @ wished + _STILL), 0, 1)
    bound = np.maximum(np.abs(own), 1)
    sent: Floats = np.clip(share * own + moved - share * wished, -bound, bound)
    return sent
