"""The names of topics and actions in a robot file."""

import re
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field


def _ros_name(name: str) -> str:
    if len(name) > 247 or not re.fullmatch(r"(?!.*__)/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*", name, re.A):
        raise ValueError("not a ROS name such as /arm_1/command (letters, digits, single _ and /)")
    return name


Topic = Annotated[str, AfterValidator(_ros_name)]
Topics = Annotated[
    tuple[Topic, ...],
    BeforeValidator(lambda names: [names] if isinstance(names, str) else names),
    Field(min_length=1),
]
"""One name, or a list of them."""
