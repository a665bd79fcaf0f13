"""Judges an input's rate, gaps and clock."""

from collections.abc import Sequence

import numpy as np

from abot_cli.doctor.findings import Finding, failure, ok, warning
from abot_core.embodiment import Floats
from abot_core.robot import Robot

_AHEAD = 0.02
"""Seconds by which a stamp may be in the future."""
_JITTER = 0.95


def judge_rate(subject: str, rate: float, gap: float, robot: Robot) -> Finding:
    """`rate` is in Hz, and `gap` is the longest silence (s)."""
    timeout, figures = robot.safety.timeout, f"{rate:.1f} Hz, longest gap {gap * 1000:.0f} ms"
    fix = "Raise its rate. A longer safety.timeout also helps, but delays every stop."
    if rate < _JITTER * robot.rate:
        message = f"{figures}: slower than the control rate, {robot.rate:g} Hz."
        return failure(subject, message, "Raise its rate.")
    if gap > timeout:
        message = f"{figures}: the robot stops after safety.timeout, {timeout * 1000:.0f} ms."
        return failure(subject, message, fix)
    if max(gap * 1.25, 2 / rate) > timeout:
        message = f"{figures}: one late message would reach safety.timeout, {timeout:g} s."
        return warning(subject, message, fix)
    return ok(subject, f"{figures}.")


def judge_clock(subject: str, skews: Floats, rate: float, commanded: bool) -> Finding:
    """`skews` are the seconds from each stamp that is set to its arrival.

    A host that is `commanded` reads our stamps by its own clock, so its skew is a failure.
    """
    if not len(skews):
        return warning(subject, "Its stamps are unset, so the time of arrival is used.")
    skew = float(np.median(skews))
    figure = f"Clock skew: stamps are {abs(skew) * 1000:.0f} ms {'ahead' if skew < 0 else 'old'}."
    if -_AHEAD <= skew <= 1 / rate:
        return ok(subject, figure)
    fix = "Synchronise the hosts' clocks (chrony or PTP). Under simulated time this is expected."
    return (failure if commanded and abs(skew) > 1 / rate else warning)(subject, figure, fix)


def lost_frames(stamps: Sequence[int]) -> int:
    """How many frames are missing between `stamps`, if the shorter intervals are the period."""
    intervals = np.diff(stamps)
    if not (intervals := intervals[intervals > 0]).size:
        return 0
    single = intervals[intervals < 1.75 * np.quantile(intervals, 0.1, method="lower")]
    period = single.mean()
    return int((np.round(intervals[intervals > single.max()] / period) - 1).sum())
