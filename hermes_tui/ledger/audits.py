"""The ledger's record of each attempt to compact, and of the texts that the guard has carried."""

import json
import sqlite3
from collections.abc import Iterable, Sequence
from dataclasses import astuple, fields, replace
from typing import Any

from ..engine.compaction.audit import Audit, AuditedMessage
from ..engine.conversation.model import Fate, Status
from ..engine.values import digest
from .database import Ledger, among

_COLUMNS = tuple(field.name for field in fields(Audit) if field.name != "id")


def add_audit(ledger: Ledger, audit: Audit) -> int:
    values = {name: getattr(audit, name) for name in _COLUMNS}
    values["figures"] = json.dumps(dict(audit.figures))
    values["messages"] = json.dumps([*map(_stored, audit.messages)], separators=(",", ":"))
    with ledger.writing() as db:
        statement = f"INSERT INTO attempts ({', '.join(_COLUMNS)}) VALUES (:{', :'.join(_COLUMNS)})"
        return db.execute(statement, values).lastrowid or 0


def _stored(message: AuditedMessage) -> tuple[Any, ...]:
    """A message as it is stored.

    Older copies of the plugin read this too, and need a fate as the plan. An empty reason says there was none.
    """
    return astuple(message if message.planned else replace(message, planned=message.fate, planned_reason=""))


def mark_committed(ledger: Ledger, audit_id: int, continues_in: str) -> None:
    with ledger.writing() as db:
        db.execute("UPDATE attempts SET continues_in = ? WHERE id = ?", [continues_in, audit_id])


def read_audits(ledger: Ledger, session_ids: Sequence[str] | None = None, *, since: float = 0) -> list[Audit]:
    """The audits of these sessions, or of all, oldest first."""
    with ledger.reading() as db:
        query = f"SELECT * FROM attempts WHERE time >= ? AND {among(session_ids)} ORDER BY id"
        rows = db.execute(query, [since, *(session_ids or ())]).fetchall()
    return ledger.decoded(rows, _audit)


def count_audits(ledger: Ledger) -> int:
    with ledger.reading() as db:
        return int(db.execute("SELECT count(*) FROM attempts").fetchone()[0])


def _audit(row: sqlite3.Row) -> Audit:
    messages = tuple(
        AuditedMessage(pointer, role, tokens, Fate(planned) if why else None, why or None, Fate(fate), reason)
        for pointer, role, tokens, planned, why, fate, reason in json.loads(row["messages"])
    )
    decoded = {"manual": bool(row["manual"]), "status": Status(row["status"]), "figures": json.loads(row["figures"])}
    values: dict[str, Any] = {**row, **decoded, "messages": messages}
    return Audit(**values)


def note_carried(ledger: Ledger, texts: Iterable[str]) -> None:
    with ledger.writing() as db:
        db.executemany("INSERT OR IGNORE INTO carried_rules VALUES (?)", [(digest(text),) for text in texts])


def once_carried(ledger: Ledger, texts: Iterable[str]) -> list[str]:
    """Those of the texts that the guard itself has written into a block."""
    with ledger.reading() as db:
        query = "SELECT 1 FROM carried_rules WHERE digest = ?"
        return [text for text in texts if db.execute(query, [digest(text)]).fetchall()]
