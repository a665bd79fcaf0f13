"""Arrays survive the wire, and nothing else gets past it without a named error."""

from contextlib import suppress

import msgpack
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from abot_core.errors import AbotError
from abot_core.wire import pack, unpack

NUMBERS = arrays.boolean_dtypes() | arrays.integer_dtypes() | arrays.floating_dtypes()
SHAPES = arrays.array_shapes(min_dims=0, min_side=0)


def array(**changes):
    fields = {"__ndarray__": True, "data": bytes(8), "dtype": "<f4", "shape": [2]} | changes
    return msgpack.packb({"x": {key.encode(): value for key, value in fields.items()}})


@given(arrays.arrays(NUMBERS, SHAPES))
def test_arrays_keep_every_bit(values):
    found = unpack(pack({"x": [values.T]}))["x"][0].T
    assert (found.dtype, found.shape) == (values.dtype, values.shape)
    assert found.tobytes() == values.tobytes()


def test_the_layout_is_that_of_openpi():
    assert pack({"x": np.zeros(2, np.float32)}) == array()
    scalar = msgpack.packb({"x": {b"__npgeneric__": True, b"data": 3, b"dtype": "<i2"}})
    assert pack({"x": np.int16(3)}) == scalar
    assert unpack(scalar)["x"].dtype == np.int16


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("hello", "text frame"),
        (b"", "incomplete"),
        (b"\xc1", "unknown type"),
        (b"\x90", "must be a map"),
        (b"\x91" * 9 + b"\x00", "nested"),
        (b"\x91" * 5000, "nested"),
        (b"\xdd\xff\xff\xff\xff", "exceeds"),
        (msgpack.packb([[[0] * 200] * 200]), "entries"),
        (msgpack.packb({"prompt": "x" * 20_000}), "exceeds"),
        (array(dtype="|O"), "dtype"),
        (array(shape=[2**40, 2**40]), "does not fit"),
        (array(shape=["2"]), "does not fit"),
        (array(data=None), "needs bytes"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_message_names_its_fault(data, cause):
    with pytest.raises(AbotError, match=cause):
        unpack(data)


@given(st.integers(0, len(array())), st.binary(max_size=4))
def test_damage_never_raises_anything_else(place, patch):
    with suppress(AbotError):
        assert isinstance(unpack(array()[:place] + patch + array()[place + len(patch) :]), dict)
