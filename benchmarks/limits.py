"""Runs generated chunks, hostile ones among them, through the executors' checks and limits.

The controllers' set points are sampled every 5 ms, and compared with the robot file.
"""

import argparse
import json
from collections import Counter

import numpy as np

from abot_core.embodiment import Floats
from abot_core.errors import AbotError
from abot_core.grid import SECOND, Grid
from abot_core.guard import Guard
from abot_core.homing import goal_positions
from abot_core.robot import Robot, load_robot
from abot_core.timeline import Plan, Timeline
from robot_drivers.arm_command import LEAD
from robot_drivers.arm_control import ArmControl
from robot_drivers.arm_feedback import ArmFeedback
from robot_drivers.base_control import BaseControl

SAMPLE = SECOND // 200


def generate(rng: np.random.Generator, present: Floats, home: Floats) -> Floats:
    """A chunk (rows, channels): a walk, a way home, noise, steps, flips, or broken values."""
    shape = (int(rng.integers(1, 17)), len(present))
    kind = rng.integers(8)
    if kind < 2:
        return present + rng.normal(0, 0.04, shape).cumsum(0)
    if kind < 4:
        return np.tile(home, (shape[0], 1))
    chunk = present + rng.normal(0, 10.0 ** rng.uniform(-1, 1), shape)
    if kind == 5:
        chunk = chunk[0] * (-1.0) ** np.arange(shape[0])[:, None]
    if kind > 5:
        broken = [np.nan, np.inf, -np.inf, 3e38, -3e38, 1e-45]
        chunk.flat[rng.integers(chunk.size, size=2)] = rng.choice(broken)
    return chunk


def run(robot: Robot, chunks: int, seed: int) -> Counter[str]:
    """Counts of chunks by outcome, of samples, and of samples beyond each limit."""
    rng, grid, counts = np.random.default_rng(seed), Grid(robot.rate), Counter[str]()
    names, split = [joint.name for joint in robot.joints], robot.embodiment.base_dim
    low, high, speed, acceleration = np.array(
        [(joint.min, joint.max, joint.speed, joint.acceleration) for joint in robot.joints]
    ).T
    path = [home := goal_positions(robot, "home", (low + high) / 2)]
    timeline, feedback = Timeline(robot.embodiment), ArmFeedback(robot, lambda: 0.0)
    arm = ArmControl(robot, Guard(robot), feedback)
    base = robot.base and BaseControl(robot.base, robot.rate, timeline)
    now, twists, running = 100 * SECOND, [np.zeros(split)], None
    for number in range(chunks):
        feedback.measure(dict(zip(names, path[-1], strict=True)))
        if not timeline.running:
            timeline.follow(str(number))
        step = grid.index(now) - int(rng.integers(4))
        actions = generate(rng, np.r_[twists[-1], path[-1]], np.r_[twists[0], home])
        plan = Plan(timeline.task, step, step, actions.astype(np.float32), 0, rng.random() < 0.2)
        try:
            followed = timeline.admits(plan, grid.index(now)) and arm.follow(plan, now)
            if followed:
                timeline.put(followed[0])
            counts["run" if followed else "dropped"] += 1
        except AbotError as error:
            counts["stopped: " + " ".join(str(error).split(":")[0].split()[:4])] += 1
            timeline.fail(str(error))
            arm.brake(now)
        until, arrival = now + int(rng.integers(4, 160)) * SAMPLE, now + LEAD
        while now < until or (not timeline.running and arm.moving(now - SAMPLE)):
            now += SAMPLE
            running = arm.motion if now >= arrival else running
            path.append(running.at(now)[0] if running else path[-1])
            arm.fed(now)
            if base and (tick := base.grid.index(now)) != base.grid.index(now - SAMPLE):
                twist = base.tick(tick)
                twists.append(twists[0] if twist is None else twist)
    positions, dt = np.array(path), SAMPLE / SECOND
    counts["joint samples"] = len(path)
    counts["beyond position"] = int(((positions < low - 1e-7) | (positions > high + 1e-7)).sum())
    counts["beyond speed"] = int((np.abs(np.diff(path, axis=0)) / dt > speed + 1e-5).sum())
    counts["beyond acceleration"] = int(
        (np.abs(np.diff(path, 2, axis=0)) / dt**2 > acceleration + 1e-2).sum()
    )
    if base and (limits := robot.base):
        sent, change = np.array(twists), np.diff(twists, axis=0) / base.grid.dt
        excess = [
            np.linalg.norm(sent[:, :-1], axis=1) - limits.speed,
            -sent[:, 0] - (limits.reverse_speed or limits.speed),
            np.abs(sent[:, -1]) - limits.turn_rate,
            np.linalg.norm(change[:, :-1], axis=1) - limits.acceleration,
            np.abs(change[:, -1]) - limits.turn_acceleration,
        ]
        counts["twists"] = len(sent)
        counts["twists beyond limits"] = int((~(np.concatenate(excess) <= 1e-9)).sum())
    counts["not finite"] = int((~np.isfinite(positions)).sum())
    return counts


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--robot", default="sim_mobile")
    parser.add_argument("--chunks", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=100_000)
    options = parser.parse_args()
    print(json.dumps(run(load_robot(options.robot), options.chunks, options.seed)))
