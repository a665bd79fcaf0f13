"""Messages between a policy server and its clients: msgpack maps that hold NumPy arrays."""

import os
import re
from collections.abc import Mapping, Sized
from typing import Any, TypeVar

import msgpack
import numpy as np

from abot_core.errors import AbotError

Message = dict[str, Any]
T = TypeVar("T", bound=Sized)

EXTENSION_PATH = "/abot/v1"
DREAM_PATH = f"{EXTENSION_PATH}/dreams/"
PULSE_PATH = f"{EXTENSION_PATH}/pulse"
KEY_VARIABLE = "ABOT_API_KEY"

MAX_BYTES = 64 * 2**20
MAX_DEPTH = 8
MAX_LENGTH = 256
"""Entries in one list or map."""
MAX_ENTRIES = 20_000
"""Entries in a whole message. Each takes one byte to send, and far more to hold."""
MAX_TEXT = 16 * 2**10
"""Bytes in one string."""


def authorization() -> str | None:
    """The Authorization header for the key in the environment, if there is one."""
    if not (key := os.environ.get(KEY_VARIABLE)):
        return None
    if not re.fullmatch(r"[!-~]{1,1024}", key):
        raise AbotError(f"{KEY_VARIABLE} must be up to 1024 ASCII characters, without spaces.")
    return f"Api-Key {key}"


def recycle_buffers() -> None:
    """Make glibc reuse the memory of large messages, and not fault its pages in for each one.

    Freeing one block of up to 32 MiB raises the size from which it returns memory to the kernel.
    """
    bytes(31 * 2**20)


def pack(message: Mapping[str, Any]) -> memoryview:
    """Encode a message. Each array is copied once."""
    packer = msgpack.Packer(default=_encode, autoreset=False)
    try:
        packer.pack(message)
    except (TypeError, ValueError, OverflowError) as error:
        raise AbotError(f"The message cannot be encoded: {error}.") from error
    data: memoryview = packer.getbuffer()
    if len(data) > MAX_BYTES:
        raise AbotError(f"The message has {len(data)} bytes; the limit is {MAX_BYTES}.")
    return data


def unpack(data: bytes | str) -> Message:
    """Decode a frame from an untrusted peer. Its arrays are read-only."""
    if isinstance(data, str):
        raise AbotError("The message is a text frame; send binary msgpack.")
    entries = 0

    def count(container: T) -> T:
        nonlocal entries
        if (entries := entries + len(container)) > MAX_ENTRIES:
            raise AbotError(f"The message has more than {MAX_ENTRIES} entries.")
        return container

    try:
        message = msgpack.unpackb(
            data,
            object_hook=count,
            list_hook=count,
            max_array_len=MAX_LENGTH,
            max_map_len=MAX_LENGTH,
            max_str_len=MAX_TEXT,
            max_ext_len=0,
        )
    except msgpack.StackError as error:
        raise AbotError(f"The message is nested deeper than {MAX_DEPTH} levels.") from error
    except ValueError as error:
        cause = str(error) or "unknown type byte"
        raise AbotError(f"The message is not msgpack within the limits: {cause}.") from error
    if not isinstance(message := _decode(message, 1), dict):
        raise AbotError(f"The message must be a map, not {type(message).__name__}.")
    return message


def _encode(value: object) -> dict[bytes, Any]:
    if not isinstance(value, np.ndarray | np.generic) or value.dtype.kind not in "biuf":
        raise TypeError(f"unsupported {getattr(value, 'dtype', type(value).__name__)} value")
    if isinstance(value, np.generic):
        return {b"__npgeneric__": True, b"data": value.item(), b"dtype": value.dtype.str}
    data = np.ascontiguousarray(value).reshape(-1).view(np.uint8).data
    return {b"__ndarray__": True, b"data": data, b"dtype": value.dtype.str, b"shape": value.shape}


def _decode(value: Any, depth: int) -> Any:
    if not isinstance(value, dict | list):
        return value
    if depth > MAX_DEPTH:
        raise AbotError(f"The message is nested deeper than {MAX_DEPTH} levels.")
    if isinstance(value, list):
        return [_decode(item, depth + 1) for item in value]
    if b"__ndarray__" in value or b"__npgeneric__" in value:
        return _numpy(value)
    return {key: _decode(item, depth + 1) for key, item in value.items()}


def _numpy(fields: Mapping[bytes, Any]) -> Any:
    dtype, data, shape = (fields.get(key) for key in (b"dtype", b"data", b"shape"))
    if not isinstance(dtype, str) or not re.fullmatch(r"[<>|](b1|[iu][1248]|f[248])", dtype):
        raise AbotError("An array's dtype must be boolean, integer or float, such as '<f4'.")
    try:
        if b"__npgeneric__" in fields and isinstance(data, int | float):
            return np.dtype(dtype).type(data)
        if isinstance(data, bytes) and isinstance(shape, list):
            return np.frombuffer(data, dtype).reshape(shape)
    except (TypeError, ValueError, OverflowError) as error:
        raise AbotError(f"An array's data does not fit its shape and dtype: {error}.") from error
    raise AbotError("An array needs bytes and a shape, and a scalar needs a number.")
