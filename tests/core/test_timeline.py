from dataclasses import replace
from types import SimpleNamespace as Message

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from abot_core.errors import AbotError
from abot_core.grid import Grid
from abot_core.robot import load_robot
from abot_core.timeline import Plan, Timeline, read_plan

EMBODIMENT = load_robot("sim_mobile").embodiment
NAMES = EMBODIMENT.channel_names
ROWS = np.tile(np.arange(8.0)[:, None], len(NAMES))
PLAN = Plan("task", 100, 100, ROWS)


@pytest.fixture
def timeline():
    timeline = Timeline(EMBODIMENT)
    timeline.follow("task")
    return timeline


@given(st.sampled_from([10, 15, 29.97, 30, 50]), st.integers(0, 10**11))
def test_a_tick_starts_exactly_at_its_stamp(rate, index):
    grid = Grid(rate)
    assert grid.index(grid.stamp(index)) == index
    assert grid.index(grid.stamp(index) - 1) == index - 1


def test_rows_keep_their_steps_however_late_the_chunk_is(timeline):
    assert timeline.admits(PLAN, now=105)
    timeline.put(PLAN)
    assert [timeline.action(step)[0] for step in (105, 107)] == [5, 7]
    assert timeline.action(108) is None
    assert timeline.awaits() == 108


def test_a_plan_replaces_the_rows_from_its_start_on(timeline):
    timeline.put(PLAN)
    timeline.put(Plan("task", 104, 106, ROWS[:1], rests=True))
    assert [timeline.action(step)[0] for step in (104, 105, 106)] == [4, 5, 0]
    assert timeline.action(107) is timeline.awaits() is None


def test_a_reply_that_comes_after_a_later_one_or_after_a_reset_is_dropped(timeline):
    timeline.put(replace(PLAN, observed=104, start=104))
    assert not timeline.admits(PLAN, now=105)
    timeline.follow("next")
    assert not timeline.admits(replace(PLAN, observed=105, start=105), now=105)
    timeline.follow("")
    assert not timeline.admits(replace(PLAN, task=""), now=100)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"actions": np.vstack([ROWS, ROWS[0] + np.inf])}, "not finite"),
        ({"actions": ROWS[:0]}, "0 rows"),
        ({"actions": np.tile(ROWS, (40, 1))}, "320 rows"),
        ({"observed": 36_100, "start": 36_100}, "ahead"),
        ({"observed": 50, "start": 50}, "expired"),
    ],
)
def test_a_bad_plan_is_refused(timeline, change, reason):
    with pytest.raises(AbotError, match=reason):
        timeline.admits(replace(PLAN, **change), now=100)


def test_after_a_stop_only_a_new_task_is_followed(timeline):
    timeline.put(PLAN)
    timeline.fail("Why.")
    assert timeline.action(101) is None
    assert not timeline.admits(replace(PLAN, observed=101, start=101), now=101)
    timeline.follow("next")
    assert timeline.admits(replace(PLAN, task="next"), now=101)


@pytest.mark.parametrize(("names", "values"), [(NAMES[::-1], ROWS), (NAMES, ROWS.ravel()[1:])])
def test_a_chunk_for_other_channels_is_refused(names, values):
    with pytest.raises(AbotError, match="whole rows of the channels"):
        read_plan(Message(channels=names, actions=values.ravel()), Grid(10), NAMES)
