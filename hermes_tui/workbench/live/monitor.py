"""The monitor's use case. Call `poll` every `POLL_S`: it gives a snapshot whenever there is something new."""

import threading
import time
from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING

from ...engine.conversation.logs.events import LogEvent
from ...engine.conversation.sessions import UNATTENDED_PLATFORMS, Session
from ...engine.display import Tidy
from ...engine.live.alerts import Alert, by_urgency
from ...engine.live.snapshot import ConversationRow, LiveFigures, Snapshot
from ...engine.secrets.masking import shown
from ...hermes.store.messages import messages_by_id
from ...hermes.store.sessions import find_session
from ...hermes.windows import main_route
from ..context import Workbench
from ..roster import Among
from ..route_windows import ask_endpoint
from .figures import (
    alerts_of,
    figures_of,
    rule_alerts,
    saved_rule_alerts,
    text_filters,
    trouble_alerts,
)
from .followed import Followed
from .profile import Profile
from .seen import SeenAlerts

if TYPE_CHECKING:
    from ..checkpoints import Resumption
    from .running import Running

POLL_S = 0.1
_SLOW_POLL_S = 1.0
_MID_TURN_S = 30
_MOST_ALERTS = 30
_CPU_SHARE = 0.03
_BURST_S = 0.6
_LONGEST_WAIT_S = 2.0


class Monitor:
    """Follows a conversation, and gives snapshots of it. Thread-safe."""

    def __init__(
        self, workbench: Workbench, session: str | None = None, *, among: Among | None = None, reveal: bool = False
    ) -> None:
        """Holds `session`, which is an id, the start of one or a title, or else follows the newest `among` some."""
        self._workbench, self._among = workbench, among
        self._lock = threading.RLock()
        self._profile = Profile(workbench, among)
        self._running: Running | None = None
        self._followed: Followed | None = None
        self._held = find_session(workbench.store, session) if session else None
        self._reveal, self._filters = reveal, text_filters(reveal)
        self._seen = SeenAlerts(workbench)
        self._alerts: dict[str, Alert] = {}
        self._snapshot: Snapshot | None = None
        self._dirty = True
        self._source: object = None
        self._next_slow_poll = 0.0

    def poll(self, *, hurry: bool = False, brief: bool = False) -> Snapshot | None:
        """A snapshot, if anything is new.

        `hurry` leaves the lists and a long conversation's past to the next poll. `brief` is for a status line, which
        needs every alert and no lists.
        """
        with self._lock:
            profile, now = self._profile, self._workbench.now()
            problems = {source: str(error) for source, error in profile.problems.items()}
            changed = self._read_sources(hurry) or self._dirty
            changed |= not hurry and profile.read_checkpoints()
            if not (brief or hurry or 0 < self._next_slow_poll - now <= _SLOW_POLL_S):
                self._next_slow_poll = now + _SLOW_POLL_S
                self._read_running()
            elif not changed and problems == {source: str(error) for source, error in profile.problems.items()}:
                return None
            changed |= self._seen.read()
            before, self._dirty = self._snapshot, hurry
            reading = self._read(brief, hurry) if changed or before is None else before.reading
            self._snapshot = self._snapshot_of(reading, now)
            return None if before and not changed and _same(before, self._snapshot) else self._snapshot

    def look(self, *, hurry: bool = False, brief: bool = False) -> Snapshot:
        """The state now, new or not."""
        with self._lock:
            self.poll(hurry=hurry, brief=brief)
            assert self._snapshot is not None
            return self._snapshot

    def hold(self, conversation: ConversationRow | None) -> None:
        """Stays on one conversation. None goes back to following the newest of our own profile."""
        with self._lock:
            name = conversation.profile if conversation else self._workbench.home.profile
            workbench = next((b for b in self._workbench.profiles() if b.home.profile == name), self._workbench)
            self._held = find_session(workbench.store, conversation.session_id) if conversation else None
            if workbench.home != self._profile.workbench.home:
                self._profile = Profile(workbench, self._among if workbench.home == self._workbench.home else None)
            self._followed, self._dirty, self._next_slow_poll = None, True, 0.0

    def reveal(self, reveal: bool) -> None:
        with self._lock:
            if reveal != self._reveal:
                self._reveal, self._filters, self._dirty = reveal, text_filters(reveal), True
                if self._running:
                    self._running.forget_texts()
                    self._next_slow_poll = 0.0
                if not reveal:
                    self._alerts = {key: _masked(alert, self._filters.show) for key, alert in self._alerts.items()}

    def mark_seen(self, alerts: Iterable[Alert]) -> None:
        with self._lock:
            self._seen.add(alert.id for alert in alerts)
            self._dirty = True

    def conversations(self) -> list[ConversationRow]:
        """The conversations of every profile, the most recently active first, each followed by its subagents."""
        from ...engine.live.running import in_family_order

        with self._lock:
            return in_family_order(self._read_running().choices(self._profile))

    def message_text(self, row_id: int, *, exact: bool = False) -> str:
        found = messages_by_id(self._profile.workbench.store, [row_id])
        text = found[0].sent_text if found else "This message is no longer in the store."
        return shown(text, exact or self._reveal)

    def resumption(self, checkpoint_id: str) -> "Resumption":
        from ..checkpoints import resume

        return resume(self._profile.workbench, checkpoint_id, reveal=self._reveal)

    def ask_window(self) -> None:
        """Asks the endpoint in use for its window. This takes seconds, and uses the network."""
        with self._lock:
            followed, profile = self._followed, self._profile
            route = followed.limits(followed.record().logged_limits).route if followed else main_route(profile.config)
        ask_endpoint(profile.workbench, route)

    def _read_sources(self, hurry: bool) -> bool:
        profile, followed = self._profile, self._followed
        events = self._new_events()
        stored = profile.store_changed()
        if stored:
            with profile.attempt("Store"):
                profile.roster.read([*profile.unstored, *([followed.session.id] if followed else [])])
        source = profile.source
        if source != self._source:  # another profile, or a store that was replaced
            self._source, followed = source, None
        if followed:
            followed.add_events(events)
        unfinished = followed is not None and not followed.is_complete and not hurry and "Store" not in profile.problems
        if not (events or stored or unfinished or self._dirty):
            return profile.read_files()
        wanted = self._choose(followed)
        fresh = wanted is not None and not (followed and followed.owns(wanted.id))
        if fresh or wanted is None:
            followed = Followed(profile, wanted) if wanted else None
        if followed and (fresh or stored or unfinished) and "Store" not in profile.problems:
            with profile.attempt("Store"):
                followed.read_store(hurry=hurry)
            if not fresh:
                # A row is stored after its log line, so this keeps the log from seeming silent about it.
                followed.add_events(self._new_events())
        if followed:
            followed.read_log()
        self._followed = followed
        profile.read_files()
        return True

    def _new_events(self) -> list[LogEvent]:
        events = self._profile.new_events()
        if events and self._running:
            self._running.add_events(self._profile, events)
        return events

    def _choose(self, followed: Followed | None) -> Session | None:
        if self._held:
            return followed.session if followed else self._held
        profile, roster = self._profile, self._profile.roster
        newest = roster.newest(or_opened=True)
        if newest is None or "Store" in profile.problems:
            logged = (s for s in profile.unstored.values() if roster.among.source in {None, s.platform})
            return max(
                () if roster.among.folder else logged,
                key=lambda s: (s.platform not in UNATTENDED_PLATFORMS, roster.last_active.get(s.id, 0)),
                default=None,
            )
        if followed is None or (roster.is_unattended(followed.session) and not roster.is_unattended(newest)):
            return newest
        was_left = roster.opened.get(newest.id, (0, None))[1] == followed.session.id
        return followed.session if self._is_mid_turn() and not was_left else newest

    def _is_mid_turn(self) -> bool:
        """Whether the conversation on show is at work, and so stays there.

        Two busy conversations would otherwise take the screen from each other at every line.
        """
        reading = self._snapshot.reading if self._snapshot else None
        if reading is None or reading.activity is None or reading.activity.state == "waiting":
            return False
        return self._workbench.now() - reading.conversation.last_active < _MID_TURN_S

    def _read_running(self) -> "Running":
        from .running import Running

        is_first, self._running = self._running is None, self._running or Running(self._workbench)
        self._running.read(self._profile, self._followed, self._filters, all_at_once=is_first)
        return self._running

    def _read(self, brief: bool, hurry: bool) -> LiveFigures | None:
        reading, raised, filters = None, list[Alert](), self._filters
        if followed := self._followed:
            record = followed.record()
            reading = figures_of(followed, record, filters)
            if not (brief or hurry):
                from .details import with_details

                reading = with_details(reading, followed, record, filters)
            raised += alerts_of(followed, record, reading, filters)
            if brief or not hurry:
                raised += trouble_alerts(followed, record, filters)
                raised += (saved_rule_alerts if hurry else rule_alerts)(followed, record, filters)
            raised = [replace(alert, session_id=followed.session.id) for alert in raised]
        raised += self._profile.memory_watch.alerts(self._profile.memory, self._workbench.now())
        raised += self._profile.checkpoints.alerts(self._filters.tidy)
        lasting = {key: alert for key, alert in self._alerts.items() if alert.lasting}
        current = lasting | {alert.id: alert for alert in raised}
        self._alerts = dict([item for item in current.items() if item[0] not in self._seen.ids][-_MOST_ALERTS:])
        return reading

    def _with_its_conversation(self, alert: Alert) -> Alert:
        """An alert outlasts a move to another conversation, and then has to say whose it is."""
        roster, followed = self._profile.roster, self._followed
        session = roster.sessions.get(alert.session_id or "")
        if session is None or not alert.lasting or (followed and followed.owns(session.id)):
            return alert
        return replace(alert, detail=f"In “{roster.title(session)}”: {alert.detail}".removesuffix(": "))

    def _snapshot_of(self, reading: LiveFigures | None, now: float) -> Snapshot:
        since = now - self._workbench.settings.limits.idle_after_seconds
        roster, followed, running = self._profile.roster, self._followed, self._running
        active = running.conversations(self._profile, since) if running else []
        others = [each for each in active if not (followed and followed.owns(each.session_id))]
        ours = reading.conversation if reading else None
        delegators = (roster.delegator_of(s) for s in roster.sessions.values() if roster.last_used(s) >= since)
        working = ours and (ours.last_active >= since or ours.session_id in delegators)
        files = [file for file in self._profile.memory.values() if file.enabled and file.limit > 0]
        snapshot = Snapshot(
            number=self._snapshot.number + 1 if self._snapshot else 1,
            time=now,
            reading=reading,
            held=self._held is not None,
            idle=not working,
            alerts=tuple(map(self._with_its_conversation, by_urgency(self._alerts.values()))),
            others=tuple(others),
            memory_share=max((file.chars / file.limit for file in files if file.chars is not None), default=None),
            problems=dict(self._profile.problems),
        )
        return replace(snapshot, running=running.rows(snapshot, followed, self._seen.ids)) if running else snapshot


class PollBudget:
    """A budget of CPU time that keeps the monitor cheap beside a busy Hermes.

    While it is overdrawn, changes wait, for two seconds at most.
    """

    def __init__(self) -> None:
        self._credit = _BURST_S
        self._wall, self._cpu = time.monotonic(), time.process_time()
        self._last_update = 0.0

    def allows_poll(self) -> bool:
        wall, cpu = time.monotonic(), time.process_time()
        earned = (wall - self._wall) * _CPU_SHARE - (cpu - self._cpu)
        self._credit = min(_BURST_S, max(-_CPU_SHARE * _LONGEST_WAIT_S, self._credit + earned))
        self._wall, self._cpu = wall, cpu
        return self._credit > 0 or wall - self._last_update >= _LONGEST_WAIT_S

    def updated(self) -> None:
        self._last_update = time.monotonic()


def _same(before: Snapshot, after: Snapshot) -> bool:
    def compared(snapshot: Snapshot) -> object:
        return (
            snapshot.idle,
            snapshot.others,
            snapshot.running,
            {k: str(error) for k, error in snapshot.problems.items()},
        )

    return compared(before) == compared(after)


def _masked(alert: Alert, show: Tidy) -> Alert:
    return replace(alert, detail=show(alert.detail), quotes=tuple(map(show, alert.quotes)))
