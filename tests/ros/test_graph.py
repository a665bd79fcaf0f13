"""The nodes as separate processes, around a scripted policy that asks for too much."""

import numpy as np
import psutil
import pytest
from scripted.probe import transition

from abot_cli.processes import stop
from abot_cli.running_graph import RunningGraph
from abot_core.errors import AbotError


class TestOneGraph:
    """In order: the last test takes the graph apart."""

    @pytest.fixture(scope="class")
    @staticmethod
    def running(start, scripted_nodes):
        return start(scripted_nodes())

    @pytest.fixture
    def probe(self, running):
        running[1].forget()
        return running[1]

    def test_nothing_moves_without_a_task_even_if_chunks_arrive(self, probe):
        from abot_msgs.msg import ActionChunk
        from robot_drivers.messages import RELIABLE, float32s, header

        node, names = probe.client.node, probe.robot.embodiment.channel_names
        publisher = node.create_publisher(ActionChunk, "abot/chunk", RELIABLE)
        probe.until(lambda: publisher.get_subscription_count() == 2)
        for task in ("", "an old task"):
            now, actions = node.get_clock().now().nanoseconds, float32s(np.ones((8, len(names))))
            chunk = ActionChunk(header=header(now), task_id=task, channels=names, actions=actions)
            publisher.publish(chunk)
        probe.assert_comes_to_rest()
        assert not probe.seen["twist"] + probe.seen["arm"] + probe.seen["gripper"]
        assert probe.seen["tf"][-1].transforms[0].child_frame_id == "base_link"

    def test_every_socket_is_on_loopback(self, running):
        for process in running[0].processes.values():
            sockets = psutil.Process(process.pid).net_connections()
            assert {socket.laddr.ip for socket in sockets} == {"127.0.0.1"}

    def test_an_invalid_transition_is_refused(self, probe):
        assert not transition(probe, "camera_node", "CONFIGURE")

    def test_deactivating_an_executor_stops_all_and_it_can_come_back(self, probe):
        probe.client.start("spin", 600)
        probe.until(probe.moving)
        assert transition(probe, "base_controller", "DEACTIVATE")
        assert "base_controller was stopped" in probe.client.follow().reason
        probe.assert_comes_to_rest()
        probe.assert_commands_respect_limits()
        for name in ("CLEANUP", "CONFIGURE", "ACTIVATE"):
            assert transition(probe, "base_controller", name)

    @pytest.mark.parametrize(
        ("instruction", "timeout", "reason"), [(" ", 5, "empty"), ("spin", np.nan, "timeout")]
    )
    def test_a_bad_task_is_refused_with_a_reason(self, probe, instruction, timeout, reason):
        probe.client.start(instruction, timeout)
        result = probe.client.follow()
        assert (result.outcome, result.steps) == (result.FAULT, 0)
        assert reason in result.reason

    def test_an_instruction_in_another_encoding_is_refused(self, probe):
        with pytest.raises(AbotError, match="not valid UTF-8"):
            probe.client.start(b"caf\xe9".decode(errors="surrogateescape"), 5)

    def test_a_cancel_stops_the_robot_and_the_gripper_holds(self, probe):
        probe.client.start("spin", 600)
        result = probe.client.follow(stop=lambda: probe.client.feedback.steps > 12)
        assert result.outcome == result.CANCELED
        probe.assert_comes_to_rest()
        probe.assert_commands_respect_limits()
        assert np.abs(probe.twists()[:, 1]).max() == pytest.approx(probe.robot.base.turn_rate)
        assert np.ptp(probe.positions(probe.robot.groups[0])[:, 0]) > 0.2
        assert probe.seen["gripper"][-1].points[-1].positions[0] == pytest.approx(0, abs=1e-9)

    def test_a_task_ends_at_its_timeout(self, probe):
        probe.client.start("spin", 0.7)
        result = probe.client.follow()
        assert (result.outcome, result.steps) == (result.TIMEOUT, 7)
        probe.assert_comes_to_rest()

    def test_a_non_finite_action_ends_the_task(self, probe):
        probe.client.start("break", 600)
        result = probe.client.follow()
        assert result.outcome == result.FAULT
        assert "not finite" in result.reason
        probe.assert_comes_to_rest()
        probe.assert_commands_respect_limits()

    def test_the_robot_stops_when_the_policy_is_killed(self, running, probe, monkeypatch):
        probe.client.start("spin", 600)
        probe.until(probe.moving)
        policy = running[0].processes.pop("policy_node")
        policy.kill()
        stop([policy])
        probe.assert_comes_to_rest()
        probe.assert_commands_respect_limits()
        monkeypatch.setattr("abot_policy.task_client.PATIENCE", 0)
        with pytest.raises(AbotError, match="no longer answers"):
            probe.client.follow()


class TestMismatch:
    def test_a_checkpoint_for_another_robot_is_refused_at_configure(self, stack, scripted_nodes):
        policy, manager = scripted_nodes(made_for="sim_arm")[-2:]
        manager.parameters["nodes"] = [policy.name]
        graph = RunningGraph([policy, manager])
        stack.callback(graph.close)
        assert graph.processes["lifecycle_manager"].wait(90) == 1
        with pytest.raises(AbotError, match="trained for 'sim_arm' and does not fit 'sim_mobile'"):
            graph.check()
