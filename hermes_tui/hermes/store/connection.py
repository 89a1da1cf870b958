"""Short read-only visits to state.db.

No connection outlives a `read` block: an idle one corrupts the store during `hermes import`, and makes newer
Hermes refuse maintenance. In DELETE journal mode a reader stalls Hermes' commits, so callers fetch in pages.
"""

import os
import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ...engine.errors import BusyError, WorkbenchError
from ...engine.yielding import yield_to_ui
from ...files import FileStamp, file_stamp, real_path
from .values import as_int

BUSY_TIMEOUT_S = 1.5
LONGEST_READ_S = 5.0
"""Hermes' writes fail after 16 s, so a read that runs away is interrupted well before that."""

# Overlapping readers in one process share a lock on the file, which could then stay held and starve Hermes.
_one_reader = threading.RLock()


class StoreStamp(NamedTuple):
    """The stamps of the store and its WAL, which change whenever Hermes commits."""

    main: FileStamp | None
    wal: FileStamp | None


class StoreReader:
    """An open store. One that Hermes has not set up yet has no tables, and gives no rows."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self._columns: dict[str, frozenset[str]] = {}

    def columns(self, table: str) -> frozenset[str]:
        """A table's column names. Columns arrive without a schema bump, so ask rather than trust the version."""
        if table not in self._columns:
            found = self._fetch("SELECT name FROM pragma_table_info(?)", [table])
            self._columns[table] = frozenset(row[0] for row in found)
        return self._columns[table]

    def select_list(self, table: str, wanted: Sequence[str], alias: str = "", needed: Sequence[str] = ()) -> str:
        """The wanted columns for a SELECT, with NULL standing in for those that this store lacks.

        Lacking a `needed` one makes the query fail, rather than pass for a store of empty rows.
        """
        present = self.columns(table).union(needed)
        return ", ".join(f"{alias or table}.{name}" if name in present else f"NULL AS {name}" for name in wanted)

    def rows(self, sql: str, parameters: Sequence[object] = ()) -> list[sqlite3.Row]:
        try:
            return self._fetch(sql, parameters)
        except sqlite3.OperationalError:
            if not self._fetch("SELECT 1 FROM sqlite_master LIMIT 1", ()):
                return []
            raise

    def _fetch(self, sql: str, parameters: Sequence[object]) -> list[sqlite3.Row]:
        try:
            return self._connection.execute(sql, parameters).fetchall()
        except sqlite3.OperationalError as error:
            if "decode" not in str(error):
                raise
        # Lenient decoding is slower, so it is switched on only for a store that needs it.
        self._connection.text_factory = lambda raw: raw.decode("utf-8", "replace")
        return self._connection.execute(sql, parameters).fetchall()


@dataclass(frozen=True)
class Store:
    """Read-only access to state.db. It is also safe for any other program's SQLite file."""

    path: Path
    read_only: bool = False
    """Leave not even SQLite's sidecar files behind."""

    @property
    def wal_path(self) -> Path:
        real = real_path(self.path)
        return real.with_name(f"{real.name}-wal")

    def stamp(self) -> StoreStamp:
        return StoreStamp(file_stamp(self.path), file_stamp(self.wal_path))

    @contextmanager
    def read(self) -> Iterator[StoreReader]:
        """Opens the store for one block. Fetch inside it and compute outside it, aiming for under 100 ms."""
        yield_to_ui()
        with _one_reader:
            before = self.stamp()
            try:
                frozen = before.main is not None and self._must_leave_no_sidecars()
                with closing(self._connect(frozen) if before.main else _empty_store()) as connection:
                    connection.row_factory = sqlite3.Row
                    deadline = time.monotonic() + LONGEST_READ_S
                    connection.set_progress_handler(lambda: time.monotonic() > deadline, 200_000)
                    yield StoreReader(connection)
            except (sqlite3.Error, OSError) as error:
                raise self._explain(error) from error
            if frozen and self.stamp() != before:
                raise self._busy()

    def _connect(self, frozen: bool) -> sqlite3.Connection:
        uri = f"{self.path.absolute().as_uri()}?mode=ro{'&immutable=1' if frozen else ''}"
        connection = sqlite3.connect(uri, uri=True, timeout=BUSY_TIMEOUT_S, isolation_level=None)
        connection.execute("PRAGMA query_only = ON")
        return connection

    def _must_leave_no_sidecars(self) -> bool:
        """Whether to open the store as immutable.

        Opening a closed WAL store creates sidecars, and ones that we own would lock its owner out.
        """
        if self.wal_path.exists():
            return False
        ours = not hasattr(os, "geteuid") or self.path.stat().st_uid == os.geteuid()
        writable = os.access(self.path, os.W_OK) and os.access(self.wal_path.parent, os.W_OK)
        if ours and writable and not self.read_only:
            return False
        with self.path.open("rb") as file:
            return file.read(19)[18:] == b"\x02"

    def _busy(self) -> BusyError:
        return BusyError(f"{self.path.name} is busy.", "Another program is writing to it; try again in a moment.")

    def _explain(self, error: Exception) -> WorkbenchError:
        code = getattr(error, "sqlite_errorname", "")
        if code.startswith(("SQLITE_BUSY", "SQLITE_LOCKED", "SQLITE_INTERRUPT", "SQLITE_PROTOCOL")):
            return self._busy()
        if code.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
            return WorkbenchError(f"{self.path} is damaged: {error}.", "Restore it from a backup; it was not changed.")
        if str(error).startswith("no such "):
            return WorkbenchError(f"{self.path} has an unknown layout: {error}.", "A newer hermes-tui may read it.")
        return WorkbenchError(f"{self.path} cannot be read: {error}.", "Check its permissions.")


def schema_version(store: Store) -> int | None:
    """The store's schema number, which tells which generation of Hermes last opened it."""
    with store.read() as reader:
        rows = reader.rows("SELECT max(version) FROM schema_version") if reader.columns("schema_version") else []
    return (as_int(rows[0][0]) or None) if rows else None


def _empty_store() -> sqlite3.Connection:
    return sqlite3.connect(":memory:")
