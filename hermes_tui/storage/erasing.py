"""Erases forgotten entries from the files in our folder other than memory.db."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any

from ..engine.errors import WorkbenchError, explain
from ..engine.memory.erasure import FORGOTTEN, Erasure
from ..engine.values import dig, json_value, strings_in
from ..files import LOCK_WAIT_S, write_atomically
from ..ledger.database import Ledger, has_table
from ..ledger.savings import pack, unpack
from .database import rebuild

_DATABASES = {f"{name}.db{sidecar}" for name in ("memory", "ledger") for sidecar in ("", "-journal", "-wal", "-shm")}
_LEDGER_TEXTS = (
    *(("originals", "text"), ("originals", "shown"), ("summaries", "text"), ("savings", "subject")),
    ("masks", "text"),
)
_BATCH_TEXTS = ("old_text", "content", "new_text", "matched_entry")
_PAGE = 50


class FileTreatment(StrEnum):
    """What erasing does to a file."""

    DELETED = "deleted"
    CUT = "cut"
    LEFT = "left"


@dataclass(frozen=True)
class Cleaned:
    """A file that held something to erase, and what became of it."""

    path: Path
    action: FileTreatment
    reason: str | None = None
    """Why it was left."""


def clean_folder(ledger: Ledger, erasure: Erasure, *, write: bool) -> list[Cleaned]:
    """Erase the entries from our folder.

    Every file is read, so that one of a kind that is added later is not missed. Links are not followed.
    """
    folder, found = ledger.path.parent, []
    for path in sorted(folder.rglob("*")):
        place = path.relative_to(folder)
        try:
            if path == ledger.path:
                found += [Cleaned(path, FileTreatment.CUT)] if _clean_ledger(ledger, erasure, write) else []
            elif path.is_file() and not path.is_symlink() and str(place) not in _DATABASES:
                found += filter(None, [_clean_file(path, place.parts[0], erasure, write)])
        except FileNotFoundError:
            continue
        except (WorkbenchError, OSError) as error:
            found.append(Cleaned(path, FileTreatment.LEFT, explain(error).message))
    return list(dict.fromkeys(found))


def _clean_file(path: Path, kind: str, erasure: Erasure, write: bool) -> Cleaned | None:
    # A lock file is empty, and Windows refuses to read one that is held.
    raw = path.read_bytes() if path.stat().st_size else b""
    value = json_value(raw)
    is_batch = kind in ("approved", "rejected", "exports") and isinstance(value, dict)
    quoted = is_batch and any(map(erasure.is_quoted_by, _batch_texts(value)))
    if not (quoted or (any(map(erasure.is_in, strings_in(value))) if value else erasure.is_in_bytes(raw))):
        return None
    if kind == "config-changes" and path.suffix == ".yaml":
        return _clean_config_copies(path, erasure, write)
    # Applying a batch, or undoing a deletion, would write what is left of it into memory.
    if (
        is_batch
        or kind in ("cache", "approved", "rejected")
        or erasure.takes_whole(str(dig(value, "row", "content") or ""))
    ):
        if write:
            path.unlink()
        return Cleaned(path, FileTreatment.DELETED)
    if b"\0" in raw:
        return Cleaned(path, FileTreatment.LEFT, "It is not text, so nothing can be cut out of it.")
    if write:
        text = json.dumps(_cut(value, erasure)) if value else erasure.cut_from(raw.decode("utf-8", "surrogateescape"))
        write_atomically(path, text.encode("utf-8", "surrogateescape"))
    return Cleaned(path, FileTreatment.CUT)


def _clean_config_copies(path: Path, erasure: Erasure, write: bool) -> Cleaned:
    """Erase from our copies of config.yaml.

    An undo writes only what differs between the two copies, so a line that they share can lose its secret.
    """
    copies = [path.with_name(f"{path.name.partition('.')[0]}.{side}.yaml") for side in ("before", "after")]
    texts = {copy: copy.read_bytes().decode("utf-8", "surrogateescape") for copy in copies if copy.exists()}
    if len({tuple(filter(erasure.is_in, text.splitlines())) for text in texts.values()}) > 1:
        return Cleaned(path, FileTreatment.LEFT, "That change to config.yaml set or removed it, so its undo needs it.")
    for copy, text in texts.items() if write else ():
        # Brackets would be read as a list.
        write_atomically(copy, erasure.cut_from(text, FORGOTTEN.strip("[]")).encode("utf-8", "surrogateescape"))
    return Cleaned(path.with_name(f"{path.name.partition('.')[0]}.*.yaml"), FileTreatment.CUT)


def _batch_texts(record: dict[str, Any]) -> Iterator[str]:
    call = record.get("payload", record)
    operations = dig(call, "operations")
    for operation in (call, *(operations if isinstance(operations, list) else ())):
        yield from (text for key in _BATCH_TEXTS if isinstance(text := dig(operation, key), str))


def _cut(value: Any, erasure: Erasure) -> Any:
    if isinstance(value, dict):
        return {key: _cut(each, erasure) for key, each in value.items()}
    if isinstance(value, list):
        return [_cut(each, erasure) for each in value]
    return erasure.cut_from(value) if isinstance(value, str) else value


def _clean_ledger(ledger: Ledger, erasure: Erasure, write: bool) -> bool:
    """Erase from the ledger.

    A pruned original may be a read of the store. It is compressed, so no search of the file's bytes shows it.
    """
    edits = [
        (f"UPDATE {table} SET {column} = ? WHERE rowid = ? AND {column} = ?", (_cut_stored(text, erasure), row, text))
        for table, column in _LEDGER_TEXTS
        for row, text in _holding(ledger, table, column, erasure)
    ]
    if edits and write:
        with Ledger(ledger.home, LOCK_WAIT_S).writing() as db:
            db.execute("PRAGMA secure_delete = ON")
            for statement, values in edits:
                db.execute(statement, values)
        rebuild(ledger.path)
    return bool(edits)


def _holding(ledger: Ledger, table: str, column: str, erasure: Erasure) -> Iterator[tuple[int, str | bytes]]:
    """The ledger's rows that hold something to erase. It reads in pages, since a turn waits only briefly."""
    query = f"SELECT rowid, {column} FROM {table} WHERE rowid > ? AND {column} IS NOT NULL ORDER BY rowid LIMIT {_PAGE}"
    last = 0
    while True:
        with ledger.reading() as db:
            rows = db.execute(query, (last,)).fetchall() if has_table(db, table) else []
        if not rows:
            return
        last = rows[-1][0]
        texts = ledger.decoded(rows, lambda row: _Text(row[1] if isinstance(row[1], str) else unpack(row[1])))
        yield from ((row[0], row[1]) for row, each in zip(rows, texts, strict=True) if erasure.is_in(each.text))


@dataclass(frozen=True)
class _Text:
    text: str


def _cut_stored(text: str | bytes, erasure: Erasure) -> str | bytes:
    return erasure.cut_from(text) if isinstance(text, str) else pack(erasure.cut_from(unpack(text)))
