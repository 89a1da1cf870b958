"""How soon the context will be compacted, and how much of it the cache serves."""

import math
from collections.abc import Sequence
from itertools import pairwise

from ..conversation.model import RewriteKind
from ..conversation.requests import ModelRequest
from ..conversation.timeline import TimelineEntry

_TURNS_AVERAGED = 8


def turns_left(
    requests: Sequence[ModelRequest], rewrites: Sequence[TimelineEntry], size: int, trigger: int
) -> int | None:
    """At the pace of the last few turns, less what micro passes freed. None until the context is seen to grow."""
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


def cache_rate(requests: Sequence[ModelRequest]) -> float | None:
    known = [request for request in requests if request.cached_tokens is not None]
    return min(1, sum(p.cached_tokens or 0 for p in known) / sum(p.tokens for p in known)) if known else None
