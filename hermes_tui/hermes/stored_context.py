"""A conversation's rows in the shape in which Hermes holds them, for its own compressor to measure."""

import sqlite3
from collections.abc import Sequence
from typing import Any

from ..engine.values import json_value
from .store.connection import Store
from .store.messages import PAGE_ROWS
from .store.values import as_text

# Reasoning is never shown by us, but Hermes charges it to the tail's budget.
_TEXT = ("role", "tool_call_id", "tool_name", "api_content", "reasoning", "reasoning_content", "display_kind")
_JSON = ("tool_calls", "reasoning_details", "codex_reasoning_items", "codex_message_items", "display_metadata")
_JSON_PREFIX = "\x00json:"


def stored_context(store: Store, row_ids: Sequence[int]) -> dict[int, dict[str, Any]]:
    """These rows as Hermes' messages, by row id."""
    found: dict[int, dict[str, Any]] = {}
    for start in range(0, len(row_ids), PAGE_ROWS):
        page = row_ids[start : start + PAGE_ROWS]
        with store.read() as reader:
            columns = reader.select_list("messages", ("id", "content", *_TEXT, *_JSON))
            rows = reader.rows(f"SELECT {columns} FROM messages WHERE id IN ({','.join('?' * len(page))})", page)
        found |= {row["id"]: _message(row) for row in rows}
    return found


def _message(row: sqlite3.Row) -> dict[str, Any]:
    fields = {name: as_text(row[name]) for name in _TEXT} | {name: json_value(row[name]) for name in _JSON}
    text = as_text(row["content"]) or ""
    parts = json_value(text.removeprefix(_JSON_PREFIX)) if text.startswith(_JSON_PREFIX) else None
    return {"content": parts or text, **{name: value for name, value in fields.items() if value}}
