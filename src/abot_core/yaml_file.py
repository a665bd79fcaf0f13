"""Reads a YAML file that a user wrote into a validated type."""

from pathlib import Path
from typing import TypeVar

from pydantic import TypeAdapter, ValidationError
from ruamel.yaml import YAML, YAMLError

from abot_core.errors import AbotError

T = TypeVar("T")
MAX_BYTES = 256 * 1024


def read_yaml(path: Path, schema: type[T]) -> T:
    """Parse `path` as YAML 1.2 (so `1e-4` is a number, and a repeated key is an error)."""
    if path.stat().st_size > MAX_BYTES:
        raise AbotError(f"{path} is larger than the limit of {MAX_BYTES // 1024} KB.")
    try:
        return TypeAdapter(schema).validate_python(YAML(typ="safe", pure=True).load(path))
    except (YAMLError, RecursionError) as error:
        raise AbotError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from error
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, e['loc'])) or 'file'}: {e['msg']}" for e in error.errors())
        raise AbotError(f"{path}: {'; '.join(faults)}") from error
