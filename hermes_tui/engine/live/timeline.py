"""Joins what the log and the store each know about a conversation's requests and compactions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..conversation.attempts import Attempt, read_attempts
from ..conversation.logs import events as log
from ..conversation.model import RewriteKind, Status
from ..conversation.timeline import TimelineEntry, join
from .estimates import EstimatedRequest, StoredRequest

AFTER_MICRO_PASS = "after a micro pass"
_CACHE_LIFETIME_S = 300
_BREAK_SHARE, _BREAK_TOKENS = 0.8, 1000


@dataclass(frozen=True, slots=True)
class RequestSize:
    """One request of the conversation itself."""

    time: float
    tokens: int
    estimated: bool
    cached_tokens: int | None
    """None until the provider has shown that it has a cache."""
    seconds: float | None
    turn: int
    compactions_before: int
    cache_break: str | None
    """The likely cause, if the cache fell."""


def compactions_of(events: Sequence[log.LogEvent], stored: Sequence[TimelineEntry]) -> list[TimelineEntry]:
    """Those that took effect, in order. The log may know of one before the store does, and is believed."""
    attempts = committed_attempts(events)
    logged = {attempt.id: attempt.status for attempt in attempts}
    joined = (entry if entry.is_stored else replace(entry, status=logged[entry.id]) for entry in join(stored, attempts))
    return sorted((entry for entry in joined if entry.status is not Status.NO_EFFECT), key=lambda entry: entry.time)


def committed_attempts(events: Sequence[log.LogEvent]) -> list[Attempt]:
    steps = (e for e in events if isinstance(e, log.CompactionEvent) or type(e) is log.Request)
    return [attempt for attempt in read_attempts(steps, events[-1].time if events else 0) if attempt.committed]


def points_of(events: Sequence[log.LogEvent], rewrites: Sequence[TimelineEntry]) -> list[RequestSize]:
    points: list[RequestSize] = []
    turn, passed, caches, model = 0, 0, False, ""
    for event in events:
        if event.background:
            continue
        if isinstance(event, log.TurnStarted):
            turn += 1
        elif isinstance(event, log.Request) and event.input_tokens:
            while passed < len(rewrites) and rewrites[passed].time <= event.time:
                passed += 1
            estimated, caches = isinstance(event, EstimatedRequest), caches or bool(event.cached_tokens)
            cached = (
                (event.cached_tokens or 0) if caches and not (estimated or isinstance(event, StoredRequest)) else None
            )
            point = RequestSize(event.time, event.input_tokens, estimated, cached, event.seconds, turn, passed, None)
            between = rewrites[points[-1].compactions_before : passed] if points else ()
            cause = _cache_break(points[-1], point, between, event.model != model) if points else None
            points.append(replace(point, cache_break=cause) if cause else point)
            model = event.model
    return points


def _cache_break(
    previous: RequestSize, point: RequestSize, between: Sequence[TimelineEntry], other_model: bool
) -> str | None:
    if point.cached_tokens is None or not previous.cached_tokens:
        return None
    expected = min(previous.cached_tokens, point.tokens)
    if point.cached_tokens > min(expected * _BREAK_SHARE, expected - _BREAK_TOKENS):
        return None
    if between:
        return (
            AFTER_MICRO_PASS if all(rewrite.kind is RewriteKind.MICRO for rewrite in between) else "after a compaction"
        )
    if other_model:
        return "after a change of model"
    if point.time - (point.seconds or 0) - previous.time > _CACHE_LIFETIME_S:
        return "after a long pause"
    return "cause unknown"
