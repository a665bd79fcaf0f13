"""lifecycle_manager: configures every node and then activates each, or fails as a whole."""

import time
from collections.abc import Iterator
from typing import Any

from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.parameter import Parameter

from abot_core import graph
from abot_core.errors import AbotError
from robot_drivers.spin import spin

_RECORDER = 20.0
"""Seconds after which the nodes start without their recorder."""


class LifecycleManager(Node):  # type: ignore[misc]
    """Nodes configure together, since that is slow, and are activated in the order given."""

    def __init__(self) -> None:
        super().__init__("lifecycle_manager")
        names = self.declare_parameter("nodes", Parameter.Type.STRING_ARRAY).value or []
        self._timeout = self.declare_parameter("timeout", 300.0).value
        self._recorded = self.declare_parameter("recorded", False).value
        self._deadline = time.monotonic() + self._timeout
        self._nodes = {n: self.create_client(ChangeState, f"{n}/change_state") for n in names}
        self._work = self._bring_up()
        steady = Clock(clock_type=ClockType.STEADY_TIME)
        self._timer = self.create_timer(0.05, self._advance, clock=steady)

    def _advance(self) -> None:
        awaited = next(self._work, None)
        if awaited is None:
            self._timer.cancel()
            self.get_logger().info("All nodes are active.")
        elif time.monotonic() > self._deadline:
            raise AbotError(f"{awaited} has not answered within {self._timeout:g} s.")

    def _bring_up(self) -> Iterator[str]:
        """Yields the name of the node that it is waiting for."""
        for name, client in self._nodes.items():
            while not client.service_is_ready():
                yield name
        answers = {n: self._request(n, Transition.TRANSITION_CONFIGURE) for n in self._nodes}
        for name, answer in answers.items():
            yield from self._expect(name, answer, "configured")
        if self._recorded:
            yield from self._await_recorder()
        for name in self._nodes:
            answer = self._request(name, Transition.TRANSITION_ACTIVATE)
            yield from self._expect(name, answer, "activated")

    def _await_recorder(self) -> Iterator[str]:
        end = time.monotonic() + _RECORDER
        while not self.count_publishers(graph.RECORDED):
            if time.monotonic() > end:
                self.get_logger().warning("recorder_node has not started. Nothing is recorded.")
                return
            yield "recorder_node"

    def _request(self, name: str, transition: int) -> Any:
        request = ChangeState.Request(transition=Transition(id=transition))
        return self._nodes[name].call_async(request)

    def _expect(self, name: str, answer: Any, what: str) -> Iterator[str]:
        while not answer.done():
            yield name
        if not answer.result().success:
            raise AbotError(f"{name} could not be {what}.")


if __name__ == "__main__":
    spin(LifecycleManager)
