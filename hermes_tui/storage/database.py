"""Opens the workbench's own databases. Each carries a format version: the number of its migrations."""

import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from ..engine.errors import BusyError
from ..files import locked, private_file
from ..ledger.faults import explained, format_of

if TYPE_CHECKING:
    from sqlite_utils import Database

Migration = Callable[["Database"], None]


@dataclass(frozen=True)
class OwnDatabase:
    """A SQLite file of ours, and the migrations that make its tables."""

    path: Path
    migrations: Sequence[Migration]
    """Append only, and never renamed: a released database records them by name."""

    @contextmanager
    def writing(self) -> Iterator["Database"]:
        """Open the database for writing, creating or upgrading it as needed."""
        with explained(self.path), closing(sqlite3.connect(private_file(self.path), timeout=10)) as connection:
            database = _wrap(connection)
            if format_of(connection, self.path, len(self.migrations)) < len(self.migrations):
                with locked(self.path.with_suffix(".lock")):
                    self._migrate(database)
            yield database

    @contextmanager
    def reading(self) -> Iterator["Database"]:
        """Open the database without writing. A missing or older one is brought up to date in memory."""
        source = f"{self.path.absolute().as_uri()}?mode=ro" if self.path.exists() else ":memory:"
        with explained(self.path), closing(sqlite3.connect(source, uri=True, timeout=10)) as connection:
            if format_of(connection, self.path, len(self.migrations)) == len(self.migrations):
                yield _wrap(connection)
                return
            with closing(sqlite3.connect(":memory:")) as scratch:
                connection.backup(scratch)
                database = _wrap(scratch)
                self._migrate(database)
                yield database

    def _migrate(self, database: "Database") -> None:
        from sqlite_utils import Migrations

        steps = Migrations(self.path.stem)
        for migration in self.migrations:
            steps()(migration)
        steps.apply(database)
        database.execute(f"PRAGMA user_version = {len(self.migrations)}")


def rebuild(path: Path) -> None:
    """Write a database afresh, so that nothing deleted survives in its free pages, journal or WAL."""
    with explained(path), closing(sqlite3.connect(path, timeout=10, isolation_level=None)) as connection:
        connection.execute("PRAGMA secure_delete = ON")
        connection.execute("VACUUM")
        if connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
            raise BusyError(f"Another program is reading {path}, so its WAL was not emptied.", "Close it, and repeat.")


def _wrap(connection: sqlite3.Connection) -> "Database":
    # sqlite-utils takes about 110 ms to import, which most commands need not pay.
    from sqlite_utils import Database

    return Database(connection, execute_plugins=False)
