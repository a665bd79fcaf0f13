"""An action server, and joint_trajectory_controller as its source has it."""

import numpy as np
from control_msgs.action import FollowJointTrajectory
from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.task import Future
from trajectory_msgs.msg import JointTrajectory

from abot_core.errors import AbotError
from abot_core.sensors import header_stamp
from robot_drivers.sim_controllers import TrajectoryController


class Server:
    """An action with one current goal, which `take` accepts or not. A new goal aborts the old."""

    def __init__(self, node, kind, name, take, cancel=lambda: None):
        self.goal, self.goals = None, 0
        self._kind, self._take, self._cancel, self._ends = kind, take, cancel, {}
        self.server = ActionServer(
            node,
            kind,
            name,
            self._execute,
            goal_callback=self._offer,
            handle_accepted_callback=self._begin,
            cancel_callback=self._on_cancel,
        )

    def end(self, succeeded, **result):
        if self.goal:
            self._ends[id(self.goal)].set_result((succeeded, self._kind.Result(**result)))
            self.goal = None

    def _offer(self, request):
        self.goals += 1
        return GoalResponse.ACCEPT if self._take(request) else GoalResponse.REJECT

    def _begin(self, goal):
        self.end(False)
        self.goal, self._ends[id(goal)] = goal, Future()
        goal.execute()

    def _on_cancel(self, goal):
        if goal is self.goal:
            self._cancel()
            self.end(False)
        return CancelResponse.ACCEPT

    async def _execute(self, goal):
        succeeded, result = await self._ends[id(goal)]
        del self._ends[id(goal)]
        (goal.canceled if goal.is_cancel_requested else goal.succeed if succeeded else goal.abort)()
        return result


class Trajectories:
    """joint_trajectory_controller, with its topic and its action. It checks no limit itself."""

    def __init__(self, hardware, name, axes):
        self._hardware, self._name, self._axes = hardware, name, axes
        self._splines = TrajectoryController({axis.name: axis.position for axis in axes})
        node = hardware.node
        node.create_subscription(JointTrajectory, f"{name}/joint_trajectory", self._take, 10)
        self.action = Server(
            node,
            FollowJointTrajectory,
            f"{name}/follow_joint_trajectory",
            lambda goal: self._take(goal.trajectory),
        )
        hardware.controllers.append(self._update)

    def _take(self, message):
        hardware, old, now = self._hardware, self._splines.motion, self._hardware.now()
        hardware.commands += 1
        try:
            self._splines.accept(message, now)
        except AbotError as error:
            return hardware.require(False, f"{self._name} refuses a trajectory: {error}")
        new, first = self._splines.motion, message.points[0].time_from_start
        ahead = header_stamp(message) + first.sec * 10**9 + first.nanosec > now
        holding = any(axis.holding for axis in self._axes)
        hardware.require(not (ahead and holding), f"{self._name} restarts from the measured grip")
        # Anywhere up to now, so that a busy machine's delay does not count.
        times = [now, *new.times[new.times < now]]
        jump = min(np.abs(new.at(time)[0] - old.at(time)[0]).max() for time in times)
        hardware.require(jump < 0.005, f"{self._name} jumps by {jump}")
        samples = [new.at(time) for time in range(now, max(new.end, now + 1), 20_000_000)]
        for axis, path, speed in zip(self._axes, *np.transpose(samples, (1, 2, 0)), strict=True):
            hardware.within(axis, path)
            hardware.require(np.abs(speed).max() <= axis.speed + 1e-6, f"{axis.name} is too fast")
        return True

    def _update(self, now):
        for axis, target in zip(self._axes, self._splines.targets(now).values(), strict=True):
            axis.command = target
        if not self._splines.busy(now):
            self.action.end(True)
