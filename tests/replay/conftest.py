from collections import deque
from itertools import count

import pytest
from stand_ins.recordings import write_bag
from stand_ins.runs import Hashing

from abot_policy.replay.opening import open_replay
from abot_policy.replay.summary import summarise


@pytest.fixture(scope="session")
def replay(tmp_path_factory):
    """Replays a log or a bag, and gives the finished replay and its summary."""
    folder, numbers = tmp_path_factory.mktemp("bags"), count()

    def run(bag, checkpoints=("",), load=Hashing, **options):
        bag = write_bag(folder / str(next(numbers)), bag) if isinstance(bag, list) else bag
        with open_replay(bag, checkpoints, load=load, **options) as running:
            deque(running.run(), maxlen=0)
        return running, summarise(running)

    return run
