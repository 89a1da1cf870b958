"""Savings from any source, in one shape. A cut counts once, however many later requests are smaller for it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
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
    source: SavingsOrigin
    entries: tuple[SavingsEntry, ...]
    groups: Mapping[Axis, tuple[Group, ...]]
    """Days and months newest first, the others largest first. Each axis adds up to the same total."""
    unsent: int = 0
    """Cuts that no request has carried, which count for nothing."""
    progress: ReplayProgress | None = None
    problems: Mapping[str, str] = field(default_factory=dict)

    @property
    def tokens(self) -> int:
        return sum(group.tokens for group in self.groups[Axis.STRATEGY])

    @property
    def share(self) -> float | None:
        """Of all tool output. Only a replay sees the results that were left whole."""
        return self.tokens / self.progress.result_tokens if self.progress and self.progress.result_tokens else None

    def largest(self, axis: Axis = Axis.STRATEGY, key: str | None = None) -> list[SavingsEntry]:
        found = self.entries if key is None else [entry for entry in self.entries if key in entry.shares(axis)]
        return sorted(found, key=lambda entry: entry.tokens, reverse=True)


def day_of(time: float | None) -> str:
    """In local time."""
    try:
        return UNKNOWN if time is None else datetime.fromtimestamp(time).date().isoformat()
    except (OverflowError, OSError, ValueError):
        return UNKNOWN
