"""The rows of the Spend tab's lists, and the lines beside its total."""

from collections.abc import Sequence
from datetime import date

from textual.content import Content

from ...engine.cost import causes, wording
from ...engine.cost.report import Axis, CostReport, Group, day_of, slot_of
from ...engine.cost.usage import MAIN, Spend, spend
from ...engine.display import dollars, plural, short_number, when
from ...workbench.cost.details import PricedRequest, PricedResult
from ..text import Part, dotted, lines, styled
from ..widgets.row_list import Column
from .chart import colour_of

ALL = ""
"""The key of the first row of a list, which stands for all the others."""
_BAR_WIDTH = 10
SPEND_COLUMNS = (Column(), Column("", 9, right=True), Column("", _BAR_WIDTH, needs=52), Column("", 4, right=True))
REQUEST_COLUMNS = (
    Column("cost", 9, right=True),
    Column("request"),
    Column("cached", 6, right=True, needs=52),
    Column("when", 12, right=True, needs=44),
)
RESULT_COLUMNS = (
    Column("cost", 9, right=True),
    Column("result"),
    Column("tokens", 6, right=True, needs=52),
    Column("sent", 5, right=True),
)


def _figure(spent: Spend, *, estimated: bool = False) -> Part:
    if spent.usd is None:
        return f"{short_number(spent.tokens)} tok", "italic"
    return wording.amount(spent, estimated=estimated), "bold"


def _bar(row: Group, largest: Spend, colour: str) -> Part:
    part = (row.usd or 0) / largest.usd if largest.usd else row.tokens / max(largest.tokens, 1)
    halves = round(2 * _BAR_WIDTH * min(part, 1))
    return ("━" * (halves // 2) + "╸" * (halves % 2) or "╸" * (part > 0)), colour


def group_cells(axis: Axis, total: Spend, largest: Spend, row: Group) -> Sequence[Part]:
    if row.key == ALL:
        return [(row.label, "bold"), _figure(row.spend), "", ""]
    label: Part = row.label
    if axis is Axis.DAY and row.key[0].isdigit():
        day = date.fromisoformat(row.key)
        label = styled((f"{day:%a} ", "$muted"), f"{day.day} {day:%b}")
    elif axis is Axis.SPENDER and (kind := {"job": "cron", "task": "Hermes"}.get(row.key.partition(":")[0])):
        label = styled(row.label, (f"  {kind}", "$muted"))
    share = "" if axis is Axis.PROFILE else wording.share(row, total)
    return [label, _figure(row.spend), _bar(row, largest, "$muted"), (share, "$muted")]


def cause_cells(total: Spend, largest: Spend, row: Group) -> Sequence[Part]:
    if row.key == ALL:
        return [(row.label, "bold"), _figure(row.spend), "", ""]
    colour, tool, share = colour_of(row.key), causes.tool_of(row.key), (wording.share(row, total), "$muted")
    figure = _figure(row.spend, estimated=row.key not in {causes.REVIEWS, causes.OTHER_TASKS, causes.UNSPLIT})
    if tool is not None:
        return [(f"    {tool}", "$muted"), (styled(figure).plain, "$muted"), _bar(row, largest, f"{colour} 55%"), share]
    return [styled(("■ ", colour), row.label), figure, _bar(row, largest, colour), share]


def request_cells(now: float, row: PricedRequest) -> Sequence[Part]:
    name = f"#{row.request}" if row.task == MAIN and row.request else causes.task_label(row.task)
    cached = row.cached_share
    return [
        _figure(spend(row.usd, row.tokens), estimated=row.estimated),
        styled(name, (f"  {row.title}", "$muted")),
        "" if cached is None else (f"{cached:.0%}", "$warning" if cached < 0.5 else "$muted"),
        (when(row.time, now), "$muted"),
    ]


def result_cells(row: PricedResult) -> Sequence[Part]:
    return [
        _figure(spend(row.usd, row.tokens), estimated=True),
        styled((f"{row.tool} ", "$primary"), row.subject),
        short_number(row.size_tokens),
        (f"{row.requests:,}×", "$muted"),
    ]


def headline(report: CostReport) -> Content:
    total = styled(f"{wording.period(report.days)} ", (wording.amount(report.total), "bold $accent"))
    return dotted(total, wording.pace(report))


def facts(report: CostReport, now: float) -> Content:
    """What stands under the large total."""
    today = next((row for row in report.groups[Axis.DAY] if row.key == day_of(slot_of(now))), None)
    spent = [("a month", f"~{wording.monthly(report.pace_usd)}")] if report.pace_usd else []
    spent += [("today", dollars(today.usd))] if today and today.usd else []
    return lines(
        *([("tokens, no price", "$warning")] if report.total.usd is None else []),
        *(styled(f"{figure} ", (label, "$muted")) for label, figure in spent),
        (plural(report.conversations, "conversation"), "$muted"),
        ("" if report.total.usd is None else f"{short_number(report.total.tokens)} tokens", "$muted"),
    )
