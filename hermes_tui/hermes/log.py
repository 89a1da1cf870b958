"""Reads logs/agent.log and its rotated copies. No file stays open: on Windows that would stop Hermes rotating it."""

import os
import re
import time
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, NamedTuple

from ..engine.conversation.logs.events import CompactionEvent, LogEvent, Request, StoreLocked, TurnEnded, TurnStarted
from ..engine.conversation.logs.parser import first_time, parse_log
from ..engine.conversation.logs.threads import Threads, infer_utc_offset
from ..engine.conversation.sessions import Session
from ..engine.errors import WorkbenchError
from ..files import open_file
from .home import Home
from .store.connection import Store
from .store.values import as_float

BLOCK_BYTES = 128 * 1024
_LONGEST_RECORD = 1024 * 1024
_MOST_BYTES_A_FILE = 200_000_000
_MARK_BYTES = 120
_MOST_BYTES_A_POLL = 2 * 1024 * 1024
_COMPACTION_WORDS = (b"ompression", b"compaction", b"context summary", b"Engine-driven")
_MOST_NAMES_SOUGHT = 100
"""Looking for more than this in a block takes longer than parsing it."""
_SLACK_S = 3600
"""A session is logged a little before it is stored, and a clock change can repeat an hour."""
_FAILED_CHECK = re.compile(rb"check_fn (\w+) (?:returned False|raised)")
_TURN_OPENING = b"conversation turn: session="
_SET_UP_S = 60


class Position(NamedTuple):
    """A place in the log that can be found again after the file is renamed or copied."""

    inode: int
    offset: int
    mark: bytes
    """The bytes just before `offset`."""


@dataclass(frozen=True)
class Log:
    """agent.log and its rotated copies. A missing log has no events. One that cannot be read raises OSError."""

    path: Path
    utc_offset: float | None = None

    def files(self) -> list[Path]:
        """The log and its rotated copies, newest first."""
        numbered = {p.suffix[1:]: p for p in self.path.parent.glob(f"{self.path.name}.*") if p.stem == self.path.name}
        return [self.path, *(numbered[n] for n in sorted(filter(str.isdecimal, numbered), key=int))]

    def session_events(
        self,
        session_ids: Collection[str],
        since: float | None = None,
        limit: int | None = None,
        until: Position | None = None,
    ) -> list[LogEvent]:
        """These sessions' events, oldest first.

        `since`, when the first session began, and `limit`, the newest events wanted, save reading.
        """
        names, parts, count = [name.encode("utf-8", "replace") for name in session_ids], [], 0
        for block in self.blocks(since, until):
            if len(names) > _MOST_NAMES_SOUGHT or any(name in block for name in names):
                parts.append(self.parse(block))
                own = [event for event in parts[-1] if event.session_id in session_ids]
                count += len(own)
                if limit is not None and count > limit:
                    break
        events = Threads().place(event for part in reversed(parts) for event in part)
        return [event for event in events if event.session_id in session_ids][-limit if limit else 0 :]

    def first_request(self, session_id: str, since: float | None = None) -> Request | None:
        """The request that opened the session, if the log reaches back that far."""
        events = [event for event in self.session_events([session_id], since) if not event.background]
        if not events or not isinstance(events[0], TurnStarted) or events[0].history:
            return None
        return next((event for event in events if isinstance(event, Request)), None)

    def compaction_events(self, since: float | None = None) -> list[CompactionEvent]:
        """The compaction events of every session, oldest first."""
        parts = [self.parse(lines_with(block, _COMPACTION_WORDS)) for block in self.blocks(since)]
        found = Threads().place(e for part in reversed(parts) for e in part if isinstance(e, CompactionEvent))
        return [event for event in found if isinstance(event, CompactionEvent) and event.time >= (since or 0)]

    def lock_errors(self, since: float | None = None) -> list[StoreLocked]:
        parts = [self.parse(block) for block in self.blocks(since) if b"is locked" in block or b"is busy" in block]
        return [e for part in reversed(parts) for e in part if isinstance(e, StoreLocked) and e.time >= (since or 0)]

    def recent_events(self, requests: int = 40) -> list[LogEvent]:
        """Every session's events at the end of the log, far enough back for that many requests if they are near."""
        parts: list[list[LogEvent]] = []
        for block in self.blocks():
            parts.append(self.parse(block))
            if len(parts) == 10 or sum(isinstance(event, Request) for part in parts for event in part) >= requests:
                break
        return Threads().place(event for part in reversed(parts) for event in part)

    def parse(self, data: bytes) -> list[LogEvent]:
        return parse_log(data.decode("utf-8", "replace"), self.utc_offset)

    def blocks(self, since: float | None = None, until: Position | None = None) -> Iterator[bytes]:
        """Runs of whole records, newest first."""
        files = self.files()
        start = _locate(files, until) if until else None
        for number, path in enumerate(files[start or 0 :]):
            with suppress(FileNotFoundError, NotADirectoryError), open_file(path) as file:
                end = until.offset if until and start is not None and number == 0 else _end_of_lines(file)
                for block in _blocks_backwards(file, end):
                    yield block
                    began = first_time(block[:300].decode("utf-8", "replace"), self.utc_offset)
                    if since is not None and began is not None and began < since - _SLACK_S:
                        return


def open_log(home: Home, store: Store) -> Log:
    """The home's log, with its times corrected if Hermes runs in another time zone, as in a container."""
    return Log(home.log_file, _utc_offset(Log(home.log_file, 0), store))


def failed_checks(log: Log, session: Session) -> set[str]:
    """The names of the tool availability checks that failed as a session's agent was set up.

    Hermes logs them before the session's first turn, and after any other conversation's.
    """
    opening, nearby = _TURN_OPENING + session.id.encode("utf-8", "replace"), b""
    earlier_wanted = False
    for block in log.blocks(session.started_at):
        if opening in block:
            nearby, earlier_wanted = block[: block.index(opening)], True
        elif earlier_wanted:
            nearby, earlier_wanted = block + nearby, False
    names = set()
    for line in nearby.rpartition(_TURN_OPENING)[2].splitlines():
        if failed := _FAILED_CHECK.search(line):
            time = first_time(line.decode("utf-8", "replace"), log.utc_offset)
            if time is not None and abs(time - session.started_at) < _SET_UP_S:
                names.add(failed[1].decode())
    return names


def _utc_offset(as_utc: Log, store: Store) -> float | None:
    try:
        replies = [e for e in as_utc.recent_events(3) if isinstance(e, Request | TurnEnded) and not e.background][-16:]
        if not replies:
            return None
        with store.read() as reader:
            sql = "SELECT timestamp FROM messages WHERE session_id = ? ORDER BY timestamp DESC LIMIT 100"
            rows = [row for session_id in {e.session_id for e in replies} for row in reader.rows(sql, [session_id])]
        stored = [moment for row in rows if (moment := as_float(row[0]))]
        ours = time.localtime(max(stored, default=None)).tm_gmtoff
    except (WorkbenchError, OSError, OverflowError, ValueError):
        return None  # whoever reads the failed source next reports it
    return infer_utc_offset([event.time for event in replies], stored, ours)


class LogFollower:
    """Gives each new event once, across rotation, truncation and half-written lines."""

    def __init__(self, log: Log) -> None:
        self.log = log
        self.position = Position(0, 0, b"")
        self._threads = Threads()
        self._seen: tuple[int, int, int] | None = None
        with suppress(FileNotFoundError, NotADirectoryError), open_file(log.path) as file:
            end = _end_of_lines(file)
            self.position = _position(file, end)
            self.recent = self._threads.place(log.parse(next(_blocks_backwards(file, end), b"")))
            """What was logged just before we began to follow."""
            return
        self.recent = []

    def poll(self) -> list[LogEvent]:
        """The events since the last call. It costs one `stat` when nothing is new."""
        try:
            status = self.log.path.stat()
            stamp = (status.st_ino, status.st_size, status.st_mtime_ns)
            if stamp == self._seen:
                return []
            data, finished = self._read_on()
        except (FileNotFoundError, NotADirectoryError):
            return []  # Hermes is rotating it, or has not begun it
        self._seen = stamp if finished else None
        return self._threads.place(self.log.parse(data))

    def _read_on(self) -> tuple[bytes, bool]:
        files = [self.log.path] if _locate([self.log.path], self.position) == 0 else self.log.files()
        found = _locate(files, self.position)
        position, offset, parts = self.position, 0 if found is None else self.position.offset, []
        for path in reversed(files[: (found or 0) + 1]):
            with open_file(path) as file:
                file.seek(offset)
                data = file.read(_MOST_BYTES_A_POLL)
                more = len(data) == _MOST_BYTES_A_POLL
                whole = data.rfind(b"\n") + 1 or (len(data) if more else 0)
                parts.append(data[:whole])
                position, offset = _position(file, offset + whole), 0
            if more:
                break
        self.position = position
        return b"".join(parts), not more


def _position(file: BinaryIO, offset: int) -> Position:
    start = file.seek(max(0, offset - _MARK_BYTES))
    return Position(os.fstat(file.fileno()).st_ino, offset, file.read(offset - start))


def _locate(files: list[Path], position: Position) -> int | None:
    """Which file holds the position now. Inodes are reused and files are copied, so the bytes are compared first."""
    for number, path in enumerate(files):
        with suppress(FileNotFoundError, NotADirectoryError), open_file(path) as file:
            here = _position(file, position.offset)
            if here.mark == position.mark and (position.mark or here.inode == position.inode):
                return number
    return None


def _end_of_lines(file: BinaryIO) -> int:
    start = file.seek(max(0, file.seek(0, os.SEEK_END) - BLOCK_BYTES))
    return start + file.read(BLOCK_BYTES).rfind(b"\n") + 1


def _blocks_backwards(file: BinaryIO, end: int) -> Iterator[bytes]:
    """Runs of whole records, from `end` back.

    The first blocks are small, since most readers need only the last few records.
    """
    size, floor = BLOCK_BYTES // 8, max(0, end - _MOST_BYTES_A_FILE)
    while end > floor:
        start, size = file.seek(max(0, end - size)), min(2 * size, BLOCK_BYTES)
        block = file.read(end - start)
        # Records begin with the year. What comes before the first one is read again with the next block.
        cut = block.find(b"\n20", 0, len(block) - 1) + 1 if start else 0
        if start and not cut and len(block) < _LONGEST_RECORD:
            size = 2 * len(block)
            continue
        yield block[cut:]
        end = start + cut


def lines_with(block: bytes, words: tuple[bytes, ...]) -> bytes:
    spans = set()
    for word in words:
        end = 0
        while (hit := block.find(word, end)) >= 0:
            end = block.find(b"\n", hit) + 1 or len(block)
            spans.add((block.rfind(b"\n", 0, hit) + 1, end))
    return b"".join(block[start:end] for start, end in sorted(spans))
