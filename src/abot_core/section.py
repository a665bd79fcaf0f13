"""The base of every section of a robot file."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, model_validator


def _not_boolean(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("must be a number")
    return value


Number = Annotated[float, BeforeValidator(_not_boolean)]
"""For numbers inside a list or a mapping, where `true` would otherwise be read as 1."""


class Section(BaseModel):
    """Frozen and finite. An unknown key is an error that lists the valid ones."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, data: Any) -> Any:
        numbers = (int, float, int | None, float | None)
        for key, value in data.items() if isinstance(data, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(f"unknown key '{key}' (valid: {', '.join(cls.model_fields)})")
            if isinstance(value, bool) and cls.model_fields[key].annotation in numbers:
                raise ValueError(f"{key} must be a number")
        return data
