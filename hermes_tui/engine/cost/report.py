"""Spend over a period, added up by day, model, source, job, task, conversation and cause."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple

from ..conversation.sessions import job_id
from ..display import local_time, plural
from ..yielding import yield_to_ui
from .causes import cause_label, task_label
from .charges import Charge
from .usage import MAIN, Spend, spend

DAY_S = 86_400
SLOT_S = 900
"""Every time zone's midnight falls between two slots."""
_MONTH_DAYS, _PACE_DAYS = 365.25 / 12, 7


class Axis(StrEnum):
    """A way to group spend."""

    CAUSE = "cause"
    SPENDER = "spender"
    """Each cron job with all of its runs, each of Hermes' own tasks, and each conversation without those."""
    DAY = "day"
    CONVERSATION = "conversation"
    JOB = "job"
    TASK = "task"
    MODEL = "model"
    SOURCE = "source"
    PROFILE = "profile"


class Booking(NamedTuple):
    """What one conversation spent on one model and task in one slot of time. It is saved as a JSON list."""

    time: float
    model: str
    task: str
    is_priced: bool
    causes: Mapping[str, Sequence[float]]
    """For each: dollars, tokens, and the most that it took of one request, in dollars or else in tokens."""
    peak: float
    """Its dearest request, in dollars or else in tokens."""


@dataclass(frozen=True, slots=True)
class Owner:
    """The conversation that some bookings belong to."""

    id: str
    title: str
    source: str
    job: tuple[str, str] | None = None
    """The id and name of its cron job."""


@dataclass(frozen=True, slots=True)
class Group:
    """One row of spend. The fields are the keys of `cost --json`."""

    key: str
    label: str
    usd: float | None
    """None where nothing had a price."""
    tokens: int
    unpriced_tokens: int

    @property
    def spend(self) -> Spend:
        return Spend(self.usd, self.tokens, self.unpriced_tokens)


@dataclass(frozen=True)
class CostReport:
    """The spend of a period, or of one conversation."""

    days: int | None
    """None for one conversation's whole life."""
    total: Spend
    groups: Mapping[Axis, Sequence[Group]]
    pace_usd: float | None = None
    """The last week's spend, as a month's."""
    insights_usd: float | None = None
    """All spend of the sessions that began in the period, which is what `hermes insights` counts."""
    conversations: int = 0
    unread: int = 0
    """The conversations that are not yet split by request and cause."""
    unrecorded: Spend = field(default_factory=Spend)
    """Background reviews that the log has and Hermes' totals lack. They are in no table."""
    problems: Mapping[str, str] = field(default_factory=dict)
    booked: Sequence[tuple[Owner, Sequence[Booking]]] = field(default=(), repr=False)
    """What was added up."""


def bookings_of(charges: Iterable[Charge]) -> list[Booking]:
    found = defaultdict[tuple[float, str, str, bool], dict[str, list[float]]](dict)
    peaks = defaultdict[tuple[float, str, str, bool], float](float)
    for charge in charges:
        row, tokens = charge.row, sum(charge.use)
        key, usd = (slot_of(charge.time), row.model, row.task, bool(row.usd)), (row.usd or 0) * charge.share
        own, peaks[key] = found[key], max(peaks[key], usd or tokens)
        for cause, (of_usd, of_tokens) in charge.split.items():
            sums = own.setdefault(cause, [0.0, 0.0, 0.0])
            sums[0] += usd * of_usd
            sums[1] += tokens * of_tokens
            sums[2] = max(sums[2], usd * of_usd if usd else tokens * of_tokens)
    return [Booking(*key, causes, peaks[key]) for key, causes in found.items()]


def slot_of(time: float) -> float:
    return time - time % SLOT_S


@lru_cache(maxsize=4096)
def day_of(slot: float) -> str:
    return local_time(slot, "%Y-%m-%d")


def keys_of(owner: Owner, time: float, model: str, task: str) -> dict[Axis, str]:
    """The row of each axis that some spend falls in. It may have no job, and has several causes."""
    spender = f"job:{owner.job[0]}" if owner.job else owner.id if task == MAIN else f"task:{task}"
    keys = {Axis.SPENDER: spender, Axis.CONVERSATION: owner.id, Axis.TASK: task, Axis.MODEL: model}
    keys |= {Axis.SOURCE: owner.source, Axis.DAY: day_of(slot_of(time))}
    return keys | {Axis.JOB: owner.job[0]} if owner.job else keys


def falls_in(axis: Axis, key: str, owner: Owner, time: float, model: str, task: str) -> bool:
    """Whether some spend belongs to a row. Any may belong to a cause, and all of it to the profile."""
    return axis in {Axis.CAUSE, Axis.PROFILE} or keys_of(owner, time, model, task).get(axis) == key


def grouped(booked: Sequence[tuple[Owner, Sequence[Booking]]]) -> dict[Axis, list[Group]]:
    """The dearest first, and days in order. Profiles are left empty."""
    sums = {axis: defaultdict[str, list[float]](lambda: [0.0, 0.0, 0.0]) for axis in Axis}
    by_cause, labels, runs = sums[Axis.CAUSE], dict[str, str](), defaultdict[tuple[str, str], int](int)
    for owner, bookings in booked:
        yield_to_ui()
        labels[owner.id] = owner.title
        if owner.job:
            runs[owner.job] += job_id(owner.id) is not None  # a run's subagent is not another run
        for time, model, task, is_priced, causes, _ in bookings:
            usd = tokens = 0.0
            for cause, (own_usd, own_tokens, _) in causes.items():
                usd, tokens = usd + own_usd, tokens + own_tokens
                _add(by_cause[cause], own_usd, own_tokens, is_priced)
            for axis, key in keys_of(owner, time, model, task).items():
                _add(sums[axis][key], usd, tokens, is_priced)
    jobs = {key: f"{name}, {plural(count, 'run')}" for (key, name), count in runs.items()}
    labels |= {f"job:{key}": label for key, label in jobs.items()}
    labels |= {f"task:{task}": task_label(task) for task in sums[Axis.TASK]}
    namers = {Axis.CAUSE: cause_label, Axis.TASK: task_label, Axis.JOB: jobs.__getitem__}
    namers |= dict.fromkeys((Axis.SPENDER, Axis.CONVERSATION), labels.__getitem__)
    groups = {}
    for axis, own in sums.items():
        name = namers.get(axis, str)
        rows = [Group(key, name(key), usd or None, round(n), round(free)) for key, (usd, n, free) in own.items()]
        groups[axis] = sorted(rows, key=lambda row: row.key) if axis is Axis.DAY else dearest_first(rows)
    return groups


def _add(sums: list[float], usd: float, tokens: float, is_priced: bool) -> None:
    sums[0] += usd
    sums[1] += tokens
    if not is_priced:
        sums[2] += tokens


def group(key: str, label: str, spent: Spend) -> Group:
    return Group(key, label, spent.usd, round(spent.tokens), round(spent.unpriced_tokens))


def dearest_first(groups: Iterable[Group]) -> list[Group]:
    return sorted(groups, key=lambda row: (-(row.usd or 0), -row.tokens, row.key))


def spend_of(bookings: Iterable[Booking]) -> Spend:
    total = Spend()
    for booking in bookings:
        usd, tokens = (sum(amounts[n] for amounts in booking.causes.values()) for n in (0, 1))
        total += spend(usd if booking.is_priced else None, tokens)
    return total


def pace_of(bookings: Sequence[Booking], days: int, now: float) -> float | None:
    """A month's spend at the last week's rate. A younger history counts for its own length, and at least a day."""
    if not bookings:
        return None
    span = min(_PACE_DAYS, days, max(1, (now - min(booking.time for booking in bookings)) / DAY_S))
    recent = spend_of(booking for booking in bookings if booking.time >= slot_of(now - span * DAY_S)).usd
    return recent and recent / span * _MONTH_DAYS
