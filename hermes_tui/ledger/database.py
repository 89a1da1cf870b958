"""The plugin's record of what it did. Hermes writes it and the workbench reads it, each in short visits."""

import math
import sqlite3
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, TypeVar

from ..engine.errors import BusyError, WorkbenchError
from .files import private_file
from .schema import MIGRATIONS

WAIT_S = 0.25
"""A turn waits no longer than this for a locked ledger."""
MOVE_IT = "Move it aside, and a new one will be started."
_PLAIN_TYPES = (str, int, float, str | None, int | None, float | None)

Record = TypeVar("Record")


class LedgerError(WorkbenchError):
    """It is damaged, full or unreadable, or a newer hermes-tui wrote it. It is left as it is."""


@dataclass(frozen=True)
class Ledger:
    home: Path
    wait_s: float = WAIT_S

    @property
    def path(self) -> Path:
        return self.home / "hermes-tui" / "ledger.db"

    def stamp(self) -> tuple[int, int, int] | None:
        """Changes with every write. None while there is no ledger."""
        try:
            status = self.path.stat()
        except OSError:
            return None
        return status.st_ino, status.st_size, status.st_mtime_ns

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
        """Writes nothing. A missing or older ledger is brought up to date in memory. Fetch, then leave."""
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
        """SQLite notices no damage inside a value, and lets any column hold any type."""
        try:
            return [_checked(build(row)) for row in rows]
        except (ValueError, TypeError, AttributeError, OverflowError, RecursionError, zlib.error) as error:
            raise LedgerError(f"{self.path} is damaged: a row cannot be read.", MOVE_IT) from error

    def _connect(self, uri: str) -> sqlite3.Connection:
        db = sqlite3.connect(uri, uri=True, timeout=self.wait_s, isolation_level=None)
        db.row_factory = sqlite3.Row
        return db

    def _version(self, db: sqlite3.Connection) -> int:
        version = int(db.execute("PRAGMA user_version").fetchone()[0])
        if version > len(MIGRATIONS):
            raise LedgerError(
                f"{self.path} has format {version}, and this hermes-tui reads up to {len(MIGRATIONS)}.",
                "Upgrade hermes-tui, then run `hermes-tui plugin install`.",
            )
        return version

    def _migrate(self, db: sqlite3.Connection) -> None:
        if pending := MIGRATIONS[self._version(db) :]:
            for statement in (statement for migration in pending for statement in migration):
                db.execute(statement)
            db.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise LedgerError(f"{self.path}: {error.strerror}.", "Check its permissions and free space.") from error
        except sqlite3.Error as error:
            code = getattr(error, "sqlite_errorname", "")
            if code.startswith(("SQLITE_BUSY", "SQLITE_LOCKED")):
                raise BusyError(f"{self.path} is busy.", "Try again in a moment.") from error
            if code.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")) or str(error).startswith("no such "):
                raise LedgerError(f"{self.path} is damaged: {error}.", MOVE_IT) from error
            raise LedgerError(f"{self.path}: {error}.", "Check its permissions and free space.") from error


def _checked(record: Record) -> Record:
    untyped: Any = record
    for field in fields(untyped):
        value, kind = getattr(record, field.name), field.type
        fits = kind not in _PLAIN_TYPES or isinstance(value, kind)  # type: ignore[arg-type]
        if not fits or (isinstance(value, float) and not math.isfinite(value)):
            raise TypeError(field.name)
    return record
