"""Turns bags into a LeRobot dataset."""

from collections.abc import Callable, Collection, Sequence
from contextlib import ExitStack, closing
from pathlib import Path

import cv2

from abot_core.bags.episodes import Episodes
from abot_core.bags.options import Conversion
from abot_core.bags.reader import Bag
from abot_core.bags.report import Report
from abot_core.bags.steps import Steps
from abot_core.dataset.stream import EpisodeStream
from abot_core.dataset.writer import DatasetWriter, require_empty
from abot_core.errors import AbotError
from abot_core.robot import Robot


def only_parts(robot: Robot, names: Collection[str]) -> Robot:
    """`robot` with only these cameras, groups and grippers, and its base if "base" is named."""
    valid = [*(["base"] if robot.base else []), *(p.name for p in (*robot.parts, *robot.cameras))]
    if unknown := [name for name in names if name not in valid]:
        raise AbotError(f"{robot.name} has no part '{unknown[0]}' (valid: {', '.join(valid)}).")
    kept = {
        field: tuple(part for part in getattr(robot, field) if part.name in names)
        for field in ("cameras", "groups", "grippers")
    }
    robot = robot.model_copy(update=kept | {"base": robot.base if "base" in names else None})
    if not robot.embodiment.channels:
        raise AbotError("A dataset needs actions, so name the base, a group or a gripper too.")
    return robot if robot.joints else robot.model_copy(update={"joint_states": ()})


def convert(
    paths: Sequence[Path],
    robot: Robot,
    out: Path,
    conversion: Conversion,
    lossy: bool = False,
    progress: Callable[[float], None] = lambda done: None,
) -> Report:
    """Write the episodes of all bags to `out`, a new or empty folder.

    Every bag's topics are checked before anything is written. `progress` gets the share of the
    work that is done.
    """
    require_empty(out)
    cv2.setNumThreads(1)  # Each camera has a thread already.
    durations, files = [], set[Path]()
    with ExitStack() as resources:
        for path in paths:
            resources.close()
            bag = resources.enter_context(Bag(path))
            if files & (own := {file.resolve() for file in bag.files}):
                raise AbotError(f"{path} is given twice.")
            files |= own
            steps = Steps(bag, robot, conversion.marking, conversion.actions)
            durations.append(bag.end - bag.start + 1)
        if len(paths) > 1:  # A single bag stays open, which saves unpacking it again.
            resources.close()
        with (
            DatasetWriter(out, robot.embodiment) as writer,
            closing(
                Episodes(robot, conversion.max_gap, lambda _: EpisodeStream(writer, lossy))
            ) as episodes,
        ):
            done, total = 0, sum(durations)
            for path, duration in zip(paths, durations, strict=True):
                if len(paths) > 1:
                    bag = resources.enter_context(Bag(path))
                    steps = Steps(bag, robot, conversion.marking, conversion.actions)
                for share in episodes.read(steps):
                    progress((done + share * duration) / total)
                done += duration
                resources.close()
    if not (report := episodes.report).episodes:
        raise AbotError(f"No episode was written. {' '.join((report.skipped + report.notes)[:5])}")
    progress(1)
    return report
