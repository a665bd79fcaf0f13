"""The base class of the lifecycle nodes."""

import time
import traceback
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from rclpy.clock import Clock, ClockType
from rclpy.lifecycle import LifecycleNode, TransitionCallbackReturn

from abot_core.errors import AbotError
from abot_core.grid import SECOND, Grid


class ManagedNode(LifecycleNode):  # type: ignore[misc]
    """Validates in `configure`, works only while `active`, and leaves the robot at rest in `halt`.

    What `configure` makes with `advertise`, `listen` and `every` is removed again on cleanup.
    """

    def __init__(self, name: str, **parameters: str | int) -> None:
        super().__init__(name)
        for key, default in parameters.items():
            self.declare_parameter(key, default)
        self.active = False
        self.resources = ExitStack()
        self._service_change_state.callback = self._guarded(self._service_change_state.callback)

    def configure(self) -> None:
        """Read the parameters and connect. Raise AbotError to refuse."""
        raise NotImplementedError

    def halt(self) -> None:
        """Leave the robot at rest. Called once `active` has become false."""

    def setting(self, name: str) -> Any:
        """The value of a parameter."""
        return self.get_parameter(name).value

    def now(self) -> int:
        """ROS time (ns)."""
        return int(self.get_clock().now().nanoseconds)

    def advertise(self, kind: Any, topic: str, qos: Any) -> Any:
        """A publisher."""
        publisher = self.create_publisher(kind, topic, qos)
        self.resources.callback(self.destroy_publisher, publisher)
        return publisher

    def listen(self, kind: Any, topic: str, callback: Callable[[Any], None], qos: Any) -> None:
        """Pass each message that arrives while the node is active to `callback`."""

        def on_message(message: Any) -> None:
            if self.active:
                callback(message)

        subscription = self.create_subscription(kind, topic, on_message, qos)
        self.resources.callback(self.destroy_subscription, subscription)

    def every(self, grid: Grid, callback: Callable[[int], None]) -> None:
        """While active, call `callback` with each tick's index. A late call skips missed ticks.

        The timer runs on the monotonic clock, so calls go on if ROS time stalls or jumps.
        """
        last_index, last_call = 0, 0.0

        def on_timer() -> None:
            nonlocal last_index, last_call
            index = grid.index(now := self.now())
            timer.timer_period_ns = max(grid.stamp(index + 1) - now, SECOND // 1000)
            timer.reset()
            if self.active and (index != last_index or time.monotonic() - last_call >= grid.dt):
                last_index, last_call = index, time.monotonic()
                callback(index)

        timer = self.create_timer(grid.dt, on_timer, clock=Clock(clock_type=ClockType.STEADY_TIME))
        self.resources.callback(self.destroy_timer, timer)

    def on_configure(self, state: Any) -> Any:
        """Run `configure`, and log why it fails."""
        try:
            self.configure()
        except Exception as error:  # rclpy would swallow it without a word.
            if not isinstance(error, AbotError):
                traceback.print_exc()
            self.get_logger().error(str(error))
            self.resources.close()
            return TransitionCallbackReturn.FAILURE
        return TransitionCallbackReturn.SUCCESS

    def on_activate(self, state: Any) -> Any:
        """Start to work."""
        self.active = True
        return TransitionCallbackReturn.SUCCESS

    def on_deactivate(self, state: Any) -> Any:
        """Stop working, and bring the robot to rest."""
        if self.active:
            self.active = False
            self.halt()
        return TransitionCallbackReturn.SUCCESS

    def on_cleanup(self, state: Any) -> Any:
        """Undo `configure`."""
        self.resources.close()
        return TransitionCallbackReturn.SUCCESS

    def on_shutdown(self, state: Any) -> Any:
        """Deactivate and clean up, from any state."""
        self.on_deactivate(state)
        return self.on_cleanup(state)

    def destroy_node(self) -> None:
        """Shut down first, so that an interrupted or crashing node still stops the robot."""
        self.on_shutdown(None)
        super().destroy_node()

    def _guarded(self, change_state: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
        """Answer an invalid transition with failure. In rclpy it would end the process."""

        def guarded(request: Any, response: Any) -> Any:
            try:
                return change_state(request, response)
            except RuntimeError as error:
                self.get_logger().warning(f"Transition refused: {error}")
                response.success = False
                return response

        return guarded
