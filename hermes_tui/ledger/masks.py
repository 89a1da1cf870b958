"""Each conversation's masks, the turns whose requests held them, and what is known of its cache.

The tables are made on first use and leave the ledger's version as it is, so an older plugin can still write to it.
"""

import json
import sqlite3
from collections.abc import Collection, Iterable
from dataclasses import asdict

from ..engine.pruning.aging.masks import Mask, MaskedTurn, MaskRecord
from ..engine.pruning.aging.timing import CacheMeter
from .database import Ledger, among, has_table
from .savings import Saving, add_saving, pack, unpack

_TABLES = {
    "masks": "session_id TEXT NOT NULL, key TEXT NOT NULL, text BLOB, time REAL NOT NULL, strategy TEXT NOT NULL",
    "masked_turns": "session_id TEXT NOT NULL, began REAL NOT NULL, ended REAL",
    "cache_meters": "session_id TEXT NOT NULL, meter TEXT NOT NULL",
}


def add_masks(ledger: Ledger, session_id: str, masks: Iterable[Mask], savings: Iterable[Saving] = ()) -> None:
    """Store masks with what they save, all or none."""
    rows = [(session_id, m.key, None if m.text is None else pack(m.text), m.time, m.strategy) for m in masks]
    with ledger.writing() as db:
        _create(db)
        db.executemany("INSERT INTO masks VALUES (?, ?, ?, ?, ?)", rows)
        for saving in savings:
            add_saving(db, saving)


def begin_turn(ledger: Ledger, session_ids: Collection[str], session_id: str, time: float) -> None:
    """Note that requests hold the masks from now on. A turn that a crash left open ends here."""
    with ledger.writing() as db:
        _create(db)
        _close_turns(db, session_ids, time)
        db.execute("INSERT INTO masked_turns VALUES (?, ?, NULL)", (session_id, time))


def end_turn(ledger: Ledger, session_ids: Collection[str], session_id: str, time: float, meter: CacheMeter) -> None:
    with ledger.writing() as db:
        _create(db)
        _close_turns(db, session_ids, time)
        db.execute("DELETE FROM cache_meters WHERE session_id = ?", (session_id,))
        db.execute("INSERT INTO cache_meters VALUES (?, ?)", (session_id, json.dumps(asdict(meter))))


def read_masks(ledger: Ledger, session_ids: Collection[str]) -> list[Mask]:
    """The masks of these sessions, oldest first, with those that were lifted or replaced."""
    rows = _rows(ledger, "masks", session_ids)
    return ledger.decoded(rows, lambda r: Mask(r["key"], r["text"] and unpack(r["text"]), r["time"], r["strategy"]))


def read_mask_record(ledger: Ledger, session_ids: Collection[str]) -> MaskRecord:
    turns = ledger.decoded(_rows(ledger, "masked_turns", session_ids), lambda row: MaskedTurn(*row[1:]))
    return MaskRecord(tuple(read_masks(ledger, session_ids)), tuple(turns))


def read_meter(ledger: Ledger, session_ids: Collection[str]) -> CacheMeter | None:
    rows = _rows(ledger, "cache_meters", session_ids)[-1:]
    return next(iter(ledger.decoded(rows, lambda row: CacheMeter(**json.loads(row["meter"])))), None)


def sessions_in(ledger: Ledger, table: str = "masks") -> set[str]:
    """The sessions that have masks, or a row in another of these tables."""
    with ledger.reading() as db:
        rows = db.execute(f"SELECT DISTINCT session_id FROM {table}") if has_table(db, table) else ()
        return {row[0] for row in rows}


def sessions_followed(ledger: Ledger) -> set[str]:
    return {session_id for table in _TABLES for session_id in sessions_in(ledger, table)}


def forget_masks(ledger: Ledger, session_ids: Collection[str]) -> None:
    """Erase all that is held here of deleted conversations."""
    with ledger.writing() as db:
        db.execute("PRAGMA secure_delete = ON")
        for table in _TABLES:
            db.executemany(f"DELETE FROM {table} WHERE session_id = ?", [(session_id,) for session_id in session_ids])


def _create(db: sqlite3.Connection) -> None:
    for table, columns in _TABLES.items():
        db.execute(f"CREATE TABLE IF NOT EXISTS {table} ({columns})")
        db.execute(f"CREATE INDEX IF NOT EXISTS {table}_by_session ON {table} (session_id)")


def _close_turns(db: sqlite3.Connection, session_ids: Collection[str], time: float) -> None:
    db.execute(f"UPDATE masked_turns SET ended = ? WHERE ended IS NULL AND {among(session_ids)}", (time, *session_ids))


def _rows(ledger: Ledger, table: str, session_ids: Collection[str]) -> list[sqlite3.Row]:
    with ledger.reading() as db:
        query = f"SELECT * FROM {table} WHERE {among(session_ids)} ORDER BY rowid"
        return db.execute(query, tuple(session_ids)).fetchall() if has_table(db, table) else []
