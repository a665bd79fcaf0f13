"""Marks the episodes of a person's demonstrations, from lines typed in a terminal."""

import os
import select
import sys

from rclpy.duration import Duration
from std_msgs.msg import Bool, String

from abot_core import graph
from abot_policy.task_client import Client
from robot_drivers.messages import RELIABLE

_HELP = """Type an instruction and Enter to start an episode. Enter alone ends it, or starts the \
next with the same instruction. Ctrl-C ends the recording."""


class EpisodeMarks:
    """Publishes on `graph.EPISODE`."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._publisher = client.node.create_publisher(String, graph.EPISODE, RELIABLE)
        self._instruction, self._running, self._count = "", False, 0

    def follow_terminal(self) -> None:
        """Take lines from standard input, until one of the client's watchers raises."""
        client, unfinished = self._client, b""
        self._await_recorder()
        print(_HELP, file=sys.stderr)
        try:
            while client.wait(lambda: select.select([0], [], [], 0)[0]) and (
                typed := os.read(0, 4096)
            ):
                *lines, unfinished = (unfinished + typed).split(b"\n")
                for line in lines:
                    print(self._mark(line.decode(errors="replace").strip()), file=sys.stderr)
            client.wait(lambda: False)  # Another node may give the marks.
        finally:
            if self._running:
                print(f"Episode {self._count} has no end, so it is not converted.", file=sys.stderr)

    def _await_recorder(self) -> None:
        """Return once the recorder has discovered the marks' publisher, and not just the reverse.

        DDS announces publishers in order, so an acknowledgement to a later one shows that.
        """
        client = self._client
        later = client.node.create_publisher(Bool, graph.EXPERT, RELIABLE)
        client.wait(lambda: client.node.count_publishers(graph.RECORDED))
        for publisher in (self._publisher, later):
            client.wait(publisher.get_subscription_count)
        later.publish(Bool(data=True))
        client.wait(lambda: later.wait_for_all_acked(Duration(seconds=0.1)))

    def _mark(self, line: str) -> str:
        if self._running and not line:
            self._running = False
            self._publisher.publish(String())
            return f"Episode {self._count} has ended."
        self._instruction = line or self._instruction
        if not self._instruction:
            return "The first episode needs an instruction."
        self._running, self._count = True, self._count + 1
        self._publisher.publish(String(data=self._instruction))
        return f'Episode {self._count}: "{self._instruction}"'
