from types import SimpleNamespace as Message

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from ruamel.yaml import YAML

from abot_cli.demo_video import Footage
from abot_core import graph
from abot_core.kinematics import Kinematics
from abot_core.robot import load_robot
from abot_core.timeline import Plan
from abot_policy.viz.dream_pairs import LABEL, TILE, DreamPairs
from abot_policy.viz.live_dreams import LiveDreams
from abot_policy.viz.preview import Preview, travel


@given(st.lists(st.floats(-2, 2), min_size=6, max_size=6), st.booleans())
def test_travel_agrees_with_many_small_steps(numbers, holonomic):
    pose, (forward, sideways, turn) = np.array(numbers[:3]), numbers[3:]
    sideways *= holonomic
    yaws = pose[2] + turn * (np.arange(1000) + 0.5) / 1000
    way = ((forward + 1j * sideways) * np.exp(1j * yaws)).mean()
    twist = np.array([forward, sideways, turn] if holonomic else [forward, turn])
    assert np.allclose(travel(pose, twist, 1.0) - pose, [way.real, way.imag, turn], atol=1e-5)


def test_the_tool_rides_on_the_base_and_rows_that_are_over_are_left_out():
    robot = load_robot("sim_mobile")
    preview, state = Preview(robot), np.array([0, 0, 0, -0.8, 1.3, 1.1, 0, 0, 0.055])
    rows = np.tile(state, (6, 1))
    rows[:, 0], rows[-1, -1] = 0.5, 0.0
    preview.timeline.put(Plan("task", 10, 10, rows))
    outlook = preview.outlook(12, state, np.array([1, 2, np.pi / 2]))
    assert np.allclose(outlook.base[:, 1], 2 + 0.05 * np.arange(5))
    x, y, z = Kinematics(robot).pose(state[2:], "tool").translation
    assert np.allclose(outlook.tools[0].positions[-1], [1 - y, 2.2 + x, z])
    assert outlook.tools[0].opening.tolist() == [1, 1, 1, 1, 0]


@pytest.mark.parametrize(("name", "tools"), [("sim_arm", 1), ("dual_fr3", 2), ("tiago", 1)])
def test_each_robot_has_its_tools_its_root_and_a_configuration(name, tools):
    robot = load_robot(name)
    preview, urdf = Preview(robot), Kinematics(robot).urdf
    state = np.zeros(len(robot.embodiment.channels))
    assert len(preview.outlook(0, state, np.zeros(3)).tools) == tools
    children = {joint.find("child").get("link") for joint in urdf.joints.values()}
    assert {preview.root} == set(urdf.links) - children
    displays = YAML().load(graph.rviz_configuration(name))["Visualization Manager"]["Displays"]
    assert {d["Topic"]["Value"] for d in displays[1:]} == {graph.VIZ_DREAM, graph.VIZ_MARKERS}


def test_a_dream_meets_the_frame_that_it_predicted_whichever_comes_first():
    def frames(value):
        return {"a": np.full((64, 64, 3), value, "u1"), "b": np.full((32, 16, 3), value + 1, "u1")}

    pairs = DreamPairs(10)
    assert pairs.dream(0, 4, frames(104)) is None
    assert pairs.see(3, frames(3)) is None
    early, late = pairs.see(4, frames(4)), pairs.dream(0, 3, frames(103))
    assert early[LABEL, [0, TILE + 2], 0].tolist() == [4, 104]
    assert late[-1, [0, TILE // 2 + 2], 0].tolist() == [4, 104]
    pairs.dream(4, 8, frames(108))
    pairs.forget_dreams()
    assert pairs.see(8, frames(8)) is None


def test_a_rest_between_chunks_does_not_count_toward_a_dream():
    def stamped(step, **fields):
        header = Message(stamp=Message(sec=step, nanosec=0), frame_id="a")
        return Message(header=header, task_id="task", observed=header.stamp, **fields)

    def image(step):
        shape = {"height": 1, "width": 1, "encoding": "rgb8", "is_bigendian": False}
        (message := stamped(step, **shape, data=bytes([step] * 3))).step = 3
        return message

    dreams, pictures = LiveDreams(1, "task"), []
    for number, step in enumerate([10, 14, 18, 19]):
        dreams.observation(stamped(step, images=[image(step)]))
        pictures += dreams.step(stamped(step, number=number))
        if number == 0:
            dreams.chunk(stamped(10, delay=3))
            pictures += dreams.dream(stamped(10, images=[image(15)]))
    assert [picture[-1, [0, TILE + 2], 0].tolist() for picture in pictures] == [[18, 15]]

    footage, times = Footage("go"), [10, *range(14, 100)]
    seen = [stamped(step, images=[image(step)]) for step in range(5, 100)]
    steps = [stamped(step, number=number) for number, step in enumerate(times)]
    footage.take(1, seen, steps, [stamped(10, delay=3)], [stamped(10, images=[image(15)])])
    assert [frames["a"][0, 0, 0] for frames in footage.real.values()] == times
    assert {k: (made, f["a"][0, 0, 0]) for k, (made, f) in footage.dreamed.items()} == {2: (0, 15)}
