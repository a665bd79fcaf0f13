"""The simulated controllers, and that the executors move the robot as the evaluation does."""

from types import SimpleNamespace as Message

import numpy as np
import pytest

from abot_core.errors import AbotError
from abot_core.grid import SECOND, Grid
from abot_core.timeline import Timeline
from abot_sim.env import Env
from abot_sim.world import World
from robot_drivers.arm_control import ArmControl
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
    drive = DriveController()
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
    actions = hold + np.random.default_rng(0).normal(0, 0.3, (28, len(hold))).astype(np.float32)
    actions[:2] = hold
    timeline, grid = Timeline(robot.embodiment, lambda: 0.0), Grid(robot.rate)
    base = BaseControl(robot.base, robot.rate, timeline)
    arm = ArmControl(robot, timeline, lambda: 0.0)
    arm.measure(dict(zip(*sim.world.joint_states()[:2], strict=True)))
    timeline.follow("task")
    sim.run_to(5 * first)
    for step in range(first, first + 24):
        if step % 4 == 0:
            rows = actions[step - first :][:8].ravel()
            timeline.offer("task", step, robot.embodiment.channel_names, rows, step)
            plan = arm.replan(step).positions
            for group in robot.groups + robot.grippers:
                names = [joint.name for joint in group.joints]
                rows = plan[:, [arm.names.index(name) for name in names]]
                message = trajectory(grid.stamp(step), names, rows, np.arange(1, 30) / 10)
                sim.controllers[group.topic].accept(message, grid.stamp(step))
        for tick in range(5 * step, 5 * step + 5):
            now = base.grid.stamp(tick)
            sim.drive.accept(twist(now, *base.tick(tick)), now)
            sim.run_to(tick + 1)
        executed = env.step(actions[step - first])[1]
        np.testing.assert_allclose([*base.wanted, *arm.commanded(step)], executed, atol=1e-5)
    np.testing.assert_allclose(sim.world.data.qpos, env.world.data.qpos, atol=1e-3)
    env.close()
