"""The shipped checkpoint through the real nodes, and the commands as a user runs them."""

import os
import signal
import subprocess
import sys
import time
import uuid
from contextlib import suppress

import av
import numpy as np
import psutil
import pytest

from abot_cli.demo import run_demo

ABOT = [sys.executable, "-m", "abot_cli"]


class Command:
    """`abot` in a session of its own, with a mark that all its descendants inherit."""

    def __init__(self, *arguments):
        self.mark = uuid.uuid4().hex
        self.process = subprocess.Popen(
            [*ABOT, *map(str, arguments)],
            env=os.environ | {"ABOT_TEST_MARK": self.mark},
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )

    def read_until(self, text):
        assert any(text in line for line in self.process.stderr)

    def living(self):
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.environ().get("ABOT_TEST_MARK") == self.mark:
                    found.append(process)
        return found

    def until(self, done):
        deadline = time.monotonic() + 60
        while not done():
            assert time.monotonic() < deadline
            time.sleep(0.1)

    def close(self):
        self.process.kill()
        self.process.communicate()


class TestShippedCheckpoint:
    def test_an_episode_moves_base_and_arm_within_limits_and_ctrl_c_ends_all(
        self, stack, new_probe, monkeypatch
    ):
        from abot_cli.demo_episodes import DemoEpisodes

        monkeypatch.setattr("abot_sim.tasks.Fetch.max_steps", 120)
        up = Command("up", "--robot", "sim_mobile", "--checkpoint", "demo")
        stack.callback(up.close)
        up.read_until("All nodes are active")
        probe = new_probe()
        episodes = DemoEpisodes(probe.client, "fetch")
        probe.client.connect(60)
        result = episodes.run(episodes.prepare(0), lambda steps: None)
        probe.assert_comes_to_rest()
        probe.assert_commands_respect_limits()
        assert result.stages_done >= 1
        assert probe.distance() > 0.3
        assert np.ptp(probe.positions(probe.robot.groups[0]), axis=0).max() > 0.2
        assert episodes.footage(result).dreamed

        probe.forget()
        run = Command("run", result.instruction)
        stack.callback(run.close)
        probe.until(probe.moving)
        run.process.send_signal(signal.SIGINT)
        assert run.process.wait(60) == 0
        probe.assert_comes_to_rest()

        os.killpg(up.process.pid, signal.SIGINT)
        assert up.process.wait(60) == 0
        assert not up.living()


class TestDemo:
    @pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
    def test_no_process_is_left_behind(self, stack, tmp_path, number):
        demo = Command("demo", "--video", tmp_path / "demo.mp4")
        stack.callback(demo.close)
        demo.until(lambda: len(demo.living()) > 12)
        demo.process.send_signal(number)
        demo.until(lambda: not demo.living())
        assert "Traceback" not in demo.process.stderr.read()

    def test_ctrl_c_in_an_episode_ends_all_and_spares_an_earlier_video(self, stack, tmp_path):
        (video := tmp_path / "demo.mp4").write_bytes(b"earlier")
        demo = Command("demo", "--video", video)
        stack.callback(demo.close)
        demo.read_until("Episode 1")
        os.killpg(demo.process.pid, signal.SIGINT)
        assert demo.process.wait(60) == 130
        demo.until(lambda: not demo.living())
        assert "Traceback" not in demo.process.stderr.read()
        assert video.read_bytes() == b"earlier"

    def test_episodes_on_a_fixed_arm_are_judged_and_filmed(
        self, scripted_nodes, tmp_path, monkeypatch
    ):
        monkeypatch.setattr("abot_sim.tasks.PickPlace.max_steps", 6)
        nodes = scripted_nodes("sim_arm", "pick_place")
        summary = run_demo(nodes, "pick_place", range(5, 7), tmp_path / "demo.mp4")
        assert (summary["episodes"], summary["success_rate"]) == (2, 0)
        assert [(r["seed"], r["steps"]) for r in summary["results"]] == [(5, 6), (6, 6)]
        with av.open(summary["video"]) as file:
            assert file.streams.video[0].frames > 12
