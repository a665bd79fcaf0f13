"""The calls to moveit_py. They follow the source of its Jazzy bindings, and have not been run."""

import signal
from collections.abc import Mapping
from contextlib import suppress
from copy import copy
from multiprocessing.connection import Connection
from typing import Any

import numpy as np

from abot_core.embodiment import Floats
from abot_core.errors import AbotError
from abot_core.robot import Robot

NODE = "abot_moveit"
_STEP = 0.005
"""Rad or m between the states that are checked against the planning scene."""
_STRAIGHT = 0.02
"""Rad or m by which a line may differ from the part of MoveIt's path that it replaces."""


def serve(robot: Robot, pipe: Connection) -> None:
    """Answer each request with a path until `pipe` closes. An empty one only starts MoveIt.

    An answer that is a string says what failed.
    """
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    planner = None
    with suppress(EOFError, ConnectionError):
        while True:
            request = pipe.recv()
            try:
                planner = planner or _Planner(robot)
                answer = planner.path(*request) if request else None
            except (AbotError, RuntimeError, ValueError) as error:
                pipe.send(str(error))
            else:
                pipe.send(answer)
    if planner:
        planner.moveit.shutdown()


class _Planner:
    def __init__(self, robot: Robot) -> None:
        try:
            from moveit.planning import MoveItPy
        except ImportError as error:
            raise AbotError(
                f"homing.moveit_group needs moveit_py, which cannot be imported ({error})."
            ) from error
        self.moveit = MoveItPy(
            node_name=NODE,
            launch_params_filepaths=[str(robot.homing.moveit_parameters)],
            provide_planning_service=False,
        )
        self._names = [joint.name for joint in robot.joints]
        model, group = self.moveit.get_robot_model(), robot.homing.moveit_group
        if group not in (groups := model.joint_model_group_names):
            raise AbotError(f"There is no planning group '{group}' (valid: {', '.join(groups)}).")
        planned = model.get_joint_model_group(group).active_joint_model_names
        if extra := [name for name in planned if name not in self._names]:
            raise AbotError(
                f"Planning group '{group}' moves {', '.join(extra)}, which the robot file does "
                f"not command (valid: {', '.join(self._names)})."
            )
        self._planned = np.isin(self._names, planned)
        self._component = self.moveit.get_planning_component(group)
        self._monitor = self.moveit.get_planning_scene_monitor()

    def path(self, start: Floats, goal: Floats, others: Mapping[str, float]) -> Floats:
        """The corners (points, joints) of a path that is valid in the planning scene.

        The planning group moves first. Any other joints then go straight to their goals.
        """
        with self._monitor.read_only() as scene:
            state = copy(scene.current_state)  # A copy keeps what the robot is holding.
        _place(state, others)
        end = np.where(self._planned, goal, start)
        self._component.set_start_state(robot_state=self._at(state, start))
        self._component.set_goal_state(robot_state=self._at(state, end))
        response = self._component.plan()
        if not response:
            raise AbotError(f"No path was found (MoveItErrorCodes {response.error_code.val}).")
        trajectory = response.trajectory
        inner = [trajectory[k].joint_positions for k in range(1, len(trajectory) - 1)]
        found = [[point.get(name, 0.0) for name in self._names] for point in inner]
        points = np.array([start, *(np.where(self._planned, row, start) for row in found), end])
        with self._monitor.read_only() as scene:
            corners = self._corners(scene, state, points)
            return np.array([start, *corners, *self._corners(scene, state, np.array([end, goal]))])

    def _corners(self, scene: Any, state: Any, points: Floats) -> list[Floats]:
        """The ends of a few valid lines that follow `points` (n, joints) from the first on."""
        way, offsets = points[-1] - points[0], points - points[0]
        shares = np.clip(offsets @ way / max(way @ way, 1e-12), 0, 1)
        apart = np.abs(offsets - np.outer(shares, way)).max(axis=1)
        line = np.linspace(points[0], points[-1], int(np.abs(way).max() / _STEP) + 2)
        # The empty group name checks the whole robot.
        if apart.max() <= _STRAIGHT and all(
            scene.is_state_valid(self._at(state, positions), "") for positions in line
        ):
            return [points[-1]]
        if len(points) == 2:
            raise AbotError("The path collides in the planning scene.")
        k = 1 + int(apart[1:-1].argmax())
        halves = points[: k + 1], points[k:]
        return [corner for half in halves for corner in self._corners(scene, state, half)]

    def _at(self, state: Any, positions: Floats) -> Any:
        return _place(copy(state), dict(zip(self._names, positions, strict=True)))


def _place(state: Any, positions: Mapping[str, float]) -> Any:
    """Set those joints of a RobotState that MoveIt's model has. It raises on any other name."""
    known = state.joint_positions
    state.joint_positions = {name: float(at) for name, at in positions.items() if name in known}
    state.update()
    return state
