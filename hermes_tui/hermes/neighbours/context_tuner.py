"""Reads the compactions that Context Tuner recorded in its own database."""

import sqlite3

from ...engine.conversation.attempts import Attempt
from ...engine.conversation.model import Status
from ...engine.tokens import Basis, Tokens
from ...engine.values import json_object
from ..home import Home
from ..store.connection import Store
from ..store.values import as_float, as_int, as_text

_TABLE = "compression_events"
_COLUMNS = (
    *("id", "created_at", "finalized_at", "old_session_id", "new_session_id", "original_count", "compressed_count"),
    *("summary", "status", "trigger_json", "threshold_tokens", "checkpoint_reason"),
)
# Early releases record only compactions that finished, and have no status.
_STATUSES = {None: Status.OK, "finalized": Status.OK, "failed": Status.FAILED, "aborted": Status.FAILED}


def tuner_store(home: Home) -> Store:
    return Store(home.path / "context_tuner" / "recovery.sqlite", read_only=True)


def tuner_attempts(home: Home) -> list[Attempt]:
    with tuner_store(home).read() as reader:
        rows = reader.rows(f"SELECT {reader.select_list(_TABLE, _COLUMNS)} FROM {_TABLE} ORDER BY id")
    return [_attempt(row) for row in rows]


def _attempt(row: sqlite3.Row) -> Attempt:
    status = _STATUSES.get(row["status"], Status.UNFINISHED)
    began, ended = as_float(row["created_at"]) or 0.0, as_float(row["finalized_at"])
    cause = json_object(row["trigger_json"])
    tokens, plan, reason = as_int(cause.get("current_tokens")), row["summary"], row["checkpoint_reason"]
    return Attempt(
        id=f"tuner-{row['id']}",
        session_id=as_text(row["old_session_id"]) or "",
        time=ended or began,
        status=status,
        source="context_tuner",
        continues_in=as_text(row["new_session_id"]) or None,
        messages_before=as_int(row["original_count"]) or None,
        messages_after=as_int(row["compressed_count"]) or None,
        tokens_before=Tokens(tokens, Basis.ESTIMATED) if tokens else None,
        seconds=None if ended is None else round(ended - began, 3),
        trigger="manual" if cause.get("force") else None,
        trigger_tokens=as_int(row["threshold_tokens"]) or None,
        notes=tuple(f"Context Tuner{note}" for note in (plan and f" planned {plan}", reason and f": {reason}") if note),
    )
