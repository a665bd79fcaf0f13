"""Reads checked values out of a message, with errors that name the field."""

from collections.abc import Mapping
from typing import Any, TypeVar

import numpy as np

from abot_core.embodiment import Floats, Image
from abot_core.errors import AbotError

T = TypeVar("T")
MAX_SIDE = 4096
"""Pixels along either side of an image."""


def field(message: object, key: str, kind: type[T]) -> T:
    """The value of `key`, which must be a `kind`."""
    if not isinstance(message, Mapping):
        raise AbotError(f"Expected a map with '{key}', not {_describe(message)}.")
    if not isinstance(value := message.get(key), kind):
        raise AbotError(f"'{key}' must be {kind.__name__}, not {_describe(value)}.")
    return value


def floats(message: object, key: str, *shape: int | None) -> Floats:
    """Numbers that are finite in float32. None in `shape` stands for any length."""
    value = field(message, key, np.ndarray)
    if value.ndim != len(shape) or any(
        wanted not in (None, found) for wanted, found in zip(shape, value.shape, strict=True)
    ):
        wanted = str(shape).replace("None", "any")
        raise AbotError(f"'{key}' must have shape {wanted}, not {value.shape}.")
    if not (np.abs(value) <= np.finfo(np.float32).max).all():
        raise AbotError(f"'{key}' has a value that is not finite.")
    return value.astype(np.float64 if value.itemsize == 8 else np.float32)


def image(message: object, key: str, size: tuple[int, int] | None = None) -> Image:
    """An RGB image (height, width, 3), of any size unless `size` is given."""
    value = field(message, key, np.ndarray)
    if value.dtype != np.uint8 or value.shape != (*(size or value.shape[:2]), 3):
        height, width = size or ("height", "width")
        raise AbotError(f"'{key}' must be uint8 ({height}, {width}, 3), not {_describe(value)}.")
    if not all(0 < side <= MAX_SIDE for side in value.shape):
        raise AbotError(f"'{key}' must be 1 to {MAX_SIDE} pixels a side, not {value.shape[:2]}.")
    return value


def _describe(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return f"{value.dtype} {value.shape}"
    return "nothing" if value is None else type(value).__name__
