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


def read_yaml(source: Path | str, schema: type[T]) -> T:
    """Parse a file or a text as YAML 1.2, and so also JSON.

    `1e-4` is a number, and a repeated key is an error.
    """
    name, size = (
        (source, source.stat().st_size) if isinstance(source, Path) else ("The text", len(source))
    )
    if size > MAX_BYTES:
        raise AbotError(f"{name} is larger than the limit of {MAX_BYTES // 1024} KB.")
    try:
        data = YAML(typ="safe", pure=True).load(source)
    except (YAMLError, RecursionError, TypeError, ValueError) as error:
        raise AbotError(f"{name} is not valid YAML: {' '.join(str(error).split())}") from error
    return validate(data, schema, str(name))


def validate(data: object, schema: type[T], name: str) -> T:
    """`data` as a `schema`. An error starts with `name`, and lists every fault."""
    try:
        return TypeAdapter(schema).validate_python(data)
    except ValidationError as error:
        raise AbotError(f"{name}: {'; '.join(_faults(error))}") from error


def _faults(error: ValidationError) -> Iterator[str]:
    for fault in error.errors():
        # A list whose only item is faulty would also be called empty.
        if fault["type"] != "too_short" or len(fault["input"]) < fault["ctx"]["min_length"]:
            place = ".".join(map(str, fault["loc"])) or "file"
            value = fault["input"]
            got = f" (got {value!r:.40})" if isinstance(value, str | int | float) else ""
            yield f"{place}: {fault['msg'].removeprefix('Value error, ')}{got}"
