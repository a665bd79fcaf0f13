"""What the ROS commands need before any node runs, and the demo's video."""

import os
import shutil
import signal

import av
import numpy as np
import pytest

from abot_cli import interfaces
from abot_cli.demo_video import GAP, LABEL, TILE, TITLE, DemoVideo, Footage, compose
from abot_cli.network import join_user_network, private_network
from abot_cli.processes import deferred_interrupts
from abot_core.errors import AbotError
from abot_core.robot import load_robot

EMBODIMENT = load_robot("sim_mobile").embodiment


def frames(value):
    return {view.name: np.full((64, 64, 3), value, np.uint8) for view in EMBODIMENT.views}


FOOTAGE = Footage(
    "put the red cube in the bin",
    "Succeeded.",
    real={step: frames(step) for step in range(10)},
    dreamed={4: (0, frames(104)), 8: (4, frames(108)), 12: (8, frames(112))},
)


def test_each_dream_is_beside_the_frame_that_it_predicted():
    columns = GAP + np.arange(3) * (TILE + GAP)
    shown = [p[TITLE + LABEL, columns, 0].tolist() for p in compose(FOOTAGE, EMBODIMENT)]
    assert shown[4:10] == [[step, step // 4 * 4, 100 + step // 4 * 4] for step in range(4, 10)]


def test_the_video_plays_anywhere(tmp_path):
    video = DemoVideo(tmp_path / "new" / "demo.mp4", EMBODIMENT)
    video.add(FOOTAGE)
    video.close()
    with av.open(tmp_path / "new" / "demo.mp4") as file:
        stream = file.streams.video[0]
        assert (stream.name, stream.pix_fmt, stream.frames) == ("h264", "yuv420p", 19)


def test_runs_get_domains_of_their_own_and_restore_the_environment(monkeypatch):
    monkeypatch.setattr(os, "environ", {"ROS_DOMAIN_ID": "7", "ROS_STATIC_PEERS": "127.0.0.1"})
    before = dict(os.environ)
    with private_network():
        outer, state = os.environ["ROS_DOMAIN_ID"], os.environ["XDG_STATE_HOME"]
        assert "ROS_STATIC_PEERS" not in os.environ
        with private_network():
            assert len({"7", outer, os.environ["ROS_DOMAIN_ID"]}) == 3
            assert os.environ["XDG_STATE_HOME"] != state
    assert os.environ == before


def test_a_ros_environment_is_kept_and_otherwise_dds_stays_on_loopback(monkeypatch):
    monkeypatch.setattr(os, "environ", {"ROS_DISTRO": "jazzy"})
    join_user_network()
    assert os.environ == {"ROS_DISTRO": "jazzy"}
    os.environ.clear()
    join_user_network()
    assert os.environ["FASTRTPS_DEFAULT_PROFILES_FILE"].endswith("loopback.xml")


@pytest.fixture
def on_hangup():
    previous = signal.getsignal(signal.SIGHUP)
    yield lambda handler: signal.signal(signal.SIGHUP, handler)
    signal.signal(signal.SIGHUP, previous)


def test_a_closed_terminal_interrupts_like_ctrl_c(on_hangup):
    on_hangup(lambda *_: pytest.fail("The hangup was not held back."))
    with deferred_interrupts() as check:
        signal.raise_signal(signal.SIGHUP)
        with pytest.raises(KeyboardInterrupt):
            check()


def test_nohup_is_respected(on_hangup):
    on_hangup(signal.SIG_IGN)
    with deferred_interrupts():
        assert signal.getsignal(signal.SIGHUP) == signal.SIG_IGN


@pytest.fixture
def unbuilt(monkeypatch, tmp_path):
    pytest.importorskip("rclpy")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(interfaces, "_installed", lambda package: package != "abot_msgs")
    monkeypatch.setattr(interfaces, "_activate", lambda prefix: None)


@pytest.mark.usefixtures("unbuilt")
def test_missing_build_tools_are_named_with_the_command(monkeypatch):
    monkeypatch.setattr(shutil, "which", lambda name: None)
    with pytest.raises(AbotError, match="sudo apt-get install build-essential cmake"):
        interfaces.provide_interfaces()


@pytest.mark.usefixtures("unbuilt")
def test_an_interrupted_build_starts_afresh_and_a_finished_one_is_kept(monkeypatch):
    builds = []

    def build(package, prefix):
        prefix.mkdir()
        builds.append(package)
        if len(builds) == 1:
            raise KeyboardInterrupt

    monkeypatch.setattr(interfaces, "_build", build)
    with pytest.raises(KeyboardInterrupt):
        interfaces.provide_interfaces()
    interfaces.provide_interfaces()
    interfaces.provide_interfaces()
    assert len(builds) == 2
