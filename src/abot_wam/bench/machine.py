"""What the machine can do, and how much of that a chunk needs."""

import platform
import resource
from pathlib import Path
from typing import Any

import psutil
import torch

from abot_wam.bench.stopwatch import Stopwatch
from abot_wam.model.arrangement import ROUTE
from abot_wam.model.planner import Planner
from abot_wam.model.visibility import Role, Stream

_MB = 2**20


def describe(device: torch.device, dtype: torch.dtype) -> dict[str, Any]:
    """The processor, and how torch uses it."""
    name = platform.processor() or platform.machine()
    if device.type == "cuda":
        name = torch.cuda.get_device_name(device)
    elif (info := Path("/proc/cpuinfo")).exists():
        named = (line for line in info.read_text().splitlines() if line.startswith("model name"))
        name = next(named, f":{name}").partition(":")[2].strip()
    threads, precision = torch.get_num_threads(), str(dtype).removeprefix("torch.")
    return {"device": name, "threads": threads, "dtype": precision, "torch": str(torch.__version__)}


def resident_mb() -> int:
    """This process's memory now."""
    return int(psutil.Process().memory_info().rss // _MB)


def peak_mb(device: torch.device) -> dict[str, int]:
    """The most memory that this process has used."""
    peaks = {"host": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024}
    if device.type == "cuda":
        peaks["gpu"] = torch.cuda.max_memory_reserved(device) // _MB
    return peaks


def peak_flops(device: torch.device, dtype: torch.dtype) -> float:
    """Operations a second in the best of ten large matrix products."""
    side, watch = 8192 if device.type == "cuda" else 2048, Stopwatch(device)
    matrix = torch.randn(side, side, device=device, dtype=dtype)
    for _ in range(10):
        with watch.chunk():
            torch.nn.functional.linear(matrix, matrix)
    return 2000 * side**3 / watch.percentile("chunk", 0)


def chunk_flops(planner: Planner, history: int, dreaming: bool) -> float:
    """Operations in the blocks' projections and joint attention, after `history` chunks."""
    model, sampling, counts = planner.model, planner.sampling, planner.tokens.capacity()
    arch = model.arch
    past: dict[Stream, int] = {
        s: n for (s, role), n in counts.items() if role is Role.HISTORY and s is not Stream.TEXT
    }
    keys = min(history, arch.window.history) * sum(past.values())

    def cost(tokens: dict[Stream, int], passes: float, guided: bool) -> float:
        total = 0
        for stream, count in tokens.items():
            tower = getattr(arch, ROUTE[stream][0])
            attention = (
                arch.heads * arch.head_dim * (4 * tower.width + 2 * (keys + sum(tokens.values())))
            )
            text = 2 * tower.width**2 * (arch.text == "cross")
            total += 2 * count * (attention + text + 2 * tower.width * tower.ffn)
        return total * passes * arch.layers * (1 + guided)

    writing = 1 - 1 / arch.layers  # A pass for keys and values skips most of its last layer.
    flops = cost(past, writing, sampling.guided())
    stages = {"video": [Stream.VIDEO], "latent": [Stream.LATENT]} if dreaming else {}
    for stage, streams in (stages | {"action": [Stream.BASE, Stream.ARM]}).items():
        tokens = {s: counts[s, Role.NOISY] for s in streams if (s, Role.NOISY) in counts}
        flops += cost(tokens, getattr(sampling, stage).steps, sampling.guided(stage))
        if stage != "action":
            flops += cost(tokens, writing, sampling.guided("action"))
            keys += sum(tokens.values())
    return flops
