"""Finds out how to read a message type: from the bag's definition, or else from those we know."""

import re
from functools import cache

from rosbags.typesys import Stores, get_types_from_idl, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from abot_core.resources import ROOT


@cache
def typestore(kind: str, definition: str) -> Typestore:
    """A store that deserialises `kind`. `definition` is .msg or .idl text, or empty."""
    if not definition.strip():
        if kind not in _known().types:
            raise ValueError(f"the bag does not define {kind}, and it is not a standard type")
        return _known()
    if len(parts := re.split(r"={80}\nIDL: .*\n", definition)) > 1:
        texts = (re.sub(r"(?m)^\s*#include .*$", "", part) for part in parts[1:])
        types = {
            name: fields for text in texts for name, fields in get_types_from_idl(text).items()
        }
    else:
        types = get_types_from_msg(definition, kind)
    store = get_typestore(Stores.EMPTY)
    store.register(types)
    return store


@cache
def _known() -> Typestore:
    """The standard types that abot reads are the same from Humble to Kilted."""
    store, own = get_typestore(Stores.ROS2_JAZZY), {}
    for file in (ROOT / "src/abot_msgs/msg").glob("*.msg"):
        own.update(get_types_from_msg(file.read_text(), f"abot_msgs/msg/{file.stem}"))
    store.register(own)
    return store
