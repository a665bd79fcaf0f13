"""A checked move to one of the robot file's named poses."""

from collections.abc import Iterator, Mapping
from contextlib import suppress

import numpy as np
from ruckig import InputParameter, Ruckig, Trajectory

from abot_core.embodiment import Floats
from abot_core.errors import AbotError
from abot_core.grid import SECOND
from abot_core.guard import Guard, TightStartError
from abot_core.motion import Motion
from abot_core.robot import Robot

_RAMP = 0.2
"""Seconds in which the acceleration builds up."""
_SHORTEST = 0.01
"""Seconds between knots, below which a controller would gain nothing from them."""
_ESCAPES = (0.05, -0.05, 0.1, -0.1, 0.2, -0.2)
"""The shares of its range by which one joint may move first, to leave a tight start."""
_HEADROOM = 0.99
"""Keeps rounding from lifting a spline over a limit."""


def goal_positions(robot: Robot, pose_name: str, start: Floats) -> Floats:
    """The positions (joints,) of a named pose. A joint that it leaves out stays at `start`."""
    if pose_name not in robot.poses:
        raise AbotError(
            f"'{robot.name}' has no pose '{pose_name}' (valid: {', '.join(robot.poses) or 'none'})."
        )
    pose = robot.poses[pose_name]
    return np.array(
        [pose.get(j.name, float(at)) for j, at in zip(robot.joints, start, strict=True)]
    )


def plan_homing(
    robot: Robot,
    guard: Guard,
    start: Floats,
    goal: Floats,
    others: Mapping[str, float] | None = None,
) -> Motion:
    """A straight joint-space move from rest at `start` to rest at `goal`, both (joints,).

    Times are in ns from 0. It keeps to `robot.homing.speed` of the limits, and raises an AbotError
    if the guard finds the way blocked. `others` is as for `Guard.check`. If the line would make a
    start that is too tight any tighter, as on a folded arm, one joint first moves to open it.
    """
    try:
        return plan_through(robot, guard, np.array([start, goal], dtype=np.float64), others)
    except TightStartError:
        for via in _escapes(robot, start):
            with suppress(AbotError):
                guard.check(np.array([via, goal]), others)  # It may not use the start's allowance.
                return plan_through(robot, guard, np.array([start, via, goal]), others)
        raise


def _escapes(robot: Robot, start: Floats) -> Iterator[Floats]:
    """Positions (joints,) that differ from `start` in one joint of a group, the nearest first."""
    joints = [joint for group in robot.groups for joint in group.joints]
    for share in _ESCAPES:
        for k, joint in enumerate(joints):
            via = np.array(start, dtype=np.float64)
            via[k] += share * (joint.max - joint.min)
            if joint.min <= via[k] <= joint.max:
                yield via


def plan_through(
    robot: Robot, guard: Guard, path: Floats, others: Mapping[str, float] | None = None
) -> Motion:
    """As `plan_homing`, along the lines of `path` (points, joints), with a stop at each point."""
    for joint, positions in zip(robot.joints, path.T, strict=True):
        # A joint that starts out of range may stay there or come back.
        low, high = min(joint.min, positions[0]), max(joint.max, positions[0])
        if positions.min() < low or positions.max() > high:
            raise AbotError(f"The move takes '{joint.name}' outside {joint.min} to {joint.max}.")
    # Doubled, because the move stops at each corner and does not round it.
    guard.check(np.repeat(path, 2, axis=0), others)
    motion = Motion.rest(0, path[0])
    for goal in path[1:]:
        if (goal != motion.positions[-1]).any():
            motion = motion.then(_line(robot, motion.end, motion.positions[-1], goal))
    return motion


def _line(robot: Robot, time: int, start: Floats, goal: Floats) -> Motion:
    """One profile drives every joint, so that the move stays on the line that was checked."""
    limits = np.array([(joint.speed, joint.acceleration) for joint in robot.joints])
    way = goal - start
    # Seconds, and their square, that the slowest joint needs. The floor keeps tiny moves solvable.
    need = np.maximum((np.abs(way)[:, None] / limits).max(axis=0), _SHORTEST)
    speed, acceleration = _HEADROOM * robot.homing.speed / need
    wish, profile = InputParameter(1), Trajectory(1)
    wish.current_position, wish.target_position = [0.0], [1.0]
    wish.max_velocity, wish.max_acceleration = [speed], [acceleration]
    wish.max_jerk = [acceleration / _RAMP]
    Ruckig(1).calculate(wish, profile)

    # The jerk is constant in each phase, so cubic splines between their ends are the profile.
    ends = np.cumsum([0, *profile.profiles[0][0].t])
    times = np.round(ends[np.diff(ends, append=np.inf) > _SHORTEST / 100] * SECOND).astype(np.int64)
    share, rate = np.array([profile.at_time(t / SECOND)[:2] for t in times]).swapaxes(0, 1)
    positions, velocities = start + share * way, rate * way
    positions[-1], velocities[-1] = goal, 0
    return Motion(time + times, positions, velocities)
