"""A policy's own run gives it exactly the inputs that it had."""

import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from stand_ins import recordings as rec
from stand_ins.runs import EMBODIMENT, Hashing, run

from abot_core.bags.marks import Marking
from abot_core.bags.options import Conversion
from abot_core.errors import AbotError
from abot_core.policy import Timing


def identical(summary):
    return [result["identical_chunks"] for result in summary["checkpoints"]]


def without(log, name, *indices):
    times = {rec.START // (100 * rec.MS) + index for index in indices}
    return [e for e in log if not (e[0].endswith(name) and e[1] // (100 * rec.MS) in times)]


@settings(max_examples=12)
@given(
    seed=st.integers(0, 2**64 - 1),
    mode=st.sampled_from(["dream", "direct"]),
    lost=st.sets(st.integers(1, 11), max_size=5),
    pause=st.integers(1, 6),
)
def test_every_chunk_comes_again(replay, seed, mode, lost, pause):
    late = {k: min(set(range(k, 13)) - lost) for k in lost}
    policy, resting = Hashing(mode=mode), [20 + n + pause * ((n + 3) // 4) for n in range(9)]
    log = run(policy, range(13), "first", seed, late, limited={5}) + run(policy, resting, "second")
    _, summary = replay(log, ["", "another"])
    assert (summary["episodes"], summary["steps"], summary["notes"]) == (2, 22, [])
    assert (summary["recorded_chunks"], identical(summary)) == (7, [7, 0])


def test_errors_stand_beside_their_baselines(replay):
    running, summary = replay(run(Hashing(), range(21), limited={6, 7}))
    (result,), recorded = summary["checkpoints"], running.actions.table()
    # The first two steps were committed, and nothing says what the last one sent.
    assert result["scored_steps"] == 18
    errors = {name: found["error"] for name, found in result["channel_error"].items()}
    assert errors == pytest.approx(dict.fromkeys(errors, 0) | {"elbow": 2 * 0.25 / 18})
    assert result["action_error"]["joint (rad)"]["error"] == pytest.approx(errors["elbow"] / 6)
    assert result["channel_error"]["base.linear_x"]["hold_still"] == pytest.approx(
        recorded[2:20, 0].mean()
    )
    last_committed = np.repeat([1, 6, 11, 13, 18], [5, 5, 2, 5, 1])
    assert result["channel_error"]["gripper"]["hold_still"] == pytest.approx(
        np.abs(recorded[2:20, -1] - recorded[last_committed, -1]).mean()
    )
    assert result["dream_error"]["wrist"] == {"error": 0, "unchanged": 20}
    assert summary["recorded_latency"]["median"] == pytest.approx(0.05)


def test_each_intervention_is_found(replay):
    log = run(Hashing(), range(20), limited={6, 7, 12}, idle={0, 18, 19}, stop="Too near.")
    log += run(Hashing(), [30, 33, 34, 35, 38], idle={30, 38})
    running, summary = replay(log)
    found = sorted(running.recording.findings.interventions, key=lambda each: each.start)
    assert [(each.kind, running.seconds(each.start), each.text) for each in found] == [
        ("limit", 0.6, "For 0.2 s, limits changed elbow by up to 0.25 rad."),
        ("limit", 1.2, "For 0.1 s, limits changed elbow by up to 0.25 rad."),
        ("late", 1.8, "No action for 0.2 s, so the robot braked."),
        ("stop", 2.0, "arm_executor: Too near."),
    ]
    assert summary["interventions"] == {"stop": 1, "limit": 2, "late": 1}
    assert [episode.ending for episode in running.episodes] == ["Too near.", "End."]


def test_a_checkpoint_with_another_timing_commits_the_recorded_actions(replay):
    other = Hashing(timing=Timing(horizon=5, stride=3, prefix=1, max_prefix=1))
    running, _ = replay(run(Hashing(), range(14)), load=lambda *_: other)
    expected = running.actions.table()[::3, None]
    np.testing.assert_array_equal(other.calls[0].committed, expected)


@pytest.mark.parametrize(
    ("name", "indices", "steps", "same", "note"),
    [
        ("observation", [6], 13, 2, "lacks the inputs of 1"),
        ("step", [9, 10], 13, 3, "lacks the inputs of 2"),
        ("step", [0, 1], 9, 0, "began during a task"),
    ],
)
def test_what_the_recorder_lost_is_noted(replay, name, indices, steps, same, note):
    log = without(run(Hashing(), range(13)), name, *indices)
    _, summary = replay(log)
    assert (summary["steps"], identical(summary)) == (steps, [same])
    assert [note in text for text in summary["notes"]] == [True]


def test_another_instruction_or_mode_can_be_tried(replay):
    log = run(Hashing(), range(9))
    running, summary = replay(log, conversion=Conversion(Marking(instruction="stay")))
    assert (running.reruns[0].policy.calls[0].instruction, identical(summary)) == ("stay", [0])
    assert replay(log, mode="direct")[1]["checkpoints"][0]["dream_error"] == {}


def test_chunks_that_are_not_finite_are_counted(replay):
    class Broken(Hashing):
        def act(self, committed):
            return replace(super().act(committed), actions=np.full((8, 9), np.nan))

    _, summary = replay(run(Hashing(), range(9)), load=Broken)
    assert summary["checkpoints"][0]["not_finite_chunks"] == 3
    assert json.loads(json.dumps(summary, allow_nan=False))["checkpoints"][0]["action_error"] == {}


def changed(**fields):
    return type("Other", (Hashing,), {"embodiment": replace(EMBODIMENT, **fields)})


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"load": changed(rate=20)}, "ran at 10 Hz"),
        ({"load": changed(rate=5)}, "ran at 10 Hz"),
        ({"load": changed(channels=EMBODIMENT.channels[2:])}, "has the channels base.linear_x"),
        ({"robot": "sim_arm"}, "does not fit 'sim_arm'"),
        ({"checkpoints": "abc"}, "one checkpoint or two"),
        ({"conversion": Conversion(actions="mixed")}, "only --instruction applies"),
    ],
)
def test_what_does_not_go_together_is_refused(replay, options, error):
    with pytest.raises(AbotError, match=error):
        replay(run(Hashing(), range(5)), **options)


def test_a_bag_that_is_too_long_is_refused_before_the_policy_runs(replay, monkeypatch):
    monkeypatch.setattr("abot_policy.replay.recording.MAX_STEPS", 4)
    policy = Hashing()
    with pytest.raises(AbotError, match="has 5 steps"):
        replay(run(Hashing(), range(5)), load=lambda *_: policy)
    assert not policy.calls
