"""One connection's episode, whichever protocol it speaks."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence

from abot_core.embodiment import Floats
from abot_core.errors import AbotError
from abot_core.policy import Dream, Observation, Policy
from abot_core.wire import Message

Job = Callable[[], Message]
"""The work that a valid request asks for. It runs on the inference thread and gives the reply."""
Steps = Sequence[tuple[Observation, Floats | None]]


class Session(ABC):
    """`accept` checks a whole request and changes nothing; only the job that it returns does."""

    def __init__(self, policy: Policy) -> None:
        self.policy = policy
        self.dreams: dict[str, Dream] = {}
        """The dreams that the client can still ask for, by token."""
        self._observed: int | None = None

    @abstractmethod
    def accept(self, request: Message) -> Job:
        """The job for `request`. Raises AbotError if it is malformed or out of order."""

    @abstractmethod
    def refusal(self, request: Message, reason: str) -> Message | str:
        """The protocol's form of an error."""

    def abandon(self) -> None:
        """End the episode, because a job has failed part of the way."""
        self._observed = None

    @property
    def observed(self) -> int:
        """The number of steps in the running episode."""
        if self._observed is None:
            raise AbotError("No episode is running. Send a reset first.")
        return self._observed

    def _reset(self, instruction: str, seed: int) -> Message:
        self.policy.reset(instruction, seed)
        self._observed = 0
        return {}

    def _observe(self, steps: Steps) -> Message:
        for observation, executed in steps:
            self.policy.observe(observation, executed)
        self._observed = self.observed + len(steps)
        return {}
