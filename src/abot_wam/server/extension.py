"""Version 1 of our own protocol, which carries the whole policy interface."""

import secrets
from functools import partial

from abot_core.embodiment import Floats
from abot_core.errors import AbotError
from abot_core.policy import Observation
from abot_core.wire import Message
from abot_core.wire_fields import field, floats, image
from abot_wam.server.session import Job, Session, Steps

KEPT_DREAMS = 4


class ExtensionSession(Session):
    """Numbered requests: `reset`, `observe` and `act`."""

    def accept(self, request: Message) -> Job:
        """The job for `request`. Raises AbotError if it is malformed or out of order."""
        number, job = field(request, "id", int), self._job(request)
        return lambda: {"id": number, **job()}

    def refusal(self, request: Message, reason: str) -> Message:
        """A map with the request's id, if that could be read."""
        number = request.get("id")
        return {"id": number if isinstance(number, int) else None, "error": reason}

    def _job(self, request: Message) -> Job:
        operation, timing = field(request, "op", str), self.policy.timing
        if operation == "reset":
            instruction, seed = field(request, "instruction", str), field(request, "seed", int)
            return partial(self._reset, instruction, seed)
        if operation not in ("observe", "act"):
            raise AbotError(f"No op {operation!r:.40}. Valid names: reset, observe, act.")
        if (first := field(request, "first_step", int)) != self.observed:
            raise AbotError(f"'first_step' is {first}, but step {self.observed} comes next.")
        steps = [self._step(s, n) for n, s in enumerate(field(request, "steps", list), first)]
        if operation == "observe":
            return partial(self._observe, steps)
        if (latest := first + len(steps) - 1) < 0 or not timing.plans_at(latest):
            raise AbotError(f"No chunk is due after {latest + 1} observed steps.")
        committed = floats(request, "committed", None, len(self.policy.embodiment.channels))
        if (count := len(committed)) > timing.max_prefix:
            raise AbotError(f"{count} actions are committed; the limit is {timing.max_prefix}.")
        return partial(self._act, steps, committed)

    def _step(self, step: object, number: int) -> tuple[Observation, Floats | None]:
        embodiment, channels = self.policy.embodiment, len(self.policy.embodiment.channels)
        released = self.policy.timing.lead > 0  # These resize their images, and ignore the state.
        cameras = field(step, "images", dict)
        images = {
            view.name: image(cameras, view.name, None if released else (view.height, view.width))
            for view in embodiment.views
        }
        state = floats(step, "state", None if released else channels)
        return Observation(images, state), floats(step, "executed", channels) if number else None

    def _act(self, steps: Steps, committed: Floats) -> Message:
        self._observe(steps)
        chunk, dream = self.policy.act(committed), None
        if chunk.dream:
            self.dreams[token := secrets.token_hex(16)] = chunk.dream
            if len(self.dreams) > KEPT_DREAMS:
                del self.dreams[next(iter(self.dreams))]
            dream = {"token": token, "steps": chunk.dream.steps}
        memory = {"progress": chunk.progress, "events": chunk.events}
        return {"actions": chunk.actions, "dream": dream, **memory}
