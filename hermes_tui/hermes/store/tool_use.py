"""Queries on the tools that conversations were offered, and those that they called."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

from ...engine.conversation.messages import read_tool_calls
from ...engine.prompt.usage import StoredCall
from ...engine.values import json_value
from ...engine.yielding import yield_to_ui
from .connection import Store
from .messages import newest_row_id
from .values import as_float, as_text

PAGE_IDS = 4000
MOST_ROWS = 120_000
"""Keeps the count quick in any store. The period that it reports shrinks instead."""


@dataclass(frozen=True)
class RecentCalls:
    """The tool calls of a period, and how many conversations it covers."""

    calls: list[StoredCall]
    since: float
    until: float
    conversations: int


def recent_calls(store: Store, days: int) -> RecentCalls | None:
    """The tool calls of the last `days`, copies included.

    The period ends at the newest message, so time away from Hermes makes nothing look unused.
    """
    root_of: dict[str, str] = {}
    calls, last_used, oldest, newest = [], dict[str, float](), float("inf"), 0.0
    for page in _assistant_pages(store):
        times = [as_float(row[1]) or 0.0 for row in page]
        root_of |= _first_ancestors(store, {row[0] for row in page} - root_of.keys())
        newest = max([newest, *times])
        for (session_id, _, stored), time in zip(page, times, strict=True):
            yield_to_ui()
            root = root_of[session_id]
            last_used[root], oldest = max(time, last_used.get(root, 0.0)), min(oldest, time)
            calls += [StoredCall(root, call, time) for call in read_tool_calls(json_value(stored))]
        if times and max(times) < newest - days * 86400:
            break
    since = max(oldest, newest - days * 86400)
    return RecentCalls(calls, since, newest, sum(time >= since for time in last_used.values())) if last_used else None


def _assistant_pages(store: Store) -> Iterator[list[Any]]:
    """Pages of assistant rows, newest first.

    The role is stored before the content, so long tool results are never read.
    """
    sql = "SELECT session_id, timestamp, tool_calls FROM messages WHERE id > ? AND id <= ? AND role = 'assistant'"
    top = newest_row_id(store)
    for _ in range(MOST_ROWS // PAGE_IDS):
        with store.read() as reader:
            page = reader.rows(sql, [top - PAGE_IDS, top])
            below = reader.rows("SELECT max(id) FROM messages WHERE id <= ?", [top - PAGE_IDS])
        yield page
        if not below or (top := below[0][0]) is None:
            return


def _first_ancestors(store: Store, session_ids: Collection[str]) -> dict[str, str]:
    found = {}
    with store.read() as reader:
        for session_id in session_ids:
            line = [session_id]
            while parents := reader.rows("SELECT parent_session_id FROM sessions WHERE id = ?", line[-1:]):
                if parents[0][0] is None or parents[0][0] in line:
                    break
                line.append(parents[0][0])
            found[session_id] = line[-1]
    return found


def stored_tools(store: Store, session_id: str) -> list[Any]:
    """A session's tools. Newer stores keep their schemas, or just their names. Older ones keep neither."""
    with store.read() as reader:
        if "tool_names" not in reader.columns("sessions"):
            return []
        rows = reader.rows("SELECT tool_names FROM sessions WHERE id = ?", [session_id])
        stored = as_text(rows[0][0]) if rows else None
        if stored and reader.columns("system_prompts"):
            rows = reader.rows("SELECT prompt FROM system_prompts WHERE hash = ?", [stored])
            stored = as_text(rows[0][0]) if rows else stored
    value = json_value(stored)
    tools = value.get("tools") if isinstance(value, dict) else value
    return tools if isinstance(tools, list) else []
