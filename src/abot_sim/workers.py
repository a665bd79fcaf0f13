"""Runs numbered jobs in order, here or in spawned processes."""

import multiprocessing
import signal
from collections import deque
from collections.abc import Callable, Generator
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import closing
from typing import Any, Protocol, TypeVar

from abot_core.errors import AbotError

T_co = TypeVar("T_co", covariant=True)
T = TypeVar("T")


class Worker(Protocol[T_co]):
    """Holds what is slow to build, such as a simulator, across jobs."""

    def run(self, index: int) -> T_co:
        """Do job `index`. The result depends on nothing else."""

    def close(self) -> None:
        """Free what the worker holds."""


_worker: Worker[Any] | None = None


def _run(make_worker: Callable[[], Worker[Any]], index: int) -> Any:
    global _worker
    if _worker is None:  # Built here, since an initializer's error would not reach the parent.
        _worker = make_worker()
    return _worker.run(index)


def run_episodes(
    make_worker: Callable[[], Worker[T]], episodes: int, workers: int
) -> Generator[T, None, None]:
    """Results of jobs 0 to `episodes` - 1. With several workers, `make_worker` is pickled."""
    if episodes < 1 or workers < 1:
        raise AbotError(f"Episodes ({episodes}) and workers ({workers}) must be at least 1.")
    if workers == 1:
        with closing(make_worker()) as worker:
            yield from map(worker.run, range(episodes))
        return
    # Only the parent takes Ctrl-C; it lets the running jobs end and cancels the rest.
    pool = ProcessPoolExecutor(
        workers,
        multiprocessing.get_context("spawn"),
        signal.signal,
        (signal.SIGINT, signal.SIG_IGN),
    )
    try:
        pending: deque[Future[T]] = deque()
        for index in range(episodes):
            pending.append(pool.submit(_run, make_worker, index))
            if len(pending) > 4 * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
