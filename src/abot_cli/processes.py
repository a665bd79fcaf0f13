"""Child processes that never outlive this one, however it ends."""

import contextlib
import os
import signal
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import IO

GRACE = 5
"""Seconds that a child gets to stop the robot, before it is killed."""

# The command runs in a process group of its own, beside a shell that reads a pipe from this
# process. The pipe closes even on SIGKILL, and the shell then ends the whole group.
_TETHER = f"""
exec 3<&0
(
  trap '' TERM
  read -r _ <&3
  kill -TERM 0
  waited=0
  while kill -0 $$ && [ $waited -lt {GRACE * 10} ]; do sleep 0.1; waited=$((waited + 1)); done
  kill -KILL 0
) >/dev/null 2>&1 &
exec "$@" </dev/null 3<&-
"""


def spawn(
    command: Sequence[str], output: int | IO[bytes], env: Mapping[str, str] | None = None
) -> "subprocess.Popen[bytes]":
    """Start `command`, with both its output streams going to `output`. End it with `stop`."""
    return subprocess.Popen(
        ["/bin/sh", "-c", _TETHER, "abot", *command],
        stdin=subprocess.PIPE,
        stdout=output,
        stderr=subprocess.STDOUT,
        env=env,
        start_new_session=True,
    )


def stop(processes: Sequence["subprocess.Popen[bytes]"]) -> None:
    """Ask the processes to end, and then kill what is left of them and of their children."""
    deadline = time.monotonic() + GRACE
    try:
        for process in processes:
            process.terminate()
        for process in processes:
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(max(0, deadline - time.monotonic()))
    finally:
        for process in processes:
            # While the pipe is open its shell lives, so the group's id is still ours.
            if process.stdin and not process.stdin.closed:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                process.stdin.close()
            process.wait()


@contextlib.contextmanager
def deferred_interrupts() -> Iterator[Callable[[], None]]:
    """Hold SIGINT, SIGTERM and SIGHUP back, and give a function that raises KeyboardInterrupt.

    An exception from inside rclpy's executor could leave it unable to cancel the task.
    """
    received: list[int] = []

    def check() -> None:
        if received:
            received.clear()
            raise KeyboardInterrupt

    numbers = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # As nohup leaves it.
        numbers.append(signal.SIGHUP)
    previous = {n: signal.signal(n, lambda number, _: received.append(number)) for n in numbers}
    try:
        yield check
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
