"""The figures of an evaluation."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist, median

_Z = NormalDist().inv_cdf(0.975)


@dataclass(frozen=True)
class EpisodeResult:
    """The outcome of one run, and the control steps that it took."""

    seed: int
    success: bool
    stages_done: int
    steps: int
    completed: bool
    """The motions were carried through, to the right end or to a wrong one."""
    timed_out: bool
    target: int
    instruction: str


@dataclass(frozen=True)
class Interval:
    """Bounds of a rate, from 0 to 1."""

    low: float
    high: float


@dataclass(frozen=True)
class Report:
    """Outcomes over `episodes` scenes. A scene counts only as far as its worst run came."""

    episodes: int
    success_rate: float
    interval_95: Interval
    completed_rate: float
    stages: dict[str, int]
    """For each stage in order, the scenes that completed it."""
    first_failure: dict[str, int]
    """For each stage, the scenes in which it is the first that was not completed."""
    timed_out: int
    median_seconds: float | None
    """Simulated time to finish, over the runs that succeeded."""
    longest_seconds: float | None
    results: tuple[EpisodeResult, ...]
    """Every run, by scene and then by target."""


def wilson(successes: int, trials: int) -> Interval:
    """Wilson's 95% score interval, which stays useful when all or none succeed."""

    def low(count: int) -> float:
        spread = _Z * math.sqrt(count * (trials - count) / trials + _Z**2 / 4)
        return (count + _Z**2 / 2 - spread) / (trials + _Z**2) if count else 0.0

    return Interval(low(successes), 1 - low(trials - successes))


def summarise(
    scenes: Sequence[Sequence[EpisodeResult]], stages: Sequence[str], rate: float
) -> Report:
    """The report on the runs of each scene, at `rate` steps a second."""
    results = tuple(run for runs in scenes for run in runs)
    successes = sum(all(run.success for run in runs) for runs in scenes)
    reached = [min(run.stages_done for run in runs) for runs in scenes]
    seconds = [run.steps / rate for run in results if run.success]
    return Report(
        episodes=len(scenes),
        success_rate=successes / len(scenes),
        interval_95=wilson(successes, len(scenes)),
        completed_rate=sum(all(run.completed for run in runs) for runs in scenes) / len(scenes),
        stages={name: sum(done > i for done in reached) for i, name in enumerate(stages)},
        first_failure={name: reached.count(i) for i, name in enumerate(stages)},
        timed_out=sum(any(run.timed_out for run in runs) for runs in scenes),
        median_seconds=median(seconds) if seconds else None,
        longest_seconds=max(seconds, default=None),
        results=results,
    )
