"""How the arm comes to rest, when it gives way, and the emergency stop's latch."""

from types import SimpleNamespace

import numpy as np
import pytest

from abot_core.errors import AbotError
from abot_core.grid import SECOND
from abot_core.homing import goal_positions
from abot_core.robot import load_robot
from abot_core.timeline import Plan
from robot_drivers.arm_command import LEAD
from robot_drivers.arm_control import ArmControl
from robot_drivers.arm_feedback import ArmFeedback
from robot_drivers.latch import Latch

MS, BEGIN = SECOND // 1000, 100 * SECOND
MIDWAY, TICK = BEGIN + 500 * MS, 20 * MS


class Swing:
    """An arm whose first joint turns at 0.8 rad/s, and whose third at 0.2."""

    def __init__(self, name="fr3"):
        robot, self.now = load_robot(name), BEGIN
        self.names = [joint.name for joint in robot.joints]
        self.guard = SimpleNamespace(check=lambda path, others: None)
        self.feedback = ArmFeedback(robot, lambda: self.now / SECOND)
        self.control = ArmControl(robot, self.guard, self.feedback)
        home = goal_positions(robot, "home", np.array([joint.max for joint in robot.joints]))
        self.measure(home, BEGIN)
        rows = np.tile(home, (16, 1))
        rows[:, [0, 2]] += np.outer(np.arange(1, 17), [0.08, 0.02])
        self.plan = Plan("task", 1000, 1001, rows)
        self.motion = self.control.follow(self.plan, BEGIN)[1]

    def measure(self, positions, now, stamp=None, **options):
        self.now = now
        self.feedback.measure(
            dict(zip(self.names, positions, strict=True)), stamp or now, now, **options
        )

    def blocked_and_braked(self):
        """The first joint is blocked, and a stop comes before that shows. Returns its end."""
        self.obstacle = self.motion.at(MIDWAY)[0]
        self.measure(self.obstacle, MIDWAY + 190 * MS)
        assert not self.control.straying()
        braked = self.control.brake(self.now)
        self.held = braked.positions[-1]
        self.stuck = np.array([self.obstacle[0], self.held[1] + 0.01, *self.held[2:]])
        return braked.end


@pytest.mark.parametrize("stall", [100, 300, 2000])
def test_missed_set_points_rest_at_the_last_one(stall):
    arm = Swing("piper")
    control, now = arm.control, MIDWAY + stall * MS
    control.fed(MIDWAY)
    assert not control.missed(MIDWAY + 3 * TICK)
    assert "stalled" in control.missed(now)
    with pytest.raises(AbotError, match="stalled"):
        control.follow(arm.plan, now)
    stop = control.brake(now)
    assert (stop.positions == arm.motion.at(MIDWAY)[0]).all()
    assert not stop.velocities.any()


def test_a_stall_while_braking_makes_no_jump_either():
    control = Swing("piper").control
    braking = control.brake(MIDWAY)
    control.fed(MIDWAY + TICK)
    assert (control.brake(MIDWAY + SECOND).positions == braking.at(MIDWAY + TICK)[0]).all()


def test_a_stall_is_no_fault_for_a_controller_that_has_the_whole_motion():
    control = Swing().control
    control.fed(MIDWAY)
    assert not control.missed(MIDWAY + SECOND)


def test_after_any_stop_only_the_blocked_joint_gives_way():
    arm = Swing()
    end = arm.blocked_and_braked()
    assert arm.control.give_way(end) is None
    assert not arm.control.at_rest(end)
    arm.measure(arm.stuck, end + TICK)
    back = arm.control.give_way(arm.now)
    assert back.positions[-1].tolist() == [arm.obstacle[0], *arm.held[1:]]
    assert arm.control.brake(arm.now + TICK) is None


def test_an_emergency_stop_ends_a_giving_way():
    arm = Swing()
    end = arm.blocked_and_braked()
    arm.measure(arm.stuck, end)
    back = arm.control.give_way(end)
    stop = arm.control.brake(end + 100 * MS, emergency=True)
    assert stop.end < back.end
    arm.measure(arm.stuck, stop.end)
    assert arm.control.give_way(stop.end) is None


def test_a_giving_way_is_guarded():
    def refuse(path, others):
        raise AbotError("Self-collision.")

    arm = Swing()
    end = arm.blocked_and_braked()
    arm.measure(arm.stuck, end)
    arm.guard.check = refuse
    with pytest.raises(AbotError, match=r"cannot give way\. Self-collision"):
        arm.control.give_way(end)
    assert arm.control.at_rest(end)


def test_silence_is_no_tracking_error_and_nothing_gives_way():
    arm = Swing()
    arm.measure(arm.motion.at(MIDWAY - 100 * MS)[0], MIDWAY)
    arm.control.follow(Plan("task", 1006, 1001, arm.plan.actions), MIDWAY + 130 * MS)
    assert not arm.control.straying()
    arm.now += 141 * MS
    assert "Nothing recent" in arm.feedback.problem()
    arm.control.brake(arm.now)
    assert not any(arm.control.give_way(arm.now + k * TICK) for k in range(100))
    assert arm.control.at_rest(arm.now + 100 * TICK)


def test_a_late_measurement_is_compared_with_the_command_of_its_time():
    arm = Swing()
    arm.control.follow(Plan("task", 1008, 1001, arm.plan.actions), now := MIDWAY + 400 * MS)
    arm.measure(arm.motion.at(MIDWAY)[0], now, MIDWAY)
    assert not arm.control.straying()
    arm.measure(arm.motion.at(MIDWAY)[0], now)
    assert "fr3_joint1" in arm.control.straying()
    arm.measure(arm.motion.at(MIDWAY)[0], now + SECOND, now + TICK)
    assert "synchronise the clocks" in arm.feedback.problem()


@pytest.mark.parametrize(
    ("age", "queued", "left"), [(15, 0.02, 125), (15, 0, 140), (90, 0.02, 120)]
)
def test_the_wait_for_a_batch_counts_toward_the_timeout(age, queued, left):
    arm = Swing()
    arm.measure(arm.feedback.position, MIDWAY, MIDWAY - age * MS, queued=queued)
    assert arm.feedback.patience() == pytest.approx(left / 1000)


def test_a_brake_starts_at_once_and_stays_on_the_line():
    arm = Swing()
    stop, (start, velocity) = arm.control.brake(MIDWAY), arm.motion.at(MIDWAY + LEAD)
    for time in range(MIDWAY + LEAD, stop.end + TICK, TICK):
        way = stop.at(time)[0] - start
        assert way[0] * velocity[2] == pytest.approx(way[2] * velocity[0])
    assert stop.at(MIDWAY + 11 * MS)[1][0] < velocity[0] - 0.001


def restarted(latch, robot="arm", namespace="/"):
    latch.close()
    return Latch(robot, namespace, pytest.fail)


def test_the_latch_needs_a_release_and_a_reset_across_restarts(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    latch = Latch("arm", "/", pytest.fail)
    latch.hear(False)
    latch = restarted(latch)
    assert not latch.latched
    latch.hear(True)
    assert not restarted(latch, robot="../other").latched
    assert not restarted(latch, namespace="/left").latched
    latch = restarted(latch)
    assert not latch.reset()
    latch.hear(False)
    latch = restarted(latch)
    assert latch.latched
    assert latch.reset()
    assert not restarted(latch).latched


def test_a_latch_that_could_not_be_kept_is_refused(tmp_path, monkeypatch):
    (file := tmp_path / "file").touch()
    monkeypatch.setenv("XDG_STATE_HOME", str(file))
    with pytest.raises(AbotError, match="XDG_STATE_HOME"):
        Latch("arm", "/", pytest.fail)
