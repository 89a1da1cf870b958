"""How full the context is, and how soon it will be compacted."""

import math
from collections.abc import Sequence
from itertools import pairwise

from ..tokens import Basis, Tokens
from .timeline import Cut, Point
from .transcript import Transcript

_TURNS_AVERAGED = 8


def context_size(points: Sequence[Point], cuts: Sequence[Cut], transcript: Transcript, fixed: int) -> Tokens | None:
    """The last request's size. Between a compaction and the next request there is only an estimate."""
    stored = Tokens(fixed + transcript.tokens, Basis.ESTIMATED) if transcript.context else None
    if cuts and (not points or points[-1].compactions_before < len(cuts)):
        return cuts[-1].tokens_after or stored
    if not points:
        return stored
    return Tokens(points[-1].tokens, Basis.ESTIMATED if points[-1].estimated else Basis.REPORTED)


def turns_left(points: Sequence[Point], size: int, trigger: int) -> int | None:
    """At the pace of the last few turns. None until there is a pace."""
    if size >= trigger:
        return 0
    # From first request to first request, since the turn under way has not finished growing.
    firsts = list({point.turn: point for point in reversed(points)}.values())[::-1]
    growth = [b.tokens - a.tokens for a, b in pairwise(firsts) if a.compactions_before == b.compactions_before]
    recent = [tokens for tokens in growth if tokens > 0][-_TURNS_AVERAGED:]
    return math.ceil((trigger - size) * len(recent) / sum(recent)) if recent else None


def cache_rate(points: Sequence[Point]) -> float | None:
    known = [point for point in points if point.cached_tokens is not None]
    return min(1, sum(p.cached_tokens or 0 for p in known) / sum(p.tokens for p in known)) if known else None
