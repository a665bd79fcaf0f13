"""The Home action: plans a move to a named pose on a thread, and sees it through."""

from collections.abc import Callable
from concurrent import futures
from dataclasses import replace
from functools import partial
from typing import Any

from rclpy.action import ActionServer, CancelResponse
from rclpy.task import Future

from abot_core import graph
from abot_core.embodiment import Floats
from abot_core.errors import AbotError
from abot_core.grid import SECOND
from abot_core.guard import Guard
from abot_core.homing import goal_positions, plan_homing
from abot_core.motion import Motion
from abot_msgs.action import Home
from robot_drivers.arm_feedback import ArmFeedback
from robot_drivers.robot_node import RobotNode

_START = SECOND // 10
_SETTLING = SECOND
_ARRIVED = 0.1
"""The share of its tracking tolerance within which a joint has reached a position."""


class HomingServer:
    """`refusal` says why the arm cannot home now, `start` runs a motion and `brake` ends it."""

    def __init__(
        self,
        node: RobotNode,
        refusal: Callable[[], str],
        start: Callable[[Motion], None],
        brake: Callable[[], None],
    ) -> None:
        self._node, self._refusal, self._start, self._brake = node, refusal, start, brake
        self._goal: Any = None
        self._motion: Motion | None = None
        self._planning: futures.Future[Motion] | None = None
        self._server = ActionServer(
            node, Home, graph.HOME, self._execute, cancel_callback=self._cancel
        )

    @property
    def busy(self) -> bool:
        """Whether a homing is being planned or run."""
        return self._goal is not None

    @property
    def moving(self) -> bool:
        """Whether its motion has been sent."""
        return self._motion is not None

    def configure(self, feedback: ArmFeedback) -> None:
        """Load the planner that the robot file asks for."""
        robot, resources = self._node.robot, self._node.resources
        self._feedback = feedback
        guard = Guard(robot)  # Its own, since it works on another thread.
        self._plan: Callable[[Floats, Floats, dict[str, float]], Motion]
        if robot.homing.moveit_group:
            from robot_drivers.moveit_homing import MoveItHoming

            moveit = MoveItHoming(robot, guard)
            resources.callback(moveit.close)
            self._plan = moveit.plan
        else:
            self._plan = partial(plan_homing, robot, guard)
        self._thread = resources.enter_context(futures.ThreadPoolExecutor(1, "homing"))

    def end(self, reason: str) -> None:
        """Brake, and answer the goal. No reason means success."""
        if self.busy:
            self._goal = self._motion = self._planning = None
            self._brake()
            self._ended.set_result(reason)

    def tick(self, now: int, at_rest: bool) -> None:
        """Take the next step of the homing, if there is one. `now` is ROS time (ns)."""
        try:
            if self._motion:
                self._follow(self._motion, now)
            elif self._planning and self._planning.done():
                motion = self._planning.result()
                if self._feedback.straying(motion.positions[0], _ARRIVED):
                    raise AbotError("The arm moved while its homing was planned.")
                self._motion = replace(motion, times=motion.times + now + _START)
                self._start(self._motion)
            elif self.busy and not self._planning and at_rest:
                start, others = self._feedback.origin(), dict(self._feedback.by_name)
                goal = goal_positions(self._node.robot, self._goal.request.pose, start)
                self._planning = self._thread.submit(self._plan, start, goal, others)
        except AbotError as error:
            self.end(str(error))

    def _follow(self, motion: Motion, now: int) -> None:
        if now < motion.end:
            self._goal.publish_feedback(Home.Feedback(remaining=(motion.end - now) / SECOND))
            return
        straying = self._feedback.straying(motion.positions[-1], _ARRIVED)
        if not straying or now > motion.end + _SETTLING:
            self.end(straying)

    async def _execute(self, goal: Any) -> Any:
        if goal.is_cancel_requested:
            reason = "The homing was cancelled."
        elif not (reason := "The arm is already homing." if self.busy else self._refusal()):
            self._goal, self._ended = goal, Future()
            reason = await self._ended
        if goal.is_cancel_requested:
            goal.canceled()
        elif reason:
            goal.abort()
        else:
            goal.succeed()
        return Home.Result(reason=reason)

    def _cancel(self, goal: Any) -> Any:
        if self.busy and goal == self._goal:
            self.end("The homing was cancelled.")
        return CancelResponse.ACCEPT
