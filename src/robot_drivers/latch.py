"""The emergency stop's latch, which outlives the process."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryFile
from urllib.parse import quote

from abot_core.errors import AbotError

_RELEASED = b"released\n"


class Latch:
    """A file exists while it is latched. One that is empty or damaged counts as pressed.

    The disk is written on a thread, so that it delays no brake. `warn` hears if that fails.
    """

    def __init__(self, robot: str, namespace: str, warn: Callable[[str], object]) -> None:
        state = Path(os.getenv("XDG_STATE_HOME") or Path.home() / ".local" / "state")
        name = quote(f"{os.getenv('ROS_DOMAIN_ID') or 0}:{namespace}:{robot}", safe="")
        self._path, self._warn = state / "abot" / "emergency_stop" / name, warn
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            TemporaryFile(dir=self._path.parent).close()
            self.latched = self._path.exists()
            self.pressed = self.latched and self._path.read_bytes() != _RELEASED
        except OSError as error:
            raise AbotError(_unsaved(error)) from error
        self._thread = ThreadPoolExecutor(1, "latch")

    def hear(self, pressed: bool) -> None:
        """Take a message from the emergency stop."""
        if pressed != self.pressed:
            self.pressed, self.latched = pressed, True
            self._thread.submit(self._save, b"pressed\n" if pressed else _RELEASED)

    def reset(self) -> bool:
        """Clear the latch, unless the stop is still pressed. Returns whether it is clear."""
        if self.latched and not self.pressed:
            self.latched = False
            self._thread.submit(self._save, None)
        return not self.latched

    def close(self) -> None:
        """Wait until the disk has the latest state."""
        self._thread.shutdown()

    def _save(self, content: bytes | None) -> None:
        try:
            if content is None:
                self._path.unlink(missing_ok=True)
                return
            with self._path.open("wb", buffering=0) as file:
                file.write(content)
                os.fsync(file)
        except OSError as error:
            self._warn(_unsaved(error))


def _unsaved(error: OSError) -> str:
    return (
        f"The emergency stop's latch cannot be kept across restarts: {error}. "
        "Set XDG_STATE_HOME to a folder that can be written."
    )
