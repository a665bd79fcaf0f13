"""Sums wall time by stage, for one chunk after another."""

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import numpy as np
import torch


class Stopwatch:
    """On a GPU, it waits for the device at the ends of each stage."""

    def __init__(self, device: torch.device) -> None:
        self.chunks: list[dict[str, float]] = []
        """Milliseconds by stage."""
        self._device = device
        self._current: dict[str, float] = defaultdict(float)
        self._entered = 0.0

    def now(self) -> float:
        """Milliseconds, once all queued work is done."""
        if self._device.type == "cuda":
            torch.cuda.synchronize()
        return 1000 * time.perf_counter()

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        """Add the time spent inside to `name`."""
        started = self.now()
        yield
        self._current[name] += self.now() - started

    @contextmanager
    def chunk(self) -> Iterator[None]:
        """Time one chunk. What was timed outside any chunk is dropped."""
        self._current.clear()
        with self.stage("chunk"):
            yield
        self.chunks.append(dict(self._current))

    def watch(self, blocks: Iterable[torch.nn.Module]) -> None:
        """On the CPU, also time the transformer's blocks alone."""

        def enter(*_: object) -> None:
            self._entered = self.now()

        def leave(*_: object) -> None:
            self._current["blocks"] += self.now() - self._entered

        for block in blocks if self._device.type == "cpu" else ():
            block.register_forward_pre_hook(enter)
            block.register_forward_hook(leave)

    def percentile(self, name: str, rank: float, chunks: slice = slice(None)) -> float:
        """A percentile of one stage's milliseconds."""
        return round(float(np.percentile([c[name] for c in self.chunks[chunks]], rank)), 2)

    def summary(self) -> dict[str, dict[str, float]]:
        """The median and the 99th percentile of each stage."""
        return {n: {f"p{r}": self.percentile(n, r) for r in (50, 99)} for n in self.chunks[0]}
