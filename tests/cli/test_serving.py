"""`abot serve`, as a process, with `abot eval` as its client."""

import json
import subprocess
import sys

import pytest

from abot_core.resources import ROOT


@pytest.mark.skipif(not (ROOT / "checkpoints" / "demo").is_dir(), reason="no shipped checkpoint")
def test_eval_drives_a_served_checkpoint_and_sigterm_ends_the_server(abot, monkeypatch):
    monkeypatch.setenv("ABOT_API_KEY", "sesame")
    command = [sys.executable, "-m", "abot_cli", "serve", "--checkpoint", "demo", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = server.stdout.readline().split()[-1]
            assert url.startswith("ws://127.0.0.1:")
            options = ["--task", "fetch", "--episodes", 1, "--workers", 4, "--json"]
            code, out, _ = abot("eval", "--checkpoint", url, *options)
        finally:
            server.terminate()
    assert (code, server.returncode) == (0, 0)
    assert json.loads(out)["results"][0]["stages_done"] >= 1
