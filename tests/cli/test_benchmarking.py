"""`abot bench`: what it reports, whatever the times are."""

import json

import pytest

from abot_core.resources import ROOT


@pytest.mark.skipif(not (ROOT / "checkpoints" / "demo").is_dir(), reason="no shipped checkpoint")
@pytest.mark.parametrize(("mode", "dreamed"), [("dream", {"video", "latent"}), ("direct", set())])
def test_every_stage_is_reported(abot, monkeypatch, mode, dreamed):
    monkeypatch.setattr("abot_wam.bench.machine.peak_flops", lambda *_: 1e9)
    options = ["--mode", mode, "--history", 2, "--chunks", 2, "--json"]
    code, out, _ = abot("bench", "--checkpoint", "demo", *options)
    report = json.loads(out)
    assert (code, report["chunks"], report["hardware"]["dtype"]) == (0, 2, "float32")
    assert report["ms"].keys() == {"encode", "history", "action", "blocks", "chunk"} | dreamed
    assert all(times.keys() == {"p50", "p99"} for times in report["ms"].values())
    assert {"cold_start_s", "peak_memory_mb", "share_of_peak"} <= report.keys()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "either --checkpoint or --preset"),
        (["--checkpoint", "demo", "--peer", "."], "--peer needs --preset"),
        (["--preset", "libro"], "robocasa, libero"),
        (["--preset", "libero", "--dtype", "half"], "float32, bfloat16"),
    ],
)
def test_wrong_arguments_get_one_line(abot, arguments, message):
    code, out, err = abot("bench", *arguments)
    assert (code, out, err.count("\n"), message in err) == (1, "", 1, True)
