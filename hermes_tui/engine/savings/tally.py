"""Running totals, so that a report during a long replay does not add everything up again."""

from collections.abc import Iterable
from datetime import date, timedelta

from ..display import UNKNOWN
from .model import Axis, Group, SavingsEntry, SavingsOrigin, SavingsReport, day_of


class Tally:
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
    """Consecutive days, oldest first. They end today, unless the last saving would then be out of sight."""
    tokens = {date.fromisoformat(group.key): group.tokens for group in report.groups[Axis.DAY] if group.key != UNKNOWN}
    end = date.fromisoformat(day_of(now))
    if tokens and not 0 <= (end - max(tokens)).days < count:
        end = max(tokens)
    days = (end - timedelta(back) for back in reversed(range(min(count, end.toordinal()))))
    return [(day, tokens.get(day, 0)) for day in days]
