import re
from types import SimpleNamespace as Message

import cv2
import numpy as np
import pytest

from abot_core.errors import AbotError
from abot_core.images import decode_image
from abot_core.robot import load_robot
from abot_core.sensors import Sensors

ROBOT = load_robot("sim_mobile")
JOINTS = [joint.name for joint in ROBOT.joints]
MS = 1_000_000
START = 5_000 * MS


def header(stamp):
    return Message(stamp=Message(sec=stamp // 10**9, nanosec=stamp % 10**9))


def raw(pixel, encoding="rgb8", padding=0, stamp=0):
    row = bytes(pixel) * 6 + b"\x7f" * padding
    fields = {"height": 4, "width": 6, "step": len(row), "is_bigendian": 0, "data": row * 4}
    return Message(header=header(stamp), encoding=encoding, **fields)


def compressed(pixel, suffix, name):
    return Message(format=name, data=cv2.imencode(suffix, np.full((4, 6, 3), pixel, np.uint8))[1])


@pytest.mark.parametrize(
    "message",
    [
        raw([255, 0, 0]),
        raw([255, 0, 0], padding=5),
        raw([0, 0, 255], "bgr8"),
        raw([0, 0, 255, 255], "bgra8", padding=4),
        compressed([0, 0, 255], ".jpg", ""),
        compressed([0, 0, 255], ".jpg", "rgb8; jpeg compressed bgr8"),
        compressed([255, 0, 0], ".png", "rgb8; png compressed rgb8"),
    ],
)
def test_red_is_red(message):
    np.testing.assert_allclose(decode_image(message), np.full((4, 6, 3), [255, 0, 0]), atol=2)


@pytest.mark.parametrize(
    "message",
    [
        raw([1, 2]),
        raw([1, 2, 3], "unheard_of"),
        raw([1, 2, 3, 4], "32FC1"),
        Message(format="jpeg", data=b"not a picture"),
        Message(format="jpeg", data=b""),
    ],
)
def test_a_broken_image_is_an_error(message):
    with pytest.raises(AbotError, match="cannot be decoded"):
        decode_image(message)


def feed(sensors, stamp, value, received=None):
    received = received or stamp
    for camera in ROBOT.cameras:
        sensors.add_image(camera, raw([value] * 3, stamp=stamp), received)
    joints = Message(header=header(stamp), name=JOINTS, position=[value] * len(JOINTS))
    sensors.add_joint_state(joints, received)
    twist = Message(linear=Message(x=value), angular=Message(z=value))
    sensors.add_odometry(Message(header=header(stamp), twist=Message(twist=twist)), received)


def test_a_sample_is_the_latest_that_does_not_look_ahead():
    sensors = Sensors(ROBOT, lambda: 0.0)
    for value, offset in enumerate((-40, -7)):
        feed(sensors, START + offset * MS, value)
    assert not sensors.reached(START)
    feed(sensors, START + 26 * MS, 2)
    assert sensors.reached(START)
    observation = sensors.sample(START)
    assert (observation.state == 1).all()
    np.testing.assert_array_equal(observation.images["wrist"], np.ones((64, 64, 3)))


def test_joints_go_by_name_across_messages():
    sensors = Sensors(ROBOT, lambda: 0.0)
    feed(sensors, START - MS, 9)
    for names, positions in [
        (["wheel", *JOINTS[-2::-1]], [np.nan, 5, 4, 3, 2, 1, 0]),
        (JOINTS[-1:], [6]),
        (JOINTS, []),
        (JOINTS[:1], [np.nan]),
    ]:
        sensors.add_joint_state(
            Message(header=header(START), name=names, position=positions), START
        )
    assert sensors.sample(START).state[2:].tolist() == list(range(7))


@pytest.mark.parametrize("stamp", [0, START + 3_600_000 * MS])
def test_a_wrong_stamp_neither_blocks_an_input_nor_keeps_it_alive(stamp):
    clock = [0.0]
    sensors = Sensors(ROBOT, lambda: clock[0])
    feed(sensors, START - 20 * MS, 1)
    feed(sensors, stamp, 2, received=START)
    assert (sensors.sample(START).state == 2).all()
    clock[0] = 1.0
    assert re.search(r"/camera/scene/image_raw.*/odom.*elbow.* on /joint_states", sensors.problem())


def stream(stamps, arrivals):
    """The problem after messages with these stamps and times of arrival, in ms from the start."""
    clock = [0.0]
    sensors = Sensors(ROBOT, lambda: clock[0], live=True)
    for stamp, arrival in zip(stamps, arrivals, strict=True):
        clock[0] = arrival / 1000
        feed(sensors, START + stamp * MS, 1, START + arrival * MS)
    return sensors.problem()


@pytest.mark.parametrize("offset", [0, -400, 3_600_000])
def test_a_steady_offset_that_is_small_or_ahead_is_no_problem(offset):
    arrivals = np.arange(0, 3000, 30)
    assert not stream((arrivals + offset).tolist(), arrivals.tolist())


@pytest.mark.parametrize(("delay", "since"), [(900, 0), (4000, 0), (3000, 1000)])
def test_old_stamps_stay_a_problem(delay, since):
    arrivals = range(0, 4000, 30)
    problem = stream([time - delay * (time >= since) for time in arrivals], arrivals)
    assert re.search(rf"{delay / 1000} s old.*/camera/scene.*delay.*clocks", problem)


@pytest.mark.parametrize(
    ("stamps", "problem"),
    [
        ([0] * 40, "Nothing recent"),
        (range(0, 400, 10), "ever later"),
        ([*range(0, 900, 30), *range(0, 300, 30)], r"clock of .* jumped by -0\.87 s"),
    ],
    ids=["repeated", "backlog", "looping bag"],
)
def test_messages_that_flow_but_are_not_live_are_a_problem(stamps, problem):
    assert re.search(problem, stream(stamps, range(0, 1200, 30)))
