"""What lies under one row of spend: its dearest requests, and the results that cost most while they were carried."""

import time
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from ...engine.cost import causes
from ...engine.cost.charges import Bill, Charge
from ...engine.cost.report import Axis, Owner, day_of, falls_in
from ...engine.cost.usage import MAIN
from ...engine.display import one_line
from ...engine.secrets.masking import shown
from ...engine.yielding import yield_to_ui
from ...storage.bookings import Booked, read_bookings
from ..context import Workbench
from .accounts import Account, Accounts
from .spend import Saved, booked_so_far

MOST_ROWS = 50
_UPDATE_S = 0.3
_KEPT_CHARGES = 20_000
_ROUNDING = 1 + 1e-9

Rank = tuple[float, float]
"""Dollars, and then tokens."""


@dataclass(frozen=True)
class CostQuestion:
    """One row of spend, and one cause or family of causes within it. The default is all of both."""

    axis: Axis = Axis.PROFILE
    key: str = ""
    cause: str = ""
    reveal: bool = False
    limit: int = MOST_ROWS


@dataclass(frozen=True, slots=True)
class PricedRequest:
    """One request, or several that the log does not tell apart. The fields are JSON keys."""

    session_id: str
    title: str
    time: float
    request: int
    """Its number, as in `history context`. For another task, that of the request which it followed."""
    task: str
    model: str
    usd: float | None
    tokens: int
    cached_share: float | None
    estimated: bool


@dataclass(frozen=True, slots=True)
class PricedResult:
    """One tool result, and its estimated cost over all the requests that held it. The fields are JSON keys."""

    session_id: str
    title: str
    row_id: int | None
    tool: str
    subject: str
    size_tokens: int
    requests: int
    usd: float | None
    tokens: int


@dataclass(frozen=True)
class Details:
    """The dearest of each, so far."""

    requests: Sequence[PricedRequest] = ()
    results: Sequence[PricedResult] = ()
    is_complete: bool = False


class _Items(NamedTuple):
    """A conversation's bill without its messages. Each result comes with its first request."""

    charges: Sequence[Charge]
    results: Sequence[tuple[int, PricedResult]]


class DetailsReader:
    """Answers questions about one period or conversation. It keeps the bills that it read last."""

    def __init__(
        self, workbench: Workbench, days: int | None, session: str | None = None, saved: Saved | None = None
    ) -> None:
        self._scope, self._saved = (workbench, days, session), saved
        self._kept: dict[tuple[Owner, str], _Items] = {}

    def renewed(self, days: int | None) -> "DetailsReader":
        """A reader of the store as it is now. The bills of conversations that have not changed stay."""
        reader = DetailsReader(self._scope[0], days, self._scope[2], self._saved)
        reader._kept = self._kept
        return reader

    @cached_property
    def _accounts(self) -> Accounts:
        return Accounts(*self._scope)

    @cached_property
    def _booked(self) -> dict[str, Booked]:
        return booked_so_far(self._accounts, self._saved or read_bookings(self._scope[0].home.our_folder))[0]

    def read(self, question: CostQuestion) -> Iterator[Details]:
        """Reads the row's conversations, but for those that have nothing dear enough to be listed."""
        bounds = {each.owner.id: _bounds(question, each, self._booked[each.owner.id]) for each in self._accounts.all}
        ranked = [each for each in self._accounts.all if any(bounds[each.owner.id][0])]
        ranked.sort(key=lambda each: max(bounds[each.owner.id]), reverse=True)
        found, shown_at, read = Details(), time.monotonic(), self._accounts.reader(ranked, masked=True)
        for account in ranked:
            request, result = bounds[account.owner.id]
            if _is_closed(found.requests, request, question) and _is_closed(found.results, result, question):
                continue
            items = self._kept.pop((account.owner, account.stamp), None) or _items(account, read(account)[1])
            self._keep(account, items)
            charges = [charge for charge in items.charges if _is_asked(question, account, charge)]
            requests = [*found.requests, *(_request(question, account, charge) for charge in charges)]
            results = [*found.results, *_held(question, items, charges)]
            found = Details(
                sorted(requests, key=_rank, reverse=True)[: question.limit],
                sorted(results, key=_rank, reverse=True)[: question.limit],
            )
            yield_to_ui()
            if time.monotonic() - shown_at > _UPDATE_S:
                yield _masked(found, question.reveal)
                shown_at = time.monotonic()
        yield replace(_masked(found, question.reveal), is_complete=True)

    def _keep(self, account: Account, items: _Items) -> None:
        while self._kept and sum(len(each.charges) for each in self._kept.values()) > _KEPT_CHARGES:
            del self._kept[next(iter(self._kept))]
        self._kept[account.owner, account.stamp] = items


def _bounds(question: CostQuestion, account: Account, booked: Booked) -> tuple[Rank, Rank]:
    """The most that one of a conversation's requests, and one of its results, can have cost in this row."""
    axis, key, asked = question.axis, question.key, question.cause
    if not booked.stamp:
        days = [day_of(booking.time) for booking in booked.bookings]
        in_row = any(falls_in(axis, key, account.owner, *booking[:3]) for booking in booked.bookings)
        most = account.spend.rank if in_row or (axis is Axis.DAY and min(days) <= key <= max(days)) else (0, 0)
        return most, most
    request, has_results = (0.0, 0.0), False
    for booking in booked.bookings:
        if booking.time >= account.since and falls_in(axis, key, account.owner, *booking[:3]):
            own = sum(amounts[2] for cause, amounts in booking.causes.items() if causes.is_within(cause, asked))
            peak = min(own, booking.peak) if asked else booking.peak
            request = max(request, (peak, 0) if booking.is_priced else (0, peak))
            has_results |= booking.task == MAIN
    results = [(usd, 0 if usd else n) for cause, (usd, n) in booked.results.items() if causes.is_within(cause, asked)]
    return request, max(results) if results and has_results else (0, 0)


def _rank(row: PricedRequest | PricedResult) -> Rank:
    return row.usd or 0, row.tokens


def _is_closed(listed: Sequence[PricedRequest | PricedResult], most: Rank, question: CostQuestion) -> bool:
    if not any(most):
        return True
    return len(listed) >= question.limit and _rank(listed[-1]) >= (most[0] / _ROUNDING, most[1])


def _is_asked(question: CostQuestion, account: Account, charge: Charge) -> bool:
    if charge.time < account.since or not any(causes.is_within(cause, question.cause) for cause in charge.split):
        return False
    return falls_in(question.axis, question.key, account.owner, charge.time, charge.row.model, charge.row.task)


def _request(question: CostQuestion, account: Account, charge: Charge) -> PricedRequest:
    is_part, use = bool(question.cause) and len(charge.split) > 1, charge.use
    spent = charge.spend_on(question.cause) if is_part else charge.spend
    return PricedRequest(
        session_id=charge.row.session_id,
        title=account.owner.title,
        time=charge.time,
        request=charge.number,
        task=charge.row.task,
        model=charge.row.model,
        usd=spent.usd,
        tokens=round(spent.tokens),
        cached_share=use.read / use.input if charge.is_logged and use.input else None,
        estimated=is_part or not (charge.is_logged or (charge.share == 1 and charge.calls == 1)),
    )


def _items(account: Account, bill: Bill) -> _Items:
    notes, results = {note.row_id: note for note in bill.record.transcript.notes}, []
    for result in bill.results():
        piece, note = result.piece, notes.get(result.piece.origin)
        priced = PricedResult(
            session_id=(piece.message and piece.message.session_id) or account.owner.id,
            title=account.owner.title,
            row_id=piece.origin,
            tool=causes.tool_of(piece.cause) or "",
            subject=note.calls[0].subject if note and note.calls else "",
            size_tokens=round(piece.tokens),
            requests=result.last - result.first + 1,
            usd=result.usd or None,
            tokens=round(result.tokens),
        )
        results.append((result.first, priced))
    return _Items(bill.charges, results)


def _held(question: CostQuestion, items: _Items, charges: Sequence[Charge]) -> Iterator[PricedResult]:
    """The results of the cause asked for that these requests held."""
    numbers = sorted({charge.number for charge in charges if charge.row.task == MAIN})
    for first, result in items.results:
        at = bisect_left(numbers, first)
        was_held = at < len(numbers) and numbers[at] < first + result.requests
        if was_held and causes.is_within(causes.results_of(result.tool), question.cause):
            yield result


def _masked(found: Details, reveal: bool) -> Details:
    return replace(found, results=[replace(r, subject=one_line(shown(r.subject, reveal), 120)) for r in found.results])
