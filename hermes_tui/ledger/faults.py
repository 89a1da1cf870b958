"""What can be wrong with one of our own databases, in words."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..engine.errors import BusyError, WorkbenchError

MOVE_IT = "Move it aside, and a new one will be started."
CHECK_IT = "Check its permissions and free space."


class UnusableDatabaseError(WorkbenchError):
    """A database is damaged, or a newer hermes-tui wrote it. It is left as it is."""


def format_of(db: sqlite3.Connection, path: Path, newest: int, hint: str = "Upgrade hermes-tui.") -> int:
    version = int(db.execute("PRAGMA user_version").fetchone()[0])
    if version > newest:
        raise UnusableDatabaseError(f"{path} has format {version}, and this hermes-tui reads up to {newest}.", hint)
    return version


@contextmanager
def explained(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        code = getattr(error, "sqlite_errorname", "")
        if code.startswith(("SQLITE_BUSY", "SQLITE_LOCKED")):
            raise BusyError(f"{path} is busy.", "Try again in a moment.") from error
        if code.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")) or str(error).startswith("no such "):
            raise UnusableDatabaseError(f"{path} is damaged: {error}.", MOVE_IT) from error
        raise WorkbenchError(f"{path}: {error}.", CHECK_IT) from error
