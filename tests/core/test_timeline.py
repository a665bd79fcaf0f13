import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from abot_core.grid import Grid
from abot_core.robot import load_robot
from abot_core.timeline import Timeline

EMBODIMENT = load_robot("sim_mobile").embodiment
NAMES = EMBODIMENT.channel_names
ROWS = np.repeat(np.arange(8.0), len(NAMES))


@pytest.fixture
def clock():
    return [0.0]


@pytest.fixture
def timeline(clock):
    timeline = Timeline(EMBODIMENT, lambda: clock[0])
    timeline.follow("task")
    return timeline


@given(st.sampled_from([10, 15, 29.97, 30, 50]), st.integers(0, 10**11))
def test_a_tick_starts_exactly_at_its_stamp(rate, index):
    grid = Grid(rate)
    assert grid.index(grid.stamp(index)) == index
    assert grid.index(grid.stamp(index) - 1) == index - 1


def test_rows_keep_their_steps_however_late_the_chunk_is(timeline):
    assert timeline.offer("task", 100, NAMES, ROWS, now=105)
    assert [timeline.action(step)[0] for step in (105, 107)] == [5, 7]
    assert timeline.action(108) is None


def test_chunks_of_other_tasks_and_older_chunks_are_dropped(timeline):
    timeline.offer("task", 100, NAMES, ROWS, now=100)
    assert not timeline.offer("task", 96, NAMES, ROWS, now=100)
    assert not timeline.offer("old", 101, NAMES, ROWS, now=101)
    assert timeline.action(101)[0] == 1
    timeline.follow("")
    assert not timeline.offer("", 101, NAMES, ROWS, now=101)
    assert timeline.action(101) is None


@pytest.mark.parametrize(
    ("start", "names", "values", "reason"),
    [
        (101, NAMES, np.append(ROWS[:-1], np.inf), "not finite"),
        (101, NAMES, ROWS[:-1], "whole rows"),
        (101, NAMES[::-1], ROWS, "channels"),
        (36_100, NAMES, ROWS, "ahead"),
    ],
)
def test_a_bad_chunk_stops_the_robot_until_a_new_task(timeline, start, names, values, reason):
    timeline.offer("task", 100, NAMES, ROWS, now=100)
    assert timeline.offer("task", start, names, values, now=101)
    assert reason in timeline.fault
    assert not timeline.offer("task", 102, NAMES, ROWS, now=102)
    assert timeline.action(102) is None
    timeline.follow("next")
    assert timeline.offer("next", 102, NAMES, ROWS, now=102)
    assert not timeline.fault


def test_a_chunk_expires_even_if_ros_time_stands_still(timeline, clock):
    timeline.offer("task", 100, NAMES, ROWS, now=100)
    clock[0] = 1.0
    assert timeline.action(100) is None
