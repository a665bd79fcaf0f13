"""Sends tasks to policy_node from a program that is not a node itself."""

import math
import os
import time
from collections.abc import Callable
from typing import Any

import rclpy
from rclpy.action import ActionClient
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions

from abot_core import graph
from abot_core.errors import AbotError
from abot_msgs.action import RunTask
from abot_msgs.msg import PolicyStatus
from robot_drivers.messages import LATCHED

PATIENCE = 5.0
"""Seconds without a status after which policy_node counts as gone."""


class Client:
    """Spins only while it waits, in the calling thread. A watcher may raise to end any wait."""

    def __init__(self, *watchers: Callable[[], None]) -> None:
        self._context = rclpy.Context()
        rclpy.init(args=[], context=self._context, signal_handler_options=SignalHandlerOptions.NO)
        self.node = rclpy.create_node(
            f"abot_client_{os.getpid()}", context=self._context, start_parameter_services=False
        )
        self._watchers = watchers
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)

    def wait(self, done: Callable[[], object], seconds: float = math.inf) -> bool:
        """Spin until `done()` is true. False if `seconds` pass first."""
        deadline = time.monotonic() + seconds
        while not done():
            if time.monotonic() > deadline:
                return False
            for watcher in self._watchers:
                watcher()
            self._executor.spin_once(timeout_sec=0.1)
        return True

    def close(self) -> None:
        """Leave the graph."""
        self._executor.shutdown()
        self.node.destroy_node()
        rclpy.shutdown(context=self._context)


class TaskClient(Client):
    """Runs one task at a time."""

    def __init__(self, *watchers: Callable[[], None]) -> None:
        super().__init__(*watchers)
        self.feedback = RunTask.Feedback()
        """The latest feedback on the latest task."""
        self._action = ActionClient(self.node, RunTask, graph.RUN_TASK)
        self._heard = -math.inf
        self._goal: Any = None
        self._result: Any = None
        self.node.create_subscription(PolicyStatus, graph.STATUS, self._on_status, LATCHED)

    def connect(self, seconds: float = math.inf) -> None:
        """Wait until policy_node is active."""
        if not self.wait(lambda: self._alive() and self._action.server_is_ready(), seconds):
            raise AbotError("No active policy_node was found. Start one with `abot up`.")

    def start(self, instruction: str, timeout: float, seed: int = 0) -> None:
        """Send a task. `timeout` is in seconds."""
        try:
            instruction.encode()
        except UnicodeEncodeError as error:
            raise AbotError("The instruction is not valid UTF-8.") from error
        goal = RunTask.Goal(instruction=instruction, timeout=float(timeout), seed=seed)
        self.feedback, self._result = RunTask.Feedback(), None
        self._goal = self._action.send_goal_async(goal, self._on_feedback)
        self._accepted()

    def follow(self, stop: Callable[[], object] = lambda: False) -> Any:
        """The task's RunTask.Result. The task is cancelled as soon as `stop()` is true."""
        self._accepted()
        self._require(lambda: self._result.done() or stop())
        if not self._result.done():
            self._goal.result().cancel_goal_async()
            self._require(self._result.done)
        self._goal = None
        return self._result.result().result

    def close(self) -> None:
        """Cancel a task that is still running, and leave the graph."""
        try:
            if self._goal:
                self.follow(stop=lambda: True)
        except AbotError:
            pass  # The node is gone, and its task with it.
        finally:
            self._action.destroy()
            super().close()

    def _accepted(self) -> None:
        if self._result is None:
            if not self.wait(self._goal.done, PATIENCE):
                raise AbotError("policy_node did not answer the task.")
            self._result = self._goal.result().get_result_async()

    def _require(self, done: Callable[[], object]) -> None:
        self.wait(lambda: done() or not self._alive())
        if not done():
            self._goal = None
            raise AbotError("policy_node no longer answers.")

    def _alive(self) -> bool:
        return time.monotonic() - self._heard < PATIENCE

    def _on_status(self, status: Any) -> None:
        if status.state != PolicyStatus.INACTIVE:
            self._heard = time.monotonic()

    def _on_feedback(self, message: Any) -> None:
        self.feedback = message.feedback
