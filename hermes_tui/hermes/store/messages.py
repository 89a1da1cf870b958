"""Queries on the messages table."""

import sqlite3
from collections.abc import Sequence
from typing import Any

from ...engine.conversation.messages import Message, flatten_content, read_tool_calls, read_uids
from ...engine.values import json_value
from .connection import Store, StoreReader
from .values import as_float, as_text

PAGE_ROWS = 400
_JSON_PREFIX = "\x00json:"
_COLUMNS = (
    *("id", "session_id", "role", "content", "api_content", "tool_calls", "tool_call_id", "tool_name"),
    *("timestamp", "active", "compacted", "message_uid", "absorbed_message_uids", "_compressed_summary"),
)
# Reasoning is never shown by us, but Hermes charges it to the tail's budget.
_HERMES_TEXT = ("role", "tool_call_id", "tool_name", "api_content", "reasoning", "reasoning_content", "display_kind")
_HERMES_JSON = ("tool_calls", "reasoning_details", "codex_reasoning_items", "codex_message_items", "display_metadata")


def select_messages(reader: StoreReader, clause: str, parameters: Sequence[object] = ()) -> list[Message]:
    """The messages that a query selects, without bookkeeping rows.

    `clause` is the SQL after FROM, in which the message is `m`.
    """
    return [_message(row, {}) for row in _select(reader, clause, parameters)]


def _select(reader: StoreReader, clause: str, parameters: Sequence[object]) -> list[sqlite3.Row]:
    columns = reader.select_list("messages", _COLUMNS, "m", needed=("id", "session_id", "role", "content"))
    rows = reader.rows(f"SELECT {columns} FROM messages m {clause}", parameters)
    return [row for row in rows if row["role"] != "session_meta"]


def messages_by_id(store: Store, row_ids: Sequence[int]) -> list[Message]:
    """These rows' messages, oldest first, read a page at a time."""
    ordered, messages = sorted(row_ids), list[Message]()
    texts: dict[str, str] = {}
    for start in range(0, len(ordered), PAGE_ROWS):
        page = ordered[start : start + PAGE_ROWS]
        with store.read() as reader:
            rows = _select(reader, f"WHERE m.id IN ({','.join('?' * len(page))}) ORDER BY m.id", page)
        messages += (_message(row, texts) for row in rows)
    return messages


def messages_of(store: Store, session_id: str, *, live_only: bool = False, after_row: int = 0) -> list[Message]:
    return messages_by_id(store, row_ids_of(store, session_id, live_only=live_only, after_row=after_row))


def row_ids_of(store: Store, session_id: str, *, live_only: bool = False, after_row: int = 0) -> list[int]:
    """A session's row ids, in order. Timestamps cannot order rows, since a copy may keep its original's."""
    with store.read() as reader:
        live = "AND active IS NOT 0" if live_only and "active" in reader.columns("messages") else ""
        # The + keeps SQLite on the session index; a range of ids would walk every later row.
        rows = reader.rows(f"SELECT id FROM messages WHERE session_id = ? AND +id > ? {live}", [session_id, after_row])
    return sorted(row[0] for row in rows)


def first_message(store: Store, session_id: str) -> str:
    with store.read() as reader:
        found = select_messages(reader, "WHERE m.session_id = ? AND role = 'user' ORDER BY +m.id LIMIT 1", [session_id])
    return found[0].sent_text if found else ""


def newest_row_id(store: Store) -> int:
    with store.read() as reader:
        rows = reader.rows("SELECT max(id) FROM messages")
    return int(rows[0][0] or 0) if rows else 0


def decode_content(stored: object) -> tuple[str, int]:
    """The text of a stored content value, and how many images it holds."""
    text = as_text(stored) or ""
    if text.startswith(_JSON_PREFIX) and (parts := json_value(text[len(_JSON_PREFIX) :])) is not None:
        return flatten_content(parts)
    return text, 0


def _message(row: sqlite3.Row, texts: dict[str, str]) -> Message:
    """A row as a message.

    Copies share one string through `texts`, since a micro pass stores the whole context again every turn.
    """
    text, images = decode_content(row["content"])
    text = texts.setdefault(text, text)
    return Message(
        role=as_text(row["role"]) or "",
        text=text,
        images=images,
        api_text=decode_content(row["api_content"])[0] or None,
        tool_calls=read_tool_calls(json_value(row["tool_calls"])),
        tool_call_id=as_text(row["tool_call_id"]),
        tool_name=as_text(row["tool_name"]),
        row_id=row["id"],
        session_id=as_text(row["session_id"]),
        time=as_float(row["timestamp"]),
        active=row["active"] != 0,
        compacted=bool(row["compacted"]),
        uid=as_text(row["message_uid"]),
        absorbed=read_uids(row["absorbed_message_uids"]),
        is_summary=None if row["_compressed_summary"] is None else bool(row["_compressed_summary"]),
    )


def stored_context(store: Store, row_ids: Sequence[int]) -> dict[int, dict[str, Any]]:
    """These rows by id, in the shape in which Hermes holds them, for its own compressor to measure."""
    found: dict[int, dict[str, Any]] = {}
    for start in range(0, len(row_ids), PAGE_ROWS):
        page = row_ids[start : start + PAGE_ROWS]
        with store.read() as reader:
            columns = reader.select_list("messages", ("id", "content", *_HERMES_TEXT, *_HERMES_JSON))
            rows = reader.rows(f"SELECT {columns} FROM messages WHERE id IN ({','.join('?' * len(page))})", page)
        found |= {row["id"]: _hermes_message(row) for row in rows}
    return found


def _hermes_message(row: sqlite3.Row) -> dict[str, Any]:
    fields = {name: as_text(row[name]) for name in _HERMES_TEXT} | {
        name: json_value(row[name]) for name in _HERMES_JSON
    }
    text = as_text(row["content"]) or ""
    parts = json_value(text.removeprefix(_JSON_PREFIX)) if text.startswith(_JSON_PREFIX) else None
    return {"content": parts or text, **{name: value for name, value in fields.items() if value}}
