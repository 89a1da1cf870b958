"""Joins what the log and the store each know about a conversation's requests and compactions."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..history.attempts import Attempt, read_attempts
from ..history.model import Kind, Status
from ..logs import events as log
from ..tokens import Tokens
from .estimates import EstimatedRequest, StoredRequest
from .transcript import Boundary

AFTER_MICRO_PASS = "after a micro pass"
_CACHE_LIFETIME_S = 300
_BREAK_SHARE, _BREAK_TOKENS = 0.8, 1000
_COMMIT_S = 5.0


@dataclass(frozen=True, slots=True)
class Point:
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


@dataclass(frozen=True, slots=True)
class Cut:
    """One compaction. The log may know it before the store does, and either may not know it at all."""

    time: float
    number: int | None = None
    id: str | None = None
    summary_failed: bool = False
    messages_before: int | None = None
    messages_after: int | None = None
    tokens_before: Tokens | None = None
    tokens_after: Tokens | None = None
    seconds: float | None = None
    pruned: bool = False
    """A pruning pass: it shortened old results, and dropped no message."""
    micro: bool = False
    """A micro pass: it folded one turn's replies into a rolling summary."""

    @property
    def kind(self) -> Kind:
        return Kind.MICRO if self.micro else Kind.PRUNE if self.pruned else Kind.SUMMARY


def cuts_of(events: Sequence[log.LogEvent], boundaries: Sequence[Boundary]) -> list[Cut]:
    logged, cuts = [_cut(attempt) for attempt in committed_attempts(events)], []
    twins = _twins(logged, boundaries)
    for place, boundary in enumerate(boundaries):
        if boundary.status is Status.NO_EFFECT:
            continue
        cuts.append(
            replace(
                logged[twins[place]] if place in twins else Cut(boundary.time),
                micro=boundary.kind is Kind.MICRO,
                number=boundary.number,
                id=boundary.id,
                summary_failed=boundary.status is Status.SUMMARY_FAILED,
                pruned=boundary.status is Status.PRUNED,
                messages_before=boundary.messages_before,
                messages_after=boundary.messages_after,
            )
        )
    stored = set(twins.values())
    return sorted(cuts + [cut for at, cut in enumerate(logged) if at not in stored], key=lambda cut: cut.time)


def _twins(logged: Sequence[Cut], boundaries: Sequence[Boundary]) -> dict[int, int]:
    """For each boundary, the logged cut that is the same event. Those that agree on the counts come first."""
    fits = []
    for number, cut in enumerate(logged):
        # A stored compaction's time can be that of its last message, which for `/compress` may be long before.
        start = bisect_left(boundaries, cut.time - (cut.seconds or 0) - _COMMIT_S, key=lambda each: each.time)
        end = bisect_right(boundaries, cut.time + _COMMIT_S, key=lambda each: each.time)
        for place in range(max(start - 1, 0), end):
            stored = boundaries[place]
            agrees = (stored.messages_before, stored.messages_after) == (cut.messages_before, cut.messages_after)
            if (stored.kind is Kind.MICRO) == cut.micro and (place >= start or (agrees and not cut.micro)):
                fits.append((not agrees, abs(cut.time - stored.time), place, number))
    twins: dict[int, int] = {}
    taken = set()
    for _, _, place, number in sorted(fits):
        if place not in twins and number not in taken:
            twins[place] = number
            taken.add(number)
    return twins


def committed_attempts(events: Sequence[log.LogEvent]) -> list[Attempt]:
    steps = (e for e in events if isinstance(e, log.CompactionEvent) or type(e) is log.Request)
    return [attempt for attempt in read_attempts(steps, events[-1].time if events else 0) if attempt.committed]


def _cut(attempt: Attempt) -> Cut:
    return Cut(
        time=attempt.time,
        summary_failed=attempt.status is Status.SUMMARY_FAILED,
        messages_before=attempt.messages_before,
        messages_after=attempt.messages_after,
        tokens_before=attempt.tokens_before,
        tokens_after=attempt.tokens_after,
        seconds=attempt.seconds,
        micro=attempt.kind is Kind.MICRO,
    )


def points_of(events: Sequence[log.LogEvent], cuts: Sequence[Cut]) -> list[Point]:
    points: list[Point] = []
    turn, passed, caches, model = 0, 0, False, ""
    for event in events:
        if event.background:
            continue
        if isinstance(event, log.TurnStarted):
            turn += 1
        elif isinstance(event, log.Request) and event.input_tokens:
            while passed < len(cuts) and cuts[passed].time <= event.time:
                passed += 1
            estimated, caches = isinstance(event, EstimatedRequest), caches or bool(event.cached_tokens)
            cached = (
                (event.cached_tokens or 0) if caches and not (estimated or isinstance(event, StoredRequest)) else None
            )
            point = Point(event.time, event.input_tokens, estimated, cached, event.seconds, turn, passed, None)
            between = cuts[points[-1].compactions_before : passed] if points else ()
            cause = _cache_break(points[-1], point, between, event.model != model) if points else None
            points.append(replace(point, cache_break=cause) if cause else point)
            model = event.model
    return points


def _cache_break(previous: Point, point: Point, between: Sequence[Cut], other_model: bool) -> str | None:
    if point.cached_tokens is None or not previous.cached_tokens:
        return None
    expected = min(previous.cached_tokens, point.tokens)
    if point.cached_tokens > min(expected * _BREAK_SHARE, expected - _BREAK_TOKENS):
        return None
    if between:
        return AFTER_MICRO_PASS if all(cut.micro for cut in between) else "after a compaction"
    if other_model:
        return "after a change of model"
    if point.time - (point.seconds or 0) - previous.time > _CACHE_LIFETIME_S:
        return "after a long pause"
    return "cause unknown"
