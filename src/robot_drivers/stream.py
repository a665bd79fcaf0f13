"""A subscription that costs little at hundreds of messages a second."""

from collections.abc import Callable
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.qos import QoSProfile, ReliabilityPolicy

from robot_drivers.managed_node import ManagedNode

_QOS = QoSProfile(depth=64, reliability=ReliabilityPolicy.BEST_EFFORT)
_FAST = 3
"""Messages in a tick above which a stream is taken in batches."""


class Stream(ReentrantCallbackGroup):  # type: ignore[misc]
    """Passes every message to `callback`, in order, while the node is active.

    rclpy builds a new wait set for each message, which costs ten times as much as taking it. So a
    slow stream wakes the executor as usual, and a fast one waits for `drain` or `tick`.
    """

    def __init__(
        self, node: ManagedNode, kind: Any, topic: str, callback: Callable[[Any], None]
    ) -> None:
        super().__init__()
        self._node, self._kind, self._callback = node, kind, callback
        self._count, self._batched = 0, False
        self._subscription = node.create_subscription(
            kind, topic, self._deliver, _QOS, callback_group=self
        )
        node.resources.callback(node.destroy_subscription, self._subscription)

    def can_execute(self, entity: Any) -> bool:
        """Whether the executor is to wait for this subscription."""
        return not (self._batched and self._node.active)

    def drain(self) -> None:
        """Take the waiting messages. Their number is bounded, so a flood starves nothing."""
        with (handle := self._subscription.handle):
            for _ in range(_QOS.depth):
                if (taken := handle.take_message(self._kind, False)) is None:
                    break
                self._deliver(taken[0])

    def tick(self) -> None:
        """Call this first at each tick."""
        self.drain()
        self._batched, self._count = self._count > _FAST, 0

    def _deliver(self, message: Any) -> None:
        if self._node.active:
            self._count += 1
            self._callback(message)
