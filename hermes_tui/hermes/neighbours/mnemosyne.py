"""Reads Mnemosyne's databases. Writes go through its own API, which keeps its indexes right."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ...files import read_file
from ..home import Home
from ..store.connection import Store

_PAGE = 1000
_DATA_DIR = re.compile(r"^(?:export +)?MNEMOSYNE_DATA_DIR *= *[\"']?([^\"'\r\n#]+)", re.MULTILINE)
# Each layer's table, and the expression that gives a row's text.
_LAYERS = {
    "canonical": ("canonical_facts", "body"),
    "working": ("working_memory", "content"),
    "episodic": ("episodic_memory", "content"),
    "triple": ("triples", "subject || ' ' || predicate || ' ' || object"),
    "scratchpad": ("scratchpad", "content"),
}
_COLUMNS = ("id", "source", "created_at", "session_id", "scope", "recall_count", "valid_until", "superseded_by")


@dataclass(frozen=True, slots=True)
class Memory:
    """One of Mnemosyne's memories."""

    id: str
    bank: str
    layer: str
    text: str
    source: str | None
    created: str | None
    session_id: str | None
    scope: str | None
    recalls: int | None
    is_retired: bool
    """Mnemosyne has expired or superseded it, and no longer recalls it."""


def find_banks(home: Home) -> dict[str, Path]:
    folder = _data_folder(home)
    banks = {"default": folder / "mnemosyne.db"}
    with suppress(OSError):
        banks |= {path.parent.name: path for path in sorted(folder.glob("banks/*/mnemosyne.db"))}
    return {name: path for name, path in banks.items() if os.path.isfile(path)}  # noqa: PTH113 (never raises)


def _data_folder(home: Home) -> Path:
    named = os.environ.get("MNEMOSYNE_DATA_DIR", "")
    with suppress(OSError):
        named = [named, *_DATA_DIR.findall(read_file(home.path / ".env").decode("utf-8-sig", "replace"))][-1]
    return Path(named.strip()).expanduser() if named.strip() else home.path / "mnemosyne" / "data"


def read_memories(bank: str, store: Store, now: float) -> list[Memory]:
    """A bank's memories, oldest first within each layer."""
    memories = []
    for layer, (table, text) in _LAYERS.items():
        last = -1
        while True:
            with store.read() as reader:
                if not (present := reader.columns(table)):
                    break
                expired = "julianday(valid_until) <= julianday(?, 'unixepoch')" if "valid_until" in present else "? < 0"
                rows = reader.rows(
                    f"SELECT rowid AS position, CAST({text} AS TEXT) AS text, {expired} AS expired,"
                    f" {reader.select_list(table, _COLUMNS)} FROM {table} WHERE rowid > ? ORDER BY rowid LIMIT {_PAGE}",
                    [now, last],
                )
            memories += [
                Memory(
                    f"{layer}-{row['id']}" if isinstance(row["id"], int) else str(row["id"]),
                    bank,
                    layer,
                    row["text"] or "",
                    row["source"],
                    row["created_at"],
                    row["session_id"],
                    row["scope"],
                    row["recall_count"],
                    is_retired=bool(row["expired"] or row["superseded_by"]),
                )
                for row in rows
            ]
            if len(rows) < _PAGE:
                break
            last = rows[-1]["position"]
    return memories


def whole_row(store: Store, memory: Memory) -> dict[str, object] | None:
    """All that is needed to put a memory back, but for vectors."""
    with store.read() as reader:
        rows = reader.rows(f"SELECT * FROM {_LAYERS[memory.layer][0]} WHERE id = ?", [memory.id])
    return {name: value for name, value in dict(rows[0]).items() if not isinstance(value, bytes)} if rows else None
