import resource
import shutil
from types import SimpleNamespace

import pytest
from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_typestore

from abot_core.bags.reader import Bag
from abot_core.bags.writer import RESERVE, BagWriter
from abot_core.errors import AbotError

TYPES, STRING = get_typestore(Stores.ROS2_JAZZY), "std_msgs/msg/String"


def started(path, **options):
    writer = BagWriter(path, **options)
    writer.add("/text", STRING, TYPES, latched=True)
    say(writer, 1, "first")
    writer.flush()
    return writer


def say(writer, time, text):
    writer.write("/text", time, TYPES.serialize_cdr(TYPES.types[STRING](text), STRING))


def texts(path):
    with Bag(path) as bag:
        return [message.data for _, _, message in bag.messages(["/text"])]


@pytest.mark.parametrize("compress", [False, True])
def test_what_is_flushed_can_be_read_and_a_closed_bag_is_standard(tmp_path, compress):
    writer = started(tmp_path, compress=compress)
    say(writer, 2, "second")
    assert texts(tmp_path) == ["first"]
    writer.close()
    with AnyReader([tmp_path]) as reader:
        assert [time for _, time, _ in reader.messages()] == [1, 2]
        (qos,) = reader.connections[0].ext.offered_qos_profiles
        assert qos.durability.name == "TRANSIENT_LOCAL"


def test_a_recording_is_never_overwritten(tmp_path):
    writer = started(tmp_path)
    for path in (tmp_path, next(tmp_path.iterdir())):
        with pytest.raises(AbotError, match="not an empty folder"):
            BagWriter(path)
    writer.close()
    assert texts(tmp_path) == ["first"]


def test_a_nearly_full_disk_ends_the_bag_whole_and_starts_no_other(tmp_path, monkeypatch):
    writer = started(tmp_path / "a")
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=RESERVE - 1))
    for attempt in (writer.flush, lambda: BagWriter(tmp_path / "b")):
        with pytest.raises(AbotError, match="is full"):
            attempt()
    writer.close()
    assert [path.parent.name for path in tmp_path.glob("*/metadata.yaml")] == ["a"]


def test_a_write_that_fails_halfway_spares_what_came_before(tmp_path):
    writer, limits = started(tmp_path), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2**20, limits[1]))
    try:
        with pytest.raises(AbotError, match=r"Cannot write .* File too large"):
            say(writer, 2, "x" * 2**21)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    writer.close()
    assert texts(tmp_path) == ["first"]


def test_a_deleted_bag_is_noticed(tmp_path):
    writer = started(tmp_path / "bag")
    shutil.rmtree(tmp_path / "bag")
    for attempt in (writer.flush, writer.close):
        with pytest.raises(AbotError, match=r"deleted|No such file"):
            attempt()
