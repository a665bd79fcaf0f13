"""The command side of ros2_controllers, franka_gripper and piper_ros, as their sources have it."""

import numpy as np
from control_msgs.action import FollowJointTrajectory, GripperCommand, ParallelGripperCommand
from nav_msgs.msg import Odometry
from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.task import Future
from sensor_msgs.msg import JointState
from trajectory_msgs.msg import JointTrajectory

from abot_core.errors import AbotError
from abot_core.sensors import header_stamp
from robot_drivers.messages import header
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


class ParallelGripper:
    """parallel_gripper_controller as it is by default: it aborts on a stall, and pushes on."""

    def __init__(self, hardware, name, axis):
        self._hardware, self._axis = hardware, axis
        self.action = Server(hardware.node, ParallelGripperCommand, name, self._take, self._cancel)
        hardware.controllers.append(self._update)

    def _take(self, goal):
        hardware, positions = self._hardware, goal.command.position
        hardware.commands += 1
        if taken := hardware.require(len(positions) == 1, "a gripper goal needs one position"):
            hardware.within(self._axis, positions)
            self._axis.command = positions[0]
        return taken

    def _cancel(self):
        self._axis.command = self._axis.position

    def _update(self, now):
        if abs(self._axis.position - self._axis.command) < 0.01:
            self.action.end(True, reached_goal=True)
        elif self._axis.holding:
            self.action.end(False, stalled=True)


class FrankaHand:
    """franka_gripper. `axis` is one finger. A grasp that misses by over `epsilon` (m) lets go."""

    def __init__(self, hardware, name, axis, epsilon):
        self._hardware, self._axis, self.epsilon = hardware, axis, epsilon
        self.action = Server(hardware.node, GripperCommand, name, self._take, self._stop)
        hardware.controllers.append(self._update)

    def _take(self, goal):
        hardware, axis, command = self._hardware, self._axis, goal.command
        hardware.commands += 1
        hardware.within(axis, command.position)
        hardware.require(not self.action.goal, "the hand runs two commands at once")
        if command.position < axis.position:
            hardware.require(not axis.holding, "a grasp fails while the hand grasps")
            hardware.require(command.max_effort > 0, "a grasp has no force")
        axis.command = command.position
        return True

    def _stop(self):
        self._axis.command = self._axis.position

    def _update(self, now):
        axis = self._axis
        if self.action.goal and (axis.holding or abs(axis.position - axis.command) < 1e-6):
            if not (reached := 2 * abs(axis.position - axis.command) < self.epsilon):
                self._stop()
            self.action.end(reached, reached_goal=reached, position=2 * axis.position)


class PiperCommands:
    """piper_ros: arm joints go by name, and the gripper and the speed by index."""

    def __init__(self, hardware, topic, axes):
        self._hardware, self._axes, self._stamp = hardware, axes, None
        hardware.node.create_subscription(JointState, topic, self._take, 100)

    def _take(self, message):
        require, (*arm, gripper) = self._hardware.require, self._axes
        self._hardware.commands += 1
        positions = dict(zip(message.name, message.position, strict=True))
        if not require(all(axis.name in positions for axis in arm), "an arm joint is missing"):
            return
        require(len(message.position) >= 7, "the gripper is left out, which closes it")
        gripper.command = abs(message.position[6]) if len(message.position) >= 7 else 0
        self._hardware.within(gripper, gripper.command)
        percent = message.velocity[6] if len(message.velocity) == 7 else 0
        require(1 <= percent <= 100, "no speed is set, which means full speed")
        stamp = header_stamp(message)
        seconds, self._stamp = (stamp - (self._stamp or stamp)) / 1e9, stamp
        for axis in arm:
            step = abs(positions[axis.name] - axis.command)
            require(step <= axis.speed * percent / 100 * seconds + 1e-3, f"{axis.name} jumps")
            axis.command = positions[axis.name]
            self._hardware.within(axis, axis.command)


class Drive:
    """TIAGo's drive controller, behind twist_mux. `velocity` is x, y (m/s) and yaw (rad/s)."""

    TIMEOUT = 0.25

    def __init__(self, hardware, odometry):
        self._hardware = hardware
        self.velocity, self.fastest, self._heard = np.zeros(3), np.zeros(3), 0
        self._odometry = hardware.node.create_publisher(Odometry, odometry, 1)
        hardware.controllers.append(self._update)

    def listen(self, kind, topic, sideways=False):
        self._sideways = sideways
        self.subscription = self._hardware.node.create_subscription(kind, topic, self._take, 100)

    def _take(self, message):
        require, twist = self._hardware.require, getattr(message, "twist", message)
        self._hardware.commands += 1
        velocity = np.array([twist.linear.x, twist.linear.y, twist.angular.z])
        require(
            -0.2 - 1e-9 <= velocity[0] <= 1 and abs(velocity[2]) <= 2.09, "the base is too fast"
        )
        require(self._sideways or not velocity[1], "the base cannot go sideways")
        # A Twist has no stamp, and a busy machine bunches arrivals, so allow the longest gap.
        require(abs(velocity[0] - self.velocity[0]) <= 1.0 * self.TIMEOUT, "the base jerks")
        self.velocity, self._heard = velocity, self._hardware.now()
        self.fastest = np.maximum(self.fastest, np.abs(velocity))

    def _update(self, now):
        """After the timeout the base stands, but `velocity` shows that it was not told to."""
        odometry = Odometry(header=header(now, "odom"))
        if now - self._heard < self.TIMEOUT * 1e9:
            twist = odometry.twist.twist
            twist.linear.x, twist.linear.y, twist.angular.z = self.velocity.tolist()
        self._odometry.publish(odometry)
