"""Memory's troubles as Live's alerts and as Doctor's findings."""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from ...engine.conversation.logs.events import LogEvent, ToolFinished
from ...engine.conversation.messages import Message
from ...engine.live.alerts import Alert, alert_id
from ...engine.memory.health import Backlog, MemoryCall, memory_troubles
from ...engine.values import json_object
from ...files import read_file
from ...hermes.memory_files import pending_folder
from ...hermes.store.values import as_float
from ..context import Workbench
from .stores import Stores, read_stores

if TYPE_CHECKING:
    from ...engine.doctor.findings import Finding

_CALLS_KEPT = 50


def read_backlog(workbench: Workbench) -> Backlog:
    times = []
    for path in pending_folder(workbench.home).glob("*.json"):
        with suppress(OSError):
            record = json_object(read_file(path).decode("utf-8-sig", "replace"))
            times.append(as_float(record.get("created_at")) or path.stat().st_mtime)
    return Backlog(len(times), min(times, default=None))


class MemoryWatch:
    """What Live knows of the queue and of the memory tool's last results."""

    def __init__(self) -> None:
        self._backlog = Backlog()
        self._calls: deque[MemoryCall] = deque(maxlen=_CALLS_KEPT)

    def note(self, events: Iterable[LogEvent]) -> None:
        self._calls += _logged_calls(events)

    def read_queue(self, workbench: Workbench) -> None:
        self._backlog = read_backlog(workbench)

    def alerts(self, stores: Stores, now: float) -> Iterator[Alert]:
        for each in memory_troubles(stores.values(), self._backlog, self._calls, now):
            kind = f"memory_{each.kind}"
            name = alert_id(kind, each.subject, each.size)
            yield Alert(name, kind, each.message, each.detail, each.advice, lasting=False)


def memory_findings(workbench: Workbench, events: Iterable[LogEvent], rows: Iterable[Message]) -> Iterator["Finding"]:
    """`events` and `rows` are those of recent conversations. The rows stand in where the log has no memory call."""
    from ...engine.doctor.findings import Finding, Remedy, Severity
    from .room import room_in_words

    calls = sorted(_logged_calls(events) or _stored_calls(rows), key=lambda call: call.time)
    stores = read_stores(workbench)
    for each in memory_troubles(stores.values(), read_backlog(workbench), calls, workbench.now()):
        full = [file for file in stores.values() if file.target.file_name == each.subject and not file.drift]
        evidence = (f"{each.detail}.", *(way for file in full for way in room_in_words(workbench, stores, file.target)))
        kind, message = f"memory-{each.kind}", f"{each.message}."
        yield Finding(kind, Severity.WARNING, message, each.advice, evidence, each.subject, action=Remedy.OPEN_MEMORY)


def _logged_calls(events: Iterable[LogEvent]) -> list[MemoryCall]:
    return [MemoryCall(e.time, e.error) for e in events if isinstance(e, ToolFinished) and e.name == "memory"]


def _stored_calls(rows: Iterable[Message]) -> list[MemoryCall]:
    results = {(row.time or 0, row.text) for row in rows if row.role == "tool" and row.tool_name == "memory"}
    return [MemoryCall(time, text if json_object(text).get("success") is False else None) for time, text in results]
