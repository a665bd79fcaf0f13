"""Each shipped robot file, with the real nodes, against a stand-in for that robot's driver."""

import time
from contextlib import ExitStack, closing
from dataclasses import replace

import pytest
from lifecycle import Lifecycle
from scripted.probe import PATIENCE

from abot_cli.interfaces import provide_interfaces
from abot_cli.network import private_network
from abot_cli.running_graph import RunningGraph
from abot_core import graph
from abot_core.robot import load_robot

NODES = ["camera_node", "arm_executor", "base_controller", "policy_node"]
STALLED = "arm_executor stalled"
"""A busy machine can cause this stop, whatever the robot file's timeout."""


def nodes_for(path):
    nodes = [node for node in graph.describe_graph(path, path) if node.name in NODES]
    return [replace(n, package="stand_ins") if n.name == "policy_node" else n for n in nodes]


class Rig:
    """One set of node processes, which is configured afresh for each robot."""

    def __init__(self, stack):
        provide_interfaces(load_robot("fr3"))  # The stand-ins serve actions for every robot.
        from rclpy.action import ActionClient

        from abot_msgs.action import Home
        from abot_policy.task_client import TaskClient

        stack.enter_context(private_network())
        self.nodes = stack.enter_context(closing(RunningGraph(nodes_for("tiago"), echo=True)))
        self.client = stack.enter_context(closing(TaskClient(self.nodes.check)))
        self._lifecycle = Lifecycle(self.client, NODES)
        self._home = ActionClient(self.client.node, Home, graph.HOME)
        stack.callback(self._home.destroy)

    def attach(self, stack, name, path):
        """Run the robot file at `path` on the stand-in called `name`, until `stack` closes."""
        import rclpy
        from stand_ins import robots

        own = self.client.node
        driver = rclpy.create_node(name, context=own.context, start_parameter_services=False)
        stack.callback(driver.destroy_node)
        own.executor.add_node(driver)
        stack.callback(own.executor.remove_node, driver)
        self.robot, self.hardware = load_robot(path), getattr(robots, name)(driver)
        self.grippers = self.axes(self.robot.grippers)
        stack.callback(self._lifecycle.clean_up, NODES)
        self._lifecycle.restart(nodes_for(path))
        self.client.connect(PATIENCE)
        return self

    def axes(self, parts):
        return [self.hardware.axes[joint.name] for part in parts for joint in part.joints]

    def until(self, done):
        assert self.client.wait(done, PATIENCE)

    def run(self, done):
        """The result of a task that is cancelled when `done()`. Waits for the robot to be ready."""
        deadline = time.monotonic() + 20
        while True:
            self.client.start("stretch", 20)
            result = self.client.follow(stop=lambda: self.client.feedback.steps and done())
            stalled = STALLED in result.reason
            if (result.steps and not stalled) or time.monotonic() > deadline:
                return result

    def cancel_when(self, done):
        """Run a task, and see that the robot falls silent and keeps its hold after it."""
        result = self.run(done)
        assert result.outcome == result.CANCELED, result.reason
        assert self.hardware.violations == []
        self.fall_silent()
        assert all(axis.holding for axis in self.grippers)

    def fall_silent(self):
        def quiet():
            before = self.hardware.commands, [a.position for a in self.hardware.axes.values()]
            self.client.wait(lambda: False, 0.3)
            return before == (
                self.hardware.commands,
                [a.position for a in self.hardware.axes.values()],
            )

        self.until(quiet)

    def home(self):
        from abot_msgs.action import Home

        self.until(self._home.server_is_ready)
        self.until((goal := self._home.send_goal_async(Home.Goal())).done)
        self.until((result := goal.result().get_result_async()).done)
        return result.result().result.reason


@pytest.fixture(scope="module")
def shared():
    with ExitStack() as stack:
        yield Rig(stack)


@pytest.fixture
def rig(shared, patient):
    with ExitStack() as stack:
        yield lambda name, **base: shared.attach(stack, name, patient(name, 1.0, **base))


@pytest.mark.parametrize("name", ["piper", "fr3", "tiago", "dual_fr3"])
def test_a_task_a_cancel_and_a_homing_keep_the_drivers_rules(rig, name):
    rig = rig(name)
    hardware, robot = rig.hardware, rig.robot
    assert {joint.name for joint in robot.joints} == set(hardware.axes)
    for joint, axis in zip(robot.joints, rig.axes(robot.parts), strict=True):
        assert axis.low <= joint.min < joint.max <= axis.high
        assert joint.speed <= axis.speed
    assert hardware.commands == 0

    unmoved = {joint.name: joint for joint in robot.joints}

    def all_moved():
        for joint in list(unmoved.values()):
            axis = hardware.axes[joint.name]
            if abs(axis.position - axis.start) > 0.05 * joint.speed:
                del unmoved[joint.name]
        return not unmoved and all(axis.holding for axis in rig.grippers)

    rig.cancel_when(all_moved)
    rig.cancel_when(lambda: rig.client.feedback.steps > 5)  # Starts with an object in the hand.
    if robot.base:
        assert hardware.drive.fastest[[0, 2]].all()
        assert not hardware.drive.velocity.any()
    if name == "fr3":
        assert hardware.hand.action.goals == 1

    reasons = (rig.home() for _ in range(5))
    assert next(reason for reason in reasons if STALLED not in reason) == ""
    rig.fall_silent()
    reached = {joint: hardware.axes[joint].position for joint in robot.poses["home"]}
    assert reached == pytest.approx(robot.poses["home"], abs=1e-4)
    assert all(axis.holding for axis in rig.grippers)
    assert hardware.violations == []


def test_a_base_of_another_type_is_named_and_a_holonomic_one_goes_sideways(rig):
    from geometry_msgs.msg import TwistStamped

    rig = rig("tiago", message="TwistStamped", drive="holonomic")
    drive = rig.hardware.drive
    mismatch = (
        "subscribes to geometry_msgs/msg/Twist on /cmd_vel, but the robot file makes "
        "base_controller publish geometry_msgs/msg/TwistStamped."
    )
    rig.until(lambda: any(mismatch in line for line in list(rig.nodes.log)))
    rig.client.start("stretch", 20)
    result = rig.client.follow()
    assert (result.outcome, result.steps, rig.hardware.commands) == (result.FAULT, 0, 0)
    assert mismatch in result.reason

    rig.hardware.node.destroy_subscription(drive.subscription)
    rig.until(lambda: not rig.client.node.count_subscribers("/cmd_vel"))
    drive.listen(TwistStamped, "/cmd_vel", sideways=True)
    rig.cancel_when(lambda: drive.fastest[0] > 0.199 and all(a.holding for a in rig.grippers))
    assert drive.fastest == pytest.approx([0.2, 0.2 / 3, 0.2 / 3], abs=2e-3)
    assert not drive.velocity.any()
