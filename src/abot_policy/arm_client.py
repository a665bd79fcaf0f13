"""Asks arm_executor to home, or to clear its emergency stop."""

from typing import Any

from rclpy.action import ActionClient
from std_srvs.srv import Trigger

from abot_core import graph
from abot_core.errors import AbotError
from abot_msgs.action import Home
from abot_policy.task_client import PATIENCE, TaskClient

_DISCOVERY = 30.0


def go_home(client: TaskClient, pose: str) -> None:
    """Move to `pose`, or raise with the reason. An interrupt cancels the move."""
    action = ActionClient(client.node, Home, graph.HOME)
    try:
        _find(client, action.server_is_ready)
        goal = action.send_goal_async(Home.Goal(pose=pose))
        try:
            result = _answer(client, goal).get_result_async()
            client.wait(lambda: result.done() or not action.server_is_ready())
        except KeyboardInterrupt:
            _answer(client, _answer(client, goal).cancel_goal_async())
            raise
        if reason := _answer(client, result).result.reason:
            raise AbotError(reason)
    finally:
        action.destroy()


def reset_emergency_stop(client: TaskClient) -> None:
    """Clear the latch, or raise because the stop is still pressed."""
    service = client.node.create_client(Trigger, graph.RESET)
    _find(client, service.service_is_ready)
    response = _answer(client, service.call_async(Trigger.Request()))
    if not response.success:
        raise AbotError(response.message)


def _find(client: TaskClient, ready: Any) -> None:
    if not client.wait(ready, _DISCOVERY):
        raise AbotError("No arm_executor was found. Start one with `abot up`.")


def _answer(client: TaskClient, future: Any) -> Any:
    if not client.wait(future.done, PATIENCE):
        raise AbotError("arm_executor does not answer.")
    return future.result()
