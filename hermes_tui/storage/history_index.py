"""A cache of each session's compactions, without their text. All of it can be worked out again from the store."""

import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .. import __version__
from ..engine.conversation.model import RewriteKind, Status
from ..engine.conversation.timeline import TimelineEntry
from ..ledger.faults import UnusableDatabaseError
from .database import OwnDatabase

if TYPE_CHECKING:
    from sqlite_utils import Database

_RELEASE = f"{__version__}/2"
"""The number rises when the same rows come to be read differently."""
_FIELDS = [field.name for field in fields(TimelineEntry)]


@dataclass(frozen=True, slots=True)
class Indexed:
    """One session's cached compactions, with a fingerprint of the rows that they came from."""

    fingerprint: str
    entries: tuple[TimelineEntry, ...]
    """The compactions whose output is in this session."""


def create_sessions(database: "Database") -> None:
    database.table("sessions").create({"id": str, "release": str, "fingerprint": str, "entries": str}, pk="id")


class HistoryIndex:
    """The database that holds the cache."""

    def __init__(self, folder: Path, read_only: bool) -> None:
        self._database = OwnDatabase(folder / "cache" / "index.db", [create_sessions])
        self._read_only = read_only

    def load(self) -> dict[str, Indexed]:
        """Read the cache.

        What another release worked out is ignored, as its rules may differ. A damaged index is thrown away.
        """
        if not self._database.path.exists():
            return {}
        try:
            with self._database.reading() as database:
                sql = "SELECT id, fingerprint, entries FROM sessions WHERE release = ?"
                rows = database.execute(sql, [_RELEASE]).fetchall()
            return {name: Indexed(mark, tuple(map(_entry, json.loads(entries)))) for name, mark, entries in rows}
        except (UnusableDatabaseError, ValueError, TypeError, KeyError, AttributeError):
            self._discard()
            return {}

    def save(self, changed: Mapping[str, Indexed], gone: Collection[str] = ()) -> None:
        if self._read_only or not (changed or gone):
            return
        rows = [(name, _RELEASE, item.fingerprint, _encode(item.entries)) for name, item in changed.items()]
        try:
            with self._database.writing() as database, database.atomic():
                database.conn.executemany("DELETE FROM sessions WHERE id = ?", [(name,) for name in gone])
                database.conn.executemany("INSERT OR REPLACE INTO sessions VALUES (?, ?, ?, ?)", rows)
        except UnusableDatabaseError:
            self._discard()

    def _discard(self) -> None:
        if not self._read_only:
            for suffix in ("", "-journal", "-wal", "-shm"):
                Path(f"{self._database.path}{suffix}").unlink(missing_ok=True)


def _encode(entries: Collection[TimelineEntry]) -> str:
    known = ({name: getattr(entry, name) for name in _FIELDS} for entry in entries)
    return json.dumps([{name: value for name, value in item.items() if value not in (None, ())} for item in known])


def _entry(stored: dict[str, Any]) -> TimelineEntry:
    stored.update(status=Status(stored["status"]), kind=RewriteKind(stored["kind"]), sources=("store",))
    return TimelineEntry(**stored)
