"""The state of state.db, and what is worth doing about it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ..conversation.logs.events import StoreLocked
from ..display import UNKNOWN, byte_size, plural, when
from .findings import Finding, Remedy, Severity, downgraded_if_old
from .history import SHOWN, quote

WORTH_FREEING = 50_000_000
LARGE_WAL = 100_000_000
LARGE_INDEX = 500_000_000
_OPTIMIZE = "Stop Hermes, then run `hermes-tui store optimize`."


@dataclass(frozen=True)
class StoreHolder:
    """A process that has the store open."""

    pid: int
    command: str

    def __str__(self) -> str:
        return f"pid {self.pid} ({self.command})"


@dataclass(frozen=True)
class StoreFacts:
    """The store's sizes and counts, and the disk's free space."""

    size_bytes: int
    wal_bytes: int
    free_bytes: int
    """In pages that hold nothing."""
    index_bytes: int
    index_estimated: bool
    schema_version: int | None
    sessions: int
    messages: int
    disk_free_bytes: int

    @property
    def index_share(self) -> float:
        return min(1.0, self.index_bytes / max(1, self.size_bytes + self.wal_bytes))

    @property
    def vacuum_needs_bytes(self) -> int:
        """The free space that a vacuum needs.

        SQLite builds a copy of what is in use, then writes it back through the journal.
        """
        return 2 * max(0, self.size_bytes + self.wal_bytes - self.free_bytes)

    @property
    def room_for_vacuum(self) -> bool:
        return self.disk_free_bytes >= self.vacuum_needs_bytes


def describe_store(facts: StoreFacts, holders: Sequence[StoreHolder], locks: int) -> list[tuple[str, str]]:
    room = f"needs {byte_size(facts.vacuum_needs_bytes)}, {byte_size(facts.disk_free_bytes)} free"
    return [
        ("Size", f"{byte_size(facts.size_bytes)}, schema {facts.schema_version or UNKNOWN}"),
        ("Holds", f"{plural(facts.sessions, 'session')}, {plural(facts.messages, 'message')}"),
        ("Search index", f"{'~' * facts.index_estimated}{byte_size(facts.index_bytes)} ({facts.index_share:.0%})"),
        ("Free pages", byte_size(facts.free_bytes)),
        ("WAL", byte_size(facts.wal_bytes) if facts.wal_bytes else "none"),
        ("Vacuum", f"{'fits' if facts.room_for_vacuum else 'no room'}: {room}"),
        ("Lock errors", f"{locks:,} in the log"),
        ("Open in", ", ".join(map(str, holders)) or "no process that we can see"),
    ]


def store_findings(
    facts: StoreFacts, holders: Sequence[StoreHolder], locks: Sequence[StoreLocked], latest_use: float, now: float
) -> Iterator[Finding]:
    held = tuple(f"Open in {holder}" for holder in holders)
    size = byte_size(facts.size_bytes)
    if locks:
        finding = Finding(
            "store-locks",
            Severity.WARNING,
            f"Hermes found its database locked {plural(len(locks), 'time')}, and may have failed to save messages.",
            "Give each parallel worker its own store with `hermes-tui store isolate DIR`.",
            (*(f"{when(lock.time, now)}  {quote(lock.message)}" for lock in locks[-SHOWN:]), *held),
        )
        yield downgraded_if_old(finding, locks[-1].time, latest_use)
    if not facts.room_for_vacuum:
        message = f"The disk has {byte_size(facts.disk_free_bytes)} free, too little to vacuum a store of {size}."
        fix = "Free some space, or remove old conversations with `hermes sessions prune`."
        needs = f"A vacuum needs up to {byte_size(facts.vacuum_needs_bytes)}."
        yield Finding("store-room", Severity.WARNING, message, fix, (needs,))
    if facts.wal_bytes >= LARGE_WAL:
        message = f"The write-ahead log (WAL) has grown to {byte_size(facts.wal_bytes)}."
        cause = "It cannot shrink while a process keeps reading."
        yield Finding("store-wal", Severity.WARNING, message, _OPTIMIZE, (cause, *held), action=Remedy.OPTIMIZE)
    if facts.free_bytes >= max(WORTH_FREEING, facts.size_bytes // 4):
        message = f"{byte_size(facts.free_bytes)} of the store's {size} is free pages."
        cause = "SQLite keeps the space of deleted rows until a vacuum."
        yield Finding("store-free-pages", Severity.WARNING, message, _OPTIMIZE, (cause,), action=Remedy.OPTIMIZE)
    if facts.index_bytes >= LARGE_INDEX and facts.index_share > 0.5:
        message = f"The search index takes {facts.index_share:.0%} of the store's {size}."
        cause = "A Hermes that has `sessions optimize-storage` rebuilds it smaller; an older one only merges it."
        yield Finding("store-index", Severity.INFO, message, _OPTIMIZE, (cause,), action=Remedy.OPTIMIZE)
    rows = tuple(f"{label:<14}{value}" for label, value in describe_store(facts, holders, len(locks)))
    message = f"The store is {size}, {facts.index_share:.0%} of it search index."
    yield Finding("store", Severity.INFO, message, "", rows, action=Remedy.OPTIMIZE)
