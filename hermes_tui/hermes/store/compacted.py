"""Finds the sessions that may have been compacted, using only Hermes' own indexes."""

from collections.abc import Collection
from dataclasses import dataclass

from .connection import Store, StoreReader
from .values import as_float, as_text

_PAGE_SESSIONS = 2000
_OPENING_ROWS = 300
"""Old releases save a rotation's rows one by one, so a child's first few are watched as they arrive."""


@dataclass(frozen=True, slots=True)
class Candidate:
    """A session that may have been compacted."""

    session_id: str
    title: str | None
    last_row: int
    """Roughly where its newest compaction lies in the store."""
    fingerprint: str
    """Changes whenever its compactions might."""


def compacted_sessions(store: Store) -> list[Candidate]:
    """Every candidate in the store, read a page of sessions at a time."""
    with store.read() as reader:
        rows = reader.rows("SELECT (SELECT min(rowid) FROM sessions), (SELECT max(rowid) FROM sessions)")
    first, last = rows[0] if rows and rows[0][0] is not None else (1, 0)
    found = []
    while first is not None and first <= last:
        with store.read() as reader:
            found += _candidates(reader, "s.rowid >= ? AND s.rowid < ?", [first, first + _PAGE_SESSIONS])
            [(first,)] = reader.rows("SELECT min(rowid) FROM sessions WHERE rowid >= ?", [first + _PAGE_SESSIONS])
    return found


def compacted_lately(store: Store) -> list[Candidate]:
    """The candidates among the sessions begun or written to last. It costs the same in a store of any size."""
    begun = "SELECT id FROM sessions ORDER BY rowid DESC LIMIT 300"
    written = "SELECT session_id FROM messages ORDER BY id DESC LIMIT 500"
    with store.read() as reader:
        return _candidates(reader, f"s.id IN (SELECT * FROM ({begun}) UNION SELECT * FROM ({written}))", [])


def compacted_among(store: Store, session_ids: Collection[str]) -> list[Candidate]:
    with store.read() as reader:
        return _candidates(reader, f"s.id IN ({','.join('?' * len(session_ids))})", [*session_ids])


def _candidates(reader: StoreReader, condition: str, parameters: list[object]) -> list[Candidate]:
    own = "FROM messages WHERE session_id = s.id"
    archived = f"{own} AND {'active = 0' if 'active' in reader.columns('messages') else '0'}"
    parent_ending = "(SELECT end_reason FROM sessions p WHERE p.id = s.parent_session_id)"
    rotated = f"(s.parent_session_id IS NOT NULL AND {parent_ending} IS 'compression')"
    rows = reader.rows(
        f"""SELECT s.id, {reader.select_list("sessions", ["title"], "s")}, s.parent_session_id,
                (SELECT count(*) {archived}), (SELECT max(+id) {archived}),
                CASE WHEN {rotated} THEN (SELECT min(+id) {own}) END,
                CASE WHEN {rotated} THEN (SELECT min(count(*), {_OPENING_ROWS}) {own}) END
            FROM sessions s
            WHERE {condition} AND (EXISTS (SELECT 1 {archived}) OR s.end_reason IS 'compression' OR {rotated})""",
        parameters,
    )
    return [Candidate(as_text(r[0]) or "", as_text(r[1]), r[4] or r[5] or 0, str(tuple(r)[2:])) for r in rows]


def summary_times(store: Store, session_ids: Collection[str]) -> list[float]:
    """When each session first and last paid for a summary. Hermes keeps no time for those between."""
    with store.read() as reader:
        if not {"task", "first_seen", "last_seen"} <= reader.columns("session_model_usage"):
            return []
        sql = "SELECT first_seen, last_seen FROM session_model_usage WHERE session_id = ? AND task = 'compression'"
        rows = [row for session_id in session_ids for row in reader.rows(sql, [session_id])]
    return [moment for row in rows for value in row if (moment := as_float(value))]
