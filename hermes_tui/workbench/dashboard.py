"""What the web page shows, as plain data. Its text is masked, and there is no way to reveal it."""

from collections.abc import Mapping

from ..engine.display import token_figure, visible
from ..engine.live import wording as live
from ..engine.live.feed import FeedEvent
from ..engine.live.snapshot import ConversationRow, LiveFigures, Snapshot
from ..engine.savings import wording
from ..engine.savings.model import Axis, SavingsReport, daily
from ..ledger.dashboard import DashboardRecord
from .context import Workbench
from .live.monitor import Monitor
from .live.summary import summary_of
from .plugin.records import ledger_of
from .savings.overview import read_overview, replay_report
from .savings.scope import Scope

State = dict[str, object]
_EVENTS, _CONVERSATIONS, _POINTS, _DAYS = 60, 12, 120, 30
_SAVINGS_EVERY_S = 60


def dashboard_record(workbench: Workbench) -> DashboardRecord:
    return DashboardRecord(workbench.home.path)


class LiveSource:
    """The page's part about the newest conversation."""

    def __init__(self, workbench: Workbench) -> None:
        self._workbench, self._monitor = workbench, Monitor(workbench)

    def poll(self) -> State | None:
        """The new state, or None while nothing has changed."""
        if (snapshot := self._monitor.poll()) is None:
            return None
        profile = self._workbench.home.profile
        listed = [each for each in self._monitor.conversations() if each.profile == profile and not each.parent_id]
        return summary_of(snapshot) | {
            "profile": profile,
            "time": snapshot.time,
            "gauge": snapshot.reading and _gauge(snapshot, snapshot.reading),
            "events": [_event(event) for event in snapshot.reading.feed[::-1][:_EVENTS]] if snapshot.reading else [],
            "conversations": [self._conversation(each) for each in listed[:_CONVERSATIONS]],
            "problems": _problems(snapshot.problems),
        }

    def _conversation(self, each: ConversationRow) -> State:
        names = {name: visible(getattr(each, name)) for name in ("title", "platform", "model")}
        return {"session_id": each.session_id, "last_active": each.last_active, **names}


class SavingsSource:
    """The page's part about savings."""

    def __init__(self, workbench: Workbench) -> None:
        self._workbench = workbench
        self._ledger: object = None
        self._store: object = None
        self._due = 0.0

    def poll(self) -> State | None:
        """The new state, or None. A change to the ledger is read at once. A replay costs more, so it waits its turn."""
        workbench, now = self._workbench, self._workbench.now()
        ledger, store = ledger_of(workbench).stamp(), workbench.store.stamp()
        if ledger == self._ledger and (now < self._due or store == self._store):
            return None
        overview = read_overview(workbench, Scope())
        if overview.plugin is None and now < self._due:
            self._ledger = ledger
            return None
        report = overview.plugin or replay_report(workbench, Scope())
        self._ledger, self._store, self._due = ledger, store, now + _SAVINGS_EVERY_S
        hmc = (
            overview.hmc and f"{wording.claim(overview.hmc)} ~{overview.hmc.tokens:,} tokens of its own, not included."
        )
        notes = [wording.basis(report), wording.aging(report), overview.advice, hmc]
        problems = _problems({**overview.problems, **report.problems})
        return _savings(report, now) | {"notes": list(filter(None, notes)), "problems": problems}


def _problems(problems: Mapping[str, object]) -> list[str]:
    return [visible(f"{source}: {problem}") for source, problem in problems.items()]


def _gauge(snapshot: Snapshot, reading: LiveFigures) -> State:
    requests = reading.requests[-_POINTS:]
    return {
        "title": visible(reading.conversation.title),
        "about": visible(" · ".join(filter(None, (reading.conversation.platform, reading.conversation.model)))),
        "figure": token_figure(reading.context, exact=True),
        "forecast": live.forecast(reading),
        "doing": visible(live.doing(snapshot, reading)),
        "cache": live.share(reading.cache_rate),
        "cost": None if reading.cost_usd is None else live.cost(reading.cost_usd),
        "fixed_tokens": reading.fixed_tokens,
        "requests": [request.tokens for request in requests],
    }


def _event(event: FeedEvent) -> State:
    change = live.event_change(event) if event.kind == "request" else ""
    return {
        "clock": live.clock(event.time),
        "kind": event.kind,
        "failed": event.failed,
        "label": visible(event.label),
        "text": visible(" · ".join(filter(None, (change, event.text)))),
        "tokens": live.event_tokens(event),
    }


def _savings(report: SavingsReport, now: float) -> State:
    strategies = [
        {"label": group.label, "about": wording.STRATEGIES.get(group.key, ""), "tokens": group.tokens}
        for group in report.groups[Axis.STRATEGY]
    ]
    return {
        "source": report.source,
        "claim": wording.claim(report),
        "saved_tokens": report.tokens,
        "share": report.share,
        "strategies": strategies,
        "days": [{"day": day.isoformat(), "tokens": tokens} for day, tokens in daily(report, now, _DAYS)],
    }
