"""Reads a YAML file that a user wrote into a validated type."""

from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar

from pydantic import TypeAdapter, ValidationError
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from abot_core.errors import AbotError

T = TypeVar("T")
MAX_BYTES = 256 * 1024


def read_yaml(path: Path, schema: type[T]) -> T:
    """Parse `path` as YAML 1.2 (so `1e-4` is a number, and a repeated key is an error)."""
    if path.stat().st_size > MAX_BYTES:
        raise AbotError(f"{path} is larger than the limit of {MAX_BYTES // 1024} KB.")
    try:
        data = YAML(typ="safe", pure=True).load(path)
    except (YAMLError, RecursionError, TypeError, ValueError) as error:
        raise AbotError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from error
    try:
        return TypeAdapter(schema).validate_python(data)
    except ValidationError as error:
        raise AbotError(f"{path}: {'; '.join(_faults(error))}") from error


def _faults(error: ValidationError) -> Iterator[str]:
    for fault in error.errors():
        # A list whose only item is faulty would also be called empty.
        if fault["type"] != "too_short" or len(fault["input"]) < fault["ctx"]["min_length"]:
            place = ".".join(map(str, fault["loc"])) or "file"
            value = fault["input"]
            got = f" (got {value!r:.40})" if isinstance(value, str | int | float) else ""
            yield f"{place}: {fault['msg'].removeprefix('Value error, ')}{got}"
