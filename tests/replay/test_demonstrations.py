"""A bag of sensors and commands replays as `abot convert` reads it."""

import json
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from stand_ins import recordings as rec
from stand_ins.recordings import ARM, GRIPPER, JOINTS, MS, SCENE, START, at
from stand_ins.runs import Hashing

from abot_core.bags.convert import convert
from abot_core.bags.options import Conversion
from abot_core.dataset import Dataset
from abot_core.errors import AbotError
from abot_core.robot import load_robot
from abot_policy.replay.report import write_report

ROBOT = load_robot("sim_mobile")


class Demo(Hashing):
    embodiment = ROBOT.embodiment


@pytest.fixture(scope="module")
def bag(tmp_path_factory):
    """One disturbed episode, one that a camera's silence cuts in two, and one without an end."""
    log = [
        e
        for e in rec.sensors(6000, 100)
        if not (e[0] == SCENE and 2500 < (e[1] - START) / MS < 3400)
    ]
    marks = {100: "first", 900: "", 1200: "second", 4800: "", 5000: "unfinished"}
    log += [at(ms, "/abot/episode", text) for ms, text in marks.items()]
    log += [at(500, "/abot/expert", False), at(700, "/abot/expert", True)]
    for ms in range(20, 6000, 300):
        log.append(at(ms, "/cmd_vel", rec.twist(ms / 1e4, 0.2, START + ms * MS)))
        for topic, names in ((ARM, JOINTS[:6]), (GRIPPER, JOINTS[6:])):
            log.append(at(ms, topic, rec.trajectory(0, names, [(300, ms / 1000 + 0.35)])))
    return rec.write_bag(tmp_path_factory.mktemp("demonstration") / "bag", log)


def test_the_policy_gets_the_episodes_and_actions_of_a_conversion(replay, bag, tmp_path):
    convert([bag], ROBOT, tmp_path / "data", Conversion())
    dataset = Dataset(tmp_path / "data")
    running, summary = replay(bag, load=Demo)
    calls = running.reruns[0].policy.calls
    assert [call.instruction for call in calls] == ["first", "second", "second"]
    assert len(dataset) == len(calls)
    for index, (call, steps) in enumerate(zip(calls, running.episodes.values(), strict=True)):
        episode, (seen, executed) = dataset.episode(index), zip(*call.steps, strict=True)
        assert_array_equal([observation.state for observation in seen], episode.state)
        assert_allclose([o.images["scene"] for o in seen], 1.0 * episode.images["scene"], atol=2)
        assert_array_equal(running.actions.table()[steps], episode.action)
        assert_array_equal(executed[0], dataset.embodiment.hold(episode.state[0]))
        assert_array_equal(executed[1:], episode.action[:-1])
        assert_array_equal(call.committed[1], episode.action[4:6])
    disturbed, committed = 2, 2 * len(calls)
    assert summary["checkpoints"][0]["scored_steps"] == sum(dataset.lengths) - disturbed - committed
    write_report(running, summary, "bag", page := tmp_path / "report.html")
    assert '"disturbed":[[0.4,0.6]]' in page.read_text()
    assert ["Left out" in note for note in summary["notes"][:2]] == [True, False]


def test_bad_input_is_named(replay, bag):
    class Unknown(Demo):
        embodiment = rec.ROBOT.model_copy(update={"name": "../mine"}).embodiment

    with pytest.raises(AbotError, match=r"Pass --robot with the robot file of '\.\./mine'"):
        replay(bag, load=Unknown)
    with pytest.raises(AbotError, match=r"has no topic /camera/scene.*Its topics: /odom"):
        replay([at(0, "/odom", rec.odometry(START, 0, 0))], load=Demo)
    commands = [at(0, "/cmd_vel", rec.twist(0, 0)), at(0, "/abot/episode", "unfinished")]
    commands += [at(0, topic, rec.trajectory(0, JOINTS, [(1, 0)])) for topic in (ARM, GRIPPER)]
    with pytest.raises(AbotError, match=r"no step to replay.*before this episode's end"):
        replay(rec.sensors(300) + commands, load=Demo)


def test_the_command_runs_the_shipped_checkpoint_without_ros(bag, tmp_path):
    program = "import sys; sys.modules['rclpy'] = None; from abot_cli.main import main; main()"
    words = ["--instruction", "put the red cube in the bin", "--out", tmp_path / "new/report.html"]
    command = [sys.executable, "-c", program, "replay", bag, "--checkpoint", "demo", *words]
    summary = json.loads(subprocess.check_output([*command, "--json"]).splitlines()[-1])
    (result,) = summary["checkpoints"]
    assert (summary["episodes"], summary["recorded_chunks"]) == (3, 0)
    assert np.isfinite(list(result["channel_error"]["elbow"].values())).all()
    assert set(result["dream_error"]) == {"scene", "wrist"}
    assert [file.name for file in (tmp_path / "new").iterdir()] == ["report.html"]
