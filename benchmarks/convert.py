"""Times `abot convert` on three 640x480 cameras at 30 Hz, and lerobot's writer on the same frames.

python benchmarks/convert.py FOLDER [--lerobot PYTHON] [--seconds N] [--case 128x96@10 ...]

The bags are made in FOLDER, and are used again if they are there. PYTHON has lerobot 0.7.1.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np

CAMERAS = {"left": "scene_0", "right": "scene_1", "wrist": "wrist_0"}
CYCLE, SECOND = 60, 10**9
CASES = ["128x96@10", "256x256@30", "640x480@10", "640x480@30", "640x480@30,lossy"]


def pictures() -> list[np.ndarray]:
    """Two seconds of a textured scene that pans to and fro, with sensor noise of 2 levels."""
    rng = np.random.default_rng(100000)
    coarse = rng.integers(30, 225, (24, 48, 3), dtype=np.uint8)
    scene = cv2.resize(coarse, (960, 480), interpolation=cv2.INTER_CUBIC)
    shifts = (3 * abs(k - CYCLE // 2) for k in range(CYCLE))
    noisy = (scene[:, x : x + 640] + rng.normal(0, 2, (480, 640, 3)) for x in shifts)
    return [frame.clip(0, 255).astype(np.uint8) for frame in noisy]


def record(path: Path, seconds: int, jpeg: bool) -> None:
    """An MCAP bag of sim_arm's joints and their commands at 120 Hz, and of the cameras."""
    from rosbags.rosbag2 import StoragePlugin, Writer
    from rosbags.typesys import Stores, get_typestore

    from abot_core.robot import load_robot

    store, robot, frames = get_typestore(Stores.ROS2_JAZZY), load_robot("sim_arm"), pictures()
    types = {name.rpartition("/")[2]: kind for name, kind in store.types.items()}
    data = [cv2.imencode(".jpg", f[..., ::-1])[1] if jpeg else f.ravel() for f in frames]
    names, none, connections = [joint.name for joint in robot.joints], np.zeros(0), {}
    with Writer(path, version=9, storage_plugin=StoragePlugin.MCAP) as writer:
        for tick in range(120 * seconds + 1):
            now = 1000 * SECOND + tick * SECOND // 120
            header = types["Header"](types["Time"](*divmod(now, SECOND)), "")
            state = types["JointState"](header, names, np.full(7, np.sin(tick / 99)), none, none)
            messages = {"/joint_states": state, "/commands": state}
            for n, camera in enumerate(CAMERAS if tick % 4 == 0 else ()):
                pixels = data[(tick // 4 + 20 * n) % CYCLE]
                fields = ("jpeg",) if jpeg else (480, 640, "rgb8", 0, 3 * 640)
                kind = types["CompressedImage" if jpeg else "Image"]
                messages[f"/{camera}"] = kind(header, *fields, pixels)
            for topic, message in messages.items():
                kind = message.__msgtype__
                if topic not in connections:
                    connections[topic] = writer.add_connection(topic, kind, typestore=store)
                writer.write(connections[topic], now, store.serialize_cdr(message, kind))


def parse(case: str) -> tuple[int, int, int, bool]:
    """Width, height, rate and whether the video is lossy."""
    size, _, rest = case.partition("@")
    return *map(int, size.split("x")), int(rest.split(",")[0]), rest.endswith("lossy")


def run(*command: object) -> tuple[dict, float, float, float]:
    """A command's JSON result, its wall and CPU seconds, and its peak memory (MB)."""
    began = time.perf_counter()
    with subprocess.Popen(
        list(map(str, command)), stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as process:
        output, (_, status, usage) = process.stdout.read(), os.wait4(process.pid, 0)
    if status:
        sys.exit(f"This failed: {' '.join(process.args)}")
    wall, cpu = time.perf_counter() - began, usage.ru_utime + usage.ru_stime
    return json.loads(output.splitlines()[-1]), wall, cpu, usage.ru_maxrss / 1024


def convert(bag: Path, out: Path, case: str) -> tuple[dict, float, float, float]:
    """The whole command, from the interpreter's start."""
    from abot_core.robot import load_robot

    width, height, rate, lossy = parse(case)
    robot = load_robot("sim_arm").model_dump(mode="json", exclude_none=True) | {"rate": rate}
    robot["cameras"] = [
        {"name": name, "slot": slot, "topic": f"/{name}", "height": height, "width": width}
        for name, slot in CAMERAS.items()
    ]
    for part in robot["groups"] + robot["grippers"]:
        part |= {"interface": "joint_state", "topic": "/commands"}
    (file := out.with_suffix(".yaml")).write_text(json.dumps(robot))
    options = "--robot", file, "--out", out, "--instruction", "wave", *["--lossy"] * lossy
    return run(sys.executable, "-m", "abot_cli", "convert", bag, *options, "--json")


def write_with_lerobot(out: str, case: str, steps: str, mode: str) -> None:
    """In lerobot's interpreter. Only the writing is timed: the frames are ready, at their size."""
    from lerobot.configs.video import RGBEncoderConfig
    from lerobot.datasets import LeRobotDataset

    width, height, rate, lossy = parse(case)
    frames = [cv2.resize(f, (width, height), interpolation=cv2.INTER_AREA) for f in pictures()]
    vectors = dict.fromkeys(("observation.state", "action"), np.zeros(7, np.float32))
    keys = [f"observation.images.{camera}" for camera in CAMERAS]
    video = {
        "dtype": "video",
        "shape": (height, width, 3),
        "names": ["height", "width", "channels"],
    }
    features = {key: dict(video) for key in keys}
    features |= {key: {"dtype": "float32", "shape": (7,), "names": None} for key in vectors}
    codec = {"vcodec": "h264", "pix_fmt": "yuv444p", "g": 10, "crf": None, "preset": "ultrafast"}
    encoder = RGBEncoderConfig(**codec, extra_options={"qp": 18 * lossy, "bf": 0})
    streaming = {"streaming_encoding": True, "encoder_drop_on_full": False}
    options = streaming if mode == "streaming" else {"image_writer_threads": 4}
    began, spent = time.perf_counter(), sum(os.times()[:4])
    dataset = LeRobotDataset.create("a/b", rate, features, out, rgb_encoder=encoder, **options)
    for step in range(int(steps)):
        images = {key: frames[(step * 30 // rate + 20 * n) % CYCLE] for n, key in enumerate(keys)}
        dataset.add_frame({**vectors, **images, "task": "wave"})
    dataset.save_episode()
    dataset.finalize()
    print(json.dumps({"wall": time.perf_counter() - began, "cpu": sum(os.times()[:4]) - spent}))


def discard(dataset: Path) -> float:
    """Delete a dataset, and give the size (MB) that its video had."""
    size = sum(file.stat().st_size for file in dataset.rglob("*.mp4"))
    shutil.rmtree(dataset)
    return size / 2**20


def main() -> None:
    """Print a line for each bag and case."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--lerobot")
    parser.add_argument("--seconds", type=int, default=20)
    parser.add_argument("--case", nargs="*", default=CASES)
    parser.add_argument("--images", nargs="+", default=["raw", "jpeg"], choices=["raw", "jpeg"])
    args = parser.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)
    scratch = tempfile.TemporaryDirectory(dir=args.folder)
    out = Path(scratch.name) / "dataset"
    for images in args.images:
        if not (bag := args.folder / f"{images}-{args.seconds}s").exists():
            run(sys.executable, __file__, "record", bag, args.seconds, images)
        for case in args.case:
            result, wall, cpu, memory = convert(bag, out, case)
            size = discard(out)
            print(
                f"{images} to {case}: {wall:.2f} s ({args.seconds / wall:.1f}x real time), "
                f"{cpu:.2f} CPU s, {memory:.0f} MB of memory, {size:.0f} MB of video",
                flush=True,
            )
            for mode in ("default", "streaming") if args.lerobot and images == "raw" else ():
                peer = run(args.lerobot, __file__, "lerobot", out, case, result["frames"], mode)[0]
                print(
                    f"  lerobot, {mode}: {peer['wall']:.2f} s ({peer['wall'] / wall:.1f}x), "
                    f"{peer['cpu']:.2f} CPU s ({peer['cpu'] / cpu:.1f}x), "
                    f"{discard(out):.0f} MB of video",
                    flush=True,
                )


if __name__ == "__main__":
    # A child's peak memory starts from its parent's, so the parent leaves the big work to others.
    if sys.argv[1:2] == ["record"]:
        record(Path(sys.argv[2]), int(sys.argv[3]), sys.argv[4] == "jpeg")
        print("{}")
    elif sys.argv[1:2] == ["lerobot"]:
        write_with_lerobot(*sys.argv[2:])
    else:
        main()
