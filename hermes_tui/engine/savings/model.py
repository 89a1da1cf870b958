"""Savings from any source in one shape, and their totals.

A cut counts once, however many later requests are smaller for it.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from enum import StrEnum

from ..display import UNKNOWN


class SavingsOrigin(StrEnum):
    PLUGIN = "plugin"
    REPLAY = "replay"
    HMC = "hmc"


class Axis(StrEnum):
    STRATEGY = "strategy"
    CONVERSATION = "conversation"
    PROJECT = "project"
    DAY = "day"
    MONTH = "month"


@dataclass(frozen=True, slots=True)
class Owner:
    """The conversation that a cut belongs to."""

    id: str
    """Its first session, which stays the same when it rotates."""
    title: str


@dataclass(frozen=True, slots=True)
class SavingsEntry:
    """One cut. For HMC, which records no single cuts, a rise in one of its totals."""

    id: str
    owner: Owner
    time: float | None
    project: str
    strategies: Mapping[str, int]
    """Tokens."""
    tool: str = ""
    subject: str = ""
    chars: int | None = None

    @property
    def tokens(self) -> int:
        return sum(self.strategies.values())

    def shares(self, axis: Axis) -> Mapping[str, int]:
        """Its tokens, by the key of each group that it belongs to."""
        if axis is Axis.STRATEGY:
            return self.strategies
        if axis is Axis.CONVERSATION:
            return {self.owner.id: self.tokens}
        if axis is Axis.PROJECT:
            return {self.project or UNKNOWN: self.tokens}
        day = day_of(self.time)
        return {day if axis is Axis.DAY else day[: len("2000-01")]: self.tokens}


@dataclass(frozen=True, slots=True)
class Group:
    key: str
    label: str
    tokens: int
    cuts: int
    last: float | None


@dataclass(frozen=True)
class ReplayProgress:
    """How much of the store a replay has read."""

    messages: int = 0
    results: int = 0
    result_tokens: int = 0
    sessions: int = 0
    sessions_stored: int = 0
    complete: bool = False
    compactions: int = 0
    aging_tokens: int = 0
    """What passes could have freed at those compactions. It is in no total, since a summary may have run instead."""


@dataclass(frozen=True)
class SavingsReport:
    """The cuts of one source, and their totals along each axis."""

    source: SavingsOrigin
    entries: tuple[SavingsEntry, ...]
    groups: Mapping[Axis, tuple[Group, ...]]
    """Days and months newest first, the others largest first. Each axis adds up to the same total."""
    unsent: int = 0
    """Cuts that no request has carried, which count for nothing."""
    progress: ReplayProgress | None = None
    problems: Mapping[str, str] = field(default_factory=dict)
    sessions: frozenset[str] = frozenset()
    """Those that a replay has read, which tells no savings from unknown ones."""

    @property
    def tokens(self) -> int:
        return sum(group.tokens for group in self.groups[Axis.STRATEGY])

    @property
    def share(self) -> float | None:
        """The saved share of all tool output. Only a replay sees the results that were left whole."""
        return self.tokens / self.progress.result_tokens if self.progress and self.progress.result_tokens else None

    def largest(self, axis: Axis = Axis.STRATEGY, key: str | None = None) -> list[SavingsEntry]:
        found = self.entries if key is None else [entry for entry in self.entries if key in entry.shares(axis)]
        return sorted(found, key=lambda entry: entry.tokens, reverse=True)


def day_of(time: float | None) -> str:
    """The date in local time, as 2026-03-01."""
    try:
        return UNKNOWN if time is None else datetime.fromtimestamp(time).date().isoformat()
    except (OverflowError, OSError, ValueError):
        return UNKNOWN


class Tally:
    """Running totals, so that a report during a long replay does not add everything up again."""

    def __init__(self, source: SavingsOrigin, entries: Iterable[SavingsEntry] = ()) -> None:
        self._source = source
        self._entries: list[SavingsEntry] = []
        self._groups: dict[Axis, dict[str, Group]] = {axis: {} for axis in Axis}
        for entry in entries:
            self.add(entry)

    def add(self, entry: SavingsEntry) -> None:
        self._entries.append(entry)
        for axis, groups in self._groups.items():
            for key, tokens in entry.shares(axis).items():
                old = groups.get(key) or Group(key, _label(axis, key, entry), 0, 0, None)
                last = max(old.last or 0, entry.time or 0) or None
                groups[key] = Group(key, old.label, old.tokens + tokens, old.cuts + 1, last)

    def report(self) -> SavingsReport:
        groups = {axis: _ordered(axis, groups.values()) for axis, groups in self._groups.items()}
        return SavingsReport(self._source, tuple(self._entries), groups)


def _label(axis: Axis, key: str, entry: SavingsEntry) -> str:
    if axis is Axis.CONVERSATION:
        return entry.owner.title
    return key.replace("_", " ").replace("json", "JSON") if axis is Axis.STRATEGY else key


def _ordered(axis: Axis, groups: Iterable[Group]) -> tuple[Group, ...]:
    if axis in (Axis.DAY, Axis.MONTH):
        return tuple(sorted(groups, key=lambda group: (group.key != UNKNOWN, group.key), reverse=True))
    return tuple(sorted(groups, key=lambda group: (-group.tokens, group.key)))


def daily(report: SavingsReport, now: float, count: int) -> list[tuple[date, int]]:
    """The tokens of consecutive days, oldest first.

    They end today, unless the last saving would then be out of sight.
    """
    tokens = {date.fromisoformat(group.key): group.tokens for group in report.groups[Axis.DAY] if group.key != UNKNOWN}
    end = date.fromisoformat(day_of(now))
    if tokens and not 0 <= (end - max(tokens)).days < count:
        end = max(tokens)
    days = (end - timedelta(back) for back in reversed(range(min(count, end.toordinal()))))
    return [(day, tokens.get(day, 0)) for day in days]
