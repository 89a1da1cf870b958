"""Every compaction in a home: from the index where it is current, and from the store where it is not."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace

from ...engine.compaction.audit_reading import as_attempt
from ...engine.conversation.attempts import LONGEST_ATTEMPT_S, Attempt, read_attempts
from ...engine.conversation.logs.events import CompactionDone, CompactionEvent
from ...engine.conversation.model import Conversation, RewriteKind, row_named_by
from ...engine.conversation.rebuild import Sizes
from ...engine.conversation.sessions import Session, title_of
from ...engine.conversation.timeline import Filter, TimelineEntry, entries_of, join
from ...engine.errors import WorkbenchError
from ...files import file_stamp
from ...hermes.log import open_log
from ...hermes.neighbours.context_tuner import tuner_attempts, tuner_store
from ...hermes.store.compacted import Candidate, compacted_among, compacted_lately, compacted_sessions
from ...hermes.store.sessions import find_session, lineage_of, session_by_id
from ...ledger.audits import read_audits
from ...storage.history_index import HistoryIndex, Indexed
from ..context import Workbench
from ..conversations import logged_events, read_conversation, rotation_sizes, settled_by_log
from ..plugin.records import ledger_of
from ..problems import Problems

_FIRST_BATCH_S, _BATCH_S = 0.03, 1.0
_MOST_HEAD_ROWS = 100
_LOG_OVERLAP_S = 1800
"""The log is read again from this far back, since an attempt may have been under way."""


@dataclass(frozen=True)
class Timeline:
    """The compactions that have been read so far, and how much is left to read."""

    entries: tuple[TimelineEntry, ...]
    """Oldest first."""
    indexed: int
    sessions: int
    complete: bool
    problems: Mapping[str, WorkbenchError]
    """By the name of a source that could not be read."""


def read_timeline(
    workbench: Workbench,
    session: str | None = None,
    wanted: Filter | None = None,
    limit: int | None = None,
    progress: Callable[[Timeline], object] | None = None,
) -> Timeline:
    """The timeline of one conversation, or of the whole home.

    With a `limit`, only the newest entries, and no more is read than that needs.
    """
    wanted = wanted or Filter()
    for timeline in TimelineReader(workbench, session).refresh(wanted, limit):
        if progress:
            progress(timeline)
    return replace(timeline, entries=tuple(filter(wanted.passes, timeline.entries))[-(limit or 0) :])


class TimelineReader:
    """Reads the timeline, and at each refresh only what has changed."""

    def __init__(self, workbench: Workbench, session: str | None = None) -> None:
        self._workbench, self._session = workbench, session
        self._index = HistoryIndex(workbench.home.our_folder, workbench.read_only)
        self._chain: list[Session] | None = None
        self._known: dict[str, Indexed] | None = None
        self._previewed: dict[str, Indexed] = {}
        self._candidates: dict[str, Candidate] = {}
        self._logged: list[Attempt] = []
        self._logged_until: float | None = None
        self._tuner_attempts: list[Attempt] = []
        self._audited: dict[str, Attempt] = {}
        self._settled: dict[str, TimelineEntry] = {}
        self._lineages: dict[str, list[Session]] = {}
        self._problems = Problems()
        self._newest: Conversation | None = None
        """The first that was read. It is the likeliest to be opened, and holding it spares a second reading."""

    def stamp(self) -> object:
        """A value that changes when a refresh might find something."""
        home, ledger_stamp = self._workbench.home, ledger_of(self._workbench).stamp()
        return self._workbench.store.stamp(), file_stamp(home.log_file), tuner_store(home).stamp(), ledger_stamp

    def preview(self) -> Timeline:
        """The newest few compactions, without waiting for the index, the log or a look at every session."""
        self._candidates = {found.session_id: found for found in compacted_lately(self._workbench.store)}
        stale = sorted(self._candidates, key=lambda name: self._candidates[name].last_row)
        self._previewed = self._read_some(stale, _FIRST_BATCH_S)
        return self._timeline(self._previewed, len(stale), complete=False)

    def refresh(self, wanted: Filter | None = None, limit: int | None = None) -> Iterator[Timeline]:
        """Gives the timeline as it grows. The last one is complete, or has the newest `limit` that are `wanted`."""
        known, stale = self._known_and_stale()
        seconds, wanted = _FIRST_BATCH_S, wanted or Filter()
        if not stale and self._logged_until is None:
            yield self._timeline(known, 0, complete=False)
        while stale and not (limit and self._oldest_of_newest(known, stale, wanted, limit)):
            fresh = self._read_some(stale, seconds)
            known |= fresh
            self._save(fresh, [])
            yield self._timeline(known, len(stale), complete=False)
            if stale and not limit and self._logged_until is None:
                self._read_log_and_plugins(wanted.since)
            seconds = min(seconds * 4, _BATCH_S)
        self._read_log_and_plugins((limit and self._oldest_of_newest(known, stale, wanted, limit)) or wanted.since)
        yield self._timeline(known, len(stale), complete=True)

    def _oldest_of_newest(
        self, known: Mapping[str, Indexed], stale: Sequence[str], wanted: Filter, limit: int
    ) -> float | None:
        """When the newest `limit` began, if that many lie beyond all the sessions that are still to be read."""
        edge = self._candidates[stale[-1]].last_row + _MOST_HEAD_ROWS if stale else 0
        beyond = (entry for item in known.values() for entry in item.entries if (row_named_by(entry.id) or 0) > edge)
        times = sorted(entry.time for entry in beyond if wanted.passes(entry))
        return times[-limit] if len(times) >= limit else None

    def _known_and_stale(self) -> tuple[dict[str, Indexed], list[str]]:
        """What is known and still true, and the sessions to read, the newest last."""
        store = self._workbench.store
        if self._session is None:
            found = compacted_sessions(store)
        else:
            self._chain = lineage_of(store, find_session(store, self._session))
            found = compacted_among(store, [session.id for session in self._chain])
        self._candidates = {candidate.session_id: candidate for candidate in found}
        if self._known is None:
            self._known = {}
            with self._source("The index"):
                self._known = {} if self._chain else self._index.load()
        previewed = {name: item for name, item in self._previewed.items() if self._known.get(name) != item}
        gone = (self._known | previewed).keys() - self._candidates.keys()
        self._known = known = {name: item for name, item in (self._known | previewed).items() if name not in gone}
        self._save(previewed, list(gone))
        self._previewed = {}
        stale = [c for c in found if c.session_id not in known or known[c.session_id].fingerprint != c.fingerprint]
        return known, [candidate.session_id for candidate in sorted(stale, key=lambda c: c.last_row)]

    def _read_some(self, stale: list[str], seconds: float) -> dict[str, Indexed]:
        """Takes sessions off the end of `stale` until the time is up."""
        deadline, fresh = time.monotonic() + seconds, dict[str, Indexed]()
        while stale and (not fresh or time.monotonic() < deadline):
            name = stale.pop()
            if name not in fresh:
                conversation = read_conversation(self._workbench, self._session_named(name))
                self._newest, entries = self._newest or conversation, entries_of(conversation)
                for member in {session.id for session in conversation.sessions} & self._candidates.keys():
                    own = tuple(entry for entry in entries if entry.continues_in == member)
                    fresh[member] = Indexed(self._candidates[member].fingerprint, own)
        stale[:] = [name for name in stale if name not in fresh]
        return fresh

    def _save(self, fresh: Mapping[str, Indexed], gone: Sequence[str]) -> None:
        if self._chain is None and (fresh or gone):
            with self._source("The index"):
                self._index.save(fresh, gone)

    def _read_log_and_plugins(self, earliest: float | None) -> None:
        now = self._workbench.now()
        with self._source("The log"):
            start = self._logged_until or earliest
            since = None if start is None else start - _LOG_OVERLAP_S
            older = [attempt for attempt in self._logged if since is not None and attempt.time < since]
            recent = logged_attempts(self._workbench, self._chain, since)
            self._logged, self._logged_until = older + recent, now
        with self._source("The plugin's ledger"):
            # The newest may not have been committed when it was last read.
            since = max((attempt.time for attempt in self._audited.values()), default=earliest or 0) - _LOG_OVERLAP_S
            names = [session.id for session in self._chain] if self._chain else None
            audits = read_audits(ledger_of(self._workbench), names, since=since)
            self._audited |= {attempt.id: attempt for attempt in map(as_attempt, audits)}
        with self._source("Context Tuner"):
            ours = self._chain and {session.id for session in self._chain}
            self._tuner_attempts = [a for a in tuner_attempts(self._workbench.home) if not ours or a.session_id in ours]

    def _timeline(self, known: Mapping[str, Indexed], left: int, complete: bool) -> Timeline:
        sizes = rotation_sizes(self._logged)
        counts: dict[str, set[int | None]] = {}
        for attempt in self._logged:
            if attempt.committed and attempt.kind is not RewriteKind.MICRO:
                counts.setdefault(attempt.session_id, set()).add(attempt.messages_after)
        stored = [self._settle(entry, sizes, counts) for item in known.values() for entry in item.entries]
        # What is said of a session that has yet to be read would look like a compaction without rows.
        unread = self._candidates.keys() - known.keys()
        for attempts in (self._logged, self._audited.values(), self._tuner_attempts):
            stored = join(stored, (attempt for attempt in attempts if attempt.session_id not in unread))
        entries = sorted(map(self._with_title, stored), key=lambda entry: (entry.time, entry.number or 0))
        total = len(self._candidates)
        return Timeline(tuple(entries), total - left, total, complete, dict(self._problems))

    def _settle(self, entry: TimelineEntry, sizes: Sizes, counts: Mapping[str, set[int | None]]) -> TimelineEntry:
        """The entry as read with the log's help, where the store leaves its size open."""
        size = entry.messages_after or 0
        disputed = entry.inferred and not counts.get(entry.session_id, set()).isdisjoint((size - 1, size + 1))
        if not entry.continues_in or not (disputed or (entry.unsaved is None and entry.continues_in in sizes)):
            return entry
        if entry.id not in self._settled:
            conversation = read_conversation(self._workbench, self._session_named(entry.continues_in))
            settled = entries_of(settled_by_log(self._workbench, conversation, self._logged))
            self._settled |= {each.id: each for each in settled}
        return self._settled.get(entry.id, entry)

    def _with_title(self, entry: TimelineEntry) -> TimelineEntry:
        """The entry with today's title. Titles change at any time, and the log knows only the session's id."""
        if entry.is_stored:
            root = self._candidates.get(entry.conversation_id)
            if root is None or not root.title or root.title == entry.title:
                return entry
            return replace(entry, title=title_of([], root.title))
        if entry.session_id not in self._lineages:
            self._lineages[entry.session_id] = lineage_of(self._workbench.store, self._session_named(entry.session_id))
        lineage, indexed = self._lineages[entry.session_id], (self._known or {}).get(entry.session_id)
        root_session = lineage[0]
        title = title_of(lineage) or (indexed.entries[0].title if indexed and indexed.entries else root_session.id)
        return replace(entry, conversation_id=root_session.id, platform=root_session.platform, title=title)

    def _session_named(self, name: str) -> Session:
        return session_by_id(self._workbench.store, name) or Session(name)

    def _source(self, name: str) -> AbstractContextManager[None]:
        self._problems.pop(name, None)
        return self._problems.noting(name)


def logged_attempts(workbench: Workbench, chain: Sequence[Session] | None, since: float | None) -> list[Attempt]:
    """The attempts to compact that agent.log holds: one conversation's, or every conversation's."""
    if chain:
        events = logged_events(workbench, chain)
    else:
        log = open_log(workbench.home, workbench.store)
        steps = log.compaction_events(since and since - LONGEST_ATTEMPT_S)
        successors = {step.new_session_id for step in steps if isinstance(step, CompactionDone)}
        names = {name for name in successors | {step.session_id for step in steps} if name}
        # The requests give reported sizes. The steps are taken from the first reading, which misses no untagged one.
        others = log.session_events(names, since) if names else []
        events = [*(event for event in others if not isinstance(event, CompactionEvent)), *steps]
        events.sort(key=lambda event: event.time)
    attempts = read_attempts(events, workbench.now())
    return [attempt for attempt in attempts if since is None or attempt.time >= since]
