"""Queries on the sessions table."""

import sqlite3
from collections.abc import Sequence
from functools import partial

from ...engine.conversation.sessions import Session, lineage, with_origin
from ...engine.errors import WorkbenchError
from ...engine.values import json_object
from .connection import Store, StoreReader
from .values import as_float, as_int, as_text

_COLUMNS = (
    *("id", "source", "model", "model_config", "title", "cwd", "parent_session_id", "started_at", "ended_at"),
    *("end_reason", "billing_provider", "billing_base_url", "estimated_cost_usd", "actual_cost_usd", "cost_status"),
    *("api_call_count", "input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens", "rewind_count"),
)


def select_sessions(reader: StoreReader, clause: str, parameters: Sequence[object] = ()) -> list[Session]:
    """The sessions that a query selects. `clause` is the SQL after FROM, in which the session is `s`."""
    columns = reader.select_list("sessions", _COLUMNS, "s")
    parent = "(SELECT {0} FROM sessions p WHERE p.id = s.parent_session_id) AS parent_{0}"
    parent_columns = ", ".join(parent.format(name) for name in ("end_reason", "ended_at", "source"))
    rows = reader.rows(f"SELECT {columns}, {parent_columns} FROM sessions s {clause}", parameters)
    return [_session(row) for row in rows]


def newest_sessions(store: Store, limit: int, offset: int = 0) -> list[Session]:
    with store.read() as reader:
        return select_sessions(reader, "ORDER BY s.started_at DESC LIMIT ? OFFSET ?", [limit, offset])


def newest_of_each_source(store: Store, limit: int) -> list[Session]:
    """Up to `limit` sessions of each source, newest first, so that a busy cron job does not crowd out the chats."""
    newest = "WHERE s.source IS ? ORDER BY s.started_at DESC LIMIT ?"
    with store.read() as reader:
        sources = reader.rows("SELECT DISTINCT source FROM sessions")
        found = [each for row in sources for each in select_sessions(reader, newest, [row[0], limit])]
    return sorted(found, key=lambda session: session.started_at, reverse=True)


def sessions_around(store: Store, platform: str, time: float, *, later: bool) -> list[Session]:
    """A platform's sessions that started just after a time, or else just before it, the nearest first."""
    nearest = "s.started_at > ? ORDER BY s.started_at" if later else "s.started_at <= ? ORDER BY s.started_at DESC"
    with store.read() as reader:
        return select_sessions(reader, f"WHERE s.source = ? AND {nearest} LIMIT 50", [platform, time])


def session_count(store: Store) -> int:
    with store.read() as reader:
        rows = reader.rows("SELECT count(*) FROM sessions")
    return int(rows[0][0]) if rows else 0


def session_by_id(store: Store, session_id: str) -> Session | None:
    with store.read() as reader:
        return next(iter(select_sessions(reader, "WHERE s.id = ?", [session_id])), None)


def find_session(store: Store, name: str) -> Session:
    """The session that a user means by an id, a title or the start of an id."""
    if exact := session_by_id(store, name):
        return exact
    with store.read() as reader:
        found = select_sessions(reader, "WHERE s.title = ?", [name]) or select_sessions(
            reader, "WHERE s.id > ? AND s.id < ? LIMIT 4", [name, name + "\U0010ffff"]
        )
    if len(found) == 1:
        return found[0]
    if found:
        raise WorkbenchError(f"{name!r} fits several conversations: {', '.join(s.id for s in found)}.", "Give one id.")
    raise WorkbenchError(f"There is no conversation {name!r}.", "`hermes sessions list` shows their ids.")


def children_of(store: Store, session_id: str) -> list[Session]:
    with store.read() as reader:
        return select_sessions(reader, "WHERE s.parent_session_id = ? ORDER BY s.started_at", [session_id])


def lineage_of(store: Store, session: Session) -> list[Session]:
    """The sessions that rotation has joined into one conversation, oldest first."""
    return lineage(session, partial(session_by_id, store), partial(children_of, store))


def system_prompt_of(store: Store, session_id: str) -> str | None:
    """A session's system prompt. Hermes keeps only the latest one."""
    with store.read() as reader:
        rows = reader.rows(f"SELECT {prompt_column(reader)} FROM sessions s WHERE s.id = ?", [session_id])
    return as_text(rows[0][0]) if rows else None


def prompt_column(reader: StoreReader) -> str:
    """The SQL for the system prompt of session `s`. Newer stores keep it in a table of its own."""
    if "system_prompt_hash" in reader.columns("sessions") and reader.columns("system_prompts"):
        return "coalesce(s.system_prompt, (SELECT prompt FROM system_prompts WHERE hash = s.system_prompt_hash))"
    return "s.system_prompt"


def _session(row: sqlite3.Row) -> Session:
    estimate = None if row["cost_status"] in {None, "unknown"} else as_float(row["estimated_cost_usd"])
    session = Session(
        id=as_text(row["id"]) or "",
        platform=as_text(row["source"]) or "",
        model=as_text(row["model"]) or "",
        title=as_text(row["title"]),
        cwd=as_text(row["cwd"]),
        parent_id=as_text(row["parent_session_id"]),
        started_at=as_float(row["started_at"]) or 0.0,
        ended_at=as_float(row["ended_at"]),
        end_reason=as_text(row["end_reason"]),
        provider=as_text(row["billing_provider"]),
        base_url=as_text(row["billing_base_url"]),
        cost_usd=as_float(row["actual_cost_usd"]) or estimate,
        api_calls=as_int(row["api_call_count"]),
        input_tokens=as_int(row["input_tokens"]),
        output_tokens=as_int(row["output_tokens"]),
        cache_read_tokens=as_int(row["cache_read_tokens"]),
        cache_write_tokens=as_int(row["cache_write_tokens"]),
        model_config=json_object(row["model_config"]),
        rewinds=as_int(row["rewind_count"]),
    )
    if session.parent_id is None:
        return session
    platform, ended_at = as_text(row["parent_source"]) or "", as_float(row["parent_ended_at"])
    parent = Session(session.parent_id, platform, ended_at=ended_at, end_reason=as_text(row["parent_end_reason"]))
    return with_origin(session, parent)
