"""Keeps a row of numbers for each step, compactly."""

from array import array

import numpy as np

from abot_core.embodiment import Floats


class Rows:
    """A growing float32 table (rows, width). A missing row is NaN."""

    def __init__(self, width: int) -> None:
        self._width, self._values = width, array("f")

    def add(self, row: Floats | None) -> None:
        """Append a row (width,)."""
        values = np.full(self._width, np.nan) if row is None else row
        self._values.frombytes(np.asarray(values, np.float32).tobytes())

    def table(self) -> Floats:
        """A copy of all rows."""
        return np.array(self._values, np.float32).reshape(-1, self._width)
