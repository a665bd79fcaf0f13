"""Encodes clips, joins them into one MP4 file, and decodes spans of such a file."""

import io
from contextlib import closing
from fractions import Fraction
from pathlib import Path
from typing import IO

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from abot_core.embodiment import Image

PIXEL_FORMAT = "yuv444p"
# Lossless H.264 with full chroma: only the rounding of RGB to YUV is lost. Without B-frames,
# packets are in display order. The tags declare the converter's default, limited-range BT.601.
_OPTIONS = {
    "preset": "ultrafast",
    "qp": "0",
    "g": "10",
    "bf": "0",
    "colorspace": "smpte170m",
    "color_range": "tv",
}
_LOSSY_QP = "18"


def _frame_rate(rate: float) -> Fraction:
    return Fraction(rate).limit_denominator(1001)


class ClipEncoder:
    """Writes RGB frames (height, width, 3), one at a time, to `file` as an MP4 at `rate` Hz."""

    def __init__(
        self, file: IO[bytes], rate: float, height: int, width: int, lossy: bool = False
    ) -> None:
        options = _OPTIONS | {"qp": _LOSSY_QP} if lossy else _OPTIONS
        self._container = av.open(file, "w", format="mp4")
        stream = self._container.add_stream("libx264", _frame_rate(rate), options=options)
        assert isinstance(stream, av.VideoStream)
        stream.height, stream.width, stream.pix_fmt = height, width, PIXEL_FORMAT
        stream.codec_context.thread_count = 1
        self._stream, self._converter = stream, VideoReformatter()

    def add(self, pixels: Image) -> None:
        """Encode a frame."""
        frame = av.VideoFrame.from_numpy_buffer(np.ascontiguousarray(pixels), "rgb24")
        converted = self._converter.reformat(frame, format=PIXEL_FORMAT, threads=1)
        self._container.mux(self._stream.encode(converted))

    def close(self) -> None:
        """Finish the clip. The file stays open."""
        with self._container:
            self._container.mux(self._stream.encode())


def encode_clip(frames: Image, rate: float) -> bytes:
    """An MP4 file of RGB `frames` (frames, height, width, 3) at `rate` Hz."""
    buffer = io.BytesIO()
    with closing(ClipEncoder(buffer, rate, *frames.shape[1:3])) as encoder:
        for pixels in frames:
            encoder.add(pixels)
    return buffer.getvalue()


class VideoWriter:
    """Appends clips from a `ClipEncoder` to one file, by copying their packets."""

    def __init__(self, path: Path, rate: float) -> None:
        self._container = av.open(str(path.absolute()), "w")
        self._period = 1 / _frame_rate(rate)
        self._frames = 0

    def append(self, clip: IO[bytes]) -> tuple[float, float]:
        """Add a clip, and return the times in seconds at which it starts and ends in the file."""
        first = self._frames
        clip.seek(0)
        with av.open(clip, "r", format="mp4") as source:
            if not self._container.streams:
                self._container.add_stream_from_template(source.streams.video[0])
            for packet in source.demux(video=0):
                if packet.size:
                    packet.stream = self._container.streams.video[0]
                    packet.time_base, packet.duration = self._period, 1
                    packet.pts = packet.dts = self._frames
                    self._container.mux(packet)
                    self._frames += 1
        return float(first * self._period), float(self._frames * self._period)

    def close(self) -> None:
        """Write the file's index, without which it cannot be read."""
        self._container.close()


class VideoReader:
    """Decodes spans of one file, which stays open between them."""

    def __init__(self, path: Path, rate: float) -> None:
        self.path = path
        self._rate = rate
        self._container = av.open(str(path.absolute()))
        self._stream = self._container.streams.video[0]
        self._stream.codec_context.thread_count = 1
        self._converter = VideoReformatter()

    def read(self, start: float, count: int) -> Image:
        """RGB frames (count, height, width, 3), of which the first is at `start` seconds."""
        stream, filled = self._stream, 0
        frames = np.empty((count, stream.height, stream.width, 3), np.uint8)
        self._container.seek(int((start + 0.5 / self._rate) * av.time_base))
        for frame in self._container.decode(stream):
            if round((frame.time - start) * self._rate) == filled:
                rgb = self._converter.reformat(frame, format="rgb24", threads=1)
                frames[filled] = rgb.to_ndarray()
                filled += 1
                if filled == count:
                    return frames
        raise ValueError(f"it has no frame at {start + filled / self._rate:.3f} s")
