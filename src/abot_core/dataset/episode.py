"""One demonstration, in memory and ready for writing."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from abot_core.dataset import layout
from abot_core.dataset.stats import Stats
from abot_core.dataset.video import encode_clip
from abot_core.embodiment import Embodiment, Floats, Image
from abot_core.errors import AbotError


@dataclass(frozen=True)
class Episode:
    """Row k holds the observation at the start of step k and the action executed during it."""

    instruction: str
    images: Mapping[str, Image]
    """RGB frames (steps, height, width, 3) by camera name."""
    state: Floats
    """(steps, channels), in robot units."""
    action: Floats
    """(steps, channels), in robot units."""
    expert: NDArray[np.bool_] = field(default_factory=lambda: np.ones(0, np.bool_))
    """(steps,), False where the action was a disturbance not to imitate. All True if left out."""

    def __post_init__(self) -> None:
        """Fill in `expert` if it was left out."""
        if not len(self.expert):
            object.__setattr__(self, "expert", np.ones(len(self), np.bool_))

    def __len__(self) -> int:
        """Number of steps."""
        return len(self.action)


@dataclass(frozen=True)
class EncodedEpisode:
    """A checked episode whose images have become MP4 clips. Small, and picklable."""

    embodiment: Embodiment
    episode: Episode
    """Everything but the images."""
    clips: Mapping[str, bytes]
    """By feature name."""
    stats: Mapping[str, Stats]
    """By feature name."""


def encode_episode(episode: Episode, embodiment: Embodiment) -> EncodedEpisode:
    """Do the costly part of writing an episode, so that worker processes can share it."""
    _check(episode, embodiment)
    state, action = episode.state.astype(np.float32), episode.action.astype(np.float32)
    images = {layout.video_key(camera): frames for camera, frames in episode.images.items()}
    stats = {layout.STATE: Stats.of_vectors(state), layout.ACTION: Stats.of_vectors(action)}
    stats |= {key: Stats.of_images(frames) for key, frames in images.items()}
    clips = {key: encode_clip(frames, embodiment.rate) for key, frames in images.items()}
    rest = replace(episode, images={}, state=state, action=action)
    return EncodedEpisode(embodiment, rest, clips, stats)


def _check(episode: Episode, embodiment: Embodiment) -> None:
    steps, cameras = len(episode), sorted(view.name for view in embodiment.views)
    if not steps:
        raise AbotError("An episode needs at least one step.")
    if sorted(episode.images) != cameras:
        raise AbotError(f"The episode has cameras {sorted(episode.images)}, not {cameras}.")
    vectors = (steps, len(embodiment.channels))
    for name, array, shape, kind in [
        ("state", episode.state, vectors, np.floating),
        ("action", episode.action, vectors, np.floating),
        ("expert", episode.expert, (steps,), np.bool_),
        *(
            (f"camera '{v.name}'", episode.images[v.name], (steps, v.height, v.width, 3), np.uint8)
            for v in embodiment.views
        ),
    ]:
        if array.shape != shape or not np.issubdtype(array.dtype, kind):
            raise AbotError(
                f"The episode's {name} is {array.dtype} {array.shape}, not {kind.__name__} {shape}."
            )
        if kind is np.floating and len(faults := np.argwhere(~np.isfinite(array))):
            step, channel = faults[0]
            raise AbotError(
                f"The episode's {name} is not finite at step {step}, "
                f"in '{embodiment.channel_names[channel]}'."
            )
