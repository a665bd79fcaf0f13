"""RemotePolicy and the extension: episodes, dreams, deadlines and lost connections."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from threading import Event

import numpy as np
import pytest
from websockets.asyncio.server import ServerConnection

from abot_core.errors import AbotError
from abot_core.policy import Observation, Timing
from abot_core.remote_policy import RemotePolicy

NOTHING, ZERO = np.zeros((0, 3)), np.zeros(3)
RELEASED = Timing(16, 16, 0, 0, lead=8)


def seen(size=(4, 6)):
    return Observation({name: np.zeros((*size, 3), np.uint8) for name in ("left", "hand")}, ZERO)


def first_chunk(policy, seed=0, instruction="go"):
    policy.reset(instruction, seed)
    policy.observe(seen(), None)
    return policy.act(NOTHING)


def test_steps_are_copied_and_wait_for_act(serve):
    served = serve()
    policy, observation = served.remote(), seen()
    first_chunk(policy)
    for step in range(1, 5):
        observation.images["left"][:] = step
        policy.observe(observation, ZERO + step / 3)
    assert len(served.policy.seen) == 1
    chunk = policy.act(NOTHING)
    assert (chunk.actions[0, 0], chunk.progress) == (4, 0.04)
    found = [(o.images["left"].max(), executed[0]) for o, executed in served.policy.seen[1:]]
    assert found == [(step, step / 3) for step in range(1, 5)]


def test_large_frames_go_ahead_and_their_errors_are_not_lost(serve):
    served = serve(RELEASED)
    policy = served.remote()

    def second_chunk(executed):
        first_chunk(policy)
        for _ in range(8):
            policy.observe(seen((256, 256)), executed)
        return policy.act(NOTHING)

    with pytest.raises(AbotError, match="'executed' has a value that is not finite"):
        second_chunk(ZERO + np.inf)
    assert second_chunk(ZERO).actions[0, 0] == 8


def test_clients_have_their_own_episodes_on_the_thread_that_built_them(serve):
    served = serve(max_clients=2)
    policies = served.remote(), served.remote()
    for seed, policy in enumerate(policies):
        policy.reset("go", seed)
        policy.observe(seen(), None)
    assert [policy.act(NOTHING).actions[0, 0] for policy in policies] == [0, 1000]
    assert len(set.union(*(policy.threads for policy in served.policies))) == 1


def test_a_dream_is_decoded_on_request_and_holds_up_no_chunk(serve):
    served = serve()
    policy = served.remote()
    dreams = [first_chunk(policy).dream for _ in range(5)]
    assert (served.policy.decoded, dreams[-1].steps) == (0, (4,))
    with pytest.raises(AbotError, match="gone"):
        dreams[0].decode()
    served.policy.decoding.open.clear()
    with ThreadPoolExecutor(1) as watcher:
        frames = watcher.submit(dreams[-1].decode)
        assert served.policy.decoding.reached.wait(60)
        assert first_chunk(policy, seed=2).actions[0, 0] == 2000
        served.policy.decoding.open.set()
    assert np.array_equal(frames.result()["left"], np.full((1, 4, 6, 3), 7))


@pytest.mark.parametrize("instruction", ["go", "crash"])
def test_a_late_reply_ends_the_episode_and_is_dropped(serve, monkeypatch, instruction):
    served = serve()
    policy = served.remote(deadline=0.05)
    served.policy.thinking.open.clear()
    with pytest.raises(AbotError, match=r"did not answer within 0\.05 s"):
        first_chunk(policy, 1, instruction)
    with pytest.raises(AbotError, match="reset first"):
        policy.act(NOTHING)
    served.policy.thinking.open.set()
    monkeypatch.setattr(policy, "_deadline", 60)
    assert first_chunk(policy, seed=2).actions[0, 0] == 2000


def test_a_server_that_stops_reading_does_not_block_the_sender(serve, monkeypatch):
    served, thawed = serve(RELEASED), Event()
    policy = served.remote(deadline=0.05)
    policy.reset("go")
    monkeypatch.setattr(ServerConnection, "data_received", lambda *_: thawed.wait(60))
    policy.observe(seen((2048, 3072)), None)
    with pytest.raises(AbotError, match="server at"):
        policy.act(NOTHING)
    thawed.set()


def test_a_lost_server_ends_the_episode_and_the_next_reset_reconnects(serve):
    served = serve()
    with closing(RemotePolicy(served.url, "dream", 60)) as policy:
        first_chunk(policy)
        served.close()
        with pytest.raises(AbotError, match="Lost the connection"):
            policy.act(NOTHING)
        with closing(serve(RELEASED, port=served.port)), pytest.raises(AbotError, match="another"):
            policy.reset("go")
        serve(port=served.port)
        assert first_chunk(policy, seed=3).actions[0, 0] == 3000


def test_a_failing_policy_ends_only_the_episode(serve, caplog):
    policy = serve().remote()
    with pytest.raises(AbotError, match="instruction is empty"):
        policy.reset("")
    with pytest.raises(AbotError, match="failed with RuntimeError") as caught:
        first_chunk(policy, instruction="crash")
    assert "private" not in str(caught.value)
    assert "private" in caplog.text
    assert first_chunk(policy).actions.shape == (8, 3)


def test_another_mode_is_refused(serve):
    with pytest.raises(AbotError, match="direct mode, not dream"):
        serve(mode="direct").remote()


def test_a_bad_request_names_its_cause_and_leaves_the_episode_alone(serve):
    served = serve()
    ask = served.raw("/abot/v1")
    step = {"images": seen().images, "state": ZERO, "executed": ZERO}
    good = {"id": 7, "op": "act", "first_step": 0, "steps": [step], "committed": NOTHING}
    assert "reset first" in ask(good)["error"]
    ask({"id": 1, "op": "reset", "instruction": "go", "seed": 0})
    for change, cause in [
        ({"op": "dance"}, "Valid names"),
        ({"first_step": 4}, "step 0 comes next"),
        ({"steps": []}, "No chunk is due"),
        ({"steps": [step] * 2}, "No chunk is due"),
        ({"steps": [step] * 4 + [3]}, "Expected a map"),
        ({"steps": [step | {"images": seen((6, 4)).images}]}, "uint8 (4, 6, 3)"),
        ({"steps": [step | {"state": ZERO + 1e300}]}, "not finite"),
        ({"committed": np.zeros((5, 3))}, "the limit is 4"),
    ]:
        reply = ask(good | change)
        assert (reply["id"], served.policy.seen) == (7, [])
        assert cause in reply["error"]
    assert set(ask(good)) == {"id", "actions", "dream", "progress", "events", "server_timing"}


def test_a_client_needs_no_torch(serve):
    script = (
        "import sys; from abot_policy.loading import open_policy; import abot_policy.planner;"
        f"open_policy('{serve().url}', 'dream', 60).reset('go'); assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True, timeout=60)
