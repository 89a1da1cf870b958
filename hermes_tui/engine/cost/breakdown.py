"""One row of a report, split by cause and over time."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from functools import lru_cache

from ..display import local_time
from ..yielding import yield_to_ui
from .causes import RESULTS, cause_label, family_of, tool_of
from .report import Axis, CostReport, Group, day_of, dearest_first, falls_in, group
from .usage import Spend

_HOUR_S, _DAY_HOURS = 3600, 24


@dataclass(frozen=True)
class Breakdown:
    """What one row spent, on what and when."""

    total: Spend
    by_cause: Sequence[Group]
    """The dearest first. They add up to the total."""
    by_time: Mapping[str, Mapping[str, Sequence[float]]]
    """For each of `times_of`, the dollars and tokens of each family of causes."""

    @property
    def families(self) -> list[Group]:
        """The causes, with all tools' results as one."""
        tools = [row.spend for row in self.by_cause if tool_of(row.key) is not None]
        results = [group(RESULTS, cause_label(RESULTS), sum(tools, Spend()))] if tools else []
        return dearest_first([*results, *(row for row in self.by_cause if tool_of(row.key) is None)])

    @property
    def causes(self) -> list[Group]:
        """The families, with each tool under the results."""
        tools = [row for row in self.by_cause if tool_of(row.key) is not None]
        return [row for family in self.families for row in (family, *(tools if family.key == RESULTS else ()))]


def breakdown_of(report: CostReport, axis: Axis = Axis.PROFILE, key: str = "") -> Breakdown:
    """The default row is the whole report."""
    sums = defaultdict[str, list[float]](lambda: [0.0, 0.0, 0.0])
    by_time = defaultdict[str, dict[str, list[float]]](dict)
    time_of, family = _hour_of if report.days == 1 else day_of, lru_cache(family_of)
    for owner, bookings in report.booked:
        yield_to_ui()
        for booking in bookings:
            if not falls_in(axis, key, owner, *booking[:3]):
                continue
            column = by_time[time_of(booking.time)]
            for cause, (usd, tokens, _) in booking.causes.items():
                own, stacked = sums[cause], column.setdefault(family(cause), [0.0, 0.0])
                own[0], own[1], own[2] = own[0] + usd, own[1] + tokens, own[2] + tokens * (not booking.is_priced)
                stacked[0], stacked[1] = stacked[0] + usd, stacked[1] + tokens
    spent = {cause: Spend(usd or None, tokens, unpriced) for cause, (usd, tokens, unpriced) in sums.items()}
    rows = dearest_first(group(cause, cause_label(cause), own) for cause, own in spent.items())
    return Breakdown(sum(spent.values(), Spend()), rows, dict(by_time))


def times_of(days: int, now: float) -> dict[str, str]:
    """A period's days in order, or one day's hours, each with a label."""
    if days == 1:
        hours = (_hour_of(now - back * _HOUR_S) for back in range(_DAY_HOURS, -1, -1))
        return {hour: f"{hour[-2:]}:00" for hour in hours}
    dates = (date.fromtimestamp(now) - timedelta(back) for back in range(days, -1, -1))
    return {day.isoformat(): f"{day.day} {day:%b}" for day in dates}


def _hour_of(time: float) -> str:
    return local_time(time, "%Y-%m-%d %H")
