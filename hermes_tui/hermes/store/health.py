"""Measures state.db in short visits, however large it is."""

import shutil
from itertools import pairwise
from typing import Any

from ...engine.conversation.sessions import Session
from ...engine.doctor.store import StoreFacts
from ...engine.values import json_object
from .connection import Store, StoreReader, schema_version
from .sessions import select_sessions
from .values import as_text

MEASURED_UP_TO = 40_000_000
"""Measuring the index exactly reads every page of it, so in a larger store it is estimated."""
SESSIONS_PER_VISIT = 500
_SAMPLES = 200
_SEGMENT_SHIFT, _PAGE_BITS = 37, 31
_FTS_PAGE_BYTES = 4096


def store_facts(store: Store) -> StoreFacts:
    with store.read() as reader:
        page, free = (reader.rows(f"PRAGMA {name}")[0][0] for name in ("page_size", "freelist_count"))
        tables = [row[0] for row in reader.rows("SELECT name FROM sqlite_master WHERE rootpage > 0")]
        can_measure = bool(reader.columns("dbstat"))
    index_tables = [name for name in tables if name.startswith("messages_fts") and name.isidentifier()]
    main, wal = (stamp.size if stamp else 0 for stamp in store.stamp())
    sessions, messages = count_rows(store)
    exact = can_measure and main + wal <= MEASURED_UP_TO
    index = sum(_measured(store, name) if exact else _estimated(store, name, messages) for name in index_tables)
    disk_free = shutil.disk_usage(store.wal_path.parent).free
    return StoreFacts(main, wal, page * free, index, not exact, schema_version(store), sessions, messages, disk_free)


def count_rows(store: Store) -> tuple[int, int]:
    """Counts sessions and messages. Ranges of session ids let SQLite count a page at a time from its index."""
    with store.read() as reader:
        ids = [row[0] for row in reader.rows("SELECT id FROM sessions WHERE id IS NOT NULL ORDER BY id")]
    messages = 0
    # Every blob sorts after every text.
    for low, high in pairwise(["", *ids[SESSIONS_PER_VISIT::SESSIONS_PER_VISIT], b""]):
        with store.read() as reader:
            rows = reader.rows("SELECT count(*) FROM messages WHERE session_id >= ? AND session_id < ?", [low, high])
        messages += rows[0][0] if rows else 0
    return len(ids), messages


def last_written_sessions(store: Store) -> list[Session]:
    """The sessions of the newest rows, the latest first."""
    rows = "SELECT id, session_id FROM messages ORDER BY id DESC LIMIT 2000"
    newest = f"SELECT session_id, max(id) AS newest FROM ({rows}) GROUP BY session_id"
    with store.read() as reader:
        return select_sessions(reader, f"JOIN ({newest}) m ON m.session_id = s.id ORDER BY m.newest DESC")


def stored_goals(store: Store) -> dict[str, dict[str, Any]]:
    """Each goal's stored state, by session id."""
    with store.read() as reader:
        query = "SELECT key, value FROM state_meta WHERE key > 'goal:' AND key < 'goal;' ORDER BY key DESC LIMIT 2000"
        rows = reader.rows(query) if reader.columns("state_meta") else []
    return {(as_text(key) or "").removeprefix("goal:"): json_object(value) for key, value in rows}


def _measured(store: Store, table: str) -> int:
    with store.read() as reader:
        return int(reader.rows("SELECT coalesce(sum(pgsize), 0) FROM dbstat WHERE name = ?", [table])[0][0])


def _estimated(store: Store, table: str, messages: int) -> int:
    """Estimates the bytes of an FTS5 data or content table. The other tables are small beside these two."""
    with store.read() as reader:
        if table.endswith("_data"):
            return _leaf_pages(reader, table) * _FTS_PAGE_BYTES
        return int(_mean_row_bytes(reader, table) * messages) if table.endswith("_content") else 0


def _leaf_pages(reader: StoreReader, table: str) -> int:
    """Counts an FTS5 table's leaf pages.

    A leaf's id is its segment and its page number, so the ends of each segment give its length.
    """
    pages, segment = 0, 1
    while first := reader.rows(f"SELECT min(id) FROM {table} WHERE id >= ?", [segment << _SEGMENT_SHIFT])[0][0]:
        segment = first >> _SEGMENT_SHIFT
        beyond = (segment << _SEGMENT_SHIFT) + (1 << _PAGE_BITS)
        pages += max(0, reader.rows(f"SELECT max(id) FROM {table} WHERE id < ?", [beyond])[0][0] - first + 1)
        segment += 1
    return pages


def _mean_row_bytes(reader: StoreReader, table: str) -> float:
    low, high = reader.rows(f"SELECT (SELECT min(id) FROM {table}), (SELECT max(id) FROM {table})")[0]
    columns = [name for name in reader.columns(table) if name != "id" and name.isidentifier()]
    if low is None or not columns:
        return 0
    size = " + ".join(f"coalesce(length(CAST({name} AS BLOB)), 0)" for name in columns)
    starts = (low + (high - low) * sample // _SAMPLES for sample in range(_SAMPLES))
    sizes = [
        row[0] for start in starts for row in reader.rows(f"SELECT {size} FROM {table} WHERE id >= ? LIMIT 5", [start])
    ]
    return float(sum(sizes) / len(sizes))
