"""JointOutputs in this process, against controllers that refuse, abort or never answer."""

import gc
import time
from contextlib import ExitStack, closing

import numpy as np
import pytest
from scripted.probe import PATIENCE

from abot_cli.interfaces import provide_interfaces
from abot_cli.network import private_network
from abot_core.errors import AbotError
from abot_core.grid import SECOND, Grid
from abot_core.motion import Motion
from abot_core.robot import load_robot


class Bench:
    """Outputs for the shipped file `name`, beside the stand-in `driver`."""

    def __init__(self, stack, name, driver=None, **changes):
        provide_interfaces(load_robot("fr3"))
        from stand_ins import robots

        from abot_policy.task_client import TaskClient
        from robot_drivers.joint_outputs import JointOutputs

        stack.enter_context(private_network())
        self.client = stack.enter_context(closing(TaskClient()))
        self.node = node = self.client.node
        self.hardware = getattr(robots, driver or name)(node)
        node.robot = load_robot(name).model_copy(update=changes)
        node.resources, node.awake = stack, time.monotonic
        node.now, node.advertise, node.ticks = self.hardware.now, node.create_publisher, Grid(50)
        self.failures, self.measured = [], {}
        self.outputs = JointOutputs(node, self.failures.append, self.measured)

    def until(self, done):
        def ticked():
            self.measured |= {name: axis.position for name, axis in self.hardware.axes.items()}
            self.outputs.tick(self.node.now())
            return done()

        assert self.client.wait(ticked, PATIENCE)

    def ready(self):
        self.until(lambda: not self.outputs.problem())
        return self

    def move(self, seconds, **goals):
        """Send a motion from the joints' commands, by name, to `goals`."""
        start = {j.name: self.hardware.axes[j.name].command for j in self.node.robot.joints}
        rows = np.array([list(start.values()), list((start | goals).values())], float)
        times = self.node.now() + np.array([0, int(seconds * SECOND)])
        self.outputs.send(Motion(times, rows, np.zeros_like(rows)))


@pytest.fixture
def bench():
    with ExitStack() as stack:
        yield lambda *args, **options: Bench(stack, *args, **options)


def test_only_the_latest_trajectory_can_fail_the_task(bench):
    from rclpy.action import GoalResponse

    bench = bench("dual_fr3").ready()
    action = bench.hardware.arm.action
    for count in (1, 2, 3):  # The stand-in aborts a goal that is preempted, as Jazzy does.
        bench.move(5)
        bench.until(lambda count=count: action.goals == count and action.goal)
    action.end(False, error_code=-4, error_string="Path tolerance.")
    bench.until(lambda: bench.failures)
    topic = "/right/fr3_arm_controller/follow_joint_trajectory"
    assert bench.failures == [f"The trajectory on {topic} was aborted. Path tolerance."]
    action.server.register_goal_callback(lambda goal: GoalResponse.REJECT)
    bench.move(1)
    bench.until(lambda: len(bench.failures) > 1)
    assert f"{topic} was rejected" in bench.failures[1]


def test_goals_that_are_never_answered_leave_nothing_behind(bench):
    bench = bench("dual_fr3").ready()

    def objects_after(goals):
        for _ in range(goals):
            bench.move(1)
        gc.collect()
        return len(gc.get_objects())

    before = objects_after(10)
    assert objects_after(1000) - before < 100


def test_a_hand_that_lets_go_of_its_grasp_fails_the_task_and_says_what_to_set(bench):
    bench = bench("fr3").ready()
    bench.hardware.hand.epsilon = 0.005
    bench.move(0.5, fr3_finger_joint1=0)
    bench.until(lambda: bench.failures)
    assert "default_grasp_epsilon" in bench.failures[0]


def test_a_hand_that_turns_back_is_stopped_first(bench):
    bench = bench("fr3").ready()
    finger = bench.hardware.axes["fr3_finger_joint1"]
    finger.speed = 0.01
    bench.move(0.5, fr3_finger_joint1=0)
    bench.until(lambda: finger.position < 0.036)
    bench.move(0.5, fr3_finger_joint1=0.039)
    bench.until(lambda: finger.position == 0.039)
    assert (bench.hardware.hand.action.goals, bench.failures, bench.hardware.violations) == (
        2,
        [],
        [],
    )


def test_set_points_go_on_to_rest_at_shutdown(bench):
    bench = bench("piper").ready()
    bench.move(0.3, joint1=0.15)
    bench.outputs.finish()
    bench.until(lambda: bench.hardware.axes["joint1"].command == 0.15)
    assert bench.hardware.violations == []


@pytest.mark.parametrize(
    ("name", "goal", "rule"),
    [
        ("piper", {"joint1": 2.0}, "joint1 jumps"),
        ("fr3", {"fr3_joint1": 2.0}, "fr3_joint1 is too fast"),
        ("tiago", {"torso_lift_joint": 0.4}, "torso_lift_joint is sent out of its range"),
    ],
)
def test_the_stand_ins_notice_a_command_that_breaks_a_rule(bench, name, goal, rule):
    bench = bench(name).ready()

    def noticed():
        if not bench.hardware.commands:  # The first can come before the driver is matched.
            bench.move(0.5, **goal)
        return rule in bench.hardware.violations

    bench.until(noticed)


def test_a_missing_server_is_named(bench):
    problem = bench("dual_fr3", driver="piper").outputs.problem()
    assert problem == "Nothing serves the action /left/fr3_arm_controller/follow_joint_trajectory."


def test_a_ros_without_the_parallel_action_refuses_only_robots_that_need_it(bench, monkeypatch):
    from robot_drivers.joint_outputs import JointOutputs

    bench = bench("fr3", driver="piper")
    monkeypatch.delattr("control_msgs.action.ParallelGripperCommand")
    JointOutputs(bench.node, print, {})
    bench.node.robot = load_robot("dual_fr3")
    with pytest.raises(AbotError, match="needs control_msgs/action/ParallelGripperCommand"):
        JointOutputs(bench.node, print, {})


def test_a_server_of_another_type_is_named(bench):
    import rclpy
    from control_msgs.action import ParallelGripperCommand
    from rclpy.action import ActionServer

    bench = bench("fr3", driver="piper", groups=())
    # One participant cannot hold two types under one name.
    context = rclpy.Context()
    rclpy.init(args=[], context=context, signal_handler_options=rclpy.SignalHandlerOptions.NO)
    driver = rclpy.create_node("driver", context=context)
    try:
        ActionServer(driver, ParallelGripperCommand, "/franka_gripper/gripper_action", print)
        named = "is a control_msgs/action/ParallelGripperCommand action"
        assert bench.client.wait(lambda: named in bench.outputs.problem(), PATIENCE)
    finally:
        driver.destroy_node()
        rclpy.shutdown(context=context)
