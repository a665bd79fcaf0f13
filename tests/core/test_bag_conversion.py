"""From bags to datasets. The first tests are the rows of known faults in recordings."""

import itertools
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from rosbags.rosbag2 import StoragePlugin, Writer
from stand_ins import recordings as rec
from stand_ins.recordings import ARM, GRIPPER, JOINTS, MS, ROBOT, SCENE, START, WRIST, at

from abot_core.bags import convert as conversion
from abot_core.bags.marks import Marking
from abot_core.bags.observations import observations
from abot_core.bags.options import Conversion
from abot_core.bags.reader import Bag
from abot_core.dataset import Dataset, DatasetWriter
from abot_core.errors import AbotError

GO = Marking(instruction="go")


@pytest.fixture
def convert(tmp_path):
    """Converts a log or a bag, and gives the episodes and the report."""
    numbers = itertools.count()

    def run(source, robot=ROBOT, marking=GO, mode="next-state", max_gap=0.5, lossy=False):
        out = tmp_path / f"data{next(numbers)}"
        bag = rec.write_bag(out.with_suffix(".bag"), source) if isinstance(source, list) else source
        options = Conversion(marking, mode, max_gap)
        report = conversion.convert([bag], robot, out, options, lossy).to_dict()
        dataset = Dataset(out)
        assert (report["episodes"], report["frames"]) == (len(dataset), sum(dataset.lengths))
        return [dataset.episode(index) for index in range(len(dataset))], report

    return run


def assert_same(found, expected):
    for a, b in zip(found, expected, strict=True):
        assert_array_equal(a.state, b.state)
        assert_array_equal(a.action, b.action)
        np.testing.assert_equal(dict(a.images), dict(b.images))


def frame_numbers(episode, camera="scene"):
    return np.rint(episode.images[camera][:, 0, 0, 0] / 5).astype(int).tolist()


def without(log, topic, first, last):
    return [e for e in log if not (e[0] == topic and first <= (e[1] - START) / MS <= last)]


def test_a_zero_stamp_changes_nothing_and_is_noted(convert):
    log = rec.sensors(2000)
    expected, report = convert(log)
    assert (report["frames"], report["notes"], report["gaps"]) == (20, [], {})
    next(m for topic, t, m in log if topic == WRIST and t == START + 500 * MS).header = rec.header(
        0
    )
    found, report = convert(log)
    assert_same(found, expected)
    assert [WRIST in note for note in report["notes"]] == [True]


def test_stamps_in_simulated_time_follow_the_clock_topic_or_else_the_log(convert):
    log = rec.sensors(2000)
    expected, _ = convert(log)
    day = 86_400_000 * MS
    found, report = convert([(topic, time + day, message) for topic, time, message in log])
    assert_same(found, expected)
    assert len(report["notes"]) == 4
    for ms in range(0, 2001, 100):
        log.append(
            at(ms, "/clock", rec.make("rosgraph_msgs/Clock", rec.header(START + ms * MS).stamp))
        )
    found, report = convert([(topic, 2 * t - START + day, message) for topic, t, message in log])
    assert_same(found, expected)
    assert ["/clock" in note for note in report["notes"]] == [True]


def test_humble_jazzy_and_a_bare_file_give_equal_episodes(convert, tmp_path):
    log = [*rec.sensors(1000), at(120, "/cmd_vel", rec.twist(0.1, 0.2))]
    log.append(at(310, ARM, rec.trajectory(0, JOINTS[:6], [(400, 0.5)])))
    expected, _ = convert(jazzy := rec.write_bag(tmp_path / "jazzy", log), mode="mixed")
    assert_same(convert(rec.write_humble(tmp_path / "humble", log, 3), mode="mixed")[0], expected)
    assert_same(convert(next(jazzy.glob("*.mcap")), mode="mixed")[0], expected)


def test_joints_go_by_name(convert):
    rng, log = np.random.default_rng(0), without(rec.sensors(1000), "/joint_states", 0, 1000)
    values = dict(zip([*JOINTS, "left_wheel", "right_wheel"], range(9), strict=True))
    for ms in range(0, 1001, 50):
        arm = rng.permutation([name for name in values if name != "gripper"]).tolist()
        for names in (arm, ["gripper"]):
            state = rec.joint_state(START + ms * MS, [values[name] + ms for name in names], names)
            log.append(at(ms, "/joint_states", state))
    assert_array_equal(convert(log)[0][0].state[:, 2:], np.c_[0:1000:100] + range(7))


@pytest.mark.parametrize("encoding", ["rgb8", "bgr8", "jpeg", "png"])
def test_red_is_red(convert, encoding):
    red = partial(rec.image, pixels=[255, 0, 0], encoding=encoding)
    log = [(topic, t, red(t) if topic == SCENE else m) for topic, t, m in rec.sensors(300)]
    frames = convert(log)[0][0].images["scene"]
    assert_allclose(frames, np.broadcast_to([255, 0, 0], (3, 8, 8, 3)), atol=2)


def test_a_slow_camera_with_jitter_and_drops_is_resampled_without_looking_ahead(convert):
    rng, log = np.random.default_rng(0), without(rec.sensors(1600, every=10), SCENE, 0, 1600)
    times = np.delete(np.arange(50) * 1000 / 29.4 - 20 + rng.uniform(-4, 4, 50), [9, 20, 21, 22])
    for number, ms in enumerate(times, 1):
        log.append(at(ms + 12, SCENE, rec.image(START + int(ms * MS), [5 * number] * 3)))
    (episode,), report = convert(log, ROBOT.model_copy(update={"rate": 30}))
    latest = np.searchsorted(times, np.arange(len(episode)) * 1000 / 30, side="right")
    assert len(episode) >= 48
    assert frame_numbers(episode) == latest.tolist()
    assert list(report["gaps"]) == [SCENE]
    assert report["gaps"][SCENE]["repeated_frames"] == (np.diff(latest) == 0).sum() >= 4
    assert 0.1 < report["gaps"][SCENE]["longest_seconds"] < 0.145


@pytest.mark.parametrize(("video_mb", "files"), [(200, 1), (0.07, 2)])
def test_fifty_episodes_start_and_end_on_their_own_frames(
    convert, monkeypatch, tmp_path, video_mb, files
):
    monkeypatch.setattr(conversion, "DatasetWriter", partial(DatasetWriter, video_mb=video_mb))
    log = rec.sensors(20_000, every=100)
    for n in range(50):
        log += [at(400 * n, "/abot/episode", f"task {n}"), at(400 * n + 300, "/abot/episode", "")]
    episodes, _ = convert(log, marking=Marking())
    assert len(list(tmp_path.glob("data0/videos/*scene/*/*.mp4"))) == files
    assert [episode.instruction for episode in episodes] == [f"task {n}" for n in range(50)]
    expected = [[(4 * n + k) % 51 for k in range(3)] for n in range(50)]
    assert [frame_numbers(episode) for episode in episodes] == expected


def test_a_hand_guided_action_is_the_next_state(convert):
    (episode,), report = convert(rec.sensors(500))
    assert_allclose(episode.state, np.c_[0:0.5:0.1] + np.zeros(9), atol=1e-6)
    assert_allclose(episode.action, episode.state + 0.1, atol=1e-6)
    assert report["actions"]["arm"] == {"next state": 5}


@pytest.mark.parametrize("stamp", [None, 0])
def test_a_command_counts_as_it_stands_at_the_end_of_the_step(convert, stamp):
    log = [
        *rec.sensors(1000),
        at(110, "/cmd_vel", rec.twist(0.1, 0.5, stamp)),
        at(190, "/cmd_vel", rec.twist(0.2, 0.5, stamp)),
        at(300, "/cmd_vel", rec.twist(0.3, 0.5, stamp)),
        at(350, "/cmd_vel", rec.twist(np.nan, 0, stamp)),
        at(200, ARM, rec.trajectory(0, JOINTS[5::-1], [(200, 0.6), (400, 0.4)])),
        at(450, ARM, rec.trajectory(0, JOINTS[:6], [])),
        at(700, ARM, rec.trajectory(START + 750 * MS, JOINTS[:6], [(150, 0.8, 0)])),
        at(0, GRIPPER, rec.trajectory(0, ["gripper"], [(50, 0.01)])),
    ]
    (episode,), report = convert(log, mode="commands")
    assert_allclose(episode.action[:, 0], [0, 0.2, 0.2, 0.3, 0.3, 0.3, 0.3, 0.3, 0, 0])
    assert_allclose(episode.action[:, 2], [0.1, 0.2, 0.4, 0.6, 0.5, 0.4, 0.4, 0.6, 0.8, 0.8])
    assert_allclose(episode.action[:, 8], 0.01)
    assert report["actions"]["arm"] == {"next state": 2, ARM: 8}
    assert sum("were ignored" in note for note in report["notes"]) == 2


def test_set_points_may_share_a_topic(convert):
    update = {"interface": "joint_state", "topic": "/set"}
    parts = {k: (getattr(ROBOT, k)[0].model_copy(update=update),) for k in ("groups", "grippers")}
    log = [at(ms, "/set", rec.joint_state(0, ms / 500)) for ms in range(10, 300, 20)]
    robot = ROBOT.model_copy(update=parts | {"base": None})
    (episode,), _ = convert(rec.sensors(300) + log, robot, mode="commands")
    assert_allclose(episode.action, np.c_[[0.18, 0.38, 0.58]] + np.zeros(7), rtol=1e-6)


def test_our_own_reports_come_before_the_command_topics(convert, tmp_path):
    log, names = (
        [*rec.sensors(400), at(0, "/cmd_vel", rec.twist(0.5, 0))],
        ROBOT.embodiment.channel_names,
    )
    for step, channels in itertools.product((1, 2), (names[:2], names[2:])):
        values, head = (
            np.full(len(channels), -step, np.float32),
            rec.header(START + 100 * step * MS),
        )
        sent = rec.make("abot_msgs/SentCommand", head, "task", channels, values, False, False, True)
        log.append(at(100 * step + 3, "/robot/abot/sent", sent))
    (episode,), _ = convert(rec.write_humble(tmp_path / "bag", log), mode="commands")
    assert_allclose(episode.action[:, [0, 8]], [[0.5, 0.1], [-1, -1], [-2, -2], [0.5, -2]])


def test_a_command_from_before_a_reset_is_not_the_next_episodes_action(convert):
    log = [*rec.sensors(900), at(0, GRIPPER, rec.trajectory(0, ["gripper"], [(50, 0.0)]))]
    log += [at(ms, "/abot/episode", text) for ms, text in ((0, "a"), (600, "b"), (900, ""))]
    (first, second), _ = convert(log, marking=Marking(), mode="mixed")
    assert_allclose(first.action[:, 8], 0)
    assert_allclose(second.action[:, 8], [0.7, 0.8, 0.9])


def test_a_gripper_never_loses_its_squeeze_silently(convert):
    log = [*rec.sensors(900), at(0, "/cmd_vel", rec.twist(0, 0))]
    log.append(at(0, ARM, rec.trajectory(0, JOINTS[:6], [(900, 0.9)])))
    squeeze = at(310, GRIPPER, rec.trajectory(0, ["gripper"], [(50, 0.0)]))
    assert "In 3 of 9 steps" in convert([*log, squeeze], mode="commands")[1]["warnings"][0]
    assert convert([*log, at(0, GRIPPER, squeeze[2])], mode="commands")[1]["warnings"] == []

    goals = ROBOT.grippers[0].model_copy(update={"interface": "gripper_command"})
    robot = ROBOT.model_copy(update={"grippers": (goals,)})
    with pytest.raises(AbotError, match=r"no command for 'gripper'.*--actions mixed.*grip force"):
        convert(log, robot, mode="commands")
    for mode in ("mixed", "next-state"):
        (warning,) = convert(log, robot, mode=mode)[1]["warnings"]
        assert "In 9 of 9 steps, the action of 'gripper'" in warning

    # A person takes over from a policy, whose last goal is then not the gripper's command.
    fields = rec.header(START + 200 * MS), "task", ["gripper"], np.float32([0.3]), False, False
    log.append(at(203, "/abot/sent", rec.make("abot_msgs/SentCommand", *fields, True)))
    log += [at(300, "/abot/episode", "by hand"), at(600, "/abot/episode", "")]
    (episode,), report = convert(log, robot, Marking(), "commands")
    assert_allclose(episode.action[:, 8], [0.4, 0.5, 0.6])
    assert "In 3 of 3 steps" in report["warnings"][0]


@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
def test_two_runs_on_one_stretch_of_simulated_time_are_not_mixed(convert, tmp_path, storage):
    run = rec.sensors(1500, every=100)
    with Writer(tmp_path / "bag", version=9, storage_plugin=StoragePlugin[storage.upper()]) as bag:
        topics = {
            t: bag.add_connection(t, m.__msgtype__, typestore=rec.STORE) for t, _, m in run[:4]
        }
        for topic, time, message in run + run:
            bag.write(topics[topic], time, rec.STORE.serialize_cdr(message, message.__msgtype__))
    with pytest.raises(AbotError, match=r"No episode was written.*goes back, as when a simulator"):
        convert(tmp_path / "bag")


def test_a_folder_of_separate_recordings_does_not_swallow_the_earlier_one(convert, tmp_path):
    log = rec.sensors(3000, every=100)
    for name, part in (("apple", log[80:]), ("pear", log[:40])):
        (rec.write_bag(tmp_path / name, part) / f"{name}.mcap").rename(tmp_path / f"{name}.mcap")
    with pytest.raises(AbotError, match=r"pear\.mcap.*give their files one by one"):
        convert(tmp_path)


def test_an_instruction_that_changes_in_an_unmarked_bag_is_noted(convert):
    log, marking = [*rec.sensors(500), at(0, "/task", "a")], Marking(instruction_topic="/task")
    assert convert([*log, at(300, "/task", "a")], marking=marking)[1]["notes"] == []
    (note,) = convert([*log, at(300, "/task", "b")], marking=marking)[1]["notes"]
    assert "instruction changes" in note


def test_marks_instructions_and_disturbances(convert):
    marks = [(120, True), (220, True), (530, False), (600, True), (900, False)]
    marks += [(1010, True), (1090, False), (1200, True)]
    log = rec.sensors(1500) + [at(ms, "/recording", value) for ms, value in marks]
    log += [at(0, "/task", "first"), at(605, "/task", " second ")]
    log += [at(302, "/abot/expert", False), at(702, "/abot/expert", True)]
    episodes, report = convert(log, marking=Marking("/recording", instruction_topic="task"))
    assert [e.instruction for e in episodes] == ["first", "second"]
    assert [frame_numbers(e) for e in episodes] == [[4, 6, 8], [12, 14, 16]]
    assert [e.expert.tolist() for e in episodes] == [[True, False, False], [False, True, True]]
    assert "at 1.0 s: no whole step" in report["skipped"][0]
    assert "at 1.2 s: the bag ends before" in report["skipped"][1]


def test_a_long_gap_cuts_the_episode_and_leaves_no_frozen_frames(convert):
    log = without(without(rec.sensors(5000, every=100), WRIST, 1300, 2100), "/odom", 3700, 4400)
    episodes, report = convert(log)
    assert [frame_numbers(e, "wrist") for e in episodes] == [[*range(13)], [*range(22, 37)]]
    assert f"at 1.2 s: {WRIST} falls silent" in report["notes"][0]
    assert ["at 4.5 s: under 1 s" in line for line in report["skipped"]] == [True]
    assert convert(log, max_gap=1)[1]["frames"] == 50


def test_a_log_time_of_zero_does_not_make_fifty_years_of_steps(tmp_path):
    log = rec.sensors(300)
    path = rec.write_bag(tmp_path / "bag", [(topic, 0, m) for topic, _, m in log[:4]] + log)
    with Bag(path) as bag:
        stamps = [sample.stamp for sample in itertools.islice(observations(bag, ROBOT), 1000)]
    assert len(stamps) < 200
    assert stamps[-4:] == [START + k * 100 * MS for k in range(4)]


def test_a_broken_image_skips_only_its_episode(convert):
    log = rec.sensors(900) + [
        at(ms, "/abot/episode", t) for ms, t in ((0, "a"), (500, "b"), (900, ""))
    ]
    log[16][2].step = 1
    episodes, report = convert(log, marking=Marking())
    assert [episode.instruction for episode in episodes] == ["b"]
    assert f"{SCENE}: The image cannot be decoded" in report["skipped"][0]


def test_a_joint_that_is_never_reported_is_named(convert):
    log = without(rec.sensors(300), "/joint_states", 0, 300)
    log.append(at(0, "/joint_states", rec.joint_state(START, 0, JOINTS[:6])))
    with pytest.raises(AbotError, match="no values for gripper on /joint_states"):
        convert(log)


def test_lossy_video_is_close(convert):
    frames = convert(rec.sensors(1000), lossy=True)[0][0].images["scene"]
    assert_allclose(frames[:, 0, 0, 0], range(0, 100, 10), atol=3)


def test_ctrl_c_keeps_the_finished_episodes(tmp_path):
    bags = [rec.write_bag(tmp_path / name, rec.sensors(1000)) for name in "ab"]

    def interrupt(done):
        if done > 0.7:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        conversion.convert(
            bags, ROBOT, tmp_path / "data", Conversion(GO, "next-state"), progress=interrupt
        )
    dataset = Dataset(tmp_path / "data")
    assert dataset.lengths == [10]
    assert frame_numbers(dataset.episode(0)) == [*range(0, 20, 2)]
