"""Puts a checkpoint on a robot: as it is, or through inverse kinematics."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from abot_core.embodiment import Embodiment, Floats, Image, View
from abot_core.end_effector.inputs import LIBERO, ROBOCASA
from abot_core.end_effector.parts import match_cameras
from abot_core.end_effector.translator import Translator
from abot_core.errors import AbotError
from abot_core.images import resize_image
from abot_core.policy import Chunk, Dream, Observation, Policy, Timing
from abot_core.robot import Robot


def fit_policy(policy: Policy, robot: Robot) -> Policy:
    """A policy with the robot's embodiment, or an error that says what does not fit."""
    if any(channel.kind == "input" for channel in policy.embodiment.channels):
        return ToolPolicy(policy, robot)
    policy.embodiment.require_fit(robot.embodiment)
    return policy


@dataclass(frozen=True)
class _RobotDream:
    dream: Dream
    cameras: Mapping[str, View]

    @property
    def steps(self) -> tuple[int, ...]:
        return self.dream.steps

    def decode(self) -> dict[str, Image]:
        frames = self.dream.decode()
        return {
            view.name: np.stack([resize_image(f, view.height, view.width) for f in frames[name]])
            for name, view in self.cameras.items()
        }


class ToolPolicy:
    """Implements `Policy` for `robot`, around one that gives robosuite's controller inputs."""

    def __init__(self, policy: Policy, robot: Robot) -> None:
        trained = policy.embodiment
        names, subject = trained.channel_names, f"The checkpoint for '{trained.name}'"
        if sorted(names) not in (sorted(ROBOCASA), sorted(LIBERO)):
            raise AbotError(
                f"{subject} has the inputs {', '.join(names)}. A robot takes RoboCasa's "
                f"({', '.join(ROBOCASA)}) or LIBERO's ({', '.join(LIBERO)})."
            )
        if robot.end_effector is None:
            raise AbotError(
                f"{subject} commands the tool, so the robot file of '{robot.name}' needs an "
                "`end_effector` section."
            )
        if trained.rate != robot.rate:
            raise AbotError(
                f"{subject} needs a rate of {trained.rate:g} Hz. The robot's: {robot.rate:g} Hz."
            )
        self._translator = Translator(names, robot, robot.end_effector)
        self._cameras = match_cameras(trained.views, robot, robot.end_effector)
        self._policy, self._embodiment = policy, robot.embodiment
        self._state: Floats | None = None

    @property
    def embodiment(self) -> Embodiment:
        """The robot's."""
        return self._embodiment

    @property
    def timing(self) -> Timing:
        """The checkpoint's, step by step: a chunk starts from rest."""
        return replace(self._policy.timing, prefix=0, max_prefix=0)

    def reset(self, instruction: str, seed: int = 0) -> None:
        """Start an episode. Spare joints will keep near their positions at its first step."""
        self._state = None
        self._policy.reset(instruction, seed)

    def observe(self, observation: Observation, executed: Floats | None) -> None:
        """Record a step, with the inputs that stand for what was `executed`.

        At step 0 that is the command in force, whose grip is kept. Without it, nothing is held.
        """
        images = {}
        for view in self._policy.embodiment.views:
            name = self._cameras[view.name].name
            if name not in observation.images:
                raise AbotError(f"The observation has no image from the camera '{name}'.")
            images[view.name] = resize_image(observation.images[name], view.height, view.width)
        state, sent = self._vector(observation.state, "state"), None
        if self._state is None:
            held = state if executed is None else self._vector(executed, "command in force")
            self._translator.start(state, held)
        else:
            sent = self._translator.back(self._vector(executed, "executed action"))
        self._state = state
        no_state = np.zeros(len(self._policy.embodiment.channels), np.float32)
        self._policy.observe(Observation(images, no_state), sent)

    def act(self, committed: Floats) -> Chunk:
        """Plan joint targets. From an input that is not finite on, every action is NaN."""
        if self._state is None:
            raise AbotError("Call observe before act.")
        if len(committed):
            raise AbotError(f"{len(committed)} actions are committed; the limit is 0.")
        chunk = self._policy.act(np.zeros((0, len(self._policy.embodiment.channels)), np.float32))
        wished = np.asarray(chunk.actions, dtype=np.float64)
        finite = np.logical_and.accumulate(np.isfinite(wished).all(axis=1))
        actions = np.full((len(wished), len(self._state)), np.nan)
        actions[finite] = self._translator.forward(wished[finite], self._state)
        dream = _RobotDream(chunk.dream, self._cameras) if chunk.dream else None
        return replace(chunk, actions=actions, dream=dream)

    def _vector(self, values: Floats | None, what: str) -> Floats:
        names = self._embodiment.channel_names
        if values is None or np.shape(values) != (len(names),) or not np.isfinite(values).all():
            raise AbotError(f"The {what} must be finite values for {', '.join(names)}: {values}.")
        return np.array(values, dtype=np.float64)
