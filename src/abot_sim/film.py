"""Writes an episode as a small video that any player shows."""

from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path

import av
import numpy as np

from abot_core.policy import Observation

ZOOM = 4


def write_film(path: Path, observations: Sequence[Observation], rate: float) -> None:
    """An H.264 file of the cameras side by side, enlarged, at `rate` frames a second."""
    frames = [np.hstack(list(observation.images.values())) for observation in observations]
    with av.open(str(path.absolute()), "w") as file:
        options = {"preset": "ultrafast", "crf": "28", "threads": "1"}
        stream = file.add_stream("libx264", Fraction(rate).limit_denominator(1001), options)
        assert isinstance(stream, av.VideoStream)
        stream.height, stream.width = (ZOOM * size for size in frames[0].shape[:2])
        for frame in frames:
            large = frame.repeat(ZOOM, axis=0).repeat(ZOOM, axis=1)
            file.mux(stream.encode(av.VideoFrame.from_ndarray(large, "rgb24")))
        file.mux(stream.encode())
