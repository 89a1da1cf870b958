"""Shares Hermes' totals out among a conversation's requests, and each request among its causes.

Nothing is made or lost on the way: the charges of a total add up to it, and so do the causes of a charge.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from ..conversation.logs.events import Request
from ..conversation.record import ConversationRecord
from ..conversation.requests import CACHE_LIFETIME_S
from ..yielding import yield_to_ui
from . import causes
from .prices import MILLION, Prices, Rates
from .steps import Piece, Step
from .usage import MAIN, SUMMARY, Spend, TokenUse, UsageRow, spend, use_of

_NOISE_TOKENS = 1024
"""Providers cache in blocks, so a few tokens at the end always miss."""
_NEAR_S = 60

Split = Mapping[str, tuple[float, float]]
"""For each cause, its share of the dollars and of the tokens."""


@dataclass(frozen=True, slots=True)
class Charge:
    """One request's part of a total, or a part whose requests are not known."""

    row: UsageRow
    time: float
    share: float
    use: TokenUse
    calls: float
    split: Split
    number: int = 0
    """The conversation's request that it is, or that it followed. 0 for none."""
    is_logged: bool = False

    @property
    def spend(self) -> Spend:
        return spend(self.row.usd and self.row.usd * self.share, sum(self.use))

    def spend_on(self, asked: str) -> Spend:
        """The part that is due to one cause, or to a family of them."""
        parts = [shares for cause, shares in self.split.items() if causes.is_within(cause, asked)]
        of_usd, of_tokens = sum(part[0] for part in parts), sum(part[1] for part in parts)
        return spend(self.row.usd and self.row.usd * self.share * of_usd, sum(self.use) * of_tokens)


@dataclass(slots=True)
class CarriedResult:
    """A tool result, and what it cost in all the requests that held it."""

    piece: Piece
    first: int
    last: int = 0
    usd: float = 0
    tokens: float = 0


@dataclass(frozen=True, slots=True)
class _Division:
    """One request divided: by cause, and for a token of a result that it carried or added."""

    split: Split
    carried: tuple[float, float]
    added: tuple[float, float]


class Bill:
    """One conversation's charges."""

    def __init__(self, record: ConversationRecord, steps: Sequence[Step], prices: Prices) -> None:
        self.record, self.steps, self.prices = record, steps, prices
        self._times = [step.request.time for step in steps]
        self._divisions = list(_divisions(steps, prices))
        numbers = {id(step.request.logged): step.number for step in steps}
        logged = defaultdict[int, list[tuple[Request, int]]](list)
        for line in record.logged:
            if isinstance(line, Request) and line.input_tokens and (row := prices.row_of(line)):
                logged[id(row)].append((line, numbers.get(id(line), 0)))
        self.charges = [charge for row in prices.rows for charge in self._charges(row, logged[id(row)])]

    def _charges(self, row: UsageRow, lines: Sequence[tuple[Request, int]]) -> Iterator[Charge]:
        shares = [self.prices.share_of(line, row) for line, _ in lines]
        taken, tokens = sum(shares), sum(sum(use_of(line)) for line, _ in lines)
        is_whole = taken > 0 and (taken >= 1 or 0 < row.calls <= len(lines) or tokens >= sum(row.use))
        scale, token_scale = (1 / taken, sum(row.use) / tokens) if is_whole else (1, 1)
        left = row.use
        for (line, number), share in zip(lines, shares, strict=True) if taken else ():
            split = self._divisions[number - 1].split if number else _whole(row)
            left, use = left.less(use_of(line)), use_of(line).times(token_scale)
            yield Charge(row, line.time, share * scale, use, 1, split, number or self._before(line.time), True)
        if not is_whole:
            left = left.times((sum(row.use) - tokens) / sum(left)) if taken and any(left) else left
            yield from self._unlogged(row, 1 - taken, left, max(row.calls - len(lines), 0))

    def _unlogged(self, row: UsageRow, share: float, use: TokenUse, calls: int) -> Iterator[Charge]:
        """What the log does not have of a total, set at the likeliest moments."""
        own = [s for s in self.steps if not s.is_logged and s.reply and s.reply.session_id == row.session_id]
        steps = [step for step in own if row.first - _NEAR_S <= step.request.time <= row.last + _NEAR_S]
        rates = self.prices.rates_of(row.model)
        if row.task == MAIN and (whole := sum(rates.price(step.use) for step in steps or own)):
            tokens = sum(sum(step.use) for step in steps or own)
            for step in steps or own:
                split, part = self._divisions[step.number - 1].split, share * rates.price(step.use) / whole
                yield Charge(row, step.request.time, part, step.use.times(sum(use) / tokens), 1, split, step.number)
            return
        if row.task == SUMMARY:
            moments = [each.time for each in self.record.full_compactions if each.session_id == row.session_id]
        else:
            moments = [step.request.time for step in steps if step.reply and not step.reply.tool_calls] * (calls > 2)
        for charge in spread(row, moments, share, use, calls):
            yield Charge(
                row, charge.time, charge.share, charge.use, charge.calls, charge.split, self._before(charge.time)
            )

    def unrecorded(self) -> Iterator[tuple[float, float, float]]:
        """The time, dollars and tokens of each logged review request that is in no total, as in Hermes 0.19."""
        for line in self.record.logged:
            if type(line) is Request and line.background and line.input_tokens and not self.prices.row_of(line):
                rates, use = self.prices.rates.get(line.model or ""), use_of(line)
                yield line.time, rates.price(use) if rates else 0, sum(use)

    def _before(self, time: float) -> int:
        return bisect_right(self._times, time)

    def results(self) -> list[CarriedResult]:
        """Every tool result that a request held. One that a compaction kept or shortened is still the same result."""
        paid = defaultdict[int, Spend](Spend)
        for charge in self.charges:
            if charge.row.task == MAIN and causes.UNSPLIT not in charge.split:
                paid[charge.number] += charge.spend
        found: dict[int | None, CarriedResult] = {}
        held: list[tuple[Piece, float, float]] = []
        usd = tokens = 0.0  # of one token that has been carried from the start

        def release(last: int) -> None:
            for piece, usd_then, tokens_then in held:
                result = found[piece.origin]
                result.usd += piece.tokens * (usd - usd_then)
                result.tokens += piece.tokens * (tokens - tokens_then)
                result.last = last
            held.clear()

        for step, division in zip(self.steps, self._divisions, strict=True):
            if step.restarted:
                release(step.number - 1)
            dollars, size = paid[step.number].usd or 0, paid[step.number].tokens
            usd, tokens = usd + dollars * division.carried[0], tokens + size * division.carried[1]
            for piece in step.added:
                if causes.tool_of(piece.cause) is not None:
                    found.setdefault(piece.origin, CarriedResult(piece, step.number))
                    now = division.added if piece.is_new else division.carried
                    held.append((piece, usd - dollars * now[0], tokens - size * now[1]))
        release(len(self.steps))
        return list(found.values())


def spread(row: UsageRow, moments: Sequence[float], share: float, use: TokenUse, calls: float) -> Iterator[Charge]:
    """Equal charges at some moments, or without any at the total's first and last use."""
    moments = moments or ([row.first] if row.first == row.last or calls == 1 else [row.first, row.last])
    part = 1 / len(moments)
    for time in moments:
        yield Charge(row, time, share * part, use.times(part), calls * part, _whole(row))


def _whole(row: UsageRow) -> Split:
    return {causes.cause_of_task(row.task): (1, 1)}


def _divisions(steps: Sequence[Step], prices: Prices) -> Iterator[_Division]:
    caches = any(step.use.read or step.use.written for step in steps)
    carried, before = defaultdict[str, float](float), None
    for step in steps:
        yield_to_ui()
        if step.restarted:
            carried.clear()
        added = defaultdict[str, float](float)
        for piece in step.added:
            (added if piece.is_new else carried)[piece.cause] += piece.tokens
        known = step.use.input - sum(added.values()) if step.restarted else before.use.input if before else 0
        missed = min(known, step.use.input) - step.use.read
        is_cold = before is not None and step.waited > CACHE_LIFETIME_S
        miss = (causes.COLD if is_cold else causes.BREAKS), missed if caches and missed > _NOISE_TOKENS else 0
        model = step.request.logged.model or next((row.model for row in prices.rows if row.task == MAIN), "")
        yield _divide(step, carried, added, miss, prices.rates_of(model))
        for cause, tokens in added.items():
            carried[cause] += tokens
        before = step


def _divide(
    step: Step, carried: Mapping[str, float], added: Mapping[str, float], miss: tuple[str, float], rates: Rates
) -> _Division:
    """A missed token counts for its own cause at the cached price, and only the rest of its price for the miss."""
    use, (miss_cause, missed) = step.use, miss
    old_results = sum(tokens for cause, tokens in carried.items() if causes.tool_of(cause) is not None)
    old, new = sum(carried.values()), sum(added.values())
    # What a request lacks of its rows was most likely pruned from old results on its way.
    pruned = min(max(step.fixed + old + new - use.input, 0), old_results)
    kept = 1 - pruned / old_results if old_results else 1
    old -= pruned
    scale = use.input / (step.fixed + old + new) if step.fixed + old + new else 0
    uncached = use.fresh + use.written
    full = (use.fresh * rates.input + use.written * rates.cache_write) / uncached if uncached else rates.input
    cheap, unit = use.read + missed, []
    for tokens in (step.fixed * scale, old * scale, new * scale):  # a cache holds the start of a request
        hit = min(cheap, tokens)
        cheap -= hit
        unit.append(scale * (full - (full - rates.cache_read) * hit / tokens) if tokens else 0)
    counted = scale * (1 - missed / use.input) if use.input else 0
    parts = defaultdict[str, list[float]](lambda: [0.0, 0.0])
    sizes = [
        (causes.FIXED, step.fixed, unit[0]),
        *((cause, n * (1 if causes.tool_of(cause) is None else kept), unit[1]) for cause, n in carried.items()),
        *((cause, tokens, unit[2]) for cause, tokens in added.items()),
    ]
    for cause, tokens, price in sizes:
        parts[cause][0] += tokens * price
        parts[cause][1] += tokens * counted
    parts[causes.REPLIES] = [use.output * rates.output, use.output]
    parts[miss_cause] = [missed * (full - rates.cache_read), missed]
    price, tokens = rates.price(use) * MILLION, sum(use)
    if not (scale and price):
        return _Division({causes.UNSPLIT: (1, 1)}, (0, 0), (0, 0))
    split = {cause: (usd / price, count / tokens) for cause, (usd, count) in parts.items() if usd or count}
    return _Division(split, (kept * unit[1] / price, kept * counted / tokens), (unit[2] / price, counted / tokens))
