"""The conversations in which automatic pruning has been switched off."""

from collections.abc import Collection

from .database import Ledger


def read_manual(ledger: Ledger, session_ids: Collection[str]) -> bool:
    with ledger.reading() as db:
        query = "SELECT 1 FROM manual_sessions WHERE session_id = ?"
        return any(db.execute(query, (session_id,)).fetchall() for session_id in session_ids)


def write_manual(ledger: Ledger, session_ids: Collection[str], on: bool) -> None:
    change = (
        "INSERT OR IGNORE INTO manual_sessions VALUES (?)" if on else "DELETE FROM manual_sessions WHERE session_id = ?"
    )
    with ledger.writing() as db:
        db.executemany(change, [(session_id,) for session_id in session_ids])
