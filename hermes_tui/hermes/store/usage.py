"""Queries on what each session used: the session_model_usage table, and the counters of the sessions table."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from ...engine.conversation.sessions import Session
from ...engine.cost.usage import MAIN, TokenUse, UsageRow, reconciled
from .activity import last_written
from .connection import Store, StoreReader
from .sessions import select_sessions
from .values import as_float, as_int, as_text

_TABLE = "session_model_usage"
_AMOUNTS = (
    *("model", "billing_provider", "api_call_count", "estimated_cost_usd", "actual_cost_usd"),
    *("input_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens"),
)
_PAGE_IDS, _PAGE_SESSIONS, _RATE_ROWS = 500, 5000, 60


def usage_of(store: Store, session_ids: Iterable[str]) -> dict[str, list[UsageRow]]:
    """Each session's usage. A session that is not stored is left out."""
    found = {}
    for page, marks in _pages(session_ids):
        rows = defaultdict[str, list[sqlite3.Row]](list)
        with store.read() as reader:
            columns = reader.select_list("sessions", (*_AMOUNTS, "id", "started_at"))
            sessions = reader.rows(f"SELECT {columns} FROM sessions WHERE id IN ({marks})", page)
            for row in _usage_rows(reader, f"session_id IN ({marks})", page):
                rows[row["session_id"]].append(row)
            ends = {s["id"]: last_written(reader, s["id"]) for s in sessions if not rows[s["id"]]}
        for session in sessions:
            name, start = as_text(session["id"]) or "", as_float(session["started_at"]) or 0.0
            own = [_usage(row, start) for row in rows[name]]
            end = ends.get(name) or max((row.last for row in own), default=start)
            found[name] = reconciled(own, _amounts(session, name, MAIN, start, max(start, end)))
    return found


def sessions_used_since(store: Store, since: float) -> list[Session]:
    """The sessions that began after a time, and the older ones that were still used after it."""
    ids: list[str] = []
    last = 0
    while True:
        with store.read() as reader:
            used = "EXISTS (SELECT 1 FROM messages WHERE session_id = s.id AND timestamp >= ?1)"
            rows = reader.rows(
                f"SELECT rowid, id, started_at >= ?1 OR {used} FROM sessions s WHERE rowid > ?2 ORDER BY 1 LIMIT ?3",
                [since, last, _PAGE_SESSIONS],
            )
        ids += (row[1] for row in rows if row[2])
        if len(rows) < _PAGE_SESSIONS:
            break
        last = rows[-1][0]
    with store.read() as reader:
        ids += (row["session_id"] for row in _usage_rows(reader, "last_seen >= ?", [since], ["session_id"]))
    sessions = []
    for page, marks in _pages(ids):
        with store.read() as reader:
            sessions += select_sessions(reader, f"WHERE s.id IN ({marks})", page)
    return sessions


def priced_usage(store: Store, model: str) -> list[UsageRow]:
    """A model's newest totals that have a price."""
    newest = f"model = ? AND estimated_cost_usd > 0 ORDER BY rowid DESC LIMIT {_RATE_ROWS}"
    with store.read() as reader:
        if rows := _usage_rows(reader, newest, [model]):
            return [_usage(row, 0) for row in rows]
        if "estimated_cost_usd" in reader.columns("sessions"):
            rows = reader.rows(
                f"SELECT {reader.select_list('sessions', _AMOUNTS)} FROM sessions WHERE {newest}", [model]
            )
    return [_amounts(row, "", MAIN, 0, 0) for row in rows]


def _pages(ids: Iterable[str]) -> Iterator[tuple[list[str], str]]:
    """The ids a page at a time, each page with its placeholders."""
    distinct = list(dict.fromkeys(ids))
    for start in range(0, len(distinct), _PAGE_IDS):
        page = distinct[start : start + _PAGE_IDS]
        yield page, ",".join("?" * len(page))


def _usage_rows(
    reader: StoreReader,
    condition: str,
    parameters: Sequence[object],
    columns: Sequence[str] = (*_AMOUNTS, "session_id", "task", "first_seen", "last_seen"),
) -> list[sqlite3.Row]:
    if not {"session_id", "model", "estimated_cost_usd", "last_seen"} <= reader.columns(_TABLE):
        return []
    return reader.rows(f"SELECT {reader.select_list(_TABLE, columns)} FROM {_TABLE} WHERE {condition}", parameters)


def _usage(row: sqlite3.Row, started_at: float) -> UsageRow:
    first = as_float(row["first_seen"]) or started_at
    last = max(first, as_float(row["last_seen"]) or first)
    return _amounts(row, as_text(row["session_id"]) or "", as_text(row["task"]) or MAIN, first, last)


def _amounts(row: sqlite3.Row, session_id: str, task: str, first: float, last: float) -> UsageRow:
    model, provider, calls, estimated, actual, *tokens = row[: len(_AMOUNTS)]
    # The estimate comes first, since it is what `hermes insights` shows.
    usd = max(as_float(estimated) or as_float(actual) or 0, 0) or None
    use = TokenUse(*[max(as_int(count), 0) for count in tokens])
    return UsageRow(
        session_id, as_text(model) or "unknown", task, as_int(calls), use, usd, first, last, as_text(provider) or ""
    )
