"""An action client that follows only the goal it sent last."""

import uuid
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from action_msgs.msg import GoalStatus

from abot_core.errors import AbotError
from robot_drivers.managed_node import ManagedNode


def control_action(name: str) -> Any:
    """An action of control_msgs, which only some robots need."""
    try:
        return getattr(import_module("control_msgs.action"), name)
    except (ImportError, AttributeError):
        raise AbotError(
            f"The robot file needs control_msgs/action/{name}, which this ROS install lacks. "
            "Install or update control_msgs, or choose another `interface`."
        ) from None


@dataclass(frozen=True)
class Outcome:
    """How a goal ended. `failure` is rejected, aborted, cancelled or nothing."""

    failure: str
    result: Any


class LatestGoal:
    """Uses the action's services, and neither its feedback nor its status topic.

    rclpy's client would decode a status for every goal that the server remembers, at each new goal,
    and keep each request that the server never answers.
    """

    def __init__(self, node: ManagedNode, kind: Any, name: str) -> None:
        self._node, self._kind, self._name = node, kind, name

        def client(service: Any, suffix: str) -> Any:
            made = node.create_client(service, f"{name}/_action/{suffix}")
            node.resources.callback(node.destroy_client, made)
            return made

        self._goals = client(kind.Impl.SendGoalService, "send_goal")
        self._results = client(kind.Impl.GetResultService, "get_result")
        self._cancels = client(kind.Impl.CancelGoalService, "cancel_goal")
        self._request = self._goals.srv_type.Request()
        self._client = self._goals
        self._answer: Any = None

    @property
    def running(self) -> bool:
        """Whether `poll` has yet to give the outcome of the latest goal."""
        return self._answer is not None

    def send(self, goal: Any) -> None:
        """Send `goal` now, and forget the previous one."""
        self._request.goal_id.uuid, self._request.goal = list(uuid.uuid4().bytes), goal
        self._ask(self._goals, self._request)

    def cancel(self) -> None:
        """Ask the server to end the latest goal. `poll` tells when it has."""
        request = self._cancels.srv_type.Request()
        request.goal_info.goal_id = self._request.goal_id
        self._cancels.remove_pending_request(self._cancels.call_async(request))

    def poll(self) -> Outcome | None:
        """The outcome of the latest goal, once."""
        if self._answer is None or not self._answer.done():
            return None
        answer, self._answer = self._answer.result(), None
        if self._client is self._results:
            failures = {GoalStatus.STATUS_SUCCEEDED: "", GoalStatus.STATUS_CANCELED: "cancelled"}
            return Outcome(failures.get(answer.status, "aborted"), answer.result)
        if not answer.accepted:
            return Outcome("rejected", self._kind.Result())
        self._ask(self._results, self._results.srv_type.Request(goal_id=self._request.goal_id))
        return None

    def problem(self) -> str:
        """Why a goal would be lost, or nothing."""
        if self._goals.service_is_ready() and self._results.service_is_ready():
            return ""
        wanted = f"control_msgs/action/{self._kind.__name__}"
        service = self._node.resolve_service_name(f"{self._name}/_action/send_goal")
        for kind in dict(self._node.get_service_names_and_types()).get(service, ()):
            if (served := kind.removesuffix("_SendGoal")) != wanted:
                return (
                    f"{self._name} is a {served} action, but the robot file makes "
                    f"{self._node.get_name()} send {wanted}."
                )
        return f"Nothing serves the action {self._name}."

    def _ask(self, client: Any, request: Any) -> None:
        if self._answer is not None:
            self._client.remove_pending_request(self._answer)
        self._client, self._answer = client, client.call_async(request)
