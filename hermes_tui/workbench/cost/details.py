"""What lies under one row of spend: its dearest requests, and the results that cost most while they were carried."""

import time
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from ...engine.cost import causes
from ...engine.cost.charges import Bill, Charge
from ...engine.cost.report import Axis, falls_in
from ...engine.cost.usage import MAIN, Spend
from ...engine.display import one_line
from ...engine.secrets.masking import shown
from ..context import Workbench
from .accounts import Account, Accounts
from .spend import spend_by_conversation

MOST_ROWS = 200
_UPDATE_S = 0.3


@dataclass(frozen=True)
class CostQuestion:
    """A period or a conversation, and one row of its spend. The default row is all of it."""

    days: int | None
    session: str | None = None
    axis: Axis = Axis.PROFILE
    key: str = ""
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


def read_details(workbench: Workbench, question: CostQuestion) -> Iterator[Details]:
    """Reads the row's conversations, the dearest first, until the rest are too cheap to be listed."""
    if question.axis is Axis.PROFILE and question.key:
        workbench = next((each for each in workbench.profiles() if each.home.profile == question.key), workbench)
    accounts = Accounts(workbench, question.days, question.session)
    ranked = spend_by_conversation(accounts, question.axis, question.key)
    found, shown_at = Details(), 0.0
    for (_, most), (account, _, bill) in zip(ranked, accounts.bills([each for each, _ in ranked]), strict=True):
        if _is_closed(found.requests, most, question) and (
            not found.results or _is_closed(found.results, most, question)
        ):
            break
        charges = [charge for charge in bill.charges if _is_asked(question, account, charge)]
        requests = [*found.requests, *(_request(question, account, charge) for charge in charges)]
        results = [*found.results, *_results(question, account, bill, charges)]
        requests.sort(key=_rank, reverse=True)
        results.sort(key=_rank, reverse=True)
        found = Details(requests[: question.limit], results[: question.limit])
        if time.monotonic() - shown_at > _UPDATE_S:
            yield _masked(found, question.reveal)
            shown_at = time.monotonic()
    yield replace(_masked(found, question.reveal), is_complete=True)


def _rank(row: PricedRequest | PricedResult) -> tuple[float, float]:
    return row.usd or 0, row.tokens


def _is_closed(listed: Sequence[PricedRequest | PricedResult], most: Spend, question: CostQuestion) -> bool:
    return len(listed) >= question.limit and (not listed or _rank(listed[-1]) >= most.rank)


def _is_asked(question: CostQuestion, account: Account, charge: Charge) -> bool:
    if charge.time < account.since or (question.axis is Axis.CAUSE and question.key not in charge.split):
        return False
    return falls_in(question.axis, question.key, account.owner, charge.time, charge.row.model, charge.row.task)


def _request(question: CostQuestion, account: Account, charge: Charge) -> PricedRequest:
    is_part, use = question.axis is Axis.CAUSE and len(charge.split) > 1, charge.use
    spent = charge.spend_on(question.key) if is_part else charge.spend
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


def _results(question: CostQuestion, account: Account, bill: Bill, charges: Sequence[Charge]) -> Iterator[PricedResult]:
    """The results that these requests held. A row for one tool has only that tool's."""
    numbers = sorted({charge.number for charge in charges})
    is_one_tool = question.axis is Axis.CAUSE and causes.tool_of(question.key) is not None
    notes = {note.row_id: note for note in bill.record.transcript.notes}
    is_priced = any(row.usd for row in account.rows if row.task == MAIN)
    for result in bill.results():
        piece, at = result.piece, bisect_left(numbers, result.first)
        if at < len(numbers) and numbers[at] <= result.last and (not is_one_tool or piece.cause == question.key):
            note = notes.get(piece.origin)
            yield PricedResult(
                session_id=(piece.message and piece.message.session_id) or account.owner.id,
                title=account.owner.title,
                row_id=piece.origin,
                tool=causes.tool_of(piece.cause) or "",
                subject=note.calls[0].subject if note and note.calls else "",
                size_tokens=round(piece.tokens),
                requests=result.last - result.first + 1,
                usd=(result.usd or None) if is_priced else None,
                tokens=round(result.tokens),
            )


def _masked(found: Details, reveal: bool) -> Details:
    return replace(found, results=[replace(r, subject=one_line(shown(r.subject, reveal), 120)) for r in found.results])
