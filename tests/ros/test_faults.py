"""Whatever fails, base and arm stop together and say why. benchmarks/faults.py times that."""

import re
import signal
import subprocess
import sys

import numpy as np
import pytest
from scripted.probe import motion_of, ready

from abot_cli.processes import spawn, stop
from abot_core.errors import AbotError
from abot_core.sensors import header_stamp


def drive(probe, instruction="steady"):
    probe.client.start(instruction, 600)
    probe.until(probe.moving)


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
    """In order: the last test takes the graph apart."""

    @pytest.fixture(scope="class")
    @staticmethod
    def running(start, scripted_nodes):
        return start(scripted_nodes())

    @pytest.fixture
    def probe(self, running):
        return ready(running[1])

    @pytest.mark.parametrize(
        ("fault", "reason"),
        [
            ("camera", "Nothing recent from /camera/wrist/image_raw"),
            ("joints", "Nothing recent from shoulder_pan.* on /joint_states"),
            ("ahead", r"Nothing recent|jumped by \+3600"),
            ("blocked", "Tracking error: shoulder_pan"),
        ],
    )
    def test_a_fault_of_the_robot(self, probe, fault, reason):
        drive(probe)
        probe.fault(fault)
        stopped(probe, reason, then=lambda: probe.fault(""))

    def test_a_clock_that_jumps_back_is_reported_and_the_history_starts_afresh(self, probe):
        drive(probe)
        probe.fault("loop")
        stopped(probe, r"The clock of .* jumped by -(59|60)\.")
        probe.until(lambda: float(probe.diagnosed("camera_node")["/joint_states skew (s)"]) > 59)
        ready(probe).client.start("steady", 0.5)
        assert probe.client.follow().steps == 5
        probe.fault("")
        probe.until(lambda: "jumped" in probe.diagnosed("policy_node").get("", ""))

    @pytest.mark.parametrize("node", ["camera_node", "base_controller", "policy_node"])
    def test_a_frozen_node(self, running, probe, node):
        drive(probe)
        (process := running[0].processes[node]).send_signal(signal.SIGSTOP)
        probe.client.wait(lambda: False, 1.0)
        process.send_signal(signal.SIGCONT)
        stopped(probe, f"{node}.*dead.*frozen")

    def test_a_collision_stops_the_robot_before_it_happens(self, probe):
        probe.client.start("steady fold", 600)
        stopped(probe, "Self-collision: .base_link. and")

    def test_the_history_and_the_prefix_hold_what_was_sent(self, probe):
        probe.client.start("history", 600)
        stopped(probe, re.escape("[-0.5, 1.5], [-0.5, 1.5]"))
        assert int(probe.diagnosed("arm_executor")["limited steps"]) > 0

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

    @pytest.mark.parametrize("instruction", ["steady slow", "steady 720p"])
    def test_neither_latency_nor_large_dreams_make_a_pause(self, probe, instruction):
        from abot_msgs.msg import Dream

        dreams, node = [], probe.client.node
        watching = node.create_subscription(Dream, "abot/dream", dreams.append, 1)
        probe.client.start("break", 600)  # After a fault, the policy's speed is measured again.
        probe.client.follow()
        ready(probe).client.start(instruction, 2.5)
        result = probe.client.follow()
        node.destroy_subscription(watching)
        assert (result.outcome, result.steps) == (result.TIMEOUT, 25)
        assert max(image.height for image in dreams[-1].images) in (64, 720)
        assert not any(chunk.rests for chunk in probe.seen["chunks"])
        assert probe.idle_steps() == 0
        probe.assert_comes_to_rest()
        probe.assert_commands_respect_limits()

    def test_when_the_arms_executor_is_killed_the_base_stops_and_the_arm_ends_at_rest(
        self, running, probe
    ):
        drive(probe)
        (arm := running[0].processes.pop("arm_executor")).kill()
        stop([arm])
        stopped(probe, "arm_executor.*dead|ran out")


class TestServer:
    @pytest.fixture(scope="class")
    @staticmethod
    def running(stack, start, scripted_nodes):
        command = [sys.executable, "-m", "scripted.policy", "sim_mobile"]
        stack.callback(stop, [server := spawn(command, subprocess.PIPE)])
        nodes = scripted_nodes(made_for=server.stdout.readline().decode().strip())
        return server, start(nodes)[1]

    def test_a_stall_stops_the_robot_and_its_late_reply_is_never_played(self, running):
        probe = ready(running[1])
        probe.client.start("steady hang", 600)
        stopped(probe, "hangs")
        last = probe.seen["chunks"][-1]
        assert motion_of(probe.seen["arm"][-1]).at(header_stamp(last) + 9 * 10**8)[1].max() == 0
        probe.forget()
        probe.client.start("steady", 0.1)  # It waits for the stalled call, and ends before a move.
        assert probe.client.follow().steps == 1
        assert not probe.twists().any()
        assert last.task_id not in {chunk.task_id for chunk in probe.seen["chunks"]}

    def test_a_frozen_server_stops_the_robot_and_serves_again_when_it_thaws(self, running):
        server, probe = running[0], ready(running[1])
        drive(probe)
        server.send_signal(signal.SIGSTOP)
        stopped(probe, "the server at ws://|hangs", lambda: server.send_signal(signal.SIGCONT))
        drive(ready(probe))
        probe.client.follow(stop=lambda: True)


class TestStepByStep:
    def test_the_robot_rests_while_the_policy_thinks_and_runs_every_action(
        self, start, scripted_nodes
    ):
        nodes = scripted_nodes()
        nodes[-2].parameters["overlap"] = False
        probe = ready(start(nodes)[1])
        probe.client.start("steady slow", 600)
        probe.client.follow(stop=lambda: probe.client.feedback.steps > 12)
        probe.assert_comes_to_rest()
        probe.assert_commands_respect_limits()
        assert all(chunk.rests and not chunk.committed for chunk in probe.seen["chunks"])
        swung = [r.values[0] for r in probe.seen["sent"] if len(r.values) == 7 and not r.idle]
        np.testing.assert_allclose(np.abs(np.diff(swung[:12])), 0.04, atol=1e-4)
        assert probe.idle_steps() >= 6
