"""The figures around the gauge: the turns that are left, the cache's share, and what the conversation is doing."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from ..conversation.logs import events as log
from ..conversation.model import RewriteKind
from ..conversation.requests import ModelRequest
from ..conversation.timeline import TimelineEntry
from ..conversation.transcript import Transcript
from ..display import Tidy

_TURNS_AVERAGED = 8
_ACTIVITY_EVENTS = (
    *(log.TurnStarted, log.Request, log.RequestFailed, log.ToolFinished, log.TurnEnded),
    *(log.CompactionStarted, log.CompactionDone, log.CompactionTimedOut),
)


@dataclass(frozen=True, slots=True)
class Activity:
    """What a conversation is doing. Hermes often leaves `ended_at` unset, so only its events tell."""

    state: str
    """model, tool, compacting or waiting: the last thing that it was seen to begin."""
    since: float
    tool: str | None = None

    @property
    def words(self) -> str:
        running = f"running {self.tool or 'a tool'}"
        return {"model": "waiting for the model", "tool": running, "waiting": "your turn"}.get(self.state, self.state)


def turns_left(
    requests: Sequence[ModelRequest], rewrites: Sequence[TimelineEntry], size: int, trigger: int
) -> int | None:
    """How many turns remain before the trigger.

    At the pace of the last few turns, less what micro passes freed. None until the context is seen to grow.
    """
    if size >= trigger:
        return 0
    # From first request to first request, since the turn under way has not finished growing.
    firsts = list({request.turn: request for request in reversed(requests)}.values())[::-1]
    steps = ((b.tokens - a.tokens, rewrites[a.compactions_before : b.compactions_before]) for a, b in pairwise(firsts))
    growth = [
        tokens
        for tokens, between in steps
        if (all(rewrite.kind is RewriteKind.MICRO for rewrite in between) if between else tokens > 0)
    ]
    recent = growth[-_TURNS_AVERAGED:]
    return math.ceil((trigger - size) * len(recent) / sum(recent)) if sum(recent) > 0 else None


def turns_to_message_limit(transcript: Transcript, limit: int) -> int | None:
    """How many turns remain before a gateway compacts by count, at the pace of the last few."""
    if (room := limit - len(transcript.context)) <= 0:
        return 0
    starts = [at for at, note in enumerate(transcript.notes) if note.role == "user"][-_TURNS_AVERAGED - 1 :]
    return math.ceil(room * (len(starts) - 1) / (starts[-1] - starts[0])) if len(starts) > 1 else None


def cache_rate(requests: Sequence[ModelRequest]) -> float | None:
    known = [request for request in requests if request.cached_tokens is not None]
    return min(1, sum(p.cached_tokens or 0 for p in known) / sum(p.tokens for p in known)) if known else None


def activity_of(events: Sequence[log.LogEvent], transcript: Transcript, tidy: Tidy) -> Activity | None:
    last = next(
        (event for event in reversed(events) if isinstance(event, _ACTIVITY_EVENTS) and not event.background), None
    )
    if last is None:
        return None
    if isinstance(last, log.CompactionStarted):
        return Activity("compacting", last.time)
    if isinstance(last, log.TurnEnded) or (isinstance(last, log.CompactionEvent) and not _in_turn(events)):
        return Activity("waiting", last.time)
    if isinstance(last, log.Request | log.ToolFinished) and (calls := transcript.open_calls()):
        subject = f": {tidy(calls[0].subject)}" if calls[0].subject else ""
        return Activity("tool", last.time, calls[0].name + subject + (f" (+{len(calls) - 1})" if calls[1:] else ""))
    # Old releases store no call until the turn ends, but a request that ends no turn has called a tool.
    return Activity("tool" if isinstance(last, log.Request) else "model", last.time)


def _in_turn(events: Sequence[log.LogEvent]) -> bool:
    edges = (e for e in reversed(events) if isinstance(e, log.TurnStarted | log.TurnEnded) and not e.background)
    return isinstance(next(edges, None), log.TurnStarted)
