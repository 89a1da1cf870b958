"""Hermes' own totals of tokens and dollars, by session, model and task."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from ..conversation.logs.events import Request

MAIN, REVIEW, SUMMARY = "main", "background_review", "compression"
"""The tasks that we treat apart. Hermes leaves the main loop's blank."""
_ROUNDING_USD = 1e-9


class TokenUse(NamedTuple):
    """Tokens, in the four classes that have a price each."""

    fresh: float = 0
    read: float = 0
    written: float = 0
    output: float = 0

    @property
    def input(self) -> float:
        return self.fresh + self.read + self.written

    def plus(self, other: "TokenUse") -> "TokenUse":
        return TokenUse(*(ours + theirs for ours, theirs in zip(self, other, strict=True)))

    def less(self, other: "TokenUse") -> "TokenUse":
        return TokenUse(*(max(ours - theirs, 0) for ours, theirs in zip(self, other, strict=True)))

    def times(self, factor: float) -> "TokenUse":
        return TokenUse(self.fresh * factor, self.read * factor, self.written * factor, self.output * factor)


def use_of(line: Request) -> TokenUse:
    read, written = line.cached_tokens or 0, line.cache_written_tokens or 0
    return TokenUse(max((line.input_tokens or 0) - read - written, 0), read, written, line.output_tokens or 0)


@dataclass(frozen=True, slots=True)
class UsageRow:
    """What one session used of one model for one task."""

    session_id: str
    model: str
    task: str
    calls: int
    use: TokenUse
    usd: float | None
    """None without a price. Hermes stores 0 for a subscription or a local model."""
    first: float
    last: float
    provider: str = ""


@dataclass(frozen=True, slots=True)
class Spend:
    """Dollars and tokens. `usd` is None if nothing had a price."""

    usd: float | None = None
    tokens: float = 0
    unpriced_tokens: float = 0

    def __add__(self, other: "Spend") -> "Spend":
        usd = other.usd if self.usd is None else self.usd + (other.usd or 0)
        return Spend(usd, self.tokens + other.tokens, self.unpriced_tokens + other.unpriced_tokens)

    @property
    def rank(self) -> tuple[float, float]:
        return self.usd or 0, self.tokens


def spend(usd: float | None, tokens: float) -> Spend:
    return Spend(usd, tokens, tokens if usd is None else 0)


def spend_in(rows: Iterable[UsageRow]) -> Spend:
    return sum((spend(row.usd, sum(row.use)) for row in rows), Spend())


def reconciled(rows: Sequence[UsageRow], session: UsageRow) -> list[UsageRow]:
    """A session's rows, with one more for whatever its own counters have beyond them. `hermes insights` does the same.

    Stores from before the usage table have only those counters.
    """
    use, usd, calls = session.use, session.usd or 0, session.calls
    for row in rows:
        use, usd, calls = use.less(row.use), usd - (row.usd or 0), calls - row.calls
    if not any(use) and usd <= _ROUNDING_USD:
        return _merged(rows)
    return _merged([*rows, replace(session, use=use, usd=usd if usd > _ROUNDING_USD else None, calls=max(calls, 0))])


def _merged(rows: Sequence[UsageRow]) -> list[UsageRow]:
    """One row for each model and task, apart from any that has no price. Hermes also splits them by address."""
    merged: dict[tuple[str, str, bool], UsageRow] = {}
    for row in rows:
        key = row.model, row.task, row.usd is None
        if (other := merged.get(key)) is None:
            merged[key] = row
            continue
        merged[key] = replace(
            other,
            calls=other.calls + row.calls,
            use=other.use.plus(row.use),
            usd=other.usd and other.usd + (row.usd or 0),
            first=min(other.first, row.first),
            last=max(other.last, row.last),
        )
    return list(merged.values())
