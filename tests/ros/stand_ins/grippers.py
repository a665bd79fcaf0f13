"""parallel_gripper_controller and franka_gripper, as their sources have them."""

from control_msgs.action import GripperCommand, ParallelGripperCommand
from stand_ins.controllers import Server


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
