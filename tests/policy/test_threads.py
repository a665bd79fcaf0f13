"""What runs on which thread of policy_node."""

from queue import SimpleQueue
from threading import Event, current_thread
from types import SimpleNamespace

import pytest

from abot_core.errors import AbotError
from abot_core.policy import Timing
from abot_core.robot import load_robot
from abot_policy.dreamer import Dreamer
from abot_policy.planner import Planner


def test_the_policy_is_loaded_on_the_thread_that_runs_it():
    parts = {"embodiment": load_robot("sim_arm").embodiment, "timing": Timing(8, 4, 2, 4)}
    planner = Planner(lambda: SimpleNamespace(thread=current_thread().name, **parts), print, int)
    planner.close()
    assert planner.policy.thread == "planner"


def test_a_failed_load_reaches_the_caller():
    def load():
        raise AbotError("No checkpoint.")

    with pytest.raises(AbotError, match="No checkpoint"):
        Planner(load, print, int)


def test_only_the_newest_dream_waits_and_a_failure_is_a_warning():
    events, go = SimpleQueue(), Event()

    def slow():
        events.put("started")
        go.wait(60)
        raise AbotError("It is gone.")

    dreamer = Dreamer(events.put)
    dreamer.offer(slow)
    assert events.get(timeout=60) == "started"
    for number in range(3):
        dreamer.offer(lambda number=number: events.put(number))
    go.set()
    assert "It is gone" in events.get(timeout=60)
    assert events.get(timeout=60) == 2
    dreamer.close()
    assert events.empty()
