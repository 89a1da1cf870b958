"""The plugin's record of what it did. Hermes writes it and the workbench reads it, each in short visits."""

import math
import sqlite3
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, TypeVar

from ..engine.errors import WorkbenchError
from ..files import FileStamp, file_stamp, our_folder, private_file
from .faults import CHECK_IT, MOVE_IT, UnusableDatabaseError, explained, format_of

WAIT_S = 0.25
"""A turn waits no longer than this for a locked ledger."""
_PLAIN_TYPES = (str, int, float, str | None, int | None, float | None)

Record = TypeVar("Record")
_AUDIT = (
    """CREATE TABLE attempts (
        id INTEGER PRIMARY KEY, session_id TEXT NOT NULL, continues_in TEXT, time REAL NOT NULL, seconds REAL NOT NULL,
        manual INTEGER NOT NULL, path TEXT NOT NULL, reason TEXT NOT NULL, status TEXT NOT NULL,
        context_tokens INTEGER, tokens_before INTEGER NOT NULL, tokens_after INTEGER NOT NULL,
        messages_after INTEGER NOT NULL, figures TEXT NOT NULL, messages TEXT NOT NULL)""",
    "CREATE INDEX attempts_by_session ON attempts (session_id)",
    "CREATE TABLE carried_rules (digest TEXT PRIMARY KEY) WITHOUT ROWID",
)
_CAPTURES = (
    "CREATE TABLE tool_sets (digest TEXT PRIMARY KEY, schemas TEXT NOT NULL)",
    """CREATE TABLE captures (
        session_id TEXT PRIMARY KEY, time REAL NOT NULL, tool_set TEXT NOT NULL, engine TEXT NOT NULL,
        window_tokens INTEGER, trigger_tokens INTEGER)""",
)
_PRUNING = (
    """CREATE TABLE savings (
        id INTEGER PRIMARY KEY, session_id TEXT NOT NULL, tool_call_id TEXT NOT NULL, original_id TEXT NOT NULL,
        time REAL NOT NULL, project TEXT NOT NULL, tool TEXT NOT NULL, subject TEXT NOT NULL, stage TEXT NOT NULL,
        chars TEXT NOT NULL, tokens INTEGER NOT NULL, sent_at REAL, UNIQUE (session_id, tool_call_id, original_id))""",
    """CREATE TABLE originals (
        session_id TEXT NOT NULL, id TEXT NOT NULL, time REAL NOT NULL, chars INTEGER NOT NULL, bytes INTEGER NOT NULL,
        text BLOB, shown BLOB, UNIQUE (id, session_id))""",
    "CREATE INDEX originals_held ON originals (time, bytes) WHERE bytes > 0",
    "CREATE TABLE manual_sessions (session_id TEXT PRIMARY KEY) WITHOUT ROWID",
)
_SUMMARIES = (
    """CREATE TABLE summaries (
        id INTEGER PRIMARY KEY, session_id TEXT NOT NULL, time REAL NOT NULL, model TEXT NOT NULL,
        messages INTEGER NOT NULL, turns INTEGER NOT NULL, tokens INTEGER NOT NULL, digest TEXT NOT NULL,
        text BLOB NOT NULL, used_at REAL)""",
    "CREATE INDEX summaries_by_session ON summaries (session_id)",
)

MIGRATIONS: tuple[tuple[str, ...], ...] = (
    (
        *_AUDIT,
        *_CAPTURES,
        *_PRUNING,
        *_SUMMARIES,
    ),
)
"""Append only: a released ledger has run the ones that it knew."""


@dataclass(frozen=True)
class Ledger:
    """One home's ledger.db."""

    home: Path
    wait_s: float = WAIT_S

    @property
    def path(self) -> Path:
        return our_folder(self.home) / "ledger.db"

    def stamp(self) -> FileStamp | None:
        """A value that changes with every write. None while there is no ledger."""
        return file_stamp(self.path)

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """One transaction, on a ledger that is created or upgraded as needed."""
        # The rollback journal is kept on purpose: a reader of a WAL database leaves files behind.
        with self._explained(), closing(self._connect(f"{private_file(self.path).absolute().as_uri()}?mode=rw")) as db:
            db.execute("PRAGMA synchronous = NORMAL")
            db.execute("BEGIN IMMEDIATE")
            self._migrate(db)
            yield db
            db.execute("COMMIT")

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """A connection that writes nothing.

        A missing or older ledger is brought up to date in memory. Fetch, then leave.
        """
        source = f"{self.path.absolute().as_uri()}?mode=ro" if self.stamp() else ":memory:"
        with self._explained(), closing(self._connect(source)) as db:
            if self._version(db) == len(MIGRATIONS):
                yield db
                return
            with closing(self._connect(":memory:")) as scratch:
                db.backup(scratch)
                self._migrate(scratch)
                yield scratch

    def decoded(self, rows: Iterable[sqlite3.Row], build: Callable[[sqlite3.Row], Record]) -> list[Record]:
        """Build a record from each row, and check its types.

        SQLite notices no damage inside a value, and lets any column hold any type.
        """
        try:
            return [_checked(build(row)) for row in rows]
        except (ValueError, TypeError, AttributeError, OverflowError, RecursionError, zlib.error) as error:
            raise UnusableDatabaseError(f"{self.path} is damaged: a row cannot be read.", MOVE_IT) from error

    def _connect(self, uri: str) -> sqlite3.Connection:
        db = sqlite3.connect(uri, uri=True, timeout=self.wait_s, isolation_level=None)
        db.row_factory = sqlite3.Row
        return db

    def _version(self, db: sqlite3.Connection) -> int:
        return format_of(db, self.path, len(MIGRATIONS), "Upgrade hermes-tui, then run `hermes-tui plugin enable`.")

    def _migrate(self, db: sqlite3.Connection) -> None:
        if pending := MIGRATIONS[self._version(db) :]:
            for statement in (statement for migration in pending for statement in migration):
                db.execute(statement)
            db.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            with explained(self.path):
                yield
        except OSError as error:
            raise WorkbenchError(f"{self.path}: {error.strerror}.", CHECK_IT) from error


def has_table(db: sqlite3.Connection, name: str) -> bool:
    """Whether the ledger has a table that is only made on first use."""
    return bool(db.execute("SELECT 1 FROM sqlite_master WHERE type = 'table' AND name = ?", (name,)).fetchall())


def among(session_ids: Collection[str] | None) -> str:
    """An SQL condition with a parameter for each session. None stands for all of them."""
    return "1" if session_ids is None else f"session_id IN ({', '.join('?' * len(session_ids))})"


def _checked(record: Record) -> Record:
    untyped: Any = record
    for field in fields(untyped):
        value, kind = getattr(record, field.name), field.type
        fits = kind not in _PLAIN_TYPES or isinstance(value, kind)  # type: ignore[arg-type]
        if not fits or (isinstance(value, float) and not math.isfinite(value)):
            raise TypeError(field.name)
    return record
