import json
import subprocess
import sys

import pytest
from stand_ins import recordings as rec

from abot_core.dataset import Dataset

GUIDED = "--robot", "sim_mobile", "--instruction", "go", "--actions", "next-state"


@pytest.fixture(scope="module")
def bag(tmp_path_factory):
    return rec.write_bag(tmp_path_factory.mktemp("bags") / "bag", rec.sensors(1000))


def test_a_bag_is_inspected_as_a_folder_or_a_file(abot, bag):
    topics = dict.fromkeys((rec.SCENE, rec.WRIST, "/joint_states", "/odom"), 21)
    for path in (bag, bag / "bag.mcap"):
        result = json.loads(abot("inspect", path, "--json")[1])
        assert (result["kind"], result["topics"], result["seconds"]) == ("bag", topics, 1)
    assert "  /odom: 21 of nav_msgs/msg/Odometry\n" in abot("inspect", bag)[1]
    assert "neither a bag" in abot("inspect", bag / "metadata.yaml")[2]


def test_conversion_needs_neither_ros_nor_torch(bag, tmp_path):
    command = [sys.executable, "-X", "importtime", "-m", "abot_cli", "convert", bag, *GUIDED]
    run = subprocess.run([*command, "--out", tmp_path, "--json"], capture_output=True, text=True)
    assert json.loads(run.stdout)["frames"] == sum(Dataset(tmp_path).lengths) == 10
    imported = {line.split("|")[-1].strip() for line in run.stderr.splitlines()}
    assert "Warning: In 10 of 10 steps, the action of 'gripper'" in run.stderr
    assert "rosbags" in imported
    assert not imported & {"rclpy", "sensor_msgs", "torch"}


def test_an_existing_dataset_is_not_touched(abot, bag, tmp_path):
    assert "episodes: 1\n" in abot("convert", bag, *GUIDED, "--out", tmp_path)[1]
    before = {file: file.read_bytes() for file in tmp_path.rglob("*.*") if file.is_file()}
    assert "not an empty folder" in abot("convert", bag, *GUIDED, "--out", tmp_path)[2]
    assert {file: file.read_bytes() for file in tmp_path.rglob("*.*") if file.is_file()} == before


def test_a_base_alone_converts_once_it_is_asked_for(abot, bag, tmp_path):
    log = [entry for entry in rec.sensors(1000) if entry[0] == "/odom"]
    base = rec.write_humble(tmp_path / "base", [*log, rec.at(0, "/cmd_vel", rec.twist(0.2, 0))])
    options = *GUIDED[:4], "--out", tmp_path / "data"
    error = abot("convert", bag, base, *options, *GUIDED[4:])[2]
    assert f"base has no topic {rec.SCENE}. Its topics: /cmd_vel, /odom." in error
    assert "--only" in error
    assert not (tmp_path / "data").exists()
    assert abot("convert", base, *options, "--only", "base")[0] == 0
    result = json.loads(abot("inspect", tmp_path / "data", "--json")[1])
    assert (result["frames"], list(result["channels"])) == (10, ["base.linear_x", "base.angular_z"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (GUIDED[:4], "no command on /cmd_vel. Pass --actions next-state"),
        (GUIDED[:2] + GUIDED[4:], "needs an instruction"),
        ((*GUIDED, "--episode-topic", "/odom"), "/odom is nav_msgs/msg/Odometry, not std_msgs"),
        ((*GUIDED, "--only", "leg"), "no part 'leg' (valid: base, arm, gripper, scene, wrist)"),
        ((*GUIDED, "--only", "scene"), "needs actions"),
        ((*GUIDED, "--max-gap", "nan"), "from 0 to 5"),
        ((*GUIDED, "--instruction-topic", "/task"), "not both"),
        ((*GUIDED, "nowhere"), "No bag at 'nowhere'"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(abot, bag, tmp_path, options, message):
    code, _, error = abot("convert", bag, *options, "--out", tmp_path / "data")
    assert (code, error.count("\n")) == (1, 1)
    assert message in error
    assert not (tmp_path / "data").exists()
