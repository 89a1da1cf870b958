"""Writes a new store and its log, for invented homes only."""

import hashlib
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

from ..hermes.home import Home
from .schema import create_schema


class StoreWriter:
    """A value for a column or table that the schema version lacks is left out."""

    def __init__(self, folder: Path, schema: int, *, journal: str = "wal", search_index: bool = False) -> None:
        self.home = Home(folder)
        self.schema = schema
        self._connection: sqlite3.Connection | None = None
        self._lines: list[str] = []
        self._columns: dict[str, set[str]] = {}
        self._serial = 0
        self.home.log_file.parent.mkdir(parents=True, exist_ok=True)
        # Exclusive, so that a real store can never be written to.
        self.home.store_file.touch(exist_ok=False)
        with self.transaction() as connection:
            connection.execute(f"PRAGMA journal_mode = {journal}")
            connection.execute("BEGIN")
            create_schema(connection, schema, search_index)

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """Nests. The outermost one commits, closes the store, and then writes the log lines."""
        if self._connection:
            yield self._connection
            return
        with closing(sqlite3.connect(self.home.store_file, timeout=10)) as connection, connection:
            connection.execute("PRAGMA synchronous = OFF")
            self._connection = connection
            try:
                yield connection
            finally:
                self._connection = None
        if self._lines:
            with self.home.log_file.open("a", encoding="utf-8") as log:
                log.writelines(self._lines)
            self._lines.clear()

    def sql(self, statement: str, *parameters: object) -> list[Any]:
        with self.transaction() as connection:
            return connection.execute(statement, parameters).fetchall()

    def columns(self, table: str) -> set[str]:
        if table not in self._columns:
            self._columns[table] = {row[0] for row in self.sql("SELECT name FROM pragma_table_info(?)", table)}
        return self._columns[table]

    def insert(self, table: str, **values: object) -> int:
        known = self._known(table, values)
        statement = f"INSERT INTO {table} ({', '.join(known)}) VALUES ({', '.join('?' * len(known))})"
        with self.transaction() as connection:
            return connection.execute(statement, list(known.values())).lastrowid or 0

    def update(self, table: str, row_id: object, **values: object) -> None:
        if known := self._known(table, values):
            assignments = ", ".join(f"{name} = ?" for name in known)
            self.sql(f"UPDATE {table} SET {assignments} WHERE id = ?", *known.values(), row_id)

    def keep_prompt(self, text: str) -> str:
        """Store a prompt or tool list as newer stores do, and give its hash."""
        digest = hashlib.sha256(text.encode()).hexdigest()
        self.sql("INSERT OR IGNORE INTO system_prompts VALUES (?, ?)", digest, text)
        return digest

    def log(self, time: float, session_id: str | None, logger: str, message: str, level: str = "INFO") -> None:
        stamp = datetime.fromtimestamp(time).isoformat(" ", "milliseconds").replace(".", ",")
        tag = f" [{session_id}]" if session_id else ""
        with self.transaction():
            self._lines.append(f"{stamp} {level}{tag} agent.{logger}: {message}\n")

    def new_id(self, length: int) -> str:
        """Looks random, and is the same on every run."""
        self._serial += 1
        return hashlib.sha256(str(self._serial).encode()).hexdigest()[:length]

    def _known(self, table: str, values: Mapping[str, object]) -> dict[str, object]:
        return {name: value for name, value in values.items() if name in self.columns(table)}
