"""Which conversations are active, and which is "the newest" that every pane and command starts on."""

import math
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import PurePath
from typing import NamedTuple

from ..engine.conversation.model import Conversation
from ..engine.conversation.sessions import HELPER_PLATFORMS, UNATTENDED_PLATFORMS, Origin, Session
from ..engine.errors import WorkbenchError
from ..files import file_stamp
from ..hermes.store.activity import newest_ids, recent_activity
from ..hermes.store.connection import StoreStamp
from ..hermes.store.sessions import system_prompt_of
from .context import Workbench
from .conversations import read_conversation, read_title

_MOST_SESSIONS = 200
_WATCHED_ENDINGS = 60
_ENDED_BY_NEW = frozenset({"new_session", "session_reset"})
_ENDED_BY_RESUME = frozenset({"resumed_other", "session_switch"})
_SAME_COMMAND_S = 2.0
_COMMIT_S = 1.0


class Among(NamedTuple):
    """Which conversations count when the newest is sought. None lets all through."""

    source: str | None = None
    folder: str | None = None
    """An absolute path. Its subfolders count too."""

    @property
    def words(self) -> str:
        return " ".join(filter(None, (self.source and f"from {self.source}", self.folder and f"in {self.folder}")))


def newest_session(workbench: Workbench) -> Session | None:
    roster = Roster(workbench)
    roster.read([])
    return roster.newest()


def chosen_conversation(workbench: Workbench, name: str | None) -> Conversation:
    """The conversation that is named, or else the newest."""
    if session := name or newest_session(workbench):
        return read_conversation(workbench, session)
    raise WorkbenchError("This home has no conversations yet.", "Start one with `hermes`.")


def _follows(new: Session, left: Session) -> bool:
    at_once = abs(new.started_at - (left.ended_at or 0)) <= _SAME_COMMAND_S
    return at_once and new.platform == left.platform and new.started_at > left.started_at


class Roster:
    """The recent sessions of one store."""

    def __init__(self, workbench: Workbench, among: Among | None = None) -> None:
        self.workbench, self.among = workbench, among or Among()
        self.sessions: dict[str, Session] = {}
        self.last_active: dict[str, float] = {}
        self.opened: dict[str, tuple[float, str | None]] = {}
        """When `/new` or `/resume` opened a session, and which one was left for it."""
        self.epoch = 0
        """Rises when the store is replaced, so that nothing read from the old one is trusted."""
        self._store = workbench.store
        self._wal = self._store.wal_path
        self._stamp: StoreStamp | None = None
        self._read_again_at = math.inf
        self._newest_row = 0
        self._folders: dict[str, str] = {}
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
        return self.stamp() != self._stamp or self.workbench.now() >= self._read_again_at

    def invalidate(self) -> None:
        self._stamp = None

    def read(self, also: list[str]) -> None:
        stamp, known, before = self.stamp(), self._stamp, dict(self.sessions)
        endings = {session.id: session.ended_at for session in self.current()[:_WATCHED_ENDINGS]}
        found, newest = recent_activity(self._store, also, self._newest_row, endings)
        inodes = {each.main and each.main.inode for each in (stamp, known or stamp)}
        if newest < self._newest_row or len(inodes) > 1:
            self.sessions, self.last_active, self.opened, self.epoch, before = {}, {}, {}, self.epoch + 1, {}
            found, newest = recent_activity(self._store, also)
        self._add(found)
        self._newest_row = newest
        # Subagents and cron jobs can write so much that no chat is among the recent sessions.
        if not before and (any(self.among) or any(map(self.is_unattended, self.current()[:1]))):
            unattended = () if self.among.source else sorted(UNATTENDED_PLATFORMS)
            self._read_also(
                newest_ids(self._store, platform=self.among.source, other_than=unattended, folder=self.among.folder)
            )
        self._read_also(s.parent_id for s, _ in found if s.parent_id and s.id not in before and self.is_unattended(s))
        self._note_openings(before)
        # A commit is written to the WAL before readers can see it, and no file changes when they can.
        self._read_again_at = self.workbench.now() + _COMMIT_S if stamp != known else math.inf
        self._stamp = stamp

    def _read_also(self, ids: Iterable[str]) -> None:
        if unknown := [each for each in ids if each not in self.sessions]:
            self._add(recent_activity(self._store, unknown, self._newest_row + 1)[0])

    def _add(self, found: list[tuple[Session, float]]) -> None:
        for session, time in found:
            self.sessions[session.id] = session
            self.mark_active(session.id, time)

    def _note_openings(self, before: Mapping[str, Session]) -> None:
        """Finds what `/new` and `/resume` opened. Hermes ends one session, and begins another or clears its end."""
        changed = [each for each in self.sessions.values() if each is not before.get(each.id)]
        reopened = [s for s in changed if s.ended_at is None and s.id in before and before[s.id].ended_at]
        self.opened |= {session.id: (self.workbench.now(), None) for session in reopened}
        for left in (each for each in self.sessions.values() if each.end_reason in _ENDED_BY_NEW):
            self.opened |= {
                s.id: (s.started_at, left.id) for s in changed if _follows(s, left) and s.id not in self.opened
            }
        just_left = (s for s in changed if s.end_reason in _ENDED_BY_RESUME and s.ended_at)
        for left in sorted(just_left, key=lambda session: session.ended_at or 0)[-1:]:
            if left.id not in before or before[left.id].ended_at != left.ended_at:
                self._note_resumed(left, reopened, before)

    def _note_resumed(self, left: Session, reopened: list[Session], before: Mapping[str, Session]) -> None:
        """Unless we saw its end being cleared, the resumed session is taken to be the open one that was used last."""
        time = left.ended_at or 0
        alike = (session for session in self.sessions.values() if session.platform == left.platform)
        if not reopened and all(self.last_used(session) <= time for session in alike):
            self._read_also(ids := newest_ids(self._store, platform=left.platform, still_open=True))
            reopened = [self.sessions[each] for each in ids if each in self.sessions and each not in before]
        if resumed := max(reopened, key=lambda session: self.last_active.get(session.id, 0), default=None):
            self.opened[resumed.id] = time, left.id

    def last_used(self, session: Session) -> float:
        """When it was last written to or opened. 0 for one that never was."""
        return max(self.last_active.get(session.id, 0), self.opened.get(session.id, (0, None))[0])

    def is_unattended(self, session: Session) -> bool:
        return session.platform in UNATTENDED_PLATFORMS or self.delegator_of(session) is not None

    def folder_of(self, session: Session) -> str | None:
        """Its working folder. `/new` stores none, so then it is its prompt's, or that of the session before."""
        for _ in range(len(self.sessions) + 1):
            if not (session.cwd or session.id in self._folders) and session.api_calls:
                with suppress(WorkbenchError):
                    named = re.search(
                        r"Current working directory: (.+)", system_prompt_of(self._store, session.id) or ""
                    )
                    self._folders[session.id] = named[1].strip() if named else ""
            earlier = self.sessions.get(self.opened.get(session.id, (0, None))[1] or session.parent_id or "")
            if (folder := session.cwd or self._folders.get(session.id)) or earlier is None:
                return folder or None
            session = earlier
        return None

    def mark_active(self, session_id: str, time: float) -> None:
        self.last_active[session_id] = max(time, self.last_active.get(session_id, 0))
        if len(self.last_active) > 2 * _MOST_SESSIONS:
            self.last_active = dict(sorted(self.last_active.items(), key=lambda item: item[1])[-_MOST_SESSIONS:])
            self.sessions = {key: session for key, session in self.sessions.items() if key in self.last_active}
            self.opened = {key: opening for key, opening in self.opened.items() if key in self.sessions}
            self._titles.clear()
            self._folders.clear()

    def current(self) -> list[Session]:
        """The sessions, most recently active first, without those that rotation has replaced."""
        replaced = {session.parent_id for session in self.sessions.values() if session.origin is Origin.ROTATION}
        left = [session for session in self.sessions.values() if session.id not in replaced]
        return sorted(left, key=lambda s: (self.last_active.get(s.id, 0), s.started_at), reverse=True)

    def newest(self, *, or_opened: bool = False) -> Session | None:
        """The chat that was used last or, if there is none, the newest cron run or other unattended work.

        With `or_opened`, `/new` and `/resume` count as use.
        """

        def used(session: Session) -> float:
            return self.last_used(session) if or_opened else self.last_active.get(session.id, 0)

        def rank(session: Session) -> tuple[bool, bool, bool, float]:
            return used(session) > 0, not self.is_unattended(session), self.delegator_of(session) is None, used(session)

        return max(filter(self._counts, self.current()), key=rank, default=None)

    def _counts(self, session: Session) -> bool:
        source, wanted = self.among
        if source not in {None, session.platform}:
            return False
        return wanted is None or PurePath(self.folder_of(session) or "").is_relative_to(wanted)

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
