"""A conversation's requests to its model: their sizes and cache use, and the rows that each one held."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain, groupby

from .estimates import EstimatedRequest, StoredRequest
from .logs import events as log
from .messages import Message
from .model import Conversation, RewriteKind
from .timeline import TimelineEntry

AFTER_MICRO_PASS, AFTER_PRUNING_PASS = "after a micro pass", "after a pruning pass"
CACHE_LIFETIME_S = 300
_BREAK_SHARE, _BREAK_TOKENS = 0.8, 1000
CLOCK_SLACK_S = 0.005
"""How far a row's time and its log line's may disagree."""


@dataclass(frozen=True, slots=True)
class ModelRequest:
    """One request of the conversation itself, and not of a background review or a summarizer."""

    time: float
    """When it was answered."""
    tokens: int
    estimated: bool
    cached_tokens: int | None
    """None until the provider has shown that it has a cache."""
    seconds: float | None
    turn: int
    compactions_before: int
    logged: log.Request
    """Its line of the log, or our stand-in for one."""
    history: int | None = None
    """How many messages were in context when its turn began, if the log says."""
    cache_break: str | None = None
    """The likely cause, if the cache fell."""
    freed_tokens: int = 0
    """What a pruning pass took out, if this request was the first to carry its masks."""


def requests_of(events: Sequence[log.LogEvent], rewrites: Sequence[TimelineEntry]) -> list[ModelRequest]:
    requests: list[ModelRequest] = []
    turn, passed, caches, history, freed = 0, 0, False, None, 0
    for event in events:
        if event.background:
            continue
        if isinstance(event, log.TurnStarted):
            turn, history = turn + 1, event.history
        elif isinstance(event, log.PruningPass):
            freed += event.freed_tokens
        elif isinstance(event, log.Request) and event.input_tokens:
            while passed < len(rewrites) and rewrites[passed].time <= event.time:
                passed += 1
            estimated = isinstance(event, EstimatedRequest)
            caches = caches or bool(event.cached_tokens or event.cache_written_tokens)
            knows_cache = caches and not (estimated or isinstance(event, StoredRequest))
            cached = (event.cached_tokens or 0) if knows_cache else None
            request = ModelRequest(
                event.time, event.input_tokens, estimated, cached, event.seconds, turn, passed, event, history
            )
            if freed:
                request, freed = replace(request, freed_tokens=freed), 0
            cause = _cache_break(requests[-1], request, rewrites) if requests else None
            requests.append(replace(request, cache_break=cause) if cause else request)
    return requests


def _cache_break(previous: ModelRequest, request: ModelRequest, rewrites: Sequence[TimelineEntry]) -> str | None:
    if request.cached_tokens is None or not previous.cached_tokens:
        return None
    expected = min(previous.cached_tokens, request.tokens)
    if request.cached_tokens > min(expected * _BREAK_SHARE, expected - _BREAK_TOKENS):
        return None
    if between := rewrites[previous.compactions_before : request.compactions_before]:
        return AFTER_MICRO_PASS if all(each.kind is RewriteKind.MICRO for each in between) else "after a compaction"
    if request.logged.model != previous.logged.model:
        return "after a change of model"
    if request.time - (request.seconds or 0) - previous.time > CACHE_LIFETIME_S:
        return "after a long pause"
    return AFTER_PRUNING_PASS if request.freed_tokens else "cause unknown"


def replies_to(requests: Sequence[ModelRequest], conversation: Conversation) -> list[Message | None]:
    """The stored reply to each request. The log names no rows, so order and time have to do."""
    stored = sorted((row for row in conversation.originals() if row.role == "assistant"), key=_stored_at)
    turns = [list(turn) for _, turn in groupby(requests, lambda request: request.turn)]
    starts = [bisect_left(stored, turn[0].time - CLOCK_SLACK_S, key=_stored_at) for turn in turns]
    replies: list[Message | None] = []
    for turn, start, end in zip(turns, starts, [*starts[1:], len(stored)], strict=False):
        # Old releases store a whole turn when it ends, so times are used only where the counts differ.
        replies += stored[start:end] if end - start == len(turn) else _paired_by_time(turn, stored[start:end])
    return replies


def _paired_by_time(turn: Sequence[ModelRequest], stored: Sequence[Message]) -> list[Message | None]:
    replies: list[Message | None] = [None] * len(turn)
    for row in reversed(stored):
        replies[max(bisect_left(turn, _stored_at(row) + CLOCK_SLACK_S, key=lambda each: each.time) - 1, 0)] = row
    return replies


def _stored_at(row: Message) -> float:
    return row.time or 0.0


def rows_in_context(request: ModelRequest, reply: Message | None, conversation: Conversation) -> list[Message]:
    """What the model was sent in one request, in order, without the system prompt."""
    # A rewrite whose rows are all older than the reply cannot hold it.
    later = (past for past in conversation.compactions if reply and (past.after[-1].row_id or 0) >= (reply.row_id or 0))
    for context in chain((past.before for past in later), [conversation.live]):
        if reply and (place := _place_of(reply, context)) is not None:
            return list(context[:place])
    # The reply was undone or never stored, and its turn may have been undone with it.
    passed = [past for past in conversation.compactions if past.time <= request.time]
    start = (passed[-1].after[0].row_id or 0) if passed else 0
    end = next((past.after[0].row_id for past in conversation.compactions[len(passed) :]), None)
    rows = [row for row in conversation.rows if start <= (row.row_id or 0) < (end or float("inf"))]
    rows = [row for row in rows if row.row_id != (reply and reply.row_id) and _stored_at(row) < request.time]
    undone = conversation.undone()
    turn = max((at for at, row in enumerate(rows) if row.role == "user"), default=0)
    earlier = [row for row in rows[:turn] if row.row_id not in undone]
    # Of the undone turns just before it, the log's count says which were still there.
    since = max((at + 1 for at, row in enumerate(rows[:turn]) if row.row_id not in undone), default=0)
    return [*earlier, *rows[since:turn][: max((request.history or 0) - len(earlier), 0)], *rows[turn:]]


def _place_of(reply: Message, rows: Sequence[Message]) -> int | None:
    return next((at for at, row in enumerate(rows) if row.row_id == reply.row_id), None)
