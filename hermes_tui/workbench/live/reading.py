"""Works out what to show of a followed conversation. A new kind of event or alert is added here."""

import heapq
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache, partial

from ...engine.conversation.logs.events import LogEvent
from ...engine.conversation.model import RewriteKind, Status
from ...engine.conversation.sessions import Session, title_of
from ...engine.conversation.timeline import TimelineEntry
from ...engine.display import one_line
from ...engine.live import alerts
from ...engine.live.activity import activity_of
from ...engine.live.alerts import Alert, alert_id
from ...engine.live.estimates import anchored_request, fixed_tokens, with_anchor, with_estimates
from ...engine.live.feed import FeedEvent, Tidy, compaction_event, feed_of
from ...engine.live.gauge import cache_rate, context_size, turns_left
from ...engine.live.memory_changes import memory_news
from ...engine.live.notes import MessageInfo
from ...engine.live.snapshot import ConversationRow, LargeMessage, LiveFigures, LocalRule
from ...engine.live.timeline import RequestSize, compactions_of, points_of
from ...engine.live.timing import latency_bands, turn_times
from ...engine.secrets.masking import Words, mask_secrets
from ...engine.tokens import Basis, Tokens
from ..roster import Roster
from .followed import Followed
from .line_cache import LastAnswer

FEED_EVENTS = 300
_FIRST_EVENTS = 40
_AUDITED_WITHIN_S = 10
_LARGEST = 12
_ROLE_LABELS = {"user": "you", "assistant": "agent"}


@dataclass(frozen=True)
class TextFilters:
    show: Callable[[str], str]
    """Masks secrets, unless they are revealed."""
    tidy: Tidy


def wording(reveal: bool) -> TextFilters:
    show = str if reveal else lru_cache(maxsize=512)(mask_secrets)
    return TextFilters(show, lru_cache(maxsize=512)(lambda text: one_line(show(text), 160)))


def listed(roster: Roster, session: Session, title: str = "") -> ConversationRow:
    return ConversationRow(
        session_id=session.id,
        profile=roster.workbench.home.profile,
        title=title or roster.title(session) or session.id,
        platform=session.platform,
        model=session.model,
        last_active=roster.last_active.get(session.id) or session.started_at,
        parent_id=roster.master_of(session),
    )


def read(
    followed: Followed, words: TextFilters, *, brief: bool = False, hurry: bool = False
) -> tuple[LiveFigures, list[Alert]]:
    """`brief` leaves out what a status line does not need, and `hurry` what a first screen can do without."""
    transcript, limits = followed.transcript, followed.limits()
    logged = list(followed.events)
    anchored = anchored_request(followed.session, transcript)
    measured = fixed_tokens(logged, transcript) or (fixed_tokens([anchored], transcript) if anchored else None)
    fixed, with_tools = (measured, True) if measured else followed.guess_fixed_tokens()
    events = with_anchor(with_estimates(logged, transcript, fixed), anchored)
    rewrites = compactions_of(events, transcript.entries)
    points = points_of(events, rewrites)
    size = context_size(points, rewrites, transcript, fixed)
    recent = events[-(_FIRST_EVENTS if brief or hurry else FEED_EVENTS) :]
    # Micro passes and prunes are listed only among the events of their own turns.
    full = [rewrite for rewrite in rewrites if rewrite.kind is RewriteKind.SUMMARY]
    passes = [
        rewrite
        for rewrite in rewrites
        if rewrite.kind is not RewriteKind.SUMMARY and recent and rewrite.time >= recent[0].time
    ]
    feed = feed_of(recent, transcript.notes, points, words.tidy) + _rewrite_events(
        followed, full[-50:] + passes, brief or hurry
    )
    profile = followed.profile
    if recent and not brief:
        feed += profile.checkpoints.events([each.id for each in followed.sessions], recent[0].time, words.tidy)
    news = list(
        memory_news(profile.memory_changes, profile.memory_tool_times, transcript.notes, words.tidy, words.show)
    )
    feed = sorted(feed + [item for item in news if isinstance(item, FeedEvent)], key=_order)
    rules = [] if hurry or (brief and not rewrites) else _local_rules(followed, words)
    costs = [session.cost_usd for session in followed.sessions if session.cost_usd is not None]
    conversation = listed(profile.roster, followed.session, title_of(followed.sessions))
    activity = activity_of(events, transcript, words.tidy)
    trigger = limits.trigger_tokens
    reading = LiveFigures(
        conversation=replace(
            conversation,
            model=limits.route.model,
            last_active=max(conversation.last_active, activity.since if activity else 0),
        ),
        origin_id=followed.sessions[0].id,
        context=size,
        window_tokens=limits.window_tokens,
        trigger_tokens=trigger,
        trigger_reason=limits.trigger.reason,
        trigger_source=limits.trigger.source if trigger else None,
        fixed_tokens=min(fixed, size.value) if size and with_tools else None,
        turns_left=turns_left(points, rewrites, size.value, trigger) if size and trigger else None,
        compactions=_count(followed, rewrites),
        cache_rate=cache_rate(points),
        cost_usd=sum(costs) if costs else None,
        activity=activity,
        note=_why_estimated(size, points, rewrites, with_tools),
        points=tuple(points),
        rewrites=tuple(rewrites),
        feed=tuple(feed),
        largest=() if brief else _largest(transcript.context, words.tidy),
        rules=tuple(rules),
        rules_pending=hurry,
        turns=tuple(turn_times(recent, {event.time: event.text for event in feed if event.kind == "message"})),
        latency=tuple(latency_bands(points)),
    )
    raised = [*_alerts(followed, reading, events, words), *(item for item in news if isinstance(item, Alert))]
    if rewrites and (brief or not hurry):
        search = partial(_missing_rules, followed, rewrites, words)
        raised += remembered(followed, search) if hurry else search()
    return reading, [replace(alert, session_id=followed.session.id) for alert in raised]


def _rewrite_events(followed: Followed, rewrites: list[TimelineEntry], quick: bool) -> list[FeedEvent]:
    notes = [] if quick or not rewrites else followed.plugin_notes()

    def event_for(rewrite: TimelineEntry) -> FeedEvent:
        event = compaction_event(rewrite)
        if rewrite.kind is RewriteKind.MICRO:
            return event
        gap, note = min(((abs(time - rewrite.time), note) for time, note in notes), default=(0, ""))
        return replace(event, text=", ".join(filter(None, [event.text, note]))) if gap < _AUDITED_WITHIN_S else event

    return list(map(event_for, rewrites))


def _order(event: FeedEvent) -> tuple[float, bool]:
    """A request and what follows from it can share a millisecond."""
    return event.time, event.kind in {"reply", "tool", "memory"}


def _count(followed: Followed, rewrites: list[TimelineEntry]) -> int | None:
    """The store's count, as History gives it, unless only the log can tell."""
    if followed.is_complete:
        return sum(entry.status is not Status.NO_EFFECT for entry in followed.transcript.entries)
    return len(rewrites) if "Store" in followed.profile.problems else None


def _local_rules(followed: Followed, words: TextFilters) -> list[LocalRule]:
    found = (rule for rule in followed.rules() if rule.place != "in memory")
    return [
        LocalRule(words.show(rule.text), rule.place.value, rule.row_id, rule.time, Words(rule.text)) for rule in found
    ]


def _missing_rules(followed: Followed, rewrites: list[TimelineEntry], words: TextFilters) -> list[Alert]:
    missing = [rule.text for rule in followed.rules() if rule.place == "missing"]
    likely = [rewrite for rewrite in rewrites if rewrite.kind is not RewriteKind.MICRO] or rewrites
    return list(alerts.missing_rules(followed.sessions[0].id, missing, likely, words.show))


def _alerts(followed: Followed, reading: LiveFigures, events: list[LogEvent], words: TextFilters) -> Iterator[Alert]:
    name, trigger = followed.sessions[0].id, reading.trigger_tokens
    # Micro passes and prunes follow each other by design, and change nothing about the next full compaction.
    rewrites = [rewrite for rewrite in reading.rewrites if rewrite.kind is RewriteKind.SUMMARY]
    yield from alerts.failed_summary(name, events, rewrites, words.tidy)
    yield from alerts.looping(name, events, reading.points, rewrites, trigger)
    yield from alerts.failing_tools(name, reading.feed)
    if reading.context and trigger:
        percent = followed.profile.workbench.settings.limits.near_compaction_percent
        exposed = sum(rule.place != "missing" for rule in reading.rules)
        yield from alerts.near_compaction(name, rewrites, reading.context.value, trigger, percent, exposed)


def _why_estimated(
    size: Tokens | None, points: list[RequestSize], rewrites: list[TimelineEntry], with_tools: bool
) -> str | None:
    if size is None or size.basis is Basis.REPORTED:
        return None
    if any(
        rewrite.kind is not RewriteKind.MICRO for rewrite in rewrites[points[-1].compactions_before if points else 0 :]
    ):
        return "Estimated until the next request."
    without = "" if with_tools else ", without tool schemas"
    if points and points[-1].seconds is not None:
        return f"Estimated{without}: the provider reports no usage."
    return f"Estimated{without}: " + ("the log lacks this request." if points else "no request has finished.")


def _largest(context: tuple[MessageInfo, ...], tidy: Tidy) -> tuple[LargeMessage, ...]:
    def describe(note: MessageInfo) -> LargeMessage:
        if note.calls and note.role != "summary" and (note.role == "tool" or not note.text):
            return LargeMessage(note.row_id, note.calls[0].name, tidy(note.calls[0].subject), note.tokens)
        return LargeMessage(note.row_id, _ROLE_LABELS.get(note.role, note.role), tidy(note.text), note.tokens)

    return tuple(map(describe, heapq.nlargest(_LARGEST, context, key=lambda note: note.tokens)))


def remembered(followed: Followed, search: Callable[[], list[Alert]]) -> list[Alert]:
    """Only the ids and headlines are kept, so the file holds no stored text.

    The last search for missing rules, which is a quarter of a status line's time and changes once a turn.
    """
    context = followed.transcript.context
    spoken = [(note.row_id, note.chars) for note in context if note.role in {"user", "summary"}]
    memory = [(file.raw, file.enabled) for file in followed.profile.memory.values()]
    key = alert_id(followed.session.id, followed.is_complete, spoken, memory)
    last = LastAnswer(followed.profile.workbench, "missing-rules.json", key)
    with suppress(TypeError, ValueError):
        return [Alert(str(id_), "rule_missing", str(message)) for id_, message in last.read()]
    found = search()
    last.keep([(alert.id, alert.message) for alert in found])
    return found
