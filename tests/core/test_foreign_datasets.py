import json

import av
import cv2
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from abot_core.dataset import Dataset, reader
from abot_core.dataset.cameras import guess_views
from abot_core.dataset.channels import Vector, element_names, match_channels
from abot_core.errors import AbotError
from abot_core.images import resize_image
from abot_core.robot import load_robot

ROBOT = load_robot("sim_arm")
NAMES = ROBOT.embodiment.channel_names
LENGTHS = [9, 1, 14, 6]
STATE, ACTION = "observation.state", "action"
CAMERAS = {"observation.images.wrist": (72, 96), "observation.images.scene": (66, 88)}
CODECS = {
    "av1": ("libsvtav1", {"preset": "12", "g": "2", "svtav1-params": "lp=1"}),
    "h264 with B-frames": ("libx264", {"x264-params": "keyint=5:b-adapt=0:scenecut=0:open-gop=1"}),
}


def picture(step, height, width):
    """Grey bars that spell `step` in binary, above pure red."""
    image = np.full((height, width, 3), (255, 0, 0), np.uint8)
    bits = step >> (np.arange(width) * 6 // width) & 1
    image[: height // 2] = 255 * bits[:, None]
    return image


def spelled(frames):
    bars = frames[:, 8, (2 * np.arange(6) + 1) * frames.shape[2] // 12, 1]
    return ((bars > 128) @ (1 << np.arange(6))).tolist()


def positions(steps):
    return np.float32(np.outer(1 + np.array(steps) / 100, [1, -1, 0.9, 0.8, 0.5, -0.5, 0.03]))


def write_video(file, steps, size, codec):
    file.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(file), "w") as video:
        stream = video.add_stream(CODECS[codec][0], 10, options=CODECS[codec][1])
        stream.height, stream.width = size
        for step in steps:
            video.mux(stream.encode(av.VideoFrame.from_ndarray(picture(step, *size), "rgb24")))
        video.mux(stream.encode())


def write_table(file, rows):
    file.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.Table.from_pylist(rows), file)


def write(path, version="v3.0", codec=None, names=NAMES, change=lambda row: {}):
    """A v2.1 file holds one episode, and a v3.0 file two. Without a codec, frames are PNG."""
    old, texts = version == "v2.1", ["lift", "drop"]
    file = "episode_{episode_index:06d}" if old else "file-{file_index:03d}"
    folder = "chunk-{episode_chunk:03d}" if old else "chunk-{chunk_index:03d}"
    videos = f"{folder}/{{video_key}}" if old else f"{{video_key}}/{folder}"
    info = {"codebase_version": version, "fps": 10, "total_episodes": 4, "chunks_size": 3}
    info |= {"data_path": f"data/{folder}/{file}.parquet", "video_path": f"v/{videos}/{file}.mp4"}
    records, total = [], 0
    for number, group in enumerate([[0], [1], [2], [3]] if old else [[0, 1], [2, 3]]):
        place = {"chunk_index": 0, "file_index": number}
        fields = place | {"episode_chunk": number // 3, "episode_index": number}
        rows, first = [], total
        for episode in group:
            start, length = len(rows), LENGTHS[episode]
            for step in range(length):
                row = {"episode_index": episode, "timestamp": step / 10, "task_index": episode % 2}
                row |= {"index": total, STATE: positions(total)[0], ACTION: positions(total + 1)[0]}
                for key, size in ({} if codec else CAMERAS).items():
                    png = cv2.imencode(".png", picture(total, *size)[..., ::-1])[1]
                    row[key] = {"bytes": png.tobytes(), "path": None}
                rows.append(row | change(row))
                total += 1
            tasks = sorted({texts[row["task_index"]] for row in rows[start:]})
            records.append({"episode_index": episode, "length": length, "tasks": tasks})
            span = place | {"from_timestamp": start / 10, "to_timestamp": len(rows) / 10}
            for prefix in [] if old else ["data", *(f"videos/{key}" for key in CAMERAS)]:
                records[-1] |= {f"{prefix}/{name}": value for name, value in span.items()}
        write_table(path / info["data_path"].format(**fields), rows)
        for key, size in (CAMERAS if codec else {}).items():
            file = path / info["video_path"].format(video_key=key, **fields)
            write_video(file, range(first, total), size, codec)
    (path / "meta").mkdir()
    if old:
        tasks = [{"task_index": index, "task": text} for index, text in enumerate(texts)]
        for name, lines in {"episodes": records, "tasks": tasks}.items():
            (path / f"meta/{name}.jsonl").write_text("\n".join(map(json.dumps, lines)))
    else:
        tasks = [{"task_index": i, "__index_level_0__": text} for i, text in enumerate(texts)]
        write_table(path / "meta/tasks.parquet", tasks)
        write_table(path / "meta/episodes/chunk-000/file-000.parquet", records)
    kind = "video" if codec else "image"
    features = {key: {"dtype": kind, "shape": [*size, 3]} for key, size in CAMERAS.items()}
    features["observation.images.depth"] = {"dtype": kind, "shape": [1, 72, 96]}
    for key in (STATE, ACTION):
        features[key] = {"dtype": "float32", "shape": [len(rows[0][key])], "names": names}
    (path / "meta/info.json").write_text(json.dumps(info | {"features": features}))
    return path


@pytest.mark.parametrize("codec", [None, *CODECS])
@pytest.mark.parametrize("version", ["v2.1", "v3.0"])
def test_every_step_is_exact_in_any_order(tmp_path, monkeypatch, version, codec):
    monkeypatch.setattr(reader, "_DECODED_PIXELS", 4 * 72 * 96)
    dataset = Dataset(write(tmp_path, version, codec))
    assert (dataset.lengths, dataset.instructions) == (LENGTHS, ["lift", "drop"] * 2)
    dataset.embodiment.require_fit(ROBOT.embodiment)
    for index in (3, 0, 2, 1, 2):
        episode, steps = dataset.episode(index), np.arange(LENGTHS[index]) + sum(LENGTHS[:index])
        np.testing.assert_array_equal(episode.state, positions(steps))
        np.testing.assert_array_equal(episode.action, positions(steps + 1))
        assert episode.expert.all()
        for frames in episode.images.values():
            assert spelled(frames) == steps.tolist()
            assert abs(frames[:, -8].astype(int) - (255, 0, 0)).max() < 12


def test_a_robot_file_chooses_cameras_and_sizes_and_resizes_as_it_does_live(tmp_path):
    camera = ROBOT.cameras[1].model_copy(update={"height": 32, "width": 48})
    robot = ROBOT.model_copy(update={"cameras": (camera,)})
    dataset = Dataset(write(tmp_path, names=[f"{name}.pos" for name in NAMES]), robot)
    assert (dataset.embodiment, dataset.notes) == (robot.embodiment, [])
    [frames] = dataset.episode(0).images.values()
    np.testing.assert_array_equal(frames[5], resize_image(picture(5, 72, 96), 32, 48))


@pytest.mark.parametrize("version", ["v2.1", "v3.0"])
def test_an_episode_is_split_where_its_instruction_changes(tmp_path, version):
    def change(row):
        return {"task_index": 1} if 17 <= row["index"] < 20 else {}

    dataset = Dataset(write(tmp_path, version, "h264 with B-frames", change=change))
    assert dataset.lengths == [9, 1, 7, 3, 4, 6]
    episode = dataset.episode(3)
    assert (episode.instruction, spelled(episode.images["scene"])) == ("drop", [17, 18, 19])
    np.testing.assert_array_equal(episode.state, positions([17, 18, 19]))


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ({"motors": ["a", "b"]}, ["a", "b"]),
        ({"left": ["a"], "right": ["b"]}, ["a", "b"]),
        ({"b": 1, "a": 0}, ["a", "b"]),
        ([["a.pos", "b.pos"]], ["a", "b"]),
        (None, ["motor_0", "motor_1"]),
        (["state"], ["motor_0", "motor_1"]),
        (["a", "a"], ["motor_0", "motor_1"]),
    ],
)
def test_names_come_in_many_forms(names, expected):
    assert element_names({"shape": [2], "names": names}) == expected


def test_unnamed_elements_take_the_robots_order_and_say_so(tmp_path):
    dataset = Dataset(write(tmp_path, names=None), ROBOT)
    np.testing.assert_array_equal(dataset.episode(1).state, positions([9]))
    assert "has no names" in dataset.notes[0]


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.permutations(range(8)), st.permutations(range(8)))
def test_elements_are_found_by_name(first, second):
    names, values = np.array([*NAMES, "wheel"]), np.c_[positions(range(3)), [50, 60, 70]]
    state, action = (Vector("", names[o].tolist(), values[:, o]) for o in (first, second))
    match = match_channels(state, action, ROBOT)
    np.testing.assert_array_equal(state.values[:, match.state], values[:, :7])
    np.testing.assert_array_equal(action.values[:, match.action], values[:, :7])


@settings(max_examples=50, derandomize=True, deadline=None)
@given(
    st.dictionaries(
        st.sampled_from(["top", "side", "low", "wrist", "left_wrist", "hand"]),
        st.tuples(*[st.sampled_from([48, 50, 96, 480])] * 2),
        min_size=1,
        max_size=4,
    )
)
def test_every_camera_gets_its_own_slot_and_a_size_that_trains(sizes):
    views = guess_views(sizes)
    assert sorted(view.name for view in views) == sorted(sizes)
    assert len({view.slot for view in views}) == len(sizes)
    [size] = {(view.height, view.width) for view in views}
    assert all(side % 16 == 0 and side <= 128 for side in size)


def in_degrees(row):
    return {key: np.degrees(row[key]) for key in (STATE, ACTION)}


def as_changes(row):
    return {ACTION: np.float32([0, 0, 0.01, 0, 0, 0, 0.03])}


@pytest.mark.parametrize("change", [in_degrees, as_changes, lambda row: {STATE: row[STATE][:3]}])
def test_what_is_not_joint_positions_trains_but_cannot_drive_the_robot(tmp_path, change):
    dataset = Dataset(write(tmp_path, change=change))
    episode = dataset.episode(0)
    assert episode.state.shape == episode.action.shape == (9, 7)
    with pytest.raises(AbotError, match="does not fit"):
        dataset.embodiment.require_fit(ROBOT.embodiment)


def camera_named(name):
    return {"cameras": (ROBOT.cameras[0].model_copy(update={"name": name}),)}


@pytest.mark.parametrize(
    ("options", "robot", "message"),
    [
        ({"change": in_degrees}, {}, "'shoulder_pan' spans 57.3 .* another unit"),
        ({"names": list("abcdefg")}, {}, "has a, b, .* needs shoulder_pan"),
        ({}, {"rate": 30}, "runs at 10 Hz"),
        ({}, camera_named("top"), "no camera 'top'.*: wrist, scene"),
        ({"change": lambda row: {ACTION: row[ACTION] / 100}}, {}, "needs joint positions"),
        ({"change": lambda row: {STATE: row[STATE] * np.nan}}, {}, "not finite at step 0"),
        ({"change": lambda row: {"episode_index": 0}}, {}, "episode 0 has 10 of 9 rows"),
        ({"change": lambda row: {key: {"bytes": b"?"} for key in CAMERAS}}, {}, "no picture"),
        (
            {"codec": "h264 with B-frames", "change": lambda row: {"timestamp": row["index"] / 5}},
            {},
            "no steady 10 rows a second",
        ),
    ],
)
def test_what_does_not_fit_is_named(tmp_path, options, robot, message):
    with pytest.raises(AbotError, match=message):
        Dataset(write(tmp_path, **options), ROBOT.model_copy(update=robot)).episode(0)


def test_a_short_clip_never_borrows_the_next_episodes_frames(tmp_path):
    file = write(tmp_path, codec="h264 with B-frames") / "meta/episodes/chunk-000/file-000.parquet"
    records = pq.read_table(file).to_pylist()
    records[0]["videos/observation.images.scene/to_timestamp"] -= 0.1
    write_table(file, records)
    with pytest.raises(AbotError, match="episode 0 has more rows than frames"):
        Dataset(tmp_path).episode(0)


def test_five_cameras_need_a_robot_file():
    with pytest.raises(AbotError, match=r"5 cameras \(a, b, c, d, e\).*--robot"):
        guess_views(dict.fromkeys("abcde", (64, 64)))
