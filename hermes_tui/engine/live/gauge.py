"""How full the context is, and how soon it will be compacted."""

import math
from collections.abc import Sequence
from itertools import pairwise

from ..conversation.model import RewriteKind
from ..conversation.timeline import TimelineEntry
from ..tokens import Basis, Tokens
from .timeline import RequestSize
from .transcript import Transcript

_TURNS_AVERAGED = 8


def context_size(
    points: Sequence[RequestSize], rewrites: Sequence[TimelineEntry], transcript: Transcript, fixed: int
) -> Tokens | None:
    """The last request's size. Between a compaction and the next request there is only an estimate.

    A micro pass is no reason for one: it follows every turn, so the gauge would hardly ever show a reported size.
    """
    stored = Tokens(fixed + transcript.tokens, Basis.ESTIMATED) if transcript.context else None
    if any(
        rewrite.kind is not RewriteKind.MICRO for rewrite in rewrites[points[-1].compactions_before if points else 0 :]
    ):
        return rewrites[-1].tokens_after or stored
    if not points:
        return stored
    return Tokens(points[-1].tokens, Basis.ESTIMATED if points[-1].estimated else Basis.REPORTED)


def turns_left(points: Sequence[RequestSize], rewrites: Sequence[TimelineEntry], size: int, trigger: int) -> int | None:
    """At the pace of the last few turns, less what micro passes freed. None until the context is seen to grow."""
    if size >= trigger:
        return 0
    # From first request to first request, since the turn under way has not finished growing.
    firsts = list({point.turn: point for point in reversed(points)}.values())[::-1]
    steps = ((b.tokens - a.tokens, rewrites[a.compactions_before : b.compactions_before]) for a, b in pairwise(firsts))
    growth = [
        tokens
        for tokens, between in steps
        if (all(rewrite.kind is RewriteKind.MICRO for rewrite in between) if between else tokens > 0)
    ]
    recent = growth[-_TURNS_AVERAGED:]
    return math.ceil((trigger - size) * len(recent) / sum(recent)) if sum(recent) > 0 else None


def cache_rate(points: Sequence[RequestSize]) -> float | None:
    known = [point for point in points if point.cached_tokens is not None]
    return min(1, sum(p.cached_tokens or 0 for p in known) / sum(p.tokens for p in known)) if known else None
