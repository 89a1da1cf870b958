"""Which sessions have been written to lately, and how their messages end."""

from collections.abc import Iterable

from ...engine.conversation.sessions import Session
from .connection import Store, StoreReader
from .sessions import select_sessions
from .values import as_float, as_int, as_text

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
        found = [(session, last_written(reader, session.id) or 0.0) for session in sessions]
    return found, rows[0][0] if rows else 0


def count_messages(store: Store, session_ids: Iterable[str]) -> int:
    with store.read() as reader:
        sql = "SELECT count(*) FROM messages WHERE session_id = ?"
        return sum(row[0] for session_id in session_ids for row in reader.rows(sql, [session_id]))


def summary_spend(store: Store, session_ids: Iterable[str]) -> list[tuple[str, int, float | None, float]]:
    """Each model that summarized for these sessions, with its calls, their cost and the time of the last."""
    with store.read() as reader:
        if "task" not in reader.columns("session_model_usage"):
            return []
        names = ("model", "api_call_count", "actual_cost_usd", "estimated_cost_usd", "last_seen")
        columns = reader.select_list("session_model_usage", names, "u")
        sql = f"SELECT {columns} FROM session_model_usage u WHERE session_id = ? AND task = 'compression'"
        rows = [row for session_id in session_ids for row in reader.rows(sql, [session_id])]
    return [(as_text(r[0]) or "", as_int(r[1]), as_float(r[2]) or as_float(r[3]), as_float(r[4]) or 0.0) for r in rows]


def last_written(reader: StoreReader, session_id: str) -> float | None:
    return as_float(reader.rows("SELECT max(timestamp) FROM messages WHERE session_id = ?", [session_id])[0][0])


def last_row(store: Store, session_id: str) -> tuple[float, bool]:
    """The time of a session's last row (0 without one), and whether it is a reply that the model finished."""
    with store.read() as reader:
        columns = reader.select_list("messages", ("timestamp", "role", "finish_reason"), "m")
        sql = (
            f"SELECT {columns} FROM messages m WHERE session_id = ? AND role != 'session_meta' ORDER BY id DESC LIMIT 1"
        )
        for row in reader.rows(sql, [session_id]):
            return as_float(row["timestamp"]) or 0.0, row["role"] == "assistant" and row["finish_reason"] == "stop"
    return 0.0, False
