"""Runs one node as a process."""

import signal
import sys
import time
from collections.abc import Callable
from typing import Any

import rclpy
from rclpy.clock import Clock, ClockType
from rclpy.executors import SingleThreadedExecutor
from rclpy.service import Service
from rclpy.signals import SignalHandlerOptions

from abot_core.errors import AbotError
from robot_drivers.dds import choose_transport

_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_CHORES = 0.05
"""Seconds from one look at the services and QoS events to the next."""


class LeanExecutor(SingleThreadedExecutor):  # type: ignore[misc]
    """Leaves services and QoS events out of most waits.

    They are most of a lifecycle node's wait set, which rclpy builds twice for each callback.
    Timers, subscriptions, clients and actions, with their cancel requests, are in every wait.
    """

    def __init__(self) -> None:
        super().__init__()
        self._chores_due, self._with_chores = 0.0, True

    def spin_once(self, timeout_sec: float | None = None) -> None:
        """Run one callback."""
        self._with_chores = time.monotonic() >= self._chores_due
        super().spin_once(timeout_sec)

    def can_execute(self, entity: Any) -> bool:
        """Whether `entity` goes into the wait set that is being built."""
        if isinstance(entity, Service) or hasattr(entity, "event_type"):
            if not self._with_chores:
                return False
            self._chores_due = time.monotonic() + _CHORES
        return bool(super().can_execute(entity))


def spin(make_node: Callable[[], Any], images: bool = False) -> None:
    """Spin until SIGINT or SIGTERM, then destroy the node while it can still publish.

    A node that takes the cameras' `images` gets their transport.
    """
    choose_transport(images)
    signals: list[int] = []
    for number in _SIGNALS:
        signal.signal(number, lambda received, _: signals.append(received))
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    node = make_node()
    # Python handles a signal only between waits, and services wait too, so none may be long.
    node.create_timer(2 * _CHORES, lambda: None, clock=Clock(clock_type=ClockType.STEADY_TIME))
    executor = LeanExecutor()
    executor.add_node(node)
    try:
        while not signals:
            executor.spin_once()
    except AbotError as error:
        node.get_logger().fatal(str(error))
        sys.exit(1)
    finally:
        for number in _SIGNALS:  # Launch repeats a Ctrl-C, which must not cut the exit short.
            signal.signal(number, signal.SIG_IGN)
        node.destroy_node()
        rclpy.shutdown()
