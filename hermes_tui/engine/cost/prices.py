"""What a token costs with each model, and so what one request cost.

Hermes stores dollars and tokens, and not the rates between them. They are worked back from its totals.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from ..conversation.logs.events import Request
from .usage import MAIN, REVIEW, TokenUse, UsageRow, use_of

MILLION = 1_000_000
_PULL = 1e-7
"""How strongly a fit leans to the usual ratios. It decides only what the totals leave open."""
_LEAST_FACTOR, _MOST_FACTOR, _WORST_FIT = 0.05, 12, 0.02


class Rates(NamedTuple):
    """Dollars for a million tokens of each class."""

    input: float
    cache_read: float
    cache_write: float
    output: float

    def price(self, use: TokenUse) -> float:
        inputs = self.input * use.fresh + self.cache_read * use.read + self.cache_write * use.written
        return (inputs + self.output * use.output) / MILLION


USUAL = Rates(1, 0.1, 1.25, 5)
"""The usual list prices, as multiples of an uncached input token's."""


def fitted_rates(rows: Sequence[UsageRow]) -> Rates | None:
    """The rates that give one model's totals. If no one set does, as after a change of price, the usual ratios."""
    priced = [(row.use, row.usd) for row in rows if row.usd and any(row.use)]
    if not priced:
        return None
    level = sum(usd for _, usd in priced) / sum(USUAL.price(use) for use, _ in priced)
    usual = Rates(*(level * ratio for ratio in USUAL))
    shares = [[rate * tokens / MILLION / usd for rate, tokens in zip(usual, use, strict=True)] for use, usd in priced]
    factors = _least_squares(shares)
    fitted = Rates(*(rate * factor for rate, factor in zip(usual, factors, strict=True)))
    is_plausible = all(_LEAST_FACTOR <= factor <= _MOST_FACTOR for factor in factors)
    return fitted if is_plausible and all(abs(fitted.price(u) / usd - 1) <= _WORST_FIT for u, usd in priced) else usual


def _least_squares(rows: Sequence[Sequence[float]]) -> list[float]:
    """The factors, as near to 1 as may be, by which each row sums to 1."""
    places = range(len(rows[0]))
    system = [
        [*(sum(row[i] * row[j] for row in rows) + _PULL * (i == j) for j in places), sum(r[i] for r in rows) + _PULL]
        for i in places
    ]
    for i in places:
        pivot = [value / (system[i][i] or _PULL) for value in system[i]]
        system = [[value - row[i] * unit for value, unit in zip(row, pivot, strict=True)] for row in system]
        system[i] = pivot
    return [row[-1] for row in system]


def with_given_price(row: UsageRow, given: Mapping[str, Rates]) -> UsageRow:
    """The row, priced by the user's settings if Hermes had no price."""
    return replace(row, usd=given[row.model].price(row.use) or None) if not row.usd and row.model in given else row


@dataclass(frozen=True)
class Prices:
    """Some sessions' totals, and the rates of their models."""

    rows: Sequence[UsageRow]
    rates: Mapping[str, Rates]

    def rates_of(self, model: str) -> Rates:
        """Without a price, the usual ratios still say how to share tokens out."""
        return self.rates.get(model, USUAL)

    def row_of(self, line: Request) -> UsageRow | None:
        """The total that a logged request is part of. An old store has one for a session, whatever its models."""
        task = REVIEW if line.background else MAIN
        rows = [row for row in self.rows if row.session_id == line.session_id and row.task == task]
        return max(rows, key=lambda row: (row.model == line.model, row.first <= line.time <= row.last), default=None)

    def share_of(self, line: Request, row: UsageRow) -> float:
        rates = self.rates_of(row.model)
        return min(1, rates.price(use_of(line)) / whole) if (whole := rates.price(row.use)) else 0

    def cost_of(self, line: Request) -> float | None:
        """What one request cost. None without a price, or if the log does not have it."""
        row = self.row_of(line) if type(line) is Request else None
        return (row.usd * self.share_of(line, row) or None) if row and row.usd else None
