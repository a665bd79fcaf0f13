import shutil
import sqlite3
from collections import Counter
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from stand_ins import recordings as rec

from abot_core.bags.message_types import typestore
from abot_core.bags.reader import Bag
from abot_core.errors import AbotError

LOG = rec.sensors(1200)


def plain(log):
    return [(topic, t, bytes(rec.STORE.serialize_cdr(m, m.__msgtype__))) for topic, t, m in log]


def read(path):
    with Bag(path) as bag:
        found = plain(bag.messages(bag.topics))
        assert Counter({n: t.count for n, t in bag.topics.items()}) == Counter(m[0] for m in found)
        return found


@pytest.mark.parametrize(
    "kind",
    ["mcap none", "mcap storage", "mcap file", "mcap message", "sqlite3 none", "sqlite3 file"],
)
def test_every_kind_of_bag_gives_its_messages_with_or_without_metadata(tmp_path, kind):
    path = rec.write_bag(tmp_path / "bag", LOG, *kind.split()).rename(tmp_path / "odd ?#% name")
    assert read(path) == plain(LOG)
    (path / "metadata.yaml").unlink()
    assert read(path) == read(next(path.iterdir())) == plain(LOG)
    with Bag(path) as bag:
        assert (bag.start, bag.end, bag.finished) == (LOG[0][1], LOG[-1][1], True)


def test_split_files_go_by_number_and_none_may_be_missing(tmp_path):
    path = rec.write_humble(tmp_path / "bag", LOG, files=12)
    assert read(path) == plain(LOG)
    (path / "bag_3.db3").unlink()
    with pytest.raises(AbotError, match="lacks its file bag_3"):
        Bag(path)


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    """An MCAP file of several compressed chunks, with seven messages in each."""
    log = [rec.at(k, "/text", f"{k:<150000}") for k in range(30)]
    path = rec.write_bag(tmp_path_factory.mktemp("chunked") / "bag", log, "mcap", "storage")
    return next(path.glob("*.mcap"))


@settings(max_examples=30)
@given(st.floats(0, 0.98), st.booleans())
def test_an_mcap_file_cut_anywhere_gives_what_came_before(file, share, zeros):
    data, cut = file.read_bytes(), file.parent.parent / "cut.mcap"
    length = int(share * len(data))
    cut.write_bytes(data[:length] + bytes(4096 * zeros))
    with Bag(cut) as bag:
        found = [int(message.data) for _, _, message in bag.messages(bag.topics)]
        assert (bag.finished, sum(t.count for t in bag.topics.values())) == (False, len(found))
    assert found == [*range(len(found))]
    assert len(found) >= min(7 * (data[:length].count(b"zstd") - 1), 30)


def test_messages_that_were_written_out_of_order_come_in_log_order(tmp_path, monkeypatch):
    log = [rec.at(k * 7 % 30, "/text", f"{k:<150000}") for k in range(30)]
    monkeypatch.setattr(rec, "sorted", lambda entries, key: entries, raising=False)
    assert read(rec.write_bag(tmp_path / "bag", log)) == sorted(plain(log))


def test_a_killed_sqlite_recorder_keeps_what_is_in_its_journal(tmp_path):
    (live := tmp_path / "live").mkdir()
    with closing(sqlite3.connect(live / "bag_0.db3")) as database:
        database.execute("PRAGMA journal_mode = WAL")
        rec.fill_humble(database, LOG)
        killed = shutil.copytree(live, tmp_path / "killed")
    before = {file: file.read_bytes() for file in killed.iterdir()}
    assert read(killed) == plain(LOG)
    assert {file: file.read_bytes() for file in killed.iterdir()} == before


def test_a_sqlite_file_that_was_cut_short_gives_what_came_before(tmp_path):
    file = rec.write_humble(tmp_path / "bag", LOG) / "bag_0.db3"
    file.write_bytes(file.read_bytes()[: -3 * 4096])
    found = read(file)
    assert len(LOG) / 2 < len(found) < len(LOG)
    assert found == plain(LOG)[: len(found)]


@pytest.mark.parametrize("name", ["bag.mcap", "bag.db3", "bag.mcap.zstd"])
def test_another_kind_of_file_is_named(tmp_path, name):
    (tmp_path / name).write_bytes(b"not a bag" * 100)
    with pytest.raises(AbotError, match=f"{name} cannot be read"):
        Bag(tmp_path)


def test_topics_are_found_in_a_namespace_or_listed(tmp_path):
    names = "/left/abot/episode", "/left/odom", "/right/odom"
    with Bag(rec.write_bag(tmp_path / "bag", [rec.at(0, name, "") for name in names])) as bag:
        assert bag.find("abot/episode") == names[0]
        with pytest.raises(AbotError, match=f"no topic /odom. Its topics: {', '.join(names)}"):
            bag.find("/odom")
        with pytest.raises(AbotError, match="any of /left/odom, /right/odom"):
            bag.find("odom")
        with pytest.raises(AbotError, match="is std_msgs/msg/String, not nav_msgs/msg/Odometry"):
            bag.find("/left/odom", "nav_msgs/msg/Odometry")


def test_a_definition_may_be_idl():
    idl = "module my { module msg { struct Word { string data; }; }; };"
    store = typestore("my/msg/Word", f"{'=' * 80}\nIDL: my/msg/Word\n{idl}")
    assert store.deserialize_cdr(plain([rec.at(0, "", "hi")])[0][2], "my/msg/Word").data == "hi"
