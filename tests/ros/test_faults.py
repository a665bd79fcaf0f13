"""Whatever fails, base and arm stop together and say why. benchmarks/faults.py times that."""

import re
import signal
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from lifecycle import Lifecycle
from scripted.probe import motion_of

from abot_cli.processes import spawn, stop
from abot_core.errors import AbotError
from abot_core.sensors import header_stamp


def ready(probe):
    """Wait until no node has a problem, and clear the record of all but their diagnoses."""
    probe.until(lambda: probe.diagnosed("policy_node").get("") == "OK")
    diagnoses = probe.seen.pop("diagnostics")
    probe.forget()
    probe.seen["diagnostics"] = diagnoses
    return probe


def without_a_pause(probe, instruction):
    """Run 25 steps, with a chunk for every fourth and an action for each."""
    probe.client.start(instruction, 2.5)
    result = probe.client.follow()
    assert (result.outcome, result.steps) == (result.TIMEOUT, 25)
    assert not any(chunk.rests for chunk in probe.seen["chunks"])
    assert set(np.diff([header_stamp(chunk) for chunk in probe.seen["chunks"]])) == {4 * 10**8}
    assert probe.idle_steps() == 0
    probe.assert_comes_to_rest()
    probe.assert_commands_respect_limits()


def drive(probe, instruction="steady"):
    """Get the robot moving. A stall of the whole machine rightly stops a task before that."""
    for _ in range(3):
        probe.client.start(instruction, 600)
        if probe.client.wait(probe.moving, 15):
            return
        reason = probe.client.follow(stop=lambda: True).reason
        assert "ever later" in reason or "Nothing recent" in reason, reason
        ready(probe)
    raise AssertionError(reason)


def stopped(probe, reason, then=lambda: None):
    """The task ends for `reason`. Once the fault is gone `then`, nothing moves."""
    result = probe.client.follow()
    assert result.outcome == result.FAULT
    assert re.search(reason, result.reason), result.reason
    then()
    probe.assert_comes_to_rest()
    probe.assert_commands_respect_limits()
    assert probe.seen["gripper"][-1].points[-1].positions[0] == pytest.approx(0, abs=1e-9)
    probe.until(lambda: result.reason in probe.diagnosed("policy_node").values())


class TestFaults:
    """In order, on one graph: the server comes in near the end, and the last test kills a node."""

    @pytest.fixture(scope="class")
    @staticmethod
    def running(start, scripted_nodes):
        return start(scripted_nodes())

    @pytest.fixture(scope="class")
    @staticmethod
    def restart_policy(running, scripted_nodes):
        """Configures policy_node afresh, with some parameters changed."""
        probe, names = running[1], ["policy_node"]
        lifecycle = Lifecycle(probe.client, names, active=names)
        (node,) = (node for node in scripted_nodes() if node.name in names)

        def restart(**changes):
            lifecycle.restart([replace(node, parameters=node.parameters | changes)])
            return ready(probe)

        return restart

    @pytest.fixture(scope="class")
    @staticmethod
    def server(stack, restart_policy):
        command = [sys.executable, "-m", "scripted.policy", "sim_mobile"]
        stack.callback(stop, [server := spawn(command, subprocess.PIPE)])
        restart_policy(checkpoint=server.stdout.readline().decode().strip())
        return server

    @pytest.fixture
    def probe(self, running):
        return ready(running[1])

    def test_720p_dreams_make_no_pause(self, probe):
        from abot_msgs.msg import Dream

        dreams, node = [], probe.client.node
        watching = node.create_subscription(Dream, "abot/dream", dreams.append, 1)
        without_a_pause(probe, "steady 720p")
        probe.until(lambda: dreams)
        node.destroy_subscription(watching)
        assert {(image.height, image.width) for image in dreams[-1].images} == {(720, 1280)}

    @pytest.mark.parametrize(
        ("fault", "reason"),
        [
            ("camera", "Nothing recent from /camera/wrist/image_raw"),
            ("joints", "Nothing recent from shoulder_pan.* on /joint_states"),
            ("blocked", "Tracking error: shoulder_pan"),
        ],
    )
    def test_a_fault_of_the_robot(self, probe, fault, reason):
        drive(probe)
        probe.fault(fault)
        stopped(probe, reason, then=lambda: probe.fault(""))

    def test_the_watchdog_fires_after_a_stamp_from_an_hour_ahead(self, probe):
        def clear_once_silence_is_noticed():
            probe.until(lambda: "Nothing recent" in probe.diagnosed("camera_node")[""])
            probe.fault("")

        drive(probe)
        probe.fault("ahead")
        stopped(probe, r"Nothing recent|jumped by \+3(599|600)", clear_once_silence_is_noticed)

    def test_a_clock_that_jumps_back_is_reported_and_a_new_task_runs(self, probe):
        drive(probe)
        probe.fault("loop")
        stopped(probe, r"The clock of .* jumped by -(59|60)\.")
        probe.until(lambda: float(probe.diagnosed("camera_node")["/joint_states skew (s)"]) > 59)
        probe.until(lambda: "synchronise the clocks" in probe.diagnosed("camera_node")[""])
        probe.fault("")
        ready(probe).client.start("steady", 0.5)
        assert probe.client.follow().steps == 5

    @pytest.mark.parametrize("node", ["camera_node", "base_controller", "policy_node"])
    def test_a_frozen_node(self, running, probe, node):
        from abot_msgs.msg import Stop

        stops = []
        watching = probe.client.node.create_subscription(Stop, "abot/stop", stops.append, 10)
        drive(probe)
        (process := running[0].processes[node]).send_signal(signal.SIGSTOP)
        try:
            probe.until(lambda: stops)
        finally:
            process.send_signal(signal.SIGCONT)
            probe.client.node.destroy_subscription(watching)
        stopped(probe, f"{node}.*dead.*frozen")

    def test_a_collision_stops_the_robot_before_it_happens(self, probe):
        probe.client.start("steady fold", 600)
        stopped(probe, "Self-collision: .base_link. and")

    def test_the_history_and_the_prefix_hold_what_was_sent(self, probe):
        probe.client.start("history", 600)
        stopped(probe, re.escape("[-0.5, 1.5], [-0.5, 1.5]"))
        assert int(probe.diagnosed("arm_executor")["limited steps"]) > 0

    def test_300_ms_of_latency_make_no_pause(self, probe):
        """After the fault above, the policy's speed is measured again."""
        without_a_pause(probe, "steady slow")

    def test_the_emergency_stop_latches_until_it_is_released_and_reset(self, probe):
        from abot_policy.arm_client import go_home, reset_emergency_stop

        drive(probe)
        probe.press()
        stopped(probe, "emergency stop")
        with pytest.raises(AbotError, match="still pressed"):
            reset_emergency_stop(probe.client)
        probe.press(False)
        probe.forget()
        probe.client.start("steady", 600)
        assert "latched" in probe.client.follow().reason
        with pytest.raises(AbotError, match="latched"):
            go_home(probe.client, "home")
        reset_emergency_stop(probe.client)
        probe.assert_comes_to_rest()
        assert not probe.seen["arm"] + probe.seen["twist"]

    def test_homing_reaches_a_named_pose_but_not_during_a_task(self, probe):
        from abot_policy.arm_client import go_home

        drive(probe)
        with pytest.raises(AbotError, match="A task is running"):
            go_home(probe.client, "home")
        probe.client.follow(stop=lambda: True)
        with pytest.raises(AbotError, match=r"garage.*home"):
            go_home(probe.client, "garage")
        go_home(probe.client, "home")
        (arm,), home = probe.robot.groups, probe.robot.poses["home"]
        wanted = [home[joint.name] for joint in arm.joints]
        np.testing.assert_allclose(probe.positions(arm)[-1], wanted, atol=0.03)
        probe.assert_commands_respect_limits()

    def test_a_stalled_server_stops_the_robot_and_its_late_reply_is_never_played(
        self, server, probe
    ):
        probe.client.start("steady hang", 600)
        stopped(probe, "hangs")
        last = probe.seen["chunks"][-1]
        assert not motion_of(probe.seen["arm"][-1]).at(header_stamp(last) + 9 * 10**8)[1].any()
        probe.forget()
        probe.client.start("steady", 0.1)  # It waits for the stalled call, and ends before a move.
        assert probe.client.follow().steps == 1
        assert not probe.twists().any()
        assert last.task_id not in {chunk.task_id for chunk in probe.seen["chunks"]}

    def test_a_frozen_server_stops_the_robot_and_serves_again_when_it_thaws(self, server, probe):
        drive(probe)
        server.send_signal(signal.SIGSTOP)
        stopped(probe, "the server at ws://|hangs", lambda: server.send_signal(signal.SIGCONT))
        drive(ready(probe))
        probe.client.follow(stop=lambda: True)
        probe.assert_comes_to_rest()

    def test_step_by_step_the_robot_rests_while_the_policy_thinks_and_runs_every_action(
        self, restart_policy
    ):
        probe = restart_policy(overlap=False)
        probe.client.start("steady slow", 600)
        probe.client.follow(stop=lambda: probe.client.feedback.steps > 12)
        probe.assert_comes_to_rest()
        probe.assert_commands_respect_limits()
        assert all(chunk.rests and not chunk.committed for chunk in probe.seen["chunks"])
        swung = [r.values[0] for r in probe.seen["sent"] if len(r.values) == 7 and not r.idle]
        np.testing.assert_allclose(np.abs(np.diff(swung[:12])), 0.04, atol=1e-4)
        assert probe.idle_steps() >= 6

    def test_when_the_arms_executor_is_killed_the_base_stops_and_the_arm_ends_at_rest(
        self, running, restart_policy, monkeypatch
    ):
        drive(probe := restart_policy())
        arm = running[0].processes["arm_executor"]
        monkeypatch.setattr(arm, "poll", lambda: None)  # Or the whole graph would be ended.
        arm.kill()
        stopped(probe, "arm_executor.*dead|ran out")
