"""Limits and checks each plan, and joins the plans into one smooth motion that ends at rest."""

from dataclasses import dataclass, replace

import numpy as np

from abot_core.embodiment import Floats
from abot_core.errors import AbotError
from abot_core.grid import SECOND, Grid
from abot_core.guard import Guard
from abot_core.limits import limit_speed
from abot_core.motion import Motion
from abot_core.robot import Robot
from abot_core.timeline import Plan
from robot_drivers.arm_command import LEAD, ArmCommand
from robot_drivers.arm_feedback import ArmFeedback

_STILL = 1e-9
_CHANGED = 1e-3
"""The share of a step at full speed by which a limit must change a row to be counted."""
_SAME_TIME = 1000


@dataclass(frozen=True)
class _Step:
    """Where the joints (joints,) are sent by the end of a step, and their mean velocity in it."""

    position: Floats
    velocity: Floats
    blend: int = 0
    """Nanoseconds before and after the step's start in which the velocity changes."""
    limited: bool = False


class ArmControl(ArmCommand):
    """Steps are straight lines, joined by parabolas, so the limits hold at every instant.

    Times are ROS time in ns. Each method that returns a motion has replaced the previous one.
    """

    def __init__(self, robot: Robot, guard: Guard, feedback: ArmFeedback) -> None:
        super().__init__(robot, guard, feedback)
        self._robot, self._grid = robot, Grid(robot.rate)
        self._base_dim = robot.embodiment.base_dim
        self._half_step = int(self._grid.dt * SECOND / 2)
        self._steps: dict[int, _Step] = {}

    def commanded(self, step: int) -> tuple[Floats, bool]:
        """Where the joints are sent by the end of `step`, and whether a limit changed that row."""
        state = self._during(step)
        return state.position, state.limited

    def follow(self, plan: Plan, now: int) -> tuple[Plan, Motion] | None:
        """The rows that can still be run, after limits, and their motion. Raises if unsafe."""
        if missed := self.missed(now):
            raise AbotError(missed)
        first = max(plan.start, self._grid.index(now + LEAD) + 1)
        for start in range(first, min(first + 2, plan.end)):
            rows = np.array(plan.actions[start - plan.start :], np.float64)
            before = self._during(start - 1)
            steps = self._limited(before, rows)
            room = self._grid.stamp(start) - now - LEAD
            if max(self._shortest_blend(before, steps[0]), self._during(start).blend) <= room:
                break
        else:
            return None
        if not plan.rests and len(steps) > len(rows):
            # Braking starts as late as it can, which leaves the next plan the most time.
            shortest = self._shortest_blend(*steps[len(rows) - 1 : len(rows) + 1])
            steps[len(rows)] = replace(steps[len(rows)], blend=shortest)
        steps[0] = replace(steps[0], blend=min(steps[0].blend, room))
        path = np.array([step.position for step in (before, *steps)])
        self._guard.check(path, self._feedback.by_name)
        kept = {k: self._during(k) for k in range(self._grid.index(now) - 1, start)}
        self._steps = kept | dict(enumerate(steps, start))
        rows[:, self._base_dim :] = path[1 : len(rows) + 1]
        motion = self._spline(start, before, steps)
        if self.motion and self.moving(now):
            motion = self.motion.since(now).then(motion)
        checked = replace(plan, start=start, actions=rows, committed=0)
        return checked, self.run(motion)

    def brake(self, now: int, emergency: bool = False) -> Motion | None:
        """Forget the plans, and stop."""
        self._steps = {}
        return super().brake(now, emergency)

    def _during(self, step: int) -> _Step:
        if step in self._steps:
            return self._steps[step]
        if self._steps:
            position = self._steps[(max if step > min(self._steps) else min)(self._steps)].position
        else:
            position = self._feedback.origin()
        return _Step(position, np.zeros_like(position))

    def _limited(self, state: _Step, rows: Floats) -> list[_Step]:
        """A step for each row, then steps that brake. The base's columns are limited in place."""
        limits, split, steps = self._limits, self._base_dim, []
        position, velocity = state.position, state.velocity
        targets = rows[:, split:]
        for k, row in enumerate(rows):
            position, velocity = limits.step(position, velocity, targets[k], targets[k:])
            limited = np.abs(position - targets[k]) > _CHANGED * limits.speed * limits.dt
            # A gripper is told to open or close at once, so its limits always bind.
            changed = bool((limited & ~self._feedback.is_gripper).any())
            if base := self._robot.base:
                twist = limit_speed(base, row[:split])
                changed, row[:split] = changed or bool((twist != row[:split]).any()), twist
            steps.append(_Step(position, velocity, self._half_step, changed))
        while velocity.any():
            position, velocity = limits.step(position, velocity, position, position[None])
            velocity = np.where(np.abs(velocity) > _STILL, velocity, 0.0)
            steps.append(_Step(position, velocity, self._half_step))
        return steps

    def _shortest_blend(self, before: _Step, after: _Step) -> int:
        seconds = (np.abs(after.velocity - before.velocity) / self._limits.acceleration).max() / 2
        return min(max(int(seconds * SECOND) + 1, LEAD // 2), self._half_step)

    def _spline(self, start: int, before: _Step, steps: list[_Step]) -> Motion:
        knots: list[tuple[int, Floats, Floats]] = []
        for index, step in enumerate(steps, start):
            for offset, velocity in ((-step.blend, before.velocity), (step.blend, step.velocity)):
                time = self._grid.stamp(index) + offset
                if not knots or time - knots[-1][0] > _SAME_TIME:
                    knots.append((time, before.position + velocity * offset / SECOND, velocity))
            before = step
        times, positions, velocities = map(np.array, zip(*knots, strict=True))
        return Motion(times, positions, velocities)
