"""Tool results as they were before a cut. Hermes never stores these, so this is the only copy."""

import sqlite3
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from ..engine.errors import RefusedError
from .database import Ledger, among
from .savings import Saving, pack, unpack

_PAGE = 50


@dataclass(frozen=True)
class Original:
    session_id: str
    id: str
    time: float
    chars: int
    text: str | None
    """None once it has been evicted to stay under the size cap."""
    shown: str | None
    """What the model was given instead."""


def keep_original(db: sqlite3.Connection, saving: Saving, text: str, shown: str, cap_bytes: int) -> None:
    """Store an original, and evict the oldest to make room. Each of those leaves its row behind, as a mark."""
    packed, packed_shown = pack(text), pack(shown)
    if (size := len(packed) + len(packed_shown)) > cap_bytes:
        raise RefusedError("The original is larger than the cap on all originals.")
    db.execute("PRAGMA secure_delete = ON")
    db.execute(
        "INSERT OR REPLACE INTO originals VALUES (?, ?, ?, ?, ?, ?, ?)",
        (saving.session_id, saving.original_id, saving.time, len(text), size, packed, packed_shown),
    )
    excess = db.execute("SELECT total(bytes) FROM originals WHERE bytes > 0").fetchone()[0] - cap_bytes
    while excess > 0:
        row, freed = db.execute("SELECT rowid, bytes FROM originals WHERE bytes > 0 ORDER BY time LIMIT 1").fetchone()
        db.execute("UPDATE originals SET bytes = 0, text = NULL, shown = NULL WHERE rowid = ?", (row,))
        excess -= freed


def read_original(ledger: Ledger, session_ids: Collection[str], original_id: str) -> Original | None:
    with ledger.reading() as db:
        rows = db.execute("SELECT * FROM originals WHERE id = ? ORDER BY bytes DESC", (original_id,)).fetchall()
    ours = [row for row in rows if row["session_id"] in session_ids]
    return next(iter(ledger.decoded(ours[:1], _original)), None)


def each_original(ledger: Ledger, session_ids: Collection[str] | None = None) -> Iterator[Original]:
    """The originals of these sessions, or of all, newest first. No connection is held between pages."""
    query = f"SELECT rowid, * FROM originals WHERE rowid < ? AND {among(session_ids)} ORDER BY rowid DESC LIMIT {_PAGE}"
    before = 2**62
    while True:
        with ledger.reading() as db:
            rows = db.execute(query, (before, *(session_ids or ()))).fetchall()
        for row in rows:
            yield from ledger.decoded([row], _original)
        if len(rows) < _PAGE:
            return
        before = rows[-1]["rowid"]


def sessions_with_originals(ledger: Ledger) -> list[str]:
    with ledger.reading() as db:
        return [row[0] for row in db.execute("SELECT DISTINCT session_id FROM originals")]


def forget_originals(ledger: Ledger, session_ids: Collection[str]) -> None:
    """Erase the originals of deleted conversations. Their savings still count, but no longer name a command or path."""
    with ledger.writing() as db:
        db.execute("PRAGMA secure_delete = ON")
        for session_id in session_ids:
            db.execute("DELETE FROM originals WHERE session_id = ?", (session_id,))
            db.execute("UPDATE savings SET subject = '' WHERE session_id = ?", (session_id,))


def _original(row: sqlite3.Row) -> Original:
    text, shown = (None if row[name] is None else unpack(row[name]) for name in ("text", "shown"))
    return Original(row["session_id"], row["id"], row["time"], row["chars"], text, shown)
