"""Keeps up with one profile: who is active, what was logged, and what happened to memory."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

from ...engine.conversation.logs.events import LogEvent, Request, ToolFinished, TurnEnded, TurnStarted
from ...engine.conversation.sessions import Session
from ...engine.errors import BusyError, WorkbenchError
from ...engine.live.memory_changes import MemoryChange, changes_between
from ...files import file_stamp
from ...hermes.answers import answers_stamp
from ...hermes.log import LogFollower, open_log
from ..context import Workbench
from ..memory.health import MemoryWatch
from ..memory.stores import Stores, read_stores, stores_stamp
from ..problems import Problems
from ..roster import Among, Roster
from .checkpoints import CheckpointWatch

_RETRY_S = 5.0
_ZONE_CHECK_S = 60.0


class Profile:
    """One profile's sources, read as they change. One that fails is named in `problems`, and tried again later."""

    def __init__(self, workbench: Workbench, among: Among | None = None) -> None:
        self.workbench = workbench
        self.roster = Roster(workbench, among)
        self.problems = Problems()
        self.follower: LogFollower | None = None
        self.config = workbench.config()
        self.checkpoints = CheckpointWatch(workbench)
        self.memory: Stores = {}
        self.memory_watch = MemoryWatch()
        self.memory_changes: deque[MemoryChange] = deque(maxlen=50)
        self.memory_tool_times: deque[float] = deque(maxlen=50)
        self.unstored: dict[str, Session] = {}
        """Sessions as the log describes them, for when the store cannot."""
        self.models: dict[str, str] = {}
        """The model of the last turn, for the sessions that logged last."""
        self.files_stamp: object = None
        self._retry_at: dict[str, float] = {}
        self._zone_checked = workbench.now()

    @contextmanager
    def attempt(self, source: str) -> Iterator[None]:
        """Notes a source's failure, and when to try it again. A busy store keeps the last figures on show."""
        failure = Problems()
        with failure.noting(source):
            yield
        if (error := failure.get(source)) is None:
            self.problems.pop(source, None)
            return
        if source == "Store":
            self.roster.invalidate()
        busy = isinstance(error, BusyError)
        self._retry_at[source] = self.workbench.now() + (0 if busy else _RETRY_S)
        if not (busy and self.roster.sessions):
            self.problems[source] = error

    @property
    def source(self) -> object:
        """Changes when all that was read of the store and the log must be read again."""
        return self.roster, self.roster.epoch

    def _may_try(self, source: str) -> bool:
        return self.workbench.now() >= self._retry_at.get(source, 0)

    def store_changed(self) -> bool:
        return self.roster.is_stale and self._may_try("Store")

    def new_events(self) -> list[LogEvent]:
        events: list[LogEvent] = []
        if self._may_try("Log"):
            with self.attempt("Log"):
                if self.follower is None:
                    self.follower = LogFollower(open_log(self.workbench.home, self.workbench.store))
                    self._note(self.follower.recent)
                    self.roster.invalidate()
                events = self.follower.poll()
        if events and self._zone_moved(events[-1]):
            self.follower, self.roster = None, Roster(self.workbench, self.roster.among)
            return self.new_events()
        self._note(events)
        return events

    def _zone_moved(self, event: LogEvent) -> bool:
        """Whether the log's time zone has changed. A line that was just written should bear the time that it is now."""
        now = self.workbench.now()
        if abs(event.time - now) < 600 or self.follower is None:
            return False
        if now - self._zone_checked < _ZONE_CHECK_S and not isinstance(event, Request | TurnEnded):
            return False
        self._zone_checked = now
        return open_log(self.workbench.home, self.workbench.store).utc_offset != self.follower.log.utc_offset

    def _note(self, events: list[LogEvent]) -> None:
        self.memory_watch.note(events)
        for event in events:
            if isinstance(event, ToolFinished) and event.name == "memory" and event.error is None:
                self.memory_tool_times.append(event.time)
            if event.session_id and not event.background and isinstance(event, TurnStarted | Request | ToolFinished):
                self.roster.mark_active(event.session_id, event.time)
                if isinstance(event, TurnStarted):
                    self.models = dict([*self.models.items()][-20:]) | {event.session_id: event.model}
                if event.session_id not in self.unstored and not isinstance(event, ToolFinished):
                    platform = event.platform if isinstance(event, TurnStarted) else ""
                    self.unstored = dict([*self.unstored.items()][-20:])
                    self.unstored[event.session_id] = Session(event.session_id, platform, event.model)

    def read_checkpoints(self) -> bool:
        changed = False
        if self._may_try("Checkpoints"):
            with self.attempt("Checkpoints"):
                changed = self.checkpoints.poll()
            if problem := self.checkpoints.problem:
                self.problems.setdefault("Checkpoints", problem)
        return changed

    def read_files(self) -> bool:
        """Whether memory, the config or what Hermes says of it has changed."""
        stamp = (
            stores_stamp(self.workbench),
            answers_stamp(self.workbench.home),
            file_stamp(self.workbench.home.windows_file),
        )
        if stamp == self.files_stamp:
            return False
        if self.files_stamp is not None:
            self.config = self.workbench.config()
        self.files_stamp, before = stamp, self.memory
        self.memory = read_stores(self.workbench, self.config)
        self.memory_watch.read_queue(self.workbench)
        unreadable = " ".join(file.unreadable for file in self.memory.values() if file.unreadable)
        for source, error in (("Config", self.config.error), ("Memory", unreadable and WorkbenchError(unreadable))):
            self.problems.pop(source, None)
            self.problems |= {source: error} if error else {}
        for target, old in before.items():
            if not (old.unreadable or self.memory[target].unreadable):
                new = self.memory[target].loaded
                self.memory_changes += changes_between(target.file_name, old.loaded, new, self.workbench.now())
        return True
