"""Turns bags into a LeRobot dataset."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

import cv2

from abot_core.bags.actions import Mode
from abot_core.bags.episodes import Episodes
from abot_core.bags.marks import Marking
from abot_core.bags.reader import Bag
from abot_core.bags.report import Report
from abot_core.bags.steps import Step, Steps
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
    marking: Marking,
    mode: Mode = "commands",
    max_gap: float = 0.5,
    lossy: bool = False,
    progress: Callable[[float], None] = lambda done: None,
) -> Report:
    """Write the episodes of all bags to `out`, a new or empty folder.

    Every bag's topics are checked before anything is written. A sensor's sample is repeated for up
    to `max_gap` seconds. `progress` gets the share of the work that is done.
    """
    require_empty(out)
    cv2.setNumThreads(1)  # Each camera has a thread already.
    report, durations, files = Report(), [], set[Path]()
    with ExitStack() as resources:
        for path in paths:
            resources.close()
            bag = resources.enter_context(Bag(path))
            if files & (own := {file.resolve() for file in bag.files}):
                raise AbotError(f"{path} is given twice.")
            files |= own
            steps = Steps(bag, robot, marking, mode)
            durations.append(bag.end - bag.start + 1)
        if len(paths) > 1:  # A single bag stays open, which saves unpacking it again.
            resources.close()
        new_stream = partial(EpisodeStream, robot.embodiment, out, lossy)
        with (
            DatasetWriter(out, robot.embodiment) as writer,
            closing(Episodes(writer, new_stream, robot.rate, max_gap, report)) as episodes,
        ):
            done, total = 0, sum(durations)
            for path, duration in zip(paths, durations, strict=True):
                if len(paths) > 1:
                    bag = resources.enter_context(Bag(path))
                    steps = Steps(bag, robot, marking, mode)
                for share in _convert_bag(bag, steps, episodes, report):
                    progress((done + share * duration) / total)
                done += duration
                resources.close()
    if not report.episodes:
        raise AbotError(f"No episode was written. {' '.join((report.skipped + report.notes)[:5])}")
    progress(1)
    return report


def _convert_bag(bag: Bag, steps: Steps, episodes: Episodes, report: Report) -> Iterator[float]:
    """Yields the share of the bag that has been read."""
    playback, before = steps.playback, report.episodes + len(report.skipped)
    start, end = playback.ros_time(bag.start), playback.ros_time(bag.end)
    episodes.begin(str(bag.path), steps, start)
    try:
        for event in steps:
            if isinstance(event, Step):
                episodes.add(event)
                yield min((playback.now - start) / max(end - start, 1), 1)
            else:
                episodes.end(event)
    except AbotError as error:
        report.skipped.append(str(error))
    if before == report.episodes + len(report.skipped):
        report.skipped.append(f"{bag.path}: no episode with every sensor is marked in it.")
    notes = [] if bag.finished else ["its recorder did not finish, so it is read up to the cut."]
    if playback.ros_time.simulated:
        notes.append("it was logged in wall time, so steps follow the simulator's /clock.")
    for topic, count in playback.sensors.restamped().items():
        notes.append(
            f"{count} of the stamps on {topic} were unset or from another clock, "
            "so the time of arrival was used."
        )
    for topic, count in steps.actions.unusable.items():
        notes.append(
            f"{count} of the commands on {topic} were ignored: they lack positions for the "
            "robot's joints, finite values or rising times."
        )
    report.notes += [f"{bag.path}: {note}" for note in notes]
