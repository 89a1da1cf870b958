"""The Live pane's lists: the feed, the largest messages, the rules and the times. A status line needs none of them."""

import heapq
from dataclasses import replace

from ...engine.conversation.model import RewriteKind
from ...engine.conversation.notes import MessageInfo
from ...engine.conversation.record import ConversationRecord
from ...engine.conversation.timeline import TimelineEntry
from ...engine.display import Tidy
from ...engine.live.feed import FeedEvent, compaction_event, feed_of, memory_events, unwrapped
from ...engine.live.snapshot import LargeMessage, LiveFigures, LocalRule
from ...engine.live.timing import latency_bands, turn_times
from ...engine.secrets.masking import Words
from .figures import TextFilters
from .followed import Followed

FEED_EVENTS = 300
_FEED_COMPACTIONS = 50
_AUDITED_WITHIN_S = 10
_LARGEST = 12
_ROLE_LABELS = {"user": "you", "assistant": "agent"}


def with_details(
    figures: LiveFigures, followed: Followed, record: ConversationRecord, filters: TextFilters
) -> LiveFigures:
    """The same figures, with their lists filled in."""
    feed = _feed(followed, record, filters.tidy)
    prompts = {event.time: event.text for event in feed if event.kind == "message"}
    return replace(
        figures,
        has_details=True,
        feed=tuple(feed),
        largest=_largest(_as_sent(followed, record), filters.tidy),
        rules=tuple(_local_rules(followed, filters)),
        turns=tuple(turn_times(record.events[-FEED_EVENTS:], prompts)),
        latency=tuple(latency_bands(record.requests)),
    )


def _feed(followed: Followed, record: ConversationRecord, tidy: Tidy) -> list[FeedEvent]:
    profile, notes, recent = followed.profile, record.transcript.notes, record.events[-FEED_EVENTS:]
    # Micro passes and prunes are listed only among the events of their own turns.
    passes = [r for r in record.rewrites if r.kind is not RewriteKind.SUMMARY and recent and r.time >= recent[0].time]
    if undone := record.transcript.undone:
        gone = {note.row_id for note in undone}
        feed = feed_of(recent, sorted((*notes, *undone), key=lambda note: note.row_id or 0), record.requests, tidy)
        feed = [replace(event, undone=True) if event.row_id in gone else event for event in feed]
    else:
        feed = feed_of(recent, notes, record.requests, tidy)
    feed += _rewrite_events(followed, record.full_compactions[-_FEED_COMPACTIONS:] + passes)
    if recent:
        feed += profile.checkpoints.events([each.id for each in record.sessions], recent[0].time, tidy)
    feed += memory_events(profile.memory_changes, profile.memory_tool_times, notes, tidy)
    # A request and what follows from it can share a millisecond.
    return sorted(feed, key=lambda event: (event.time, event.kind in {"reply", "tool", "memory"}))


def _rewrite_events(followed: Followed, rewrites: list[TimelineEntry]) -> list[FeedEvent]:
    notes = followed.plugin_notes() if rewrites else []

    def event_for(rewrite: TimelineEntry) -> FeedEvent:
        event = compaction_event(rewrite)
        if rewrite.kind is RewriteKind.MICRO:
            return event
        gap, note = min(((abs(time - rewrite.time), note) for time, note in notes), default=(0, ""))
        return replace(event, text=", ".join(filter(None, [event.text, note]))) if gap < _AUDITED_WITHIN_S else event

    return list(map(event_for, rewrites))


def _local_rules(followed: Followed, filters: TextFilters) -> list[LocalRule]:
    found = (rule for rule in followed.words.rules() if rule.place != "in memory")
    return [
        LocalRule(filters.show(rule.text), rule.place.value, rule.row_id, rule.time, Words(rule.text)) for rule in found
    ]


def _as_sent(followed: Followed, record: ConversationRecord) -> tuple[MessageInfo, ...]:
    """The context, with each masked result at the size of its placeholder."""
    if not (record.requests and (masks := followed.masks())):
        return record.transcript.context
    from ...engine.pruning.aging.masks import masked_notes

    return masked_notes(record.transcript.context, masks.at(record.requests[-1].time))


def _largest(context: tuple[MessageInfo, ...], tidy: Tidy) -> tuple[LargeMessage, ...]:
    def describe(note: MessageInfo) -> LargeMessage:
        if note.calls and note.role != "summary" and (note.role == "tool" or not note.text):
            return LargeMessage(note.row_id, note.calls[0].name, tidy(note.calls[0].subject), note.tokens)
        return LargeMessage(
            note.row_id, _ROLE_LABELS.get(note.role, note.role), tidy(unwrapped(note.text)), note.tokens
        )

    return tuple(map(describe, heapq.nlargest(_LARGEST, context, key=lambda note: note.tokens)))
