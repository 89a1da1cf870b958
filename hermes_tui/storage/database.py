"""Opens the workbench's own databases. Each carries a format version: the number of its migrations."""

import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from ..engine.errors import BusyError, WorkbenchError
from ..ledger.database import MOVE_IT
from ..ledger.files import locked, private_file

if TYPE_CHECKING:
    from sqlite_utils import Database

Migration = Callable[["Database"], None]


class UnusableDatabaseError(WorkbenchError):
    """It is damaged, or a newer hermes-tui wrote it. It is left as it is."""


@dataclass(frozen=True)
class OwnDatabase:
    path: Path
    migrations: Sequence[Migration]
    """Append only, and never renamed: a released database records them by name."""

    @contextmanager
    def writing(self) -> Iterator["Database"]:
        """Create or upgrade the database as needed."""
        with self._explained(), closing(sqlite3.connect(private_file(self.path), timeout=10)) as connection:
            database = _wrap(connection)
            if self._version(connection) < len(self.migrations):
                with locked(self.path.with_suffix(".lock")):
                    self._migrate(database)
            yield database

    @contextmanager
    def reading(self) -> Iterator["Database"]:
        """Write nothing. A missing or older database is brought up to date in memory."""
        source = f"{self.path.absolute().as_uri()}?mode=ro" if self.path.exists() else ":memory:"
        with self._explained(), closing(sqlite3.connect(source, uri=True, timeout=10)) as connection:
            if self._version(connection) == len(self.migrations):
                yield _wrap(connection)
                return
            with closing(sqlite3.connect(":memory:")) as scratch:
                connection.backup(scratch)
                database = _wrap(scratch)
                self._migrate(database)
                yield database

    def _version(self, connection: sqlite3.Connection) -> int:
        version = int(connection.execute("PRAGMA user_version").fetchone()[0])
        if version > len(self.migrations):
            raise UnusableDatabaseError(
                f"{self.path} has format {version}, and this hermes-tui reads up to {len(self.migrations)}.",
                "Upgrade hermes-tui.",
            )
        return version

    def _migrate(self, database: "Database") -> None:
        from sqlite_utils import Migrations

        steps = Migrations(self.path.stem)
        for migration in self.migrations:
            steps()(migration)
        steps.apply(database)
        database.execute(f"PRAGMA user_version = {len(self.migrations)}")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            code = getattr(error, "sqlite_errorname", "")
            if code.startswith(("SQLITE_BUSY", "SQLITE_LOCKED")):
                raise BusyError(f"{self.path} is busy.", "Try again in a moment.") from error
            if code.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")) or str(error).startswith("no such "):
                raise UnusableDatabaseError(f"{self.path} is damaged: {error}.", MOVE_IT) from error
            raise WorkbenchError(f"{self.path}: {error}.", "Check its permissions and free space.") from error


def _wrap(connection: sqlite3.Connection) -> "Database":
    # sqlite-utils takes about 110 ms to import, which most commands need not pay.
    from sqlite_utils import Database

    return Database(connection, execute_plugins=False)
