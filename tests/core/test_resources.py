from pathlib import Path

import pytest

from abot_core.resources import ROOT, resolve


@pytest.mark.parametrize(
    ("inside", "own"), [("demo_0.mcap", False), ("config.json", True), ("checkpoint", True)]
)
def test_only_the_users_own_weights_hide_a_shipped_checkpoint(tmp_path, monkeypatch, inside, own):
    monkeypatch.chdir(tmp_path)
    (folder := Path("demo")).mkdir()
    (folder / inside).touch()
    found = resolve("demo", "checkpoints", "", "checkpoint")
    assert found == (folder if own else ROOT / "checkpoints" / "demo")
    assert resolve("demo", "checkpoints", "", "bag, dataset or checkpoint") == folder
