"""Where a model runs, and at what precision."""

from dataclasses import dataclass

import torch

from abot_core.errors import AbotError
from abot_wam.config import Architecture

_LARGE_WIDTH = 1024


def has_bf16(device: torch.device) -> bool:
    """Whether `device` computes bf16 natively. Emulated, it is far slower than float32."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.cpu._is_avx512_bf16_supported())


def best_device() -> torch.device:
    """The GPU if there is one."""
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


@dataclass(frozen=True)
class Hardware:
    """What is left as None follows from the model's size.

    A large model takes the GPU, bf16 and every core. A small one is bound by call overhead, so it
    gains from none of them, and takes one core in float32.
    """

    device: str | None = None
    dtype: str | None = None
    threads: int | None = None

    def apply(self, arch: Architecture) -> tuple[torch.device, torch.dtype]:
        """Set this process's torch threads, and give the device and dtype for `arch`."""
        large = arch.video.width >= _LARGE_WIDTH
        if self.threads or not large:
            torch.set_num_threads(self.threads or 1)
        if self.device not in (None, "cpu", "cuda"):
            raise AbotError(f"No device '{self.device}'. Valid names: cpu, cuda.")
        if self.device == "cuda" and not torch.cuda.is_available():
            raise AbotError("This torch finds no CUDA device.")
        if self.dtype not in (None, "float32", "bfloat16"):
            raise AbotError(f"No dtype '{self.dtype}'. Valid names: float32, bfloat16.")
        device = best_device() if large and not self.device else torch.device(self.device or "cpu")
        name = self.dtype or ("bfloat16" if large and has_bf16(device) else "float32")
        return device, getattr(torch, name)
