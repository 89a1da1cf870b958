"""What the web page shows, as plain data. Its text is masked, and there is no way to reveal it."""

import shlex
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from ..engine.conversation.sessions import Origin
from ..engine.cost.usage import Spend
from ..engine.display import dollars, local_time, plural, token_figure, visible
from ..engine.errors import BusyError, WorkbenchError, with_source
from ..engine.history.reading import readable
from ..engine.live import wording as live
from ..engine.live.alerts import Alert
from ..engine.live.feed import FeedEvent
from ..engine.live.snapshot import ConversationRow, LiveFigures, Snapshot
from ..engine.savings import wording
from ..engine.savings.model import Axis, SavingsReport, daily, day_of
from ..engine.secrets.masking import mask_secrets
from ..files import file_stamp
from ..hermes.home import Home, find_home
from ..hermes.neighbours.hmc import analytics_in
from ..hermes.plugin_copy import PluginCopy
from ..hermes.store.connection import Store
from ..hermes.store.messages import messages_by_id
from ..hermes.store.sessions import children_of, lineage_of, session_by_id
from ..ledger.dashboard import DashboardRecord
from .context import Workbench
from .cost.prices import read_spend
from .live.monitor import Monitor
from .live.summary import summary_of
from .plugin.records import ledger_of
from .problems import Problems
from .savings.overview import read_overview, replay_report
from .savings.scope import Scope
from .settings import read_settings, settings_file

State = dict[str, object]
MOST_MESSAGE_CHARS = 20_000
_EVENTS, _CONVERSATIONS, _POINTS, _DAYS = 60, 12, 120, 30
_SAVINGS_EVERY_S = 60


def dashboard_record(workbench: Workbench) -> DashboardRecord:
    return DashboardRecord(workbench.home.path)


def serve_command(home: Home) -> str:
    """What to type to serve this home."""
    for profile in (None, home.profile):
        with suppress(WorkbenchError):
            if find_home(profile=profile) == home:
                return f"hermes-tui -p {profile} serve" if profile else "hermes-tui serve"
    return f"hermes-tui --home {shlex.quote(str(home.path))} serve"


class _SettingsWatch:
    """Keeps a workbench up with settings.toml. While the file is broken, the last good settings hold."""

    def __init__(self, workbench: Workbench) -> None:
        self.workbench, self.problems = workbench, Problems()
        self._stamp = file_stamp(settings_file())

    def changed(self) -> bool:
        if (stamp := file_stamp(settings_file())) == self._stamp:
            return False
        self._stamp, self.problems = stamp, Problems()
        with self.problems.noting("Settings"):
            self.workbench = replace(self.workbench, settings=read_settings())
        return True


class _Family(NamedTuple):
    """The ids of a conversation's sessions, oldest first, and of those of its subagents."""

    own: Sequence[str]
    subagents: Sequence[str]


class LiveSource:
    """The page's part about the newest conversation, and the list of recent ones."""

    def __init__(self, workbench: Workbench) -> None:
        self._settings, self._monitor = _SettingsWatch(workbench), Monitor(workbench)
        self._command = visible(serve_command(workbench.home))
        self._families: dict[tuple[str, float], _Family] = {}
        self._spent: Mapping[str, Spend] = {}
        self._spend_is_stale = False
        self._row_ids: frozenset[int | None] = frozenset()

    def poll(self) -> State | None:
        """The new state, or None while nothing has changed."""
        if self._settings.changed():
            self._monitor = Monitor(self._settings.workbench)
        if (snapshot := self._monitor.look() if self._spend_is_stale else self._monitor.poll()) is None:
            return None
        events = snapshot.reading.feed[::-1][:_EVENTS] if snapshot.reading else ()
        self._row_ids = frozenset(event.row_id for event in events)
        problems = Problems({**snapshot.problems, **self._settings.problems})
        return summary_of(snapshot) | {
            "profile": self._settings.workbench.home.profile,
            "command": self._command,
            "time": snapshot.time,
            "gauge": snapshot.reading and _gauge(snapshot, snapshot.reading),
            "alerts": [_alert(alert) for alert in snapshot.alerts],
            "events": [_event(event) for event in events],
            "conversations": self._conversations(problems),
            "unreadable": [source.lower() for source in problems],
            "problems": _problems(problems),
        }

    def message(self, row_id: int) -> str | None:
        """The text of the message behind an event. None unless that event is on the page."""
        found = messages_by_id(self._settings.workbench.store, [row_id]) if row_id in self._row_ids else []
        if not found:
            return None
        text = mask_secrets(readable(found[0]))
        if (more := len(text) - MOST_MESSAGE_CHARS) > 0:
            text = f"{text[:MOST_MESSAGE_CHARS]}\n… and {plural(more, 'more character')}. The Live pane has it all."
        return visible(text)

    def _conversations(self, problems: Problems) -> list[State]:
        workbench = self._settings.workbench
        ours = [each for each in self._monitor.conversations() if each.profile == workbench.home.profile]
        listed = [each for each in ours if not each.parent_id][:_CONVERSATIONS]
        # A family can only have grown if the conversation, or some subagent, has been active since it was read.
        delegated = max((each.last_active for each in ours if each.parent_id), default=0)
        keys = [(each.session_id, max(each.last_active, delegated)) for each in listed]
        self._spend_is_stale = "Store" not in problems
        if self._spend_is_stale:
            with problems.noting("Cost"), suppress(BusyError):  # A busy store keeps the last figures on show.
                self._families = {key: self._families.get(key) or _family(workbench.store, key[0]) for key in keys}
                ids = [name for family in self._families.values() for name in (*family.own, *family.subagents)]
                self._spent, self._spend_is_stale = read_spend(workbench, ids), False
        families = (self._families.get(key) or _Family([key[0]], ()) for key in keys)
        return [_conversation(each, family, self._spent) for each, family in zip(listed, families, strict=True)]


class SavingsSource:
    """The page's part about savings."""

    def __init__(self, workbench: Workbench) -> None:
        self._settings = _SettingsWatch(workbench)
        self._setup: object = None
        self._ledger: object = None
        self._history: object = None
        self._outcome: object = None
        self._due = 0.0

    def poll(self) -> State | None:
        """The new state, or None.

        A change to the config or the ledger is read at once. A replay of new history costs more, so it waits its turn.
        """
        self._settings.changed()
        workbench = self._settings.workbench
        home, now = workbench.home, workbench.now()
        setup = file_stamp(home.config_file), PluginCopy(home).exists, workbench.settings, day_of(now)
        ledger, history = ledger_of(workbench).stamp(), (workbench.store.stamp(), file_stamp(analytics_in(home.path)))
        due = setup != self._setup or (history != self._history and now >= self._due)
        if not due and ledger == self._ledger:
            return None
        overview = read_overview(workbench, Scope())
        outcome = overview.plugin is None, overview.problems
        if overview.plugin is None and not due and outcome == self._outcome:
            self._ledger = ledger
            return None
        report = overview.plugin or replay_report(workbench, Scope())
        problems = _problems({**overview.problems, **report.problems})
        self._setup, self._ledger, self._history, self._outcome = setup, ledger, history, outcome
        self._due = now + _SAVINGS_EVERY_S
        hmc = (
            overview.hmc and f"{wording.claim(overview.hmc)} ~{overview.hmc.tokens:,} tokens of its own, not included."
        )
        notes = [wording.basis(report), wording.aging(report), overview.advice, hmc]
        return _savings(report, now) | {"notes": list(filter(None, notes)), "problems": problems}


def _problems(problems: Mapping[str, object]) -> list[str]:
    return [visible(with_source(source, problem)) for source, problem in problems.items()]


def _gauge(snapshot: Snapshot, reading: LiveFigures) -> State:
    requests = reading.requests[-_POINTS:]
    return {
        "title": visible(reading.conversation.title),
        "about": visible(" · ".join(filter(None, (reading.conversation.platform, reading.conversation.model)))),
        "figure": token_figure(reading.context, exact=True),
        "forecast": live.forecast(reading),
        "doing": visible(live.doing(snapshot, reading)),
        "cache": live.share(reading.cache_rate),
        "cost": None if reading.cost_usd is None else dollars(reading.cost_usd),
        "fixed_tokens": reading.fixed_tokens,
        "requests": [request.tokens for request in requests],
        "request_times": [local_time(request.time, "%d %b %H:%M:%S") for request in requests],
        "request_estimates": [request.estimated for request in requests],
    }


def _alert(alert: Alert) -> State:
    texts = {name: visible(getattr(alert, name)) for name in ("message", "detail", "advice")}
    return {"id": alert.id, "kind": alert.kind, **texts, "quotes": [visible(quote) for quote in alert.quotes]}


def _event(event: FeedEvent) -> State:
    change = live.event_change(event) if event.kind == "request" else ""
    return {
        "time": event.time,
        "date": local_time(event.time, "%a %d %b %Y"),
        "clock": live.clock(event.time),
        "kind": event.kind,
        "failed": event.failed,
        "label": visible(event.label),
        "text": visible(" · ".join(filter(None, (change, event.text)))),
        "tokens": live.event_tokens(event),
        "took": None if event.seconds is None else live.seconds(event.seconds),
        "row_id": event.row_id,
    }


def _family(store: Store, session_id: str) -> _Family:
    session = session_by_id(store, session_id)
    own = [each.id for each in lineage_of(store, session)] if session else [session_id]
    found = list(own)
    for parent in found:  # It grows, since a subagent may rotate or delegate in turn.
        through = {Origin.DELEGATION} if parent in own else {Origin.DELEGATION, Origin.ROTATION}
        found += [each.id for each in children_of(store, parent) if each.origin in through and each.id not in found]
    return _Family(own, found[len(own) :])


def _conversation(row: ConversationRow, family: _Family, spent: Mapping[str, Spend]) -> State:
    def spend(session_ids: Sequence[str]) -> State | None:
        total = sum((spent[name] for name in session_ids if name in spent), Spend())
        if total.usd is None and not total.tokens:
            return None
        return {
            "usd": total.usd,
            "cost": None if total.usd is None else dollars(total.usd),
            "tokens": round(total.tokens),
            "unpriced_tokens": round(total.unpriced_tokens),
        }

    return {
        "session_id": row.session_id,
        "origin_id": family.own[0],
        "last_active": row.last_active,
        "date": local_time(row.last_active, "%a %d %b %Y, %H:%M"),
        **{name: visible(getattr(row, name)) for name in ("title", "platform", "model")},
        "spend": spend(family.own),
        "subagent_spend": spend(family.subagents),
    }


def _savings(report: SavingsReport, now: float) -> State:
    strategies = [
        {"label": group.label, "about": wording.STRATEGIES.get(group.key, ""), "tokens": group.tokens}
        for group in report.groups[Axis.STRATEGY]
    ]
    times = [entry.time for entry in report.entries if entry.time]
    return {
        "source": report.source,
        "claim": wording.claim(report),
        "saved_tokens": report.tokens,
        "share": report.share,
        "since": day_of(min(times)) if times else None,
        "strategies": strategies,
        "days": [{"day": day.isoformat(), "tokens": tokens} for day, tokens in daily(report, now, _DAYS)],
        "conversations": [
            {"origin_id": group.key, "tokens": group.tokens, "cuts": group.cuts}
            for group in report.groups[Axis.CONVERSATION]
        ],
        "replayed": None if report.progress is None else sorted(report.sessions),
    }
