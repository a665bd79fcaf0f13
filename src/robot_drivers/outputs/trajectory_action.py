"""`follow_joint_trajectory`: each motion is a goal that preempts the previous one."""

from importlib import import_module

from abot_core.motion import Motion
from abot_core.robot import Gripper
from robot_drivers.outputs.latest_goal import LatestGoal, control_action
from robot_drivers.outputs.output import Output, Target
from robot_drivers.outputs.trajectory import TrajectoryWriter

_NO_TOLERANCE = -1.0


class TrajectoryAction(Output):
    """Never cancels or waits: a cancel would stop the arm dead, and a wait would delay a brake."""

    def __init__(self, target: Target) -> None:
        kind = control_action("FollowJointTrajectory")
        self._target, self._writer = target, TrajectoryWriter(target.names)
        self._client = LatestGoal(target.node, kind, target.topic)
        # A controller that aborts holds the measured position, and so lets go of an object.
        tolerance = import_module("control_msgs.msg").JointTolerance
        lifted = [
            tolerance(name=joint.name, position=_NO_TOLERANCE, velocity=_NO_TOLERANCE)
            for part in target.parts
            if isinstance(part, Gripper)
            for joint in part.joints
        ]
        self._goal = kind.Goal(path_tolerance=lifted, goal_tolerance=lifted)
        stalls = kind.Result.PATH_TOLERANCE_VIOLATED, kind.Result.GOAL_TOLERANCE_VIOLATED
        self._stalls = stalls if len(lifted) == len(target.names) else ()

    def send(self, motion: Motion, until: int | None) -> None:
        """Send the whole motion."""
        self._goal.trajectory = self._writer.write(motion, self._target.node.now())
        self._client.send(self._goal)

    def tick(self, now: int) -> None:
        """Fail if the latest goal has."""
        outcome = self._client.poll()
        if outcome and outcome.failure and outcome.result.error_code not in self._stalls:
            why = outcome.result.error_string or "The controller's log says why."
            self._target.fail(
                f"The trajectory on {self._target.topic} was {outcome.failure}. {why}"
            )

    def problem(self) -> str:
        """Why the controller would not get a goal, or nothing."""
        return self._client.problem()
