"""camera_node's own code on rclpy's messages, against a bag of the same bytes. No graph runs."""

from importlib import import_module
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from stand_ins import recordings as rec
from stand_ins.recordings import JOINTS, MS, ROBOT, START

from abot_core.bags.observations import observations
from abot_core.bags.reader import Bag
from abot_core.grid import SECOND, Grid
from abot_core.sensors import header_stamp


def live(robot, log):
    """The observations that camera_node publishes, by stamp, if `log` is what arrives and when."""
    from rclpy.serialization import deserialize_message

    from robot_drivers.messages import read_observation

    module, published, subscribers = import_module("robot_drivers.camera_node"), [], {}

    def subscribe(kind, topic, callback, *_):
        subscribers[topic] = lambda data: callback(deserialize_message(data, kind))
        return SimpleNamespace(tick=lambda: None, drain=lambda: None)

    node, now = object.__new__(module.CameraNode), START
    node.robot, node.grid = robot, Grid(robot.rate)
    node.ticks_per_step, ticks = node.grid.divided()
    node.now, node.awake, node.listen = lambda: now, lambda: now / SECOND, subscribe
    node.advertise = lambda *_: SimpleNamespace(publish=published.append)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(module, "Stream", lambda _, *arguments: subscribe(*arguments))
        node.connect()
    tick = ticks.index(START)
    for topic, time, message in log:
        while (now := ticks.stamp(tick)) <= time:
            node.tick(tick)
            tick += 1
        now = time
        subscribers[topic](bytes(rec.STORE.serialize_cdr(message, message.__msgtype__)))
    return {header_stamp(message): read_observation(message) for message in published}


@settings(max_examples=20)
@given(
    st.integers(0, 999),
    st.sampled_from([10, 15, 30]),
    st.sampled_from(["rgb8", "bgr8", "jpeg", "png"]),
    st.sampled_from(["mcap", "sqlite3"]),
)
def test_a_bag_gives_the_observations_of_the_live_path(
    tmp_path_factory, seed, rate, encoding, storage
):
    rng, log = np.random.default_rng(seed), []
    suffix = "/compressed" * (encoding in ("jpeg", "png"))
    cameras = tuple(c.model_copy(update={"topic": c.topic + suffix}) for c in ROBOT.cameras)
    robot = ROBOT.model_copy(update={"rate": rate, "cameras": cameras})

    def picture(stamp):
        return rec.image(stamp, rng.integers(256, size=(18, 26, 3)), encoding)

    def joints(names):
        return lambda t: rec.joint_state(t, rng.random(len(names)), rng.permutation(names).tolist())

    for topic, make in [
        *((camera.topic, picture) for camera in cameras),
        ("/joint_states", joints([*JOINTS[:6], "wheel"])),
        ("/joint_states", joints(JOINTS[6:])),
        ("/odom", lambda stamp: rec.odometry(stamp, *rng.random(2))),
    ]:
        period, latency = rng.uniform(15, 50), rng.uniform(1, 40)
        for ms in np.arange(rng.uniform(0, 50), 1200, period):
            stamp = START + int((ms + rng.uniform(0, 5)) * MS) if rng.random() > 0.02 else 0
            if rng.random() > 0.1:
                log.append(rec.at(ms + 5 + latency + rng.uniform(0, 8), topic, make(stamp)))
    log.sort(key=lambda entry: entry[1])
    with Bag(rec.write_bag(tmp_path_factory.mktemp("parity") / "bag", log, storage)) as bag:
        samples = list(observations(bag, robot))[:-1]  # The bag ends within the last step.
    found = {s.stamp: s.inputs.observation() for s in samples if not s.problem}
    span = range(samples[0].stamp, samples[-1].stamp + 1)
    expected = {stamp: seen for stamp, seen in live(robot, log).items() if stamp in span}
    assert len(found) > rate / 2
    assert found.keys() == expected.keys()
    for stamp, observation in found.items():
        np.testing.assert_array_equal(observation.state, expected[stamp].state)
        np.testing.assert_equal(dict(observation.images), dict(expected[stamp].images))
