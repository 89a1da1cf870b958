"""The index of summaries that were written in the background."""

from collections.abc import Collection
from dataclasses import asdict, replace

from ..engine.pruning.aging.completed import BackgroundSummary
from .database import Ledger, among
from .savings import pack, unpack

MOST_PER_SESSION = 20


def add_summary(ledger: Ledger, summary: BackgroundSummary) -> None:
    with ledger.writing() as db:
        db.execute(
            "INSERT INTO summaries (session_id, time, model, messages, turns, tokens, digest, text)"
            " VALUES (:session_id, :time, :model, :messages, :turns, :tokens, :digest, :text)",
            asdict(summary) | {"text": pack(summary.text)},
        )
        db.execute(
            "DELETE FROM summaries WHERE id IN"
            " (SELECT id FROM summaries WHERE session_id = ? ORDER BY id DESC LIMIT -1 OFFSET ?)",
            (summary.session_id, MOST_PER_SESSION),
        )


def read_summaries(ledger: Ledger, session_ids: Collection[str]) -> list[BackgroundSummary]:
    """The background summaries of these sessions, oldest first."""
    query = f"SELECT * FROM summaries WHERE {among(session_ids)} ORDER BY id"
    with ledger.reading() as db:
        rows = db.execute(query, tuple(session_ids)).fetchall()
    return ledger.decoded(rows, lambda row: replace(BackgroundSummary(**row), text=unpack(row["text"])))


def mark_used(ledger: Ledger, summary_id: int, time: float) -> None:
    with ledger.writing() as db:
        db.execute("UPDATE summaries SET used_at = ? WHERE id = ?", (time, summary_id))


def sessions_with_summaries(ledger: Ledger) -> list[str]:
    with ledger.reading() as db:
        return [row[0] for row in db.execute("SELECT DISTINCT session_id FROM summaries")]


def forget_summaries(ledger: Ledger, session_ids: Collection[str]) -> None:
    with ledger.writing() as db:
        db.execute("PRAGMA secure_delete = ON")
        db.executemany("DELETE FROM summaries WHERE session_id = ?", [(session_id,) for session_id in session_ids])
