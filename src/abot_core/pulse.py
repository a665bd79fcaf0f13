"""Listens to a policy server's heartbeat."""

from collections.abc import Callable
from contextlib import closing, suppress
from threading import Event, Thread

from abot_core.errors import AbotError
from abot_core.wire import PULSE_PATH
from abot_core.wire_link import Link

_RECONNECT = 0.2
_GIVE_UP = 1.0


class Pulse:
    """Calls `beat` for each heartbeat, on a thread and a connection that no inference holds up."""

    def __init__(self, url: str, beat: Callable[[], None]) -> None:
        self._closed = Event()
        Thread(target=self._listen, args=(url, beat), name="pulse", daemon=True).start()

    def close(self) -> None:
        """Hang up."""
        self._closed.set()

    def _listen(self, url: str, beat: Callable[[], None]) -> None:
        while not self._closed.is_set():
            with suppress(AbotError), closing(Link(url, PULSE_PATH)) as link:
                while not self._closed.is_set():
                    beat()
                    link.listen(_GIVE_UP)
            self._closed.wait(_RECONNECT)
