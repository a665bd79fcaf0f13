"""Runs a policy on random images, and reports where its time goes."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
import psutil

from abot_core.policy import Mode, Observation
from abot_wam.bench import machine
from abot_wam.bench.stopwatch import Stopwatch
from abot_wam.checkpoint import Checkpoint
from abot_wam.config import Sampling
from abot_wam.model.planner import Planner
from abot_wam.policy import WorldActionPolicy

_LONG_RUN = 100
"""Chunks from which the start and the end of a run are compared."""


def measure(
    checkpoint: Checkpoint,
    mode: Mode,
    sampling: Sampling,
    history: int,
    chunks: int,
    progress: Callable[[int], None],
) -> tuple[dict[str, Any], Planner]:
    """Time `chunks` chunks, the first of which has `history` chunks behind it.

    A chunk runs from the first observation after the previous plan to the new actions.
    """
    policy = WorldActionPolicy(checkpoint, mode, sampling)
    policy.reset((*checkpoint.manifest.instructions, "put the red mug on the shelf")[0])
    cold_start = time.time() - psutil.Process().create_time()
    model, timing, rest = checkpoint.model, policy.timing, policy.rest_action
    rng, watch = np.random.default_rng(0), Stopwatch(model.device)
    views = policy.embodiment.views
    images = {v.name: rng.integers(256, size=(v.height, v.width, 3), dtype=np.uint8) for v in views}

    def observe(steps: int) -> None:
        for _ in range(steps):
            policy.observe(Observation(images, rest), rest)

    observe(1)
    for index in range(history - 1):
        observe(timing.stride - timing.lead * (index == 0))
    policy.planner.stage = watch.stage
    watch.watch(model.layers)
    resident = []
    for index in range(chunks):
        with watch.chunk():
            observe(timing.stride - timing.lead * (history + index == 1))
            policy.act(np.tile(rest, (timing.prefix, 1)))
        resident.append(machine.resident_mb())
        progress(index + 1)
    report: dict[str, Any] = {
        "hardware": machine.describe(model.device, model.compute_dtype),
        "chunks": chunks,
        "cold_start_s": round(cold_start, 1),
        "ms": watch.summary(),
        "peak_memory_mb": machine.peak_mb(model.device),
    }
    flops = machine.chunk_flops(policy.planner, history + chunks // 2, mode == "dream")
    peak = machine.peak_flops(model.device, model.compute_dtype)
    seconds = (watch.percentile("chunk", 50) - watch.percentile("encode", 50)) / 1000
    report |= {
        "peak_tflops": round(peak / 1e12, 3),
        "share_of_peak": round(flops / seconds / peak, 3),
    }
    if chunks >= _LONG_RUN:
        tenth = chunks // 10
        for name, part in (("first_tenth", slice(tenth)), ("last_tenth", slice(-tenth, None))):
            report[name] = {"p50_ms": watch.percentile("chunk", 50, part), "mb": resident[part][-1]}
    return report, policy.planner
