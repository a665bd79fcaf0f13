import json
import pickle
import signal
from dataclasses import replace

import av
import numpy as np
import pyarrow.parquet as pq
import pytest

from abot_core.dataset import Dataset, DatasetWriter, Episode, encode_episode
from abot_core.dataset.series import TableWriter
from abot_core.embodiment import Channel, Embodiment, View
from abot_core.errors import AbotError

ROBOT = Embodiment(
    "toy",
    10.0,
    (View("scene", "scene_0", 32, 32), View("wrist", "wrist_0", 17, 23)),
    (Channel("drive", "base"), Channel("elbow", "joint"), Channel("finger", "gripper")),
)
VIDEO = "videos/observation.images.scene/chunk-000/file-000.mp4"
DATA = "data/chunk-000/file-000.parquet"
INDEX = "meta/episodes/chunk-000/file-000.parquet"


def make(seed):
    """Noise, the hardest content for a codec, in which no frame resembles another."""
    rng, steps = np.random.default_rng(seed), 1 + seed * 7 % 23
    images = {
        v.name: rng.integers(0, 256, (steps, v.height, v.width, 3), "u1") for v in ROBOT.views
    }
    state, action = rng.normal(seed, 1, (2, steps, 3)).astype(np.float32)
    return Episode(f"拿起 cube {seed % 3}", images, state, action, rng.random(steps) < 0.8)


def write(path, count, robot=ROBOT, **sizes):
    with DatasetWriter(path, robot, **sizes) as writer:
        for seed in range(count):
            writer.add(pickle.loads(pickle.dumps(encode_episode(make(seed), robot))))
    return Dataset(path)


def assert_same(found, expected):
    assert found.instruction == expected.instruction
    for name in ("state", "action", "expert"):
        np.testing.assert_array_equal(getattr(found, name), getattr(expected, name), strict=True)
    for camera, frames in expected.images.items():
        np.testing.assert_allclose(found.images[camera].astype(int), frames, atol=2, rtol=0)


@pytest.mark.parametrize(
    ("count", "rate", "sizes"),
    [(70, 10.0, {}), (12, 29.97, {"video_mb": 0.15, "data_mb": 0.003})],
    ids=["one file", "several files"],
)
def test_every_frame_comes_back_in_any_order(tmp_path, count, rate, sizes):
    robot = replace(ROBOT, rate=rate)
    dataset = write(tmp_path, count, robot, **sizes)
    for name in (VIDEO, DATA, INDEX):
        assert (len(list((tmp_path / name).parent.iterdir())) > 1) == bool(sizes)
    assert dataset.embodiment == robot
    assert dataset.lengths == [len(make(seed)) for seed in range(count)]
    for seed in [*range(count), 5, 0, count - 1, 3]:
        assert_same(dataset.episode(seed), make(seed))
    assert dataset.episode(1, images=False).images == {}


def test_metadata_is_what_lerobot_reads(tmp_path):
    frames = sum(write(tmp_path, 5).lengths)
    info = json.loads((tmp_path / "meta/info.json").read_text())
    assert (info["total_frames"], info["total_tasks"], repr(info["fps"])) == (frames, 3, "10")
    data = pq.read_table(tmp_path / DATA)
    assert data.column_names == [k for k, f in info["features"].items() if f["dtype"] != "video"]
    assert data["index"].to_pylist() == list(range(frames))
    tasks = pq.read_table(tmp_path / "meta/tasks.parquet")
    assert tasks.schema.pandas_metadata["index_columns"] == ["task"]
    assert tasks["task"][data["task_index"][-1].as_py()].as_py() == make(4).instruction
    with av.open(tmp_path / VIDEO) as video:
        times = [frame.time for frame in video.decode(video=0)]
    np.testing.assert_allclose(times, np.arange(frames) / 10, atol=1e-6)


def test_statistics_are_those_of_all_frames(tmp_path):
    write(tmp_path, 5)
    stats = json.loads((tmp_path / "meta/stats.json").read_text())
    actions = np.concatenate([make(seed).action for seed in range(5)])
    for name in ("min", "max", "mean", "std"):
        np.testing.assert_allclose(stats["action"][name], getattr(actions, name)(0), rtol=1e-5)
    mean = np.array(stats["observation.images.scene"]["mean"])
    np.testing.assert_allclose(mean, np.full((3, 1, 1), 0.5), atol=0.01, strict=True)


def test_steps_are_expert_unless_marked(tmp_path):
    episode = make(1)
    assert Episode("go", {}, episode.state, episode.action).expert.tolist() == [True] * 8
    write(tmp_path, 2)
    pq.write_table(pq.read_table(tmp_path / DATA).drop_columns("expert"), tmp_path / DATA)
    assert Dataset(tmp_path).episode(1).expert.tolist() == [True] * 8


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"action": np.zeros((0, 3))}, "at least one step"),
        ({"state": np.zeros((8, 2))}, r"state is float64 \(8, 2\)"),
        ({"action": np.full((8, 3), [0, np.nan, 0])}, "not finite at step 0, in 'elbow'"),
        ({"images": {}}, "has cameras"),
        ({"images": {k: v / 255 for k, v in make(1).images.items()}}, "'scene' is float64"),
    ],
)
def test_bad_episodes_are_refused(change, message):
    with pytest.raises(AbotError, match=message):
        encode_episode(replace(make(1), **change), ROBOT)


def test_an_existing_dataset_is_left_alone(tmp_path):
    write(tmp_path, 1)
    with pytest.raises(AbotError, match="not an empty folder"):
        write(tmp_path, 2)
    assert len(Dataset(tmp_path)) == 1


def test_ctrl_c_during_a_write_keeps_the_episode(tmp_path, monkeypatch):
    append = TableWriter.append
    monkeypatch.setattr(
        TableWriter, "append", lambda *args: (signal.raise_signal(signal.SIGINT), append(*args))
    )
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        write(tmp_path, 3)
    signal.signal(signal.SIGINT, previous)
    assert len(Dataset(tmp_path)) == 1
    assert_same(Dataset(tmp_path).episode(0), make(0))


def test_a_failed_write_leaves_no_dataset(tmp_path):
    with DatasetWriter(tmp_path, ROBOT, video_mb=0) as writer:
        writer.add(encode_episode(make(0), ROBOT))
        (tmp_path / VIDEO).with_name("file-001.mp4").mkdir()
        with pytest.raises(IsADirectoryError):
            writer.add(encode_episode(make(1), ROBOT))
    with pytest.raises(AbotError, match="No finished dataset"):
        Dataset(tmp_path)


@pytest.mark.parametrize("name", ["meta/info.json", "meta/abot.json", INDEX, DATA, VIDEO])
def test_a_truncated_or_missing_file_is_named(tmp_path, name):
    write(tmp_path, 2)
    file = tmp_path / name
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])
    with pytest.raises(AbotError, match=f"{name} is truncated"):
        Dataset(tmp_path).episode(1)
    file.unlink()
    if name == "meta/abot.json":  # It is then read like a dataset made elsewhere.
        assert "Cameras are read at 64x64" in Dataset(tmp_path).notes[0]
        return
    with pytest.raises(AbotError, match="0 of 2 episodes" if name == INDEX else name):
        Dataset(tmp_path).episode(1)


@pytest.mark.parametrize(
    ("name", "newer"), [("info.json", {"codebase_version": "v4.0"}), ("abot.json", {"format": 2})]
)
def test_a_newer_format_is_refused(tmp_path, name, newer):
    write(tmp_path, 1)
    (tmp_path / "meta" / name).write_text(json.dumps(newer))
    with pytest.raises(AbotError, match="this version of abot reads"):
        Dataset(tmp_path)
