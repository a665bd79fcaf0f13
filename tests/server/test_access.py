"""Who gets in, and what the others are told."""

import logging
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection

import numpy as np
import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus

from abot_core.errors import AbotError
from abot_core.policy import Observation
from abot_wam.server import hosting
from abot_wam.server.access import Gate


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "192.0.2.1", "localhost.example"])
def test_any_address_but_loopback_needs_a_key(monkeypatch, host):
    monkeypatch.setenv("ABOT_API_KEY", "")
    monkeypatch.setattr(hosting, "_bound", None)
    with (
        pytest.raises(AbotError, match="ABOT_API_KEY must be set"),
        hosting.serving(None, host=host),
    ):
        pass
    monkeypatch.setenv("ABOT_API_KEY", "sesame")
    Gate(host)


def test_the_key_is_checked_and_never_shown(serve, monkeypatch, caplog):
    caplog.set_level(logging.DEBUG)
    monkeypatch.setenv("ABOT_API_KEY", "sesame")
    served = serve()
    served.remote().reset("go")
    for key in ("", "sesame2", "sesame\n"):
        monkeypatch.setenv("ABOT_API_KEY", key)
        with pytest.raises(AbotError, match="ABOT_API_KEY") as caught:
            served.remote()
        assert "sesame" not in str(caught.value) + caplog.text
    with pytest.raises(InvalidStatus, match="401"):
        served.connect("/abot/v1/dreams/0")


def test_browsers_and_other_versions_are_refused(serve):
    served = serve()
    with pytest.raises(InvalidStatus, match="403"):
        served.connect(origin="http://localhost")
    with pytest.raises(InvalidStatus, match="404") as caught:
        served.connect("/abot/v2")
    assert b"/abot/v1" in caught.value.response.body


def test_a_client_past_the_limit_is_refused_until_one_leaves(serve, monkeypatch):
    served = serve()
    first = served.remote()
    with pytest.raises(AbotError, match="--max-clients is 1"):
        served.remote()
    first.reset("go")
    monkeypatch.setattr("abot_wam.server.service.HANDOVER", 60)
    first.close()
    request = {"id": 1, "op": "observe", "first_step": 0, "steps": []}
    assert "reset first" in served.raw("/abot/v1")(request)["error"]


def test_an_oversized_message_ends_only_its_connection(serve, monkeypatch, caplog):
    monkeypatch.setattr(hosting, "MAX_BYTES", 1000)
    served = serve(max_clients=2)
    other = served.remote()
    with pytest.raises(ConnectionClosed, match="limit of 1000 bytes"):
        served.raw()(bytes(1001))
    other.reset("go")
    assert not caplog.text


def test_health_and_refusals_do_not_wait_for_inference(serve):
    served = serve(max_clients=2)
    policy, image = served.remote(), np.zeros((4, 6, 3), np.uint8)
    policy.reset("go")
    policy.observe(Observation({"left": image, "hand": image}, np.zeros(3)), None)
    served.policy.thinking.open.clear()
    with ThreadPoolExecutor(1) as pool, closing(HTTPConnection("127.0.0.1", served.port)) as http:
        chunk = pool.submit(policy.act, np.zeros((0, 3)))
        assert served.policy.thinking.reached.wait(60)
        http.request("GET", "/healthz")
        assert http.getresponse().status == 200
        assert "text frame" in served.raw()("hello")
        assert not chunk.done()
        served.policy.thinking.open.set()


def test_a_busy_port_shows_before_anything_loads(serve):
    with pytest.raises(AbotError, match="in use"), hosting.serving(None, port=serve().port):
        pass
