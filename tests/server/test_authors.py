"""The authors' protocol, with 2 latent frames of 8 actions."""

import numpy as np
import pytest

from abot_core.policy import Timing

RELEASED = Timing(horizon=16, stride=16, prefix=0, max_prefix=0, lead=8)
RESET = {"reset": True, "prompt": "go"}
STATE = np.zeros((3, 2, 8), np.float32)


def frame(value=0):
    return {
        "observation.images.left": np.full((5, 7, 3), value, np.uint8),
        "observation.images.hand": np.full((2, 2, 3), value, np.uint8),
    }


def history(values, state=STATE):
    return {"compute_kv_cache": True, "obs": [frame(v) for v in values], "state": state}


def test_an_episode_reaches_the_policy_step_by_step(serve, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    served = serve(RELEASED)
    ask = served.raw()
    assert list(ask(RESET | {"episode_name": "name", "episode_tag": "tag"})) == ["server_timing"]
    first = ask({"obs": frame(0), "prompt": "ignored"})["action"]
    assert (first.dtype, first.shape) == (np.float32, (3, 2, 8))
    assert first[:, 0].T.tolist() == [[-1, -2, -3]] * 8
    assert first[1, 1].tolist() == [row + 0.25 for row in range(8)]
    ask(history(range(1, 5), first))
    second = ask({"obs": frame(99)})["action"]
    ask(history(range(5, 13), second))
    assert ask({"flush_pred_video": True})["server_timing"]["infer_ms"] >= 0

    observations, executed = zip(*served.policy.seen, strict=True)
    assert [o.images["hand"][0, 0, 0] for o in observations] == [(s + 1) // 2 for s in range(25)]
    assert executed[0] is None
    assert np.array_equal(executed[1:], np.arange(24)[:, None] + np.arange(3) / 4)
    assert not list(tmp_path.iterdir())


def test_a_bad_request_names_its_cause_and_leaves_the_episode_alone(serve):
    served = serve(RELEASED)
    ask = served.raw()
    assert "reset first" in ask({"obs": frame()})
    ask(RESET)
    assert "Send obs first" in ask(history(range(4)))
    ask({"obs": frame()})
    floats = {name: image / 255 for name, image in frame().items()}
    for request, cause in [
        ("text", "text frame"),
        (b"\x85", "not msgpack"),
        ({}, "needs reset, obs"),
        ({"reset": True}, "'prompt' must be str"),
        ({"reset": np.ones(2)}, "true or false"),
        (history(range(8)), "4 key frames"),
        (history(range(4), STATE[:2]), "shape (3, 2, 8)"),
        (history(range(4), STATE + np.nan), "not finite"),
        (history([]) | {"obs": [frame()] * 3 + [{}]}, "observation.images.left"),
        (history([]) | {"obs": [frame()] * 3 + [floats]}, "must be uint8"),
    ]:
        assert cause in ask(request)
        assert len(served.policy.seen) == 1
    assert "server_timing" in ask(history(range(4)))
    assert "Send obs first" in ask(history(range(8)))


def test_an_interrupted_chunk_is_planned_again(serve):
    served = serve(RELEASED)
    ask = served.raw()
    ask(RESET)
    assert np.array_equal(ask({"obs": frame()})["action"], ask({"obs": frame()})["action"])
    assert len(served.policy.seen) == 1


@pytest.mark.parametrize("request_", [RESET, {"obs": frame()}])
def test_a_checkpoint_that_needs_joint_states_points_to_the_extension(serve, request_):
    assert "/abot/v1" in serve().raw()(request_)


def test_an_action_that_is_not_finite_never_reaches_the_client(serve):
    served = serve(RELEASED)
    ask = served.raw()
    ask(RESET)
    served.policy.seed = np.nan
    assert "not finite" in ask({"obs": frame()})
