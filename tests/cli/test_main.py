import json
import subprocess
import sys
from dataclasses import asdict

import numpy as np
import pytest

from abot_cli import inspection
from abot_core.dataset import DatasetWriter, Episode, encode_episode
from abot_core.embodiment import Channel, Embodiment, View

ROBOT = Embodiment("toy", 10, (View("scene", "scene_0", 16, 32),), (Channel("elbow", "joint"),))
INSTRUCTION = "fetch [/red] [bold]立方体"


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "abot_cli", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"av", "mujoco", "numpy", "pyarrow", "rclpy", "torch"}
    assert "collect" in result.stdout


def test_inspect_describes_a_dataset(abot, tmp_path):
    zeros = np.zeros((5, 1), np.float32)
    episode = Episode(INSTRUCTION, {"scene": np.zeros((5, 16, 32, 3), np.uint8)}, zeros, zeros)
    with DatasetWriter(tmp_path, ROBOT) as writer:
        for _ in range(3):
            writer.add(encode_episode(episode, ROBOT))
    code, out, _ = abot("inspect", tmp_path, "--json")
    result = json.loads(out)
    assert (code, result["episodes"], result["frames"], result["seconds"]) == (0, 3, 15, 1.5)
    assert f"  {INSTRUCTION}: 3\n" in abot("inspect", tmp_path)[1]


def test_inspect_describes_a_checkpoint_or_its_damage(abot, tmp_path):
    config = {"format": 1, "embodiment": asdict(ROBOT), "model": {}, "instructions": [INSTRUCTION]}
    config |= {"modes": ["dream"], "sampling": {}}
    (tmp_path / "config.json").write_text(json.dumps(config))
    assert "no .safetensors" in abot("inspect", tmp_path)[2]
    (tmp_path / "model.safetensors").write_bytes(bytes(8))
    result = json.loads(abot("inspect", tmp_path, "--json")[1])
    assert result["cameras"] == {"scene": "32x16 in scene_0"}
    assert result["bytes"] == {"model.safetensors": 8}
    (tmp_path / "config.json").write_text("{")
    assert "config.json is damaged" in abot("inspect", tmp_path)[2]


def test_a_wrong_path_gets_one_line(abot):
    code, out, err = abot("inspect", "[/nothing]")
    assert (code, out, err.count("\n")) == (1, "", 1)
    assert "'[/nothing]'" in err


@pytest.mark.parametrize(
    ("error", "code", "message"),
    [
        (OSError("disk\nfull"), 1, "abot: disk full\n"),
        (ModuleNotFoundError(name="torch"), 1, "pip install '.[model]'\n"),
        (KeyboardInterrupt(), 130, ""),
    ],
)
def test_expected_endings_have_no_traceback(abot, monkeypatch, error, code, message):
    def fail(*_):
        raise error

    monkeypatch.setattr(inspection, "resolve", fail)
    found, _, err = abot("inspect", "anything")
    assert (found, err.count("\n")) == (code, message.count("\n"))
    assert err.endswith(message)
