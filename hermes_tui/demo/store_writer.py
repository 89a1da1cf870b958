"""Writes a new store and its log, for invented homes only."""

import hashlib
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

from ..hermes.home import Home

_COUNT = "INTEGER DEFAULT 0"
_USAGE = (
    f"api_call_count {_COUNT}, input_tokens {_COUNT}, output_tokens {_COUNT}, cache_read_tokens {_COUNT}, "
    f"cache_write_tokens {_COUNT}, reasoning_tokens {_COUNT}, estimated_cost_usd REAL, actual_cost_usd REAL, "
    "cost_status TEXT, billing_provider TEXT, billing_base_url TEXT"
)

# Each table's columns, and each index, under the first version that has them.
_TABLES = {
    "schema_version": {11: "version INTEGER NOT NULL"},
    "state_meta": {11: "key TEXT PRIMARY KEY, value TEXT"},
    "sessions": {
        11: "id TEXT PRIMARY KEY, source TEXT NOT NULL, user_id TEXT, model TEXT, model_config TEXT, title TEXT, "
        "system_prompt TEXT, parent_session_id TEXT, started_at REAL NOT NULL, ended_at REAL, end_reason TEXT, "
        f"message_count {_COUNT}, tool_call_count {_COUNT}, {_USAGE}",
        14: f"cwd TEXT, rewind_count {_COUNT}, archived {_COUNT}",
        17: "compression_failure_cooldown_until REAL, compression_failure_error TEXT",
        22: f"profile_name TEXT, compression_fallback_streak {_COUNT}",
        31: "system_prompt_hash TEXT, tool_names TEXT, created_source TEXT, last_activity_at REAL, "
        f"pinned {_COUNT}, hidden {_COUNT}, compression_ineffective_count {_COUNT}",
    },
    "messages": {
        11: "id INTEGER PRIMARY KEY AUTOINCREMENT, session_id TEXT NOT NULL, role TEXT NOT NULL, content TEXT, "
        "tool_call_id TEXT, tool_calls TEXT, tool_name TEXT, timestamp REAL NOT NULL, token_count INTEGER, "
        "finish_reason TEXT, reasoning TEXT, reasoning_content TEXT, reasoning_details TEXT, "
        "codex_reasoning_items TEXT, codex_message_items TEXT",
        14: "active INTEGER NOT NULL DEFAULT 1",
        17: f"compacted {_COUNT}",
        22: "api_content TEXT",
        31: f"_compressed_summary {_COUNT}, display_kind TEXT, message_uid TEXT, "
        "absorbed_message_uids TEXT, display_metadata TEXT",
    },
    "compression_locks": {14: "session_id TEXT PRIMARY KEY, holder TEXT, acquired_at REAL, expires_at REAL"},
    "session_model_usage": {
        22: f"session_id TEXT, model TEXT, task TEXT, first_seen REAL, last_seen REAL, {_USAGE}, "
        "PRIMARY KEY (session_id, model, task)"
    },
    "system_prompts": {31: "hash TEXT PRIMARY KEY, prompt TEXT NOT NULL"},
}
_INDEXES = (
    (11, "INDEX idx_sessions_source ON sessions(source)"),
    (11, "INDEX idx_sessions_parent ON sessions(parent_session_id)"),
    (11, "INDEX idx_sessions_started ON sessions(started_at DESC)"),
    (11, "UNIQUE INDEX idx_sessions_title_unique ON sessions(title) WHERE title IS NOT NULL"),
    (11, "INDEX idx_messages_session ON messages(session_id, timestamp)"),
    (14, "INDEX idx_messages_session_active ON messages(session_id, active, timestamp)"),
    (22, "INDEX idx_sessions_source_id ON sessions(source, id)"),
    (31, "INDEX idx_messages_session_id ON messages(session_id, id)"),
    (31, "INDEX idx_messages_session_uid ON messages(session_id, message_uid) WHERE active = 1"),
)
_SEARCHED = "coalesce(new.content, '') || ' ' || coalesce(new.tool_name, '') || ' ' || coalesce(new.tool_calls, '')"


class StoreWriter:
    """Creates a store and its log, and writes to them.

    A value for a column or table that the schema version lacks is left out.
    """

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
        """Open a transaction, or join the open one.

        The outermost commits, closes the store, and then writes the log lines.
        """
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
        """An id that looks random, and is the same on every run."""
        self._serial += 1
        return hashlib.sha256(str(self._serial).encode()).hexdigest()[:length]

    def _known(self, table: str, values: Mapping[str, object]) -> dict[str, object]:
        return {name: value for name, value in values.items() if name in self.columns(table)}


def create_schema(connection: sqlite3.Connection, version: int, search_index: bool) -> None:
    for table, additions in _TABLES.items():
        if columns := [added for since, added in additions.items() if since <= version]:
            connection.execute(f"CREATE TABLE {table} ({', '.join(columns)})")
    for since, index in _INDEXES:
        if since <= version:
            connection.execute(f"CREATE {index}")
    connection.execute("INSERT INTO schema_version VALUES (?)", [version])
    if search_index:
        _create_search_index(connection, "messages_fts", "unicode61")
        _create_search_index(connection, "messages_fts_trigram", "trigram")


def _create_search_index(connection: sqlite3.Connection, name: str, tokenizer: str) -> None:
    connection.execute(f"CREATE VIRTUAL TABLE {name} USING fts5(content, tokenize='{tokenizer}')")
    connection.execute(
        f"CREATE TRIGGER {name}_insert AFTER INSERT ON messages "
        f"BEGIN INSERT INTO {name}(rowid, content) VALUES (new.id, {_SEARCHED}); END"
    )
    connection.execute(
        f"CREATE TRIGGER {name}_delete AFTER DELETE ON messages BEGIN DELETE FROM {name} WHERE rowid = old.id; END"
    )
