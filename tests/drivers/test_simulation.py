"""The simulated controllers, and that the executors move the robot as the evaluation does."""

from types import SimpleNamespace as Message

import numpy as np
import pytest

from abot_core.errors import AbotError
from abot_core.grid import SECOND, Grid
from abot_core.guard import Guard
from abot_core.timeline import Plan, Timeline
from abot_sim.env import Env
from abot_sim.world import World
from robot_drivers.arm_control import ArmControl
from robot_drivers.arm_feedback import ArmFeedback
from robot_drivers.base_control import BaseControl
from robot_drivers.sim_controllers import DriveController, TrajectoryController
from robot_drivers.simulation import Simulation

NOW = 100 * SECOND


def time(nanoseconds):
    return Message(sec=nanoseconds // SECOND, nanosec=nanoseconds % SECOND)


def twist(stamp, linear, angular):
    velocity = Message(linear=Message(x=linear), angular=Message(z=angular))
    return Message(header=Message(stamp=time(stamp)), twist=velocity)


def trajectory(stamp=0, names="ab", rows=((1, 2), (3, 4)), seconds=(1, 2), velocities=()):
    points = [
        Message(positions=row, velocities=velocities, time_from_start=time(round(t * SECOND)))
        for row, t in zip(rows, seconds, strict=False)
    ]
    return Message(header=Message(stamp=time(stamp)), joint_names=list(names), points=points)


def test_the_drive_stops_when_commands_stop():
    drive = DriveController(0.5)
    drive.accept(twist(NOW, 0.3, 1.0), NOW)
    assert drive.twist(NOW + SECOND // 4) == (0.3, 1.0)
    assert drive.twist(NOW + SECOND) == (0, 0)


def test_a_trajectory_goes_by_name_and_is_held_at_its_end():
    controller = TrajectoryController({"b": 0.0, "a": 0.0})
    controller.accept(trajectory(), NOW)
    assert controller.targets(NOW + SECOND // 2) == pytest.approx({"a": 0.5, "b": 1})
    assert controller.targets(NOW + 9 * SECOND) == {"a": 3, "b": 4}


@pytest.mark.parametrize(
    "fault",
    [
        {"rows": ()},
        {"names": "a"},
        {"names": "ac"},
        {"rows": [(1,)]},
        {"seconds": (1, 1)},
        {"stamp": NOW - 3 * SECOND},
        {"velocities": (0, 1e-3)},
    ],
)
def test_what_the_real_controller_refuses_is_refused(fault):
    controller = TrajectoryController({"a": 0.0, "b": 0.0})
    with pytest.raises(AbotError):
        controller.accept(trajectory(**fault), NOW)
    assert controller.targets(NOW + SECOND) == {"a": 0, "b": 0}


def test_the_executors_move_the_robot_as_the_offline_evaluation_does():
    env, sim = Env("fetch"), Simulation(World("fetch"), seed=3)
    robot, first = sim.world.robot, 1000
    hold = robot.embodiment.hold(env.reset(3)[0].state)
    noise = np.random.default_rng(0).normal(0, 1, (28, len(hold))).astype(np.float32)
    actions = hold + noise * ([0.3] * 2 + [0.06] * 7)
    actions[:2] = hold
    timeline, grid = Timeline(robot.embodiment), Grid(robot.rate)
    base = BaseControl(robot.base, robot.rate, timeline)
    feedback = ArmFeedback(robot, lambda: 0.0)
    arm = ArmControl(robot, Guard(robot), feedback)
    feedback.measure(dict(zip(*sim.world.joint_states()[:2], strict=True)))
    timeline.follow("task")
    sim.run_to(5 * first)
    for step in range(first, first + 24):
        if step % 4 == 0:
            plan = Plan("task", step, step, actions[step - first :][:8])
            checked, motion = arm.follow(plan, grid.stamp(step))
            timeline.put(checked)
            for part, columns in zip(robot.parts, (slice(6), slice(6, 7)), strict=True):
                names = [joint.name for joint in part.joints]
                message = trajectory(1, names, motion.positions[:, columns], motion.times / SECOND)
                for point, velocities in zip(message.points, motion.velocities, strict=True):
                    point.velocities = velocities[columns].tolist()
                sim.controllers[part.topic].accept(message, grid.stamp(step))
        for tick in range(5 * step, 5 * step + 5):
            now, sent = base.grid.stamp(tick), base.tick(tick)
            sim.drive.accept(twist(now, *((0, 0) if sent is None else sent)), now)
            sim.run_to(tick + 1)
        executed = env.step(actions[step - first])[1]
        np.testing.assert_allclose([*base.wanted, *arm.commanded(step)[0]], executed, atol=1e-5)
    # The executor rounds the corners between steps, by at most acceleration * dt^2 / 8.
    np.testing.assert_allclose(sim.world.data.qpos, env.world.data.qpos, atol=15 * 0.1**2 / 8)
    np.testing.assert_allclose(sim.world.odometry()[:3], env.world.odometry()[:3], atol=1e-3)
    env.close()
