"""What runs on which thread of policy_node."""

from queue import SimpleQueue
from threading import Event, current_thread

import pytest

from abot_core.errors import AbotError
from abot_policy.dreamer import Dreamer
from abot_policy.planner import Planner


def test_the_policy_is_loaded_on_the_thread_that_runs_it():
    planner = Planner(lambda: current_thread().name, print)
    planner.close()
    assert planner.policy == "planner"


def test_a_failed_load_reaches_the_caller():
    def load():
        raise AbotError("No checkpoint.")

    with pytest.raises(AbotError, match="No checkpoint"):
        Planner(load, print)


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
