"""Homing around the obstacles of MoveIt's planning scene."""

import multiprocessing
from collections.abc import Mapping
from typing import Any

from abot_core.embodiment import Floats
from abot_core.errors import AbotError
from abot_core.guard import Guard
from abot_core.homing import plan_through
from abot_core.motion import Motion
from abot_core.robot import Robot
from robot_drivers.moveit_planner import serve

PATIENCE = 60.0
"""Seconds that MoveIt gets to start, or to plan."""


class MoveItHoming:
    """Plans for `robot.homing.moveit_group`. Use it, and its `guard`, from one thread at a time.

    moveit_py holds the interpreter lock while it starts and plans, which would silence the
    caller's heartbeats and watchdogs. So it runs in a process of its own, which ends with this one.
    """

    def __init__(self, robot: Robot, guard: Guard) -> None:
        self._robot, self._guard = robot, guard
        parameters = robot.homing.moveit_parameters
        if not (parameters and parameters.is_file()):
            raise AbotError(f"homing.moveit_parameters: there is no file at {parameters}.")
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(target=serve, args=(robot, theirs), daemon=True)
        with theirs:
            self._process.start()
        try:
            self._ask()
        except AbotError:
            self.close()
            raise

    def plan(
        self, start: Floats, goal: Floats, others: Mapping[str, float] | None = None
    ) -> Motion:
        """As `plan_homing`, but along MoveIt's path, with a stop at each of its corners."""
        path = self._ask(start, goal, dict(others or {}))
        return plan_through(self._robot, self._guard, path, others)

    def close(self) -> None:
        """End MoveIt's process."""
        self._pipe.close()
        self._process.join(1)
        self._process.kill()
        self._process.join()

    def _ask(self, *request: object) -> Any:
        try:
            self._pipe.send(request)
            if not self._pipe.poll(PATIENCE):
                self.close()  # Its late answer must not be taken for that of the next request.
                raise AbotError(f"MoveIt did not answer within {PATIENCE:g} s, and was ended.")
            answer = self._pipe.recv()
        except (EOFError, OSError) as error:
            raise AbotError("MoveIt's process has ended. Configure the node again.") from error
        if isinstance(answer, str):
            raise AbotError(f"MoveIt: {answer}")
        return answer
