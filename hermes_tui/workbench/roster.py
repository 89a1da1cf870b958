"""Which conversations are active, and which is "the newest" that every pane and command starts on."""

from ..engine.conversation.model import Conversation
from ..engine.conversation.sessions import HELPER_PLATFORMS, Origin, Session
from ..engine.errors import WorkbenchError
from ..files import file_stamp
from ..hermes.store.activity import recent_activity
from ..hermes.store.connection import StoreStamp
from .context import Workbench
from .conversations import read_conversation, read_title

_MOST_SESSIONS = 200


def newest_session(workbench: Workbench) -> Session | None:
    roster = Roster(workbench)
    roster.read([])
    # A subagent can write so much that its conversation is not among the recent ones.
    if parents := [delegator for session in roster.current() if (delegator := roster.delegator_of(session))]:
        roster.read(parents)
    return roster.newest()


def chosen_conversation(workbench: Workbench, name: str | None) -> Conversation:
    """The conversation that is named, or else the newest."""
    if session := name or newest_session(workbench):
        return read_conversation(workbench, session)
    raise WorkbenchError("This home has no conversations yet.", "Start one with `hermes`.")


class Roster:
    """The recent sessions of one store."""

    def __init__(self, workbench: Workbench) -> None:
        self.workbench = workbench
        self.sessions: dict[str, Session] = {}
        self.last_active: dict[str, float] = {}
        self.epoch = 0
        """Rises when the store is replaced, so that nothing read from the old one is trusted."""
        self._store = workbench.store
        self._wal = self._store.wal_path
        self._stamp: StoreStamp | None = None
        self._newest_row = 0
        self._titles: dict[tuple[str, str | None], str] = {}

    def title(self, session: Session) -> str:
        """The title of a session's conversation. It is read again only when the session's own title changes."""
        key = session.id, session.title
        self._titles[key] = self._titles.get(key) or read_title(self._store, session)
        return self._titles[key]

    def stamp(self) -> StoreStamp:
        return StoreStamp(file_stamp(self._store.path), file_stamp(self._wal))

    @property
    def is_stale(self) -> bool:
        return self.stamp() != self._stamp

    def invalidate(self) -> None:
        self._stamp = None

    def read(self, also: list[str]) -> None:
        stamp, known = self.stamp(), self._stamp
        found, newest = recent_activity(self._store, also, self._newest_row)
        inodes = {each.main and each.main.inode for each in (stamp, known or stamp)}
        if newest < self._newest_row or len(inodes) > 1:
            self.sessions, self.last_active, self.epoch = {}, {}, self.epoch + 1
            found, newest = recent_activity(self._store, also)
        for session, time in found:
            self.sessions[session.id] = session
            self.mark_active(session.id, time)
        self._stamp, self._newest_row = stamp, newest

    def mark_active(self, session_id: str, time: float) -> None:
        self.last_active[session_id] = max(time, self.last_active.get(session_id, 0))
        if len(self.last_active) > 2 * _MOST_SESSIONS:
            self.last_active = dict(sorted(self.last_active.items(), key=lambda item: item[1])[-_MOST_SESSIONS:])
            self.sessions = {key: session for key, session in self.sessions.items() if key in self.last_active}
            self._titles.clear()

    def current(self) -> list[Session]:
        """The sessions, most recently active first, without those that rotation has replaced."""
        replaced = {session.parent_id for session in self.sessions.values() if session.origin is Origin.ROTATION}
        left = [session for session in self.sessions.values() if session.id not in replaced]
        return sorted(left, key=lambda s: (self.last_active.get(s.id, 0), s.started_at), reverse=True)

    def newest(self) -> Session | None:
        """The conversation that was active last. A subagent's work counts as its conversation's."""
        sessions = self.current()
        if not sessions:
            return None
        newest = sessions[0]
        for _ in sessions:  # bounded, in case parents form a loop
            if (delegator := self.delegator_of(newest)) not in self.sessions:
                break
            newest = self.sessions[delegator]
        if self.delegator_of(newest) is None:
            return newest
        return next((session for session in sessions if self.delegator_of(session) is None), newest)

    def delegator_of(self, session: Session) -> str | None:
        """For a subagent, the session that it works for, even if either has rotated since."""
        for _ in self.sessions:
            if session.origin is not Origin.ROTATION or session.parent_id not in self.sessions:
                break
            session = self.sessions[session.parent_id]
        if session.origin is not Origin.DELEGATION and session.platform not in HELPER_PLATFORMS:
            return None
        successors = {s.parent_id: s.id for s in self.sessions.values() if s.origin is Origin.ROTATION}
        delegator = session.parent_id or ""
        while delegator in successors:
            delegator = successors.pop(delegator)
        return delegator
