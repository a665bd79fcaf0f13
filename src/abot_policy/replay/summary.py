"""The figures of a finished replay, as plain JSON values."""

from collections import Counter, defaultdict
from typing import Any

import numpy as np

from abot_policy.replay.replay import Replay
from abot_policy.replay.rerun import Rerun


def summarise(replay: Replay) -> dict[str, Any]:
    """Errors are mean absolute ones, each beside its baseline. Times are in seconds."""
    findings = replay.recording.findings
    counts = Counter(each.kind for each in findings.interventions)
    stops = sorted(
        (each.start, each.text) for each in findings.interventions if each.kind == "stop"
    )
    return {
        "robot": replay.embodiment.name,
        "episodes": len(replay.episodes),
        "steps": len(replay.times),
        "seconds": replay.times[-1] + 1 / replay.embodiment.rate,
        "recorded_chunks": len(replay.live),
        "recorded_inference": _spread([inference for _, inference, _ in replay.live]),
        "recorded_latency": _spread([latency for _, _, latency in replay.live]),
        "interventions": {kind: counts[kind] for kind in ("stop", "limit", "late")},
        "stops": [{"time": replay.seconds(stamp), "reason": text} for stamp, text in stops],
        "checkpoints": [_checkpoint(replay, rerun) for rerun in replay.reruns],
        "notes": findings.notes,
    }


def _checkpoint(replay: Replay, rerun: Rerun) -> dict[str, Any]:
    channels, views = replay.embodiment.channels, replay.embodiment.views
    recorded = replay.actions.table().astype(float)
    errors = np.abs(np.stack([rerun.predicted.table(), rerun.held.table()]) - recorded)
    errors = errors[:, np.isfinite(errors).all(axis=(0, 2)) & np.array(replay.scored)]
    groups = defaultdict(list)
    for k, channel in enumerate(channels):
        groups[f"{channel.kind} ({channel.unit})"].append(k)

    def action(columns: list[int]) -> dict[str, float]:
        error, baseline = errors[:, :, columns].mean(axis=(1, 2)).tolist()
        return {"error": error, "hold_still": baseline}

    dreams = np.array(rerun.dreams.errors).reshape(-1, 1 + 2 * len(views))[:, 1:]
    dreamed = dreams.mean(axis=0).reshape(2, -1).T.tolist() if len(dreams) else []
    scored = errors.shape[1]
    return {
        "checkpoint": rerun.name,
        "chunks": len(rerun.inference),
        "identical_chunks": rerun.identical,
        "not_finite_chunks": rerun.not_finite,
        "inference": _spread([seconds for _, seconds in rerun.inference]),
        "scored_steps": scored,
        "action_error": {name: action(columns) for name, columns in groups.items() if scored},
        "channel_error": {c.name: action([k]) for k, c in enumerate(channels) if scored},
        "dream_error": {
            view.name: {"error": error, "unchanged": baseline}
            for view, (error, baseline) in zip(views, dreamed, strict=False)
        },
    }


def _spread(seconds: list[float]) -> dict[str, float] | None:
    if not seconds:
        return None
    values = np.percentile(seconds, [50, 95, 100]).tolist()
    return dict(zip(("median", "p95", "max"), values, strict=True))
