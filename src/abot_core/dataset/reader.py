"""Reads a dataset, one episode at a time."""

import json
from pathlib import Path

import cv2
import numpy as np

from abot_core.dataset import layout
from abot_core.dataset.cameras import colour_cameras, guess_views, require_cameras
from abot_core.dataset.catalogue import Catalogue, Span, reading, require_format
from abot_core.dataset.channels import Match, Vector, element_names, guess_channels, match_channels
from abot_core.dataset.episode import Episode
from abot_core.dataset.video import VideoReader
from abot_core.embodiment import Embodiment, Floats, Image, View
from abot_core.errors import AbotError
from abot_core.images import resize_image
from abot_core.robot import Robot

_DECODED_PIXELS = 2**26
"""The most pixels that are held before resizing: 200 MB."""


class Dataset:
    """A dataset folder. The latest files stay open, so give each thread or process its own.

    Episodes have the cameras, sizes and channels of `robot`. Without one, they have those of
    `meta/abot.json` or, for a dataset made elsewhere, what its features suggest.
    """

    def __init__(self, path: Path | str, robot: Robot | None = None) -> None:
        self.path = Path(path)
        self._catalogue = catalogue = Catalogue(self.path)
        self.lengths = [span.length for span in catalogue.spans]
        self.instructions = [span.instruction for span in catalogue.spans]
        self.notes: list[str] = []
        """What was assumed about the dataset, for the user to read."""
        self._videos: dict[str, VideoReader] = {}
        with reading(self.path / layout.INFO):
            self._features = features = catalogue.info["features"]
            self._cameras = colour_cameras(features)
            # The second name of each is that of openpi's examples.
            self._state = next((key for key in (layout.STATE, "state") if key in features), "")
            self._action = next((key for key in (layout.ACTION, "actions") if key in features), "")
            if not self._action:
                raise AbotError(f"The dataset has no action. Its features: {', '.join(features)}.")
            if robot:
                self.embodiment, self._match = self._for_robot(robot)
            elif (self.path / layout.ABOT).exists():
                self.embodiment, self._match = self._as_written()
            else:
                self.embodiment, self._match = self._guessed()
        self.notes += self._match.notes
        if split := len({span.number for span in catalogue.spans if span.first}):
            self.notes.append(f"Episodes that were split where the instruction changes: {split}.")

    def __len__(self) -> int:
        """Number of episodes."""
        return len(self.lengths)

    def episode(self, index: int, images: bool = True) -> Episode:
        """Load an episode. Without `images` no video is decoded, and the result has none."""
        span, match = self._catalogue.spans[index], self._match
        action = self._values(span, self._action).take(match.action, axis=1)
        state = np.zeros_like(action)
        if match.state:
            state = self._values(span, self._state).take(match.state, axis=1)
        marks = self._catalogue.rows(span, layout.EXPERT)
        marked = layout.EXPERT in marks.column_names
        expert = marks[layout.EXPERT].to_numpy() if marked else np.ones(span.length)
        views = self.embodiment.views if images else ()
        frames = {view.name: self._frames(span, view) for view in views}
        return Episode(span.instruction, frames, state, action, expert.astype(np.bool_))

    def _as_written(self) -> tuple[Embodiment, Match]:
        with reading(self.path / layout.ABOT) as file:
            abot = json.loads(file.read_bytes())
            require_format(file, abot["format"], layout.FORMAT)
            embodiment = Embodiment.from_dict(abot["embodiment"])
        require_cameras(embodiment.views, list(self._cameras))
        elements = list(range(len(embodiment.channels)))
        return embodiment, Match(embodiment.channels, elements, elements)

    def _for_robot(self, robot: Robot) -> tuple[Embodiment, Match]:
        if abs(self._catalogue.rate / robot.rate - 1) > 1e-6:
            raise AbotError(
                f"The dataset runs at {self._catalogue.rate:g} Hz, and '{robot.name}' at "
                f"{robot.rate:g} Hz. Set the robot file's rate to that of the dataset."
            )
        require_cameras(robot.embodiment.views, list(self._cameras))
        return robot.embodiment, match_channels(*self._vectors(), robot)

    def _guessed(self) -> tuple[Embodiment, Match]:
        views = guess_views({name: size for name, (_, size) in self._cameras.items()})
        found = ", ".join(f"{view.name} in {view.slot}" for view in views)
        self.notes.append(f"Cameras are read at {views[0].width}x{views[0].height}: {found}.")
        match = guess_channels(*self._vectors())
        name = str(self._catalogue.info.get("robot_type") or "unknown")
        return Embodiment(name, self._catalogue.rate, views, match.channels), match

    def _vectors(self) -> tuple[Vector | None, Vector]:
        """The state, if there is one, and the action of every step."""

        def whole(key: str) -> Vector:
            values = np.concatenate([self._values(span, key) for span in self._catalogue.spans])
            return Vector(key, element_names(self._features[key]), values)

        return whole(self._state) if self._state else None, whole(self._action)

    def _values(self, span: Span, key: str) -> Floats:
        """A feature as float32 (steps, elements)."""
        with reading(self._catalogue.data_file(span)):
            rows = self._catalogue.rows(span, key)[key].to_pylist()
            values = np.array(rows, np.float32).reshape(span.length, -1)
            if values.shape[1] != np.prod(shape := self._features[key]["shape"]):
                raise ValueError(f"{key} has {values.shape[1]} elements, and not the shape {shape}")
            if len(faults := np.argwhere(~np.isfinite(values))):
                step = span.first + faults[0, 0]
                raise ValueError(f"{key} is not finite at step {step} of episode {span.number}")
            return values

    def _frames(self, span: Span, view: View) -> Image:
        key, (height, width) = self._cameras[view.name]
        frames = np.empty((span.length, view.height, view.width, 3), np.uint8)
        if self._features[key]["dtype"] == "image":
            with reading(self._catalogue.data_file(span)):
                for step, cell in enumerate(self._catalogue.rows(span, key)[key]):
                    frames[step] = resize_image(_picture(cell["bytes"].as_py()), *frames.shape[1:3])
            return frames
        file, start = self._catalogue.video(span, key)
        rate = self._catalogue.rate
        with reading(file):
            if key not in self._videos or self._videos[key].path != file:
                self._videos[key] = VideoReader(file, rate)
            most = max(1, _DECODED_PIXELS // (height * width))
            for first in range(0, span.length, most):
                count = min(most, span.length - first)
                for step, frame in enumerate(self._videos[key].read(start + first / rate, count)):
                    frames[first + step] = resize_image(frame, view.height, view.width)
        return frames


def _picture(data: bytes | None) -> Image:
    """RGB (height, width, 3) from a PNG or JPEG file's bytes."""
    stored = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR) if data else None
    if stored is None:
        raise ValueError("a row holds no picture")
    return np.asarray(cv2.cvtColor(stored, cv2.COLOR_BGR2RGB), np.uint8)
