"""The ledger's row for each cut, and the conversations in which automatic pruning is off.

A cut counts once it has been seen in a request.
"""

import json
import sqlite3
import zlib
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

from ..engine.pruning.model import apportion
from .database import Ledger, among

_COLUMNS = "session_id, tool_call_id, original_id, time, project, tool, subject, stage, chars, tokens, sent_at, id"


@dataclass(frozen=True)
class Saving:
    """The record of one cut."""

    session_id: str
    tool_call_id: str
    original_id: str
    """Names the text before the cut: see `engine.pruning.arrival.original_id`."""
    time: float
    project: str
    tool: str
    subject: str
    """The command or path, with secrets masked."""
    stage: str
    """`arrival` or `age`."""
    chars: Mapping[str, int]
    """Saved, by strategy."""
    tokens: int
    """Saved, estimated."""
    sent_at: float | None = None
    """When a request first held the cut text. Until then nothing has been saved."""
    id: int = 0

    @property
    def tokens_by_strategy(self) -> dict[str, int]:
        return apportion(self.tokens, self.chars)


def pack(text: str) -> bytes:
    return zlib.compress(text.encode(errors="surrogatepass"), 1)


def unpack(data: bytes) -> str:
    return zlib.decompress(data).decode(errors="surrogatepass")


def add_saving(db: sqlite3.Connection, saving: Saving) -> None:
    """Record a cut. The same cut of the same call is recorded only once."""
    texts = (saving.project, saving.tool, saving.subject)
    db.execute(
        f"INSERT OR IGNORE INTO savings ({_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, NULL)",
        (
            *(saving.session_id, saving.tool_call_id, saving.original_id, saving.time),
            *(text.encode(errors="replace").decode() for text in texts),
            *(saving.stage, json.dumps(saving.chars), saving.tokens, saving.sent_at),
        ),
    )


def confirm_savings(ledger: Ledger, savings: Iterable[Saving], now: float) -> None:
    with ledger.writing() as db:
        db.executemany(
            "UPDATE savings SET sent_at = ?"
            " WHERE session_id = ? AND tool_call_id = ? AND original_id = ? AND sent_at IS NULL",
            [(now, saving.session_id, saving.tool_call_id, saving.original_id) for saving in savings],
        )


def read_savings(
    ledger: Ledger, session_ids: Collection[str] | None = None, after_id: int = 0, limit: int = -1
) -> list[Saving]:
    """The cuts of these sessions, or of all, oldest first, confirmed or not."""
    with ledger.reading() as db:
        query = f"SELECT {_COLUMNS} FROM savings WHERE id > ? AND {among(session_ids)} ORDER BY id LIMIT ?"
        rows = db.execute(query, (after_id, *(session_ids or ()), limit)).fetchall()
    return ledger.decoded(rows, _saving)


def _saving(row: sqlite3.Row) -> Saving:
    chars = {strategy: int(count) for strategy, count in json.loads(row["chars"]).items()}
    return Saving(**{**row, "chars": chars})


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
