import sqlite3
from contextlib import closing

import psutil
import pytest

from hermes_tui.engine.errors import BusyError, WorkbenchError
from hermes_tui.hermes.store import connection
from hermes_tui.hermes.store.connection import Store
from hermes_tui.hermes.store.messages import PAGE_ROWS, messages_of, newest_row_id
from hermes_tui.hermes.store.sessions import find_session, newest_sessions
from tests.support.builders import HomeBuilder

every_journal = pytest.mark.parametrize("journal", ["wal", "delete"])


def built(folder, journal="wal", **options):
    home = HomeBuilder(folder, journal=journal)
    return home.chat("Billing").turn("Hello"), home.workbench(**options).store


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.glob("state.db*")}


@pytest.mark.parametrize("exists", [False, True])
def test_a_missing_or_empty_store_has_no_conversations(tmp_path, exists):
    if exists:
        (tmp_path / "state.db").touch()
    store, before = Store(tmp_path / "state.db"), contents(tmp_path)
    assert (newest_sessions(store, 5), newest_row_id(store)) == ([], 0)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("damage", [lambda data: data[:5000], lambda data: bytes(len(data))], ids=["cut", "zeroed"])
def test_a_damaged_store_is_named_and_left_alone(tmp_path, damage):
    _, store = built(tmp_path)
    store.path.write_bytes(damaged := damage(store.path.read_bytes()))
    with pytest.raises(WorkbenchError, match=r"state\.db is damaged"):
        newest_sessions(store, 5)
    assert store.path.read_bytes() == damaged


def test_an_unknown_layout_is_named(tmp_path):
    chat, store = built(tmp_path)
    chat.store.sql("ALTER TABLE sessions RENAME TO threads")
    with pytest.raises(WorkbenchError, match="unknown layout"):
        newest_sessions(store, 5)


def test_a_locked_store_is_busy_and_then_readable(tmp_path, monkeypatch):
    monkeypatch.setattr(connection, "BUSY_TIMEOUT_S", 0.01)
    _, store = built(tmp_path, "delete")
    with closing(sqlite3.connect(store.path)) as writer:
        writer.execute("BEGIN EXCLUSIVE")
        with pytest.raises(BusyError):
            newest_row_id(store)
    assert newest_row_id(store) == 2


def test_a_runaway_read_is_interrupted(tmp_path, monkeypatch):
    monkeypatch.setattr(connection, "LONGEST_READ_S", 0)
    with pytest.raises(BusyError), built(tmp_path)[1].read() as reader:
        reader.rows("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n")


@every_journal
def test_read_only_leaves_no_sidecars(tmp_path, journal):
    chat, store = built(tmp_path, journal, read_only=True)
    before = contents(tmp_path)
    assert len(messages_of(store, chat.id)) == 2
    assert contents(tmp_path) == before


@pytest.mark.parametrize("read_only", [False, True])
def test_rows_still_in_the_wal_are_seen(tmp_path, read_only):
    chat, store = built(tmp_path, read_only=read_only)
    with closing(sqlite3.connect(store.path)) as hermes:
        hermes.execute("SELECT * FROM sessions").fetchall()
        chat.turn("Again")
        assert store.wal_path.stat().st_size
        assert newest_row_id(store) == 4


@every_journal
def test_a_write_is_refused_and_no_connection_outlives_a_visit(tmp_path, journal):
    _, store = built(tmp_path, journal)
    with pytest.raises(WorkbenchError, match="readonly"), store.read() as reader:
        reader.rows("DELETE FROM messages")
    assert newest_row_id(store) == 2
    assert not [file for file in psutil.Process().open_files() if file.path.startswith(str(tmp_path))]


@every_journal
def test_the_stamp_moves_with_commits_and_not_with_visits(tmp_path, journal):
    chat, store = built(tmp_path, journal)
    before = store.stamp()
    newest_row_id(store)
    assert store.stamp() == before
    chat.turn("Again " * 5000)
    assert store.stamp() != before


def test_odd_folder_names_and_values_are_read(tmp_path):
    chat, store = built(tmp_path / "50% of #1?")
    chat.store.sql("UPDATE messages SET content = CAST(x'61ff62' AS TEXT), timestamp = 'noon' WHERE id = 1")
    first = messages_of(store, chat.id)[0]
    assert (first.text, first.time) == ("a\ufffdb", None)


def test_a_long_conversation_comes_whole_and_in_order(tmp_path):
    chat, store = built(tmp_path)
    chat.filler(PAGE_ROWS // 4 + 1, chars=5)
    assert [message.row_id for message in messages_of(store, chat.id)] == [row.id for row in chat.live]


def test_a_conversation_is_found_by_id_title_or_the_start_of_its_id(tmp_path):
    chat, store = built(tmp_path)
    chat.store.chat("Other")
    assert {find_session(store, name).id for name in (chat.id, "Billing", chat.id[:-3])} == {chat.id}
    for name, reason in ((chat.id[:4], "fits several"), ("%", "no conversation")):
        with pytest.raises(WorkbenchError, match=reason):
            find_session(store, name)
