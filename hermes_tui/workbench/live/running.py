"""Keeps up with every conversation that is running, in every profile. It reads only those that have changed."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from ...engine.conversation.logs.events import LogEvent
from ...engine.conversation.sessions import UNATTENDED_PLATFORMS, Session, job_id
from ...engine.live.alerts import Alert, by_urgency
from ...engine.live.running import RunningRow, in_family_order
from ...engine.live.snapshot import ConversationRow, LiveFigures, Snapshot
from ..context import Workbench
from ..problems import Problems
from .figures import TextFilters, alerts_of, conversation_row, figures_of, rule_alerts, trouble_alerts
from .followed import Followed
from .profile import Profile

_RECENT_S = 1800
"""A conversation stays listed for this long, since a chat between two messages looks like one that has ended."""
_MOST_LISTED = 20
_READS_A_POLL = 4


@dataclass
class _Watched:
    followed: Followed
    read_as: object = None
    """The session and its last activity, as they were at the last reading."""
    read_at: float = 0.0
    row: RunningRow | None = None
    alerts: Sequence[Alert] = ()


class Running:
    """The conversations beside the one on show."""

    def __init__(self, workbench: Workbench) -> None:
        self._workbench = workbench
        self._others: dict[str, Profile] = {}
        self._watched: dict[tuple[str, str], _Watched] = {}
        self._listed: list[tuple[ConversationRow, Session]] = []

    def add_events(self, profile: Profile, events: Sequence[LogEvent]) -> None:
        for watched in self._watched.values():
            if watched.followed.profile is profile:
                before = watched.followed.events[-1] if watched.followed.events else None
                watched.followed.add_events(events)
                if watched.followed.events and watched.followed.events[-1] is not before:
                    watched.read_as = None

    def conversations(self, own: Profile, since: float) -> list[ConversationRow]:
        """Those of every profile that were active since a time, the most recent first."""
        return _newest_first(self._sessions(own, since))

    def choices(self, own: Profile) -> list[ConversationRow]:
        """All that there are to choose from, the most recent first. Of a cron job, only its last run."""
        return _newest_first(_last_runs(self._sessions(own, 0)))

    def read(self, own: Profile, shown: Followed | None, filters: TextFilters, *, all_at_once: bool) -> None:
        """Brings the list up to date. Unless `all_at_once`, a few are read and the rest wait their turn."""
        self._read_profiles(own)
        now, watched, self._listed = self._workbench.now(), {}, []
        for profile, session in self._worth_listing(own, shown, now):
            self._listed.append((conversation_row(profile.roster, session), session))
            if not (shown and profile is own and shown.owns(session.id)):
                key = profile.workbench.home.profile, session.id
                known = self._watched.get(key)
                is_same = known and known.followed.profile is profile and known.followed.source == profile.source
                watched[key] = known if known and is_same else _Watched(Followed(profile, session))
        self._watched = watched
        stale = sorted((each for each in watched.values() if each.read_as != _state_of(each)), key=lambda w: w.read_at)
        for each in stale if all_at_once else stale[:_READS_A_POLL]:
            each.read_at = now
            with Problems().noting("Store"):  # Following it would name the fault.
                _read(each, filters)

    def forget_texts(self) -> None:
        """Has every row read again, as when secrets are hidden."""
        for watched in self._watched.values():
            watched.read_as = watched.row = None

    def rows(self, snapshot: Snapshot, shown: Followed | None, seen: Collection[str]) -> tuple[RunningRow, ...]:
        quiet_since = snapshot.time - self._workbench.settings.limits.idle_after_seconds
        found: dict[ConversationRow, RunningRow] = {}
        for listed, session in self._listed:
            alerts: Sequence[Alert] = ()
            if watched := self._watched.get((listed.profile, listed.session_id)):
                row, alerts = watched.row or RunningRow(listed, "", cost_usd=session.cost_usd), watched.alerts
            elif snapshot.reading and shown and shown.owns(session.id):
                row = replace(_row_of(snapshot.reading), is_shown=True)
                alerts = [alert for alert in snapshot.alerts if shown.owns(alert.session_id)]
            else:
                continue
            about = replace(row.conversation, parent_id=listed.parent_id)
            helped = any(c.parent_id == about.session_id and c.last_active >= quiet_since for c, _ in self._listed)
            at_rest = row.activity is not None and row.activity.state == "waiting"
            is_done = (session.ended_at or 0) >= about.last_active - 1 or (
                at_rest and session.platform in UNATTENDED_PLATFORMS
            )
            state = "done" if is_done else "working" if helped or about.last_active >= quiet_since else "idle"
            alerts = [alert for alert in alerts if not (is_done and alert.kind == "compaction_near")]
            messages = tuple(alert.message for alert in by_urgency(alerts) if alert.id not in seen)
            found[about] = replace(row, conversation=about, state=state, alerts=messages)
        unfinished_first = sorted(found, key=lambda about: found[about].state == "done")
        return tuple(found[about] for about in in_family_order(unfinished_first))

    def _read_profiles(self, own: Profile) -> None:
        benches = [each for each in self._workbench.profiles() if each.home != own.workbench.home]
        self._others = {b.home.profile: self._others.get(b.home.profile) or Profile(b) for b in benches}
        for profile in self._others.values():
            self.add_events(profile, profile.new_events())
            if profile.store_changed():
                with profile.attempt("Store"):
                    profile.roster.read([*profile.unstored])
            if any(watched.followed.profile is profile for watched in self._watched.values()) or not profile.memory:
                profile.read_files()

    def _sessions(self, own: Profile, since: float) -> Iterator[tuple[Profile, Session]]:
        for profile in (own, *(each for each in self._others.values() if each.workbench.home != own.workbench.home)):
            yield from ((profile, each) for each in profile.roster.current() if profile.roster.last_used(each) >= since)

    def _worth_listing(self, own: Profile, shown: Followed | None, now: float) -> list[tuple[Profile, Session]]:
        """The recent ones and the one on show. Of a cron job, only its last run.

        Chats come first, in the order in which they began, so that a new message moves no row.
        """
        recent = list(self._sessions(own, now - _RECENT_S))
        if shown and not any(profile is own and shown.owns(session.id) for profile, session in recent):
            recent.insert(0, (own, shown.session))
        latest = sorted(
            _last_runs(recent, shown),
            key=lambda each: (
                bool(shown and shown.owns(each[1].id)),
                not each[1].ended_at,
                each[0].roster.last_used(each[1]),
            ),
            reverse=True,
        )
        return sorted(
            latest[:_MOST_LISTED], key=lambda each: (each[1].platform in UNATTENDED_PLATFORMS, -each[1].started_at)
        )


def _state_of(watched: _Watched) -> object:
    profile, session = watched.followed.profile, watched.followed.session
    return profile.roster.sessions.get(session.id), profile.roster.last_used(session), profile.files_stamp


def _read(watched: _Watched, filters: TextFilters) -> None:
    followed, state = watched.followed, _state_of(watched)
    followed.read_store(hurry=True)
    followed.read_log()
    record = followed.record()
    figures = figures_of(followed, record, filters)
    # Changes to memory belong to the profile, and are told once, with the conversation on show.
    own = (alert for alert in alerts_of(followed, record, figures, filters) if alert.kind != "memory_removed")
    watched.alerts = [*own, *trouble_alerts(followed, record, filters), *rule_alerts(followed, record, filters)]
    watched.row, watched.read_as = _row_of(figures), state


def _row_of(figures: LiveFigures) -> RunningRow:
    sizes = figures.context, figures.window_tokens, figures.trigger_tokens
    return RunningRow(figures.conversation, "", *sizes, figures.activity, figures.cost_usd)


def _last_runs(
    found: Iterable[tuple[Profile, Session]], shown: Followed | None = None
) -> list[tuple[Profile, Session]]:
    """The sessions, which come newest first, without a cron job's earlier runs. The one on show always stays."""
    jobs: dict[object, tuple[Profile, Session]] = {}
    for profile, session in found:
        is_shown = shown and shown.owns(session.id)
        job = (None if is_shown else job_id(session.id)) or session.id
        jobs.setdefault((profile.workbench.home.profile, job), (profile, session))
    return list(jobs.values())


def _newest_first(found: Iterable[tuple[Profile, Session]]) -> list[ConversationRow]:
    rows = (conversation_row(profile.roster, session) for profile, session in found)
    return sorted(rows, key=lambda each: each.last_active, reverse=True)
