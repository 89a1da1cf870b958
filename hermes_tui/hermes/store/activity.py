"""Which sessions have been written to lately, and which rows are in context. Only indexes are read."""

from collections.abc import Iterable

from ...engine.sessions import Session
from .connection import Store
from .sessions import select_sessions
from .values import as_float

_NEWEST_ROWS = 400
_NEWEST_SESSIONS = 30
_MOST_IDS = 400


def recent_activity(store: Store, also: Iterable[str], after_row: int = 0) -> tuple[list[tuple[Session, float]], int]:
    """Sessions with the time of their newest row (0 without one), and the store's newest row id.

    From the start, that is the newest sessions and those of the newest rows. After a row, only those written since.
    """
    with store.read() as reader:
        if not reader.columns("messages") and not reader.rows("SELECT 1 FROM sessions LIMIT 1"):
            return [], 0  # Hermes is still creating its tables
        rows = reader.rows(
            "SELECT id, session_id FROM messages WHERE id >= ? ORDER BY id DESC LIMIT ?", [after_row, _NEWEST_ROWS]
        )
        ids = [*also, *(row[1] for row in rows)]
        if not after_row:
            newest = reader.rows("SELECT id FROM sessions ORDER BY started_at DESC LIMIT ?", [_NEWEST_SESSIONS])
            ids += [row[0] for row in newest]
        ids = list(dict.fromkeys(ids))[:_MOST_IDS]
        sessions = select_sessions(reader, f"WHERE s.id IN ({','.join('?' * len(ids))})", ids)
        latest = "SELECT max(timestamp) FROM messages WHERE session_id = ?"
        found = [(session, as_float(reader.rows(latest, [session.id])[0][0]) or 0.0) for session in sessions]
    return found, rows[0][0] if rows else 0


def live_row_ids(store: Store, session_id: str) -> list[int]:
    with store.read() as reader:
        live = "AND active IS NOT 0" if "active" in reader.columns("messages") else ""
        return sorted(
            row[0] for row in reader.rows(f"SELECT id FROM messages WHERE session_id = ? {live}", [session_id])
        )


def count_rows(store: Store, session_ids: Iterable[str]) -> int:
    with store.read() as reader:
        sql = "SELECT count(*) FROM messages WHERE session_id = ?"
        return sum(row[0] for session_id in session_ids for row in reader.rows(sql, [session_id]))
