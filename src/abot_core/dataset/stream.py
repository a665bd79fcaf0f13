"""Encodes an episode while its steps arrive, so that its length costs no memory."""

from array import array
from collections import deque
from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryFile

import av
import numpy as np

from abot_core.dataset import layout
from abot_core.dataset.episode import Episode
from abot_core.dataset.stats import Stats
from abot_core.dataset.video import ClipEncoder
from abot_core.dataset.writer import DatasetWriter
from abot_core.embodiment import Floats, Image, View

Frame = Callable[[], Image]
"""Gives RGB (height, width, 3). It is called on the camera's own thread."""

_BACKLOG = 8
_FRAMES_PER_SAMPLE = 10


class _Camera:
    """One camera's thread, and its clip in a file without a name, which no kill leaves behind."""

    def __init__(
        self, view: View, rate: float, folder: Path, lossy: bool, resources: ExitStack
    ) -> None:
        self.file = resources.enter_context(TemporaryFile(dir=folder))  # noqa: SIM115
        self._encoder = ClipEncoder(self.file, rate, view.height, view.width, lossy)
        resources.callback(self._discard)
        self._thread = ThreadPoolExecutor(1)
        self._jobs: deque[Future[None]] = deque()
        self._stats: Stats | None = None
        self._count, self._open = 0, True

    def add(self, frame: Frame) -> None:
        self._jobs.append(self._thread.submit(self._encode, frame))
        if len(self._jobs) > _BACKLOG:
            self._jobs.popleft().result()

    def finish(self) -> Stats:
        while self._jobs:
            self._jobs.popleft().result()
        self._open = False
        self._encoder.close()
        assert self._stats
        return replace(self._stats, count=self._count)

    def _encode(self, frame: Frame) -> None:
        self._encoder.add(pixels := frame())
        if not self._count % _FRAMES_PER_SAMPLE:
            sample = Stats.of_images(pixels[None])
            self._stats = self._stats + sample if self._stats else sample
        self._count += 1

    def _discard(self) -> None:
        self._thread.shutdown(cancel_futures=True)
        if self._open:
            with suppress(OSError, av.FFmpegError):  # Whatever stopped the episode is the error.
                self._encoder.close()


class EpisodeStream:
    """An episode in the making for `writer`, with its clips in that folder. Always `close` it."""

    def __init__(self, writer: DatasetWriter, lossy: bool) -> None:
        self._writer, self._resources, embodiment = writer, ExitStack(), writer.embodiment
        self._cameras = {
            view.name: _Camera(view, embodiment.rate, writer.out, lossy, self._resources)
            for view in embodiment.views
        }
        self._state, self._action, self._expert = array("f"), array("f"), array("B")

    def add(self, frames: Mapping[str, Frame], state: Floats, action: Floats, expert: bool) -> None:
        """Append a step. What a frame raises comes out of a later `add`, or out of `write`."""
        for name, camera in self._cameras.items():
            camera.add(frames[name])
        self._state.extend(state.tolist())
        self._action.extend(action.tolist())
        self._expert.append(expert)

    def write(self, instruction: str) -> None:
        """Add the episode, which has at least one step, to the dataset."""
        state, action = (
            np.array(values, np.float32).reshape(len(self._expert), -1)
            for values in (self._state, self._action)
        )
        cameras = {layout.video_key(name): camera for name, camera in self._cameras.items()}
        stats = {key: camera.finish() for key, camera in cameras.items()}
        stats |= {layout.STATE: Stats.of_vectors(state), layout.ACTION: Stats.of_vectors(action)}
        episode = Episode(instruction, {}, state, action, np.array(self._expert, np.bool_))
        clips = {key: camera.file for key, camera in cameras.items()}
        self._writer.add_files(episode, clips, stats)

    def close(self) -> None:
        """End the threads and free the files."""
        self._resources.close()
