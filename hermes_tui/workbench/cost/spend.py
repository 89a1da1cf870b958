"""The spend of a period. Hermes' totals come at once, and then each conversation is split by request and cause."""

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from ...engine.cost.charges import Bill, spread
from ...engine.cost.report import (
    DAY_S,
    Axis,
    Booking,
    CostReport,
    Group,
    bookings_of,
    day_of,
    dearest_first,
    group,
    grouped,
    pace_of,
    slot_of,
    spend_of,
)
from ...engine.cost.usage import Spend, spend, spend_in
from ...storage.bookings import Booked, read_bookings, write_bookings
from ..context import Workbench
from .accounts import LOG, Account, Accounts

DAYS = 30
_FIRST_UPDATE_S, _SLOWEST_UPDATE_S = 0.4, 3.0
_KEPT_DAYS = 400

Saved = dict[str, Booked]
"""The conversations that have been split, by id."""


def read_cost(workbench: Workbench, days: int | None = DAYS, session: str | None = None) -> CostReport:
    *_, last = read_cost_in_stages(workbench, days, session)
    return last


def read_cost_in_stages(
    workbench: Workbench, days: int | None, session: str | None = None, saved: Saved | None = None
) -> Iterator[CostReport]:
    """Reports that all have the whole total, each with more of it split than the one before.

    A caller that asks again passes the same `saved`, which is filled. That works even where nothing may be written.
    """
    accounts, saved = Accounts(workbench, days, session), {} if saved is None else saved
    saved |= {} if saved else read_bookings(workbench.home.our_folder)
    booked, unread = booked_so_far(accounts, saved)
    yield (report := _report(accounts, booked, len(unread), []))
    others = [] if session else _other_profiles(accounts)
    # Until a conversation that spans days has been read, its days are a guess.
    unread.sort(key=lambda account: len({day_of(booking.time) for booking in booked[account.owner.id].bookings}) == 1)
    pause, shown_at, changed = _FIRST_UPDATE_S, time.monotonic(), False
    try:
        for done, (account, _, bill) in enumerate(accounts.bills(unread, masked=True), 1):
            booked[account.owner.id] = _booked(account, bill)
            if LOG not in accounts.problems:
                saved[account.owner.id], changed = booked[account.owner.id], True
            if time.monotonic() - shown_at > pause and done < len(unread):
                yield _report(accounts, booked, len(unread) - done, others)
                pause, shown_at = min(2 * pause, _SLOWEST_UPDATE_S), time.monotonic()
    finally:
        if changed and not workbench.read_only:
            oldest = workbench.now() - _KEPT_DAYS * DAY_S
            recent = {name: own for name, own in saved.items() if any(each.time > oldest for each in own.bookings)}
            write_bookings(workbench.home.our_folder, recent)
    if unread or others or len(accounts.problems) > len(report.problems):
        yield _report(accounts, booked, 0, others)


def booked_so_far(accounts: Accounts, saved: Mapping[str, Booked]) -> tuple[dict[str, Booked], list[Account]]:
    """Each conversation's bookings as saved, or else from its totals alone, and the accounts of the second kind."""
    booked, unread = {}, []
    for account in accounts.all:
        if (own := saved.get(account.owner.id)) is None or own.stamp != account.stamp:
            own = Booked("", bookings_of(c for row in account.rows for c in spread(row, (), 1, row.use, row.calls)), {})
            unread.append(account)
        booked[account.owner.id] = own
    return booked, unread


def _booked(account: Account, bill: Bill) -> Booked:
    dearest: dict[str, tuple[float, float]] = {}
    for result in bill.results():
        cause = result.piece.cause
        dearest[cause] = max(dearest.get(cause, (0, 0)), (result.usd, result.tokens))
    return Booked(account.stamp, bookings_of(bill.charges), dearest, list(bill.unrecorded()))


def _in_period(account: Account, booked: Mapping[str, Booked]) -> list[Booking]:
    return [booking for booking in booked[account.owner.id].bookings if booking.time >= account.since]


def _report(accounts: Accounts, booked: Mapping[str, Booked], unread: int, others: Sequence[Group]) -> CostReport:
    workbench, days = accounts.workbench, accounts.days
    owned = [(account.owner, own) for account in accounts.all if (own := _in_period(account, booked))]
    groups, profile = grouped(owned), workbench.home.profile
    total = sum((row.spend for row in groups[Axis.TASK]), Spend())
    began = {s.id for account in accounts.all for s in account.sessions if s.started_at >= accounts.since}
    unrecorded = (line for each in accounts.all for line in booked[each.owner.id].unrecorded if line[0] >= each.since)
    return CostReport(
        days=days,
        total=total,
        groups=groups | {Axis.PROFILE: dearest_first([group(profile, profile, total), *others])},
        pace_usd=pace_of([each for _, own in owned for each in own], days, workbench.now()) if days else None,
        insights_usd=spend_in(row for account in accounts.all for row in account.rows if row.session_id in began).usd,
        conversations=len(owned),
        unread=unread,
        unrecorded=sum((spend(usd or None, tokens) for _, usd, tokens in unrecorded), Spend()),
        problems={source: str(problem) for source, problem in accounts.problems.items()},
        booked=owned,
    )


def other_profile(workbench: Workbench, name: str) -> Workbench | None:
    """Another profile, to be read and never written to."""
    others = (each for each in workbench.profiles() if each.home != workbench.home and each.home.profile == name)
    return next((replace(each, read_only=True) for each in others), None)


def _other_profiles(accounts: Accounts) -> list[Group]:
    """The same period's totals. Only a conversation that began before the period has to be read for that."""
    found = []
    for workbench in accounts.workbench.profiles():
        if workbench.home == accounts.workbench.home:
            continue
        with accounts.problems.noting(f"profile {workbench.home.profile}"):
            theirs = Accounts(replace(workbench, read_only=True), accounts.days)
            booked, unread = booked_so_far(theirs, read_bookings(workbench.home.our_folder))
            older = [account for account in unread if account.since == slot_of(theirs.since)]
            booked |= {
                account.owner.id: _booked(account, bill) for account, _, bill in theirs.bills(older, masked=True)
            }
            total = spend_of(each for account in theirs.all for each in _in_period(account, booked))
            if total.tokens or total.usd:
                found.append(group(workbench.home.profile, workbench.home.profile, total))
    return found
