"""From the names of a bag and of checkpoints to a replay that is ready to run."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

from abot_core import graph
from abot_core.bags.options import Conversion
from abot_core.bags.reader import Bag
from abot_core.embodiment import Embodiment
from abot_core.end_effector.fit import fit_policy
from abot_core.errors import AbotError
from abot_core.policy import Mode, Policy
from abot_core.remote_policy import RemotePolicy
from abot_core.resources import ROOT
from abot_core.robot import Robot, load_robot
from abot_policy.loading import open_policy
from abot_policy.replay.demonstrations import Demonstrations
from abot_policy.replay.recorded_run import RecordedRun, recorded_mode
from abot_policy.replay.recording import Recording
from abot_policy.replay.replay import EVERYTHING, Replay

_AS_RECORDED = Conversion()


@contextmanager
def open_replay(
    path: Path,
    checkpoints: Sequence[str],
    robot: str = "",
    mode: Mode | None = None,
    conversion: Conversion = _AS_RECORDED,
    focus: tuple[float, float] = EVERYTHING,
    load: Callable[[str, Mode], Policy] = open_policy,
) -> Iterator[Replay]:
    """Raises if the bag, the robot and the checkpoints do not go together.

    Without a `mode`, it is the recorded one, or else dream. A policy's own run needs no `robot`.
    """
    if not 1 <= len(checkpoints) <= 2:
        raise AbotError(f"A replay takes one checkpoint or two, not {len(checkpoints)}.")
    with ExitStack() as resources:
        bag = resources.enter_context(Bag(path))
        described, own = load_robot(robot) if robot else None, bag.has(graph.STEP)
        instruction = conversion.marking.instruction
        if own and conversion != Conversion(replace(_AS_RECORDED.marking, instruction=instruction)):
            raise AbotError(
                f"{path} holds a policy's run, whose episodes and actions are as recorded. "
                "Of the options for them, only --instruction applies."
            )
        mode = mode or (recorded_mode(bag) if own else "dream")
        policies = []
        for name in checkpoints:
            policy = load(name, mode)
            if isinstance(policy, RemotePolicy):
                resources.callback(policy.close)
            policies.append(fit_policy(policy, described) if described else policy)
        embodiment = policies[0].embodiment
        for policy in policies:
            if any(channel.kind == "input" for channel in policy.embodiment.channels):
                raise AbotError("A checkpoint that commands the tool needs --robot.")
            policy.embodiment.require_fit(embodiment)
        recording: Recording
        if own:
            recording = RecordedRun(bag, embodiment, instruction)
        else:
            recording = Demonstrations(bag, find_robot(robot, embodiment), conversion)
        yield Replay(recording, list(zip(checkpoints, policies, strict=True)), focus)


def find_robot(given: str, trained: Embodiment) -> Robot:
    """The robot that is `given`, or else the shipped one that a checkpoint names."""
    if given:
        return load_robot(given)
    # A checkpoint's text is never taken as a path.
    files = {file.stem: file for file in (ROOT / "config" / "robots").glob("*.yaml")}
    if trained.name not in files:
        raise AbotError(f"Pass --robot with the robot file of '{trained.name}'.")
    trained.require_fit((robot := load_robot(files[trained.name])).embodiment)
    return robot
