"""What each session's requests really carried, which Hermes does not store: its tool schemas and its limits."""

import json
from dataclasses import dataclass
from typing import Any

from ..engine.values import digest, json_value
from .database import Ledger


@dataclass(frozen=True)
class Capture:
    """A session's engine and limits, as of its last request."""

    session_id: str
    time: float
    engine: str
    """Empty where another context engine than ours was in charge."""
    window_tokens: int | None
    trigger_tokens: int | None


def save_capture(ledger: Ledger, capture: Capture, tools: list[Any] | None) -> None:
    """Store a session's limits and tools. Conversations mostly have the same tools, so each set is stored once."""
    schemas = json.dumps(tools, default=str)
    with ledger.writing() as db:
        db.execute("INSERT OR IGNORE INTO tool_sets VALUES (?, ?)", [digest(schemas), schemas])
        limits = (capture.window_tokens, capture.trigger_tokens)
        db.execute(
            "INSERT OR REPLACE INTO captures VALUES (?, ?, ?, ?, ?, ?)",
            [capture.session_id, capture.time, digest(schemas), capture.engine, *limits],
        )


def read_capture(ledger: Ledger, session_id: str | None = None) -> Capture | None:
    """A session's capture or, without a session, the newest of all."""
    which, values = ("WHERE session_id = ?", [session_id]) if session_id else ("ORDER BY time DESC LIMIT 1", [])
    with ledger.reading() as db:
        query = f"SELECT session_id, time, engine, window_tokens, trigger_tokens FROM captures {which}"
        rows = db.execute(query, values).fetchall()
    return next(iter(ledger.decoded(rows, lambda row: Capture(*row))), None)


def captured_tools(ledger: Ledger, session_id: str) -> list[Any] | None:
    """A session's tool schemas as last sent, in the provider's own shape."""
    with ledger.reading() as db:
        query = "SELECT schemas FROM captures JOIN tool_sets ON digest = tool_set WHERE session_id = ?"
        rows = db.execute(query, [session_id]).fetchall()
    tools = json_value(rows[0][0]) if rows else None
    return tools if isinstance(tools, list) else None
