"""Runs one node as a process."""

import signal
import sys
from collections.abc import Callable
from typing import Any

import rclpy
from rclpy.clock import Clock, ClockType
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions

from abot_core.errors import AbotError
from robot_drivers.dds import choose_transport

_SIGNALS = (signal.SIGINT, signal.SIGTERM)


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
    # Python handles a signal only between waits, so no wait may be long.
    node.create_timer(0.2, lambda: None, clock=Clock(clock_type=ClockType.STEADY_TIME))
    executor = SingleThreadedExecutor()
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
