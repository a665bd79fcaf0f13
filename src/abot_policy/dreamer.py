"""Decodes and publishes dreams away from the control path."""

from collections import deque
from collections.abc import Callable
from threading import Event, Thread


class Dreamer:
    """A thread that runs only the newest of the jobs that wait. Failures go to `warn`."""

    def __init__(self, warn: Callable[[str], object]) -> None:
        self._warn = warn
        self._newest: deque[Callable[[], None] | None] = deque(maxlen=1)
        self._waiting = Event()
        self._thread = Thread(target=self._work, name="dreamer", daemon=True)
        self._thread.start()

    def offer(self, job: Callable[[], None]) -> None:
        """Replace the job that waits, if any. Never blocks."""
        self._newest.append(job)
        self._waiting.set()

    def close(self) -> None:
        """Drop the job that waits. One that hangs is left behind."""
        self._newest.append(None)
        self._waiting.set()
        self._thread.join(timeout=2.0)

    def _work(self) -> None:
        while self._waiting.wait():
            self._waiting.clear()
            while self._newest:
                if (job := self._newest.pop()) is None:
                    return
                try:
                    job()
                except Exception as error:
                    self._warn(f"A dream was dropped: {error}")
