"""memory.db: every version of the stores that was written or seen, and the advice that the user dismissed."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from ..engine.memory.erasure import Erasure
from ..engine.memory.format import Target
from ..files import locked
from ..ledger.faults import MOVE_IT, UnusableDatabaseError
from .database import OwnDatabase, rebuild

if TYPE_CHECKING:
    from sqlite_utils import Database

Contents = Mapping[Target, bytes | None]
"""Each file's exact bytes. None stands for a file that does not exist."""


@dataclass(frozen=True)
class Version:
    """One store's content at one time."""

    id: int
    target: Target
    time: float
    content: bytes | None
    save_id: int | None
    """None for a version that was found on disk."""
    note: str


@dataclass(frozen=True)
class EffectRecord:
    """Something that a save did outside the stores."""

    kind: str
    name: str
    undoing: str
    """What taking it back does, as a sentence."""


@dataclass(frozen=True)
class Save:
    """One write of ours, with the stores before and after it."""

    id: int
    time: float
    note: str
    before: Contents
    after: Contents
    heirs: frozenset[str] = frozenset()
    """The ids of the entries that it made out of ones that are now forgotten."""
    effects: tuple[EffectRecord, ...] = ()


def create_tables(database: "Database") -> None:
    database.table("saves").create({"id": int, "time": float, "note": str, "undoes": int}, pk="id")
    columns = {"id": int, "target": str, "time": float, "content": bytes, "save_id": int, "written": int}
    database.table("versions").create(columns, pk="id")
    database.table("dismissals").create({"key": str, "time": float}, pk="key")


_KINDS = (("time", float), ("content", bytes | None), ("save_id", int | None), ("note", str | None))
_VERSIONS = "SELECT v.*, s.note FROM versions v LEFT JOIN saves s ON s.id = v.save_id WHERE v.written"


@dataclass(frozen=True)
class MemoryJournal:
    """Reads and writes an open memory.db."""

    database: "Database"
    path: Path

    def versions(self, limit: int = -1) -> list[Version]:
        """The kept versions, newest first."""
        return [_version(row) for row in self.database.query(f"{_VERSIONS} ORDER BY v.id DESC LIMIT ?", [limit])]

    def latest(self, target: Target, before: int = 2**62) -> Version | None:
        sql = f"{_VERSIONS} AND v.target = ? AND v.id < ? ORDER BY v.id DESC LIMIT 1"
        return next(map(_version, list(self.database.query(sql, [target.value, before]))), None)

    def newest_save(self) -> Save | None:
        """The newest save that is not an undo and has not been undone."""
        took_effect = "SELECT * FROM saves WHERE id IN (SELECT save_id FROM versions WHERE written)"
        if self.database.table("effects").exists():
            took_effect += " OR id IN (SELECT save_id FROM effects)"
        sql = f"""WITH done AS ({took_effect}) SELECT * FROM done
            WHERE undoes IS NULL AND id NOT IN (SELECT undoes FROM done WHERE undoes IS NOT NULL)
            ORDER BY id DESC LIMIT 1"""
        for save in list(self.database.query(sql)):
            written = [_version(row) for row in self.database.query(f"{_VERSIONS} AND v.save_id = ?", [save["id"]])]
            before = {v.target: old.content if (old := self.latest(v.target, v.id)) else None for v in written}
            heirs = (row["id"] for row in self._rows("heirs") if row["version"] in [v.id for v in written])
            after = {v.target: v.content for v in written}
            rows = (row for row in self._rows("effects") if row["save_id"] == save["id"])
            effects = tuple(EffectRecord(row["kind"], row["name"], row["undoing"]) for row in rows)
            return Save(save["id"], save["time"], save["note"], before, after, frozenset(heirs), effects)
        return None

    def observe(self, on_disk: Contents, now: float) -> None:
        """Keep what is on disk if it is new. This also settles a save, finished or killed, by what it left."""
        with self.database.atomic():
            for target, content in on_disk.items():
                unsettled = "NOT written AND target = ?"
                self.database.execute(
                    f"UPDATE versions SET written = 1 WHERE {unsettled} AND content IS ?", [target.value, content]
                )
                self.database.execute(f"DELETE FROM versions WHERE {unsettled}", [target.value])
                latest = self.latest(target)
                if content != (latest.content if latest else None):
                    self._add_version(target, content, now, None)

    def announce(self, after: Contents, note: str, now: float, undoes: int | None) -> int:
        """Record a save before it is made, and give its id. It counts once `observe` finds it on disk."""
        with self.database.atomic():
            save = self.database.table("saves").insert({"time": now, "note": note, "undoes": undoes})
            for target, content in after.items():
                self._add_version(target, content, now, save.last_pk)
        return cast(int, save.last_pk)

    def add_effect(self, save_id: int, effect: EffectRecord) -> None:
        """The table is made on first use rather than by a migration, which would lock older releases out."""
        with self.database.atomic():
            self.database.table("effects").insert({"save_id": save_id, **asdict(effect)})

    def contents(self) -> dict[int, bytes]:
        """The bytes of every version, those of unsettled saves included."""
        return dict(self.database.execute("SELECT id, CAST(content AS BLOB) FROM versions WHERE length(content)"))

    def erase(self, erasure: Erasure, ids: Iterable[str], heirs: Iterable[tuple[int, str]]) -> int:
        """Erase entries from every version.

        Gives the number of versions that changed. Each keeps its number, so every save can still be undone. The two
        tables are made here rather than by a migration, which would lock older releases out.
        """
        database = self.database
        changed = [(left, row) for row, raw in self.contents().items() if (left := erasure.from_version(raw)) != raw]
        notes = [(erasure.cut_from(row["note"]), row["id"]) for row in self._rows("saves") if row["note"]]
        with database.atomic():
            database.execute("PRAGMA secure_delete = ON")
            database.execute("CREATE TABLE IF NOT EXISTS forgotten (id TEXT PRIMARY KEY)")
            database.execute("CREATE TABLE IF NOT EXISTS heirs (version INTEGER, id TEXT, PRIMARY KEY (version, id))")
            database.conn.executemany("UPDATE versions SET content = ? WHERE id = ?", changed)
            database.conn.executemany("UPDATE saves SET note = ? WHERE id = ?", notes)
            database.conn.executemany("INSERT OR IGNORE INTO forgotten VALUES (?)", [(name,) for name in ids])
            database.conn.executemany("INSERT OR IGNORE INTO heirs VALUES (?, ?)", heirs)
        rebuild(self.path)
        return len(changed)

    def forgotten(self) -> frozenset[str]:
        """The ids of the forgotten entries.

        Only these short ids are kept. A digest of a secret alone would give a weak one away.
        """
        return frozenset(row["id"] for row in self._rows("forgotten"))

    def _rows(self, table: str) -> list[dict[str, Any]]:
        """A table's rows. Empty where the table has not been made."""
        return list(self.database.table(table).rows)

    def dismissed(self) -> frozenset[str]:
        return frozenset(row["key"] for row in self.database.query("SELECT key FROM dismissals"))

    def dismiss(self, key: str, now: float) -> None:
        self.database.table("dismissals").insert({"key": key, "time": now}, replace=True)

    def forget_dismissals(self) -> None:
        self.database.execute("DELETE FROM dismissals")

    def _add_version(self, target: Target, content: bytes | None, now: float, save_id: int | None) -> None:
        row = {"target": target.value, "time": now, "content": content, "save_id": save_id, "written": not save_id}
        self.database.table("versions").insert(row)


def journal_file(folder: Path) -> Path:
    return folder / "memory.db"


@contextmanager
def reading_journal(folder: Path) -> Iterator[MemoryJournal]:
    with OwnDatabase(journal_file(folder), [create_tables]).reading() as database:
        yield MemoryJournal(database, journal_file(folder))


@contextmanager
def writing_journal(folder: Path) -> Iterator[MemoryJournal]:
    """Open memory.db for writing.

    One writer at a time, so that no other window settles a save that is still under way.
    """
    with locked(folder / "memory.save.lock"), OwnDatabase(journal_file(folder), [create_tables]).writing() as database:
        yield MemoryJournal(database, journal_file(folder))


def _version(row: dict[str, Any]) -> Version:
    if not all(isinstance(row[name], kind) for name, kind in _KINDS) or row["target"] not in list(Target):
        raise UnusableDatabaseError(f"memory.db is damaged: version {row['id']} cannot be read.", MOVE_IT)
    return Version(row["id"], Target(row["target"]), row["time"], row["content"], row["save_id"], row["note"] or "")
