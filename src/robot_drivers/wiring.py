"""Whether anything on the graph would take a node's commands."""

import math
from collections.abc import Callable
from typing import Any

from abot_core.watchdog import Clock

_REFRESH = 0.25


def type_name(kind: Any) -> str:
    """A message class as the graph names it, such as geometry_msgs/msg/Twist."""
    return "/".join([*kind.__module__.split(".")[:2], kind.__name__])


def listener_problem(node: Any, topic: str, kind: Any) -> str:
    """Why a `kind` that is published on `topic` would be lost, or nothing."""
    listeners, sent = node.get_subscriptions_info_by_topic(topic), type_name(kind)
    for listener in listeners:
        if listener.topic_type != sent:
            return (
                f"{listener.node_name} subscribes to {listener.topic_type} on {topic}, but the "
                f"robot file makes {node.get_name()} publish {sent}."
            )
    return "" if listeners else f"Nothing subscribes to {topic}."


def occasionally(check: Callable[[], str], clock: Clock) -> Callable[[], str]:
    """`check`, with each answer kept for a while, since asking the graph is slow."""
    answer, asked = "", -math.inf

    def cached() -> str:
        nonlocal answer, asked
        if clock() - asked > _REFRESH:
            answer, asked = check(), clock()
        return answer

    return cached
