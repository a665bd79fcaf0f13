"""The protocol of the ABot-M0.5 authors' LIBERO and RoboCasa clients.

A chunk is (channels, F, A): F latent frames of A actions. The first chunk's frame 0 is a filler
that the client skips, so A is the policy's `timing.lead`.
"""

from functools import partial
from typing import Protocol, cast

import numpy as np

from abot_core.embodiment import Floats
from abot_core.errors import AbotError
from abot_core.policy import Observation, Policy
from abot_core.wire import EXTENSION_PATH, Message
from abot_core.wire_fields import field, floats, image
from abot_wam.server.session import Job, Session, Steps

CAMERA_PREFIX = "observation.images."
KEY_FRAMES = 4
"""Images that the client sends for each latent frame."""


class ReleasedPolicy(Policy, Protocol):
    """A policy whose `timing.lead` is not 0."""

    skipped: Floats
    """The first chunk's actions (lead, channels) that are not executed."""


class AuthorsSession(Session):
    """A reset, and then `obs` and `compute_kv_cache` in turn."""

    _planned = False

    def accept(self, request: Message) -> Job:
        """The job for `request`. Raises AbotError if it is malformed or out of order."""
        if not self.policy.timing.lead:
            raise AbotError(
                "This checkpoint needs joint states, which this protocol does not carry. "
                f"Use the extension at {EXTENSION_PATH}, as abot_core.remote_policy does."
            )
        if _flag(request, "reset"):
            return partial(self._reset, field(request, "prompt", str), 0)
        if _flag(request, "flush_pred_video"):
            return dict
        if _flag(request, "compute_kv_cache"):
            return partial(self._remember, *self._executed_steps(request))
        if "obs" not in request:
            raise AbotError("A request needs reset, obs, compute_kv_cache or flush_pred_video.")
        first = [] if self.observed else [(self._observation(request["obs"]), None)]
        return partial(self._plan, first)

    def refusal(self, request: Message, reason: str) -> str:
        """A text frame, which these clients raise as an error."""
        return reason

    def _executed_steps(self, request: Message) -> tuple[Floats, Steps]:
        """The actions that were skipped, if any, and the steps."""
        if not (self.observed and self._planned):
            raise AbotError("compute_kv_cache must follow a chunk. Send obs first.")
        timing, channels = self.policy.timing, len(self.policy.embodiment.channels)
        state = floats(request, "state", channels, timing.horizon // timing.lead, timing.lead)
        skipped, executed = np.split(
            state.reshape(channels, -1).T, [timing.lead * (self.observed == 1)]
        )
        frames, repeats = field(request, "obs", list), timing.lead // KEY_FRAMES
        if len(frames) != (wanted := len(executed) // repeats):
            raise AbotError(f"'obs' must have {wanted} key frames here, not {len(frames)}.")
        observations = [self._observation(frame) for frame in frames]
        return skipped, [
            (observations[step // repeats], action) for step, action in enumerate(executed)
        ]

    def _observation(self, frame: object) -> Observation:
        views = self.policy.embodiment.views
        images = {view.name: image(frame, CAMERA_PREFIX + view.name) for view in views}
        return Observation(images, np.zeros(0, np.float32))

    def _remember(self, skipped: Floats, steps: Steps) -> Message:
        self._planned = False
        if len(skipped):
            cast(ReleasedPolicy, self.policy).skipped = skipped
        return self._observe(steps)

    def _plan(self, steps: Steps) -> Message:
        self._observe(steps)
        policy = cast(ReleasedPolicy, self.policy)
        channels, lead = len(policy.embodiment.channels), policy.timing.lead
        actions = policy.act(np.zeros((0, channels), np.float32)).actions
        if not np.isfinite(actions).all():  # These clients execute whatever they get.
            raise AbotError("The policy gave an action that is not finite.")
        if self.observed == 1:
            actions = np.vstack([policy.skipped, actions])
        self._planned = True
        return {"action": actions.T.reshape(channels, -1, lead).astype(np.float32)}


def _flag(request: Message, key: str) -> bool:
    if not isinstance(value := request.get(key), bool | int | np.bool_ | None):
        raise AbotError(f"'{key}' must be true or false.")
    return bool(value)
