"""What `abot doctor` judges without a ROS graph."""

import json
import os
from importlib import metadata

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from abot_cli.doctor import machine
from abot_cli.doctor.dds import check_dds
from abot_cli.doctor.files import check_checkpoint, check_robot_file
from abot_cli.doctor.timing import judge_clock, judge_rate, lost_frames
from abot_cli.network import PROFILES, join_user_network, private_network
from abot_core.robot import load_robot
from robot_drivers.dds import CAMERA_PROFILE, choose_transport

ROBOT = load_robot("sim_mobile")


@pytest.fixture(autouse=True)
def bare(monkeypatch):
    """No ROS settings, and no child processes to try the native libraries."""
    monkeypatch.setattr(os, "environ", {})
    monkeypatch.setattr(machine, "_try", lambda code: (True, ""))


def without(monkeypatch, package):
    version = metadata.version
    monkeypatch.setattr(metadata, "version", lambda n: version("-" if n == package else n))


def test_what_is_optional_is_no_failure(abot, monkeypatch):
    without(monkeypatch, "mujoco")
    code, out, _ = abot("doctor")
    assert code == 0
    assert "absent  extra sim: mujoco is missing." in out
    assert "pip install '.[sim]'" in out


def test_a_missing_requirement_is_a_failure(abot, monkeypatch):
    without(monkeypatch, "pyarrow")
    code, out, _ = abot("doctor", "--json")
    assert (code, json.loads(out)["failures"]) == (1, 1)
    assert json.loads(out)["checks"][0]["message"] == "pyarrow is missing."


def test_bad_arguments_are_named(abot):
    code, out, _ = abot("doctor", "--robot", "no\x1b[2Jrobot", "--checkpoint", "none")
    assert (code, out.count("FAILURE"), "\x1b" in out) == (1, 2, False)
    assert "sim_mobile" in out
    assert abot("doctor", "--seconds", "nan")[::2] == (
        1,
        "abot: --seconds must be from 1 to 600.\n",
    )


def test_a_missing_urdf_is_a_failure(tmp_path):
    robot = ROBOT.model_dump(mode="json", exclude_defaults=True) | {"urdf": "gone.urdf"}
    (path := tmp_path / "robot.yaml").write_text(json.dumps(robot))
    file, urdf = check_robot_file(str(path))
    assert (file.status, urdf.status) == ("ok", "failure")
    assert "gone.urdf" in urdf.message


def test_a_checkpoint_fits_only_its_robot():
    assert check_checkpoint("demo", ROBOT).status == "ok"
    assert "does not fit 'sim_arm'" in check_checkpoint("demo", load_robot("sim_arm")).message


@pytest.mark.parametrize(
    ("environment", "statuses"),
    [
        ({}, ["warning"]),
        ({CAMERA_PROFILE: "cameras.xml"}, ["ok"]),
        ({CAMERA_PROFILE: "gone.xml"}, ["failure"]),
        ({"FASTRTPS_DEFAULT_PROFILES_FILE": "cameras.xml"}, ["warning", "ok"]),
    ],
)
def test_shared_memory_is_wanted_for_the_cameras_alone(monkeypatch, environment, statuses):
    monkeypatch.setattr("shutil.disk_usage", lambda path: type("Usage", (), {"free": 2**30}))
    os.environ.update({name: str(PROFILES / file) for name, file in environment.items()})
    assert [finding.status for finding in check_dds("rmw_fastrtps_cpp")] == statuses


def test_up_gives_shared_memory_to_camera_node_alone_and_a_private_run_to_none():
    def profile(images):
        choose_transport(images)
        return os.environ["FASTRTPS_DEFAULT_PROFILES_FILE"].rpartition("/")[2]

    join_user_network()
    with private_network():
        assert profile(images=True) == "loopback.xml"
    assert (profile(images=False), profile(images=True)) == ("loopback.xml", "loopback_cameras.xml")


@pytest.mark.parametrize(
    ("rate", "gap", "status"),
    [(30, 0.04, "ok"), (10, 0.1, "warning"), (30, 0.15, "failure"), (8, 0.13, "failure")],
)
def test_rates_are_judged_by_the_control_rate_and_the_timeout(rate, gap, status):
    assert judge_rate("topic", rate, gap, ROBOT).status == status


@pytest.mark.parametrize(
    ("skews", "commanded", "status"),
    [
        ([0.04], True, "ok"),
        ([], True, "warning"),
        ([-0.5], False, "warning"),
        ([-0.5], True, "failure"),
    ],
)
def test_skew_is_a_failure_where_commands_go(skews, commanded, status):
    assert judge_clock("topic", np.array(skews), 10, commanded).status == status


@settings(derandomize=True, max_examples=30)
@given(st.sets(st.integers(1, 88), max_size=30))
def test_lost_frames_are_counted_despite_jitter(lost):
    stamps = np.arange(90) * 33_333_333 + np.random.default_rng(0).integers(500_000, size=90)
    assert lost_frames(np.delete(stamps, list(lost)).tolist()) == len(lost)
