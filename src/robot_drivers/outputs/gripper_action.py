"""`gripper_command` and `parallel_gripper_command`: one goal for each stroke."""

import math
from typing import Any

from abot_core.motion import Motion
from abot_core.robot import Gripper
from robot_drivers.outputs.latest_goal import LatestGoal, control_action
from robot_drivers.outputs.output import Output, Target
from robot_drivers.outputs.strokes import Strokes, closed_position

_PAUSE = 0.25
"""Seconds between goals, and how long the end of a cancelled goal is waited for."""
_FRANKA = (
    " A Franka Hand does so, and lets go, if it meets an object further from the goal than its "
    "default_grasp_epsilon: set inner and outer to 0.08."
)


class GripperAction(Output):
    """Cancels a running goal before the next, since franka_gripper would run both at once.

    A stop neither cancels nor sends, since either would end the grip.
    """

    def __init__(self, target: Target) -> None:
        gripper, node = target.parts[0], target.node
        assert isinstance(gripper, Gripper)
        self._target, self._gripper, self._name = target, gripper, target.names[0]
        self._parallel = gripper.interface == "parallel_gripper_command"
        self._kind = control_action(
            "ParallelGripperCommand" if self._parallel else "GripperCommand"
        )
        self._client = LatestGoal(node, self._kind, target.topic)
        closed = closed_position(node.robot, gripper)
        self._strokes = Strokes(gripper.joints[0], node.robot.rate, closed)
        self._sent = -math.inf
        self._cancelled: float | None = None

    def send(self, motion: Motion, until: int | None) -> None:
        """Send each stroke's goal at the tick in which the stroke starts."""
        self._strokes.follow(motion, until)

    def hold(self) -> None:
        """Leave the gripper with the goal that it has."""
        self._strokes.hold()

    def brake(self, motion: Motion) -> None:
        """The gripper finishes its stroke."""

    def tick(self, now: int) -> None:
        """Read the latest goal's outcome, and send the next if it is due."""
        measured, clock = self._target.measured[self._name], self._target.node.awake()
        goal = self._strokes.goal(now, measured)
        if outcome := self._client.poll():
            if outcome.failure and not outcome.result.stalled:
                self._strokes.failed()
                if self._cancelled is None:
                    self._fail(outcome.failure)
                    return
            else:
                self._strokes.ended(measured, outcome.result.stalled)
                goal = self._strokes.goal(now, measured)
        if goal is None or clock - self._sent < _PAUSE:
            return
        if self._client.running and self._cancelled is None:
            self._cancelled = clock
            self._client.cancel()
        elif not self._client.running or clock - (self._cancelled or 0) > _PAUSE:
            self._sent, self._cancelled = clock, None
            self._client.send(self._goal(goal))
            self._strokes.sent(goal, measured)

    def problem(self) -> str:
        """Why the gripper would not get a goal, or nothing."""
        return self._client.problem()

    def _fail(self, failure: str) -> None:
        hint = _FRANKA if failure == "aborted" and not self._parallel else ""
        self._target.fail(f"The goal on {self._target.topic} was {failure}.{hint}")

    def _goal(self, position: float) -> Any:
        goal, effort = self._kind.Goal(), self._gripper.effort
        if self._parallel:
            goal.command.name, goal.command.position = [self._name], [position]
            goal.command.effort = [effort] if effort else []
        else:
            goal.command.position, goal.command.max_effort = position, effort or 0.0
        return goal
