"""Works out what to show of a followed conversation. A new kind of event or alert is added here."""

import heapq
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache, partial

from ...engine.conversation.model import RewriteKind, Status
from ...engine.conversation.notes import MessageInfo
from ...engine.conversation.record import ConversationRecord
from ...engine.conversation.sessions import Session, title_of
from ...engine.conversation.timeline import TimelineEntry
from ...engine.display import one_line
from ...engine.live import alerts
from ...engine.live.activity import activity_of
from ...engine.live.alerts import Alert, alert_id
from ...engine.live.feed import FeedEvent, Tidy, compaction_event, feed_of
from ...engine.live.gauge import cache_rate, turns_left
from ...engine.live.memory_changes import memory_news
from ...engine.live.snapshot import ConversationRow, LargeMessage, LiveFigures, LocalRule
from ...engine.live.timing import latency_bands, turn_times
from ...engine.secrets.masking import Words, mask_secrets
from ...engine.tokens import Basis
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
    record = followed.record()
    transcript, limits = record.transcript, followed.limits(record.logged_limits)
    events, rewrites, requests, size = record.events, record.rewrites, record.requests, record.size
    recent = events[-(_FIRST_EVENTS if brief or hurry else FEED_EVENTS) :]
    # Micro passes and prunes are listed only among the events of their own turns.
    passes = [
        rewrite
        for rewrite in rewrites
        if rewrite.kind is not RewriteKind.SUMMARY and recent and rewrite.time >= recent[0].time
    ]
    feed = feed_of(recent, transcript.notes, requests, words.tidy) + _rewrite_events(
        followed, record.full_compactions[-50:] + passes, brief or hurry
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
        fixed_tokens=min(record.fixed_tokens, size.value) if size and record.counts_tool_schemas else None,
        turns_left=turns_left(requests, rewrites, size.value, trigger) if size and trigger else None,
        compactions=_count(followed, rewrites),
        cache_rate=cache_rate(requests),
        cost_usd=sum(costs) if costs else None,
        activity=activity,
        note=_why_estimated(record),
        requests=tuple(requests),
        rewrites=tuple(rewrites),
        feed=tuple(feed),
        largest=() if brief else _largest(transcript.context, words.tidy),
        rules=tuple(rules),
        rules_pending=hurry,
        turns=tuple(turn_times(recent, {event.time: event.text for event in feed if event.kind == "message"})),
        latency=tuple(latency_bands(requests)),
    )
    raised = [*_alerts(followed, reading, record, words), *(item for item in news if isinstance(item, Alert))]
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


def _alerts(
    followed: Followed, reading: LiveFigures, record: ConversationRecord, words: TextFilters
) -> Iterator[Alert]:
    name, trigger, rewrites = followed.sessions[0].id, reading.trigger_tokens, record.full_compactions
    yield from alerts.failed_summary(record, words.tidy)
    yield from alerts.looping(record, trigger)
    yield from alerts.failing_tools(name, reading.feed)
    if reading.context and trigger:
        percent = followed.profile.workbench.settings.limits.near_compaction_percent
        exposed = sum(rule.place != "missing" for rule in reading.rules)
        yield from alerts.near_compaction(name, rewrites, reading.context.value, trigger, percent, exposed)


def _why_estimated(record: ConversationRecord) -> str | None:
    if record.size is None or record.size.basis is Basis.REPORTED:
        return None
    if record.awaits_request:
        return "Estimated until the next request."
    requests, without = record.requests, "" if record.counts_tool_schemas else ", without tool schemas"
    if requests and requests[-1].seconds is not None:
        return f"Estimated{without}: the provider reports no usage."
    return f"Estimated{without}: " + ("the log lacks this request." if requests else "no request has finished.")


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
