"""Which sessions have been written to lately, and how their messages end."""

import os
from collections.abc import Iterable, Mapping, Sequence

from ...engine.conversation.sessions import Session
from .connection import Store, StoreReader
from .sessions import select_sessions
from .values import as_float, as_int, as_text

_NEWEST_ROWS = 400
_NEWEST_SESSIONS = 30
_JUST_BEGUN = 3
_SEARCHED_SESSIONS = 5000
_MOST_IDS = 400


def recent_activity(
    store: Store, also: Iterable[str], after_row: int = 0, endings: Mapping[str, float | None] | None = None
) -> tuple[list[tuple[Session, float]], int]:
    """Sessions with the time of their newest row (0 without one), and the store's newest row id.

    From the start, that is the newest sessions and those of the newest rows. After a row, it is only those written or
    begun since, and those whose end is no longer as in `endings`: `/new` and `/resume` write no row.
    """
    with store.read() as reader:
        if not reader.columns("messages") and not reader.rows("SELECT 1 FROM sessions LIMIT 1"):
            return [], 0  # Hermes is still creating its tables
        rows = reader.rows(
            "SELECT id, session_id FROM messages WHERE id >= ? ORDER BY id DESC LIMIT ?", [after_row, _NEWEST_ROWS]
        )
        known, count = endings or {}, _JUST_BEGUN if after_row else _NEWEST_SESSIONS
        newest = reader.rows("SELECT id FROM sessions ORDER BY started_at DESC LIMIT ?", [count])
        ids = [*also, *(row[1] for row in rows), *(row[0] for row in newest if not after_row or row[0] not in known)]
        if known:
            ends = reader.rows(
                f"SELECT id, ended_at FROM sessions WHERE id IN ({','.join('?' * len(known))})", [*known]
            )
            ids += [row[0] for row in ends if as_float(row[1]) != known[row[0]]]
        ids = list(dict.fromkeys(ids))[:_MOST_IDS]
        sessions = select_sessions(reader, f"WHERE s.id IN ({','.join('?' * len(ids))})", ids)
        found = [(session, last_written(reader, session.id) or 0.0) for session in sessions]
    return found, rows[0][0] if rows else 0


def newest_ids(
    store: Store,
    *,
    platform: str | None = None,
    other_than: Sequence[str] = (),
    folder: str | None = None,
    still_open: bool = False,
) -> list[str]:
    """The newest sessions of a kind. With a `folder`, also the newest of those that name none, as after `/new`."""
    with store.read() as reader:
        tests, values = [f"source NOT IN ({','.join('?' * len(other_than))})"], [*other_than]
        if platform:
            tests, values = [*tests, "source = ?"], [*values, platform]
        tests += ["ended_at IS NULL"] * still_open
        oldest = f"SELECT started_at FROM sessions ORDER BY started_at DESC LIMIT 1 OFFSET {_SEARCHED_SESSIONS}"

        def newest(test: str, *more: str) -> list[str]:
            where = " AND ".join([f"started_at >= coalesce(({oldest}), 0)", *tests, test])
            sql = f"SELECT id FROM sessions WHERE {where} ORDER BY started_at DESC LIMIT {_NEWEST_SESSIONS}"
            return [row[0] for row in reader.rows(sql, [*values, *more])]

        if not (folder and "cwd" in reader.columns("sessions")):
            return newest("1")
        return newest("instr(cwd || ?, ?) = 1", os.sep, folder.rstrip(os.sep) + os.sep) + newest("cwd IS NULL")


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
