"""Subscriptions that never wake the executor, and are emptied when their owner wants."""

from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.subscription import Subscription


class _Unwaited(ReentrantCallbackGroup):  # type: ignore[misc]
    def can_execute(self, entity: Any) -> bool:
        return not isinstance(entity, Subscription)


def subscribe(node: Any, kind: Any, topic: str, qos: Any, **options: Any) -> Any:
    """A subscription for `take`. DDS keeps its latest `qos.depth` messages meanwhile."""
    group = _Unwaited()
    return node.create_subscription(
        kind, topic, lambda _: None, qos, callback_group=group, **options
    )


def take(subscription: Any) -> list[tuple[Any, dict[str, int]]]:
    """The waiting messages with their DDS information. A flood does not prolong this."""
    taken = []
    with (handle := subscription.handle):
        for _ in range(subscription.qos_profile.depth):
            if (pair := handle.take_message(subscription.msg_type, subscription.raw)) is None:
                break
            taken.append(pair)
    return taken
