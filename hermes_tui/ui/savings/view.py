"""How savings are drawn."""

from collections.abc import Sequence
from datetime import date

from textual.content import Content

from ...engine.display import when
from ...engine.savings import wording
from ...engine.savings.comparison import Side
from ...engine.savings.model import Axis, Group, SavingsEntry, SavingsOrigin, SavingsReport, daily
from ..graphics import bar, chart
from ..text import Part, highlighted, lines, spread, styled
from ..widgets.row_list import Column

_BAR_WIDTH = 14
_COLOURS = ("$primary", "$secondary", "$accent", "$success", "$warning", "$error")
_MOST_STYLED_CHARS = 200_000
_MOST_SPANS = 2000
GROUP_COLUMNS = (
    Column(),
    Column("tokens", 7, right=True),
    Column("", _BAR_WIDTH, needs=60),
    Column("share", 5, right=True),
    Column("cuts", 6, right=True, needs=44),
)
CUT_COLUMNS = (Column("tokens", 6, right=True), Column("call"), Column("when", 12, right=True, needs=54))


def colour_of(report: SavingsReport, strategy: str) -> str:
    ranked = [group.key for group in report.groups[Axis.STRATEGY]]
    return _COLOURS[ranked.index(strategy) % len(_COLOURS)] if strategy in ranked else "$muted"


def headline(report: SavingsReport, width: int, height: int) -> Content:
    """The total, its strategies as one bar, and what the figure rests on."""
    strategies = report.groups[Axis.STRATEGY]
    whole = report.progress.result_tokens if report.progress else report.tokens
    total = styled(f"{wording.claim(report)} ", (f"~{report.tokens:,}", "bold $success"), " tokens")
    share = styled() if report.share is None else styled((f"{report.share:.0%}", "bold"), " of tool output")
    legend = styled()
    for shown, group in enumerate(strategies):
        label = styled(("■ ", colour_of(report, group.key)), f"{group.label} {wording.figure(group.tokens)}  ")
        if legend.cell_length + label.cell_length > width - (10 if group is strategies[-1] else 20):
            legend += styled((f"+{len(strategies) - shown} more", "$muted"))
            break
        legend += label
    basis, aging = styled((wording.basis(report), "$muted")), styled((wording.aging(report), "$muted"))
    if aging and report.progress and basis.cell_length + aging.cell_length >= width:
        aging = styled((f"{wording.figure(report.progress.aging_tokens)} more with age", "$muted"))
    rows = [
        spread(total, share, width) if width >= 70 else total,
        bar(width, whole, [(group.tokens, colour_of(report, group.key)) for group in strategies]),
        spread(legend, styled((f"of {wording.figure(whole)}" if report.progress else "", "$muted")), width),
        spread(basis, aging, width) if basis.cell_length + aging.cell_length < width else basis,
    ]
    return lines(*rows[:height])


def by_day(report: SavingsReport, now: float, width: int, height: int) -> Content:
    days = daily(report, now, max(1, width - 6))
    marks = {index: _short_date(day) for index, (day, _) in enumerate(days) if (len(days) - 1 - index) % 14 == 0}
    return chart([tokens for _, tokens in days], width, height, marks=marks)


def _short_date(day: date) -> str:
    return f"{day.day} {day:%b}"


def group_cells(report: SavingsReport, axis: Axis, largest: int, group: Group) -> Sequence[Part]:
    is_strategy, is_ours = axis is Axis.STRATEGY, report.source is not SavingsOrigin.HMC
    length = round(_BAR_WIDTH * group.tokens / max(largest, 1))
    about = wording.STRATEGIES.get(group.key, "") if is_strategy and is_ours else ""
    return [
        styled(f"{group.label:15}" if about else group.label, (about, "$muted")),
        (wording.figure(group.tokens), "bold"),
        ("━" * length or "╸", colour_of(report, group.key) if is_strategy else "$primary"),
        (f"{group.tokens / max(report.tokens, 1):.0%}", "$muted"),
        f"{group.cuts:,}" if is_ours else ("–", "$muted"),
    ]


def cut_cells(now: float, axis: Axis, entry: SavingsEntry) -> Sequence[Part]:
    what = entry.subject or entry.tool or ", ".join(entry.strategies)
    return [
        (wording.figure(entry.tokens), "$success"),
        what if axis is Axis.CONVERSATION else styled(what, (f"  {entry.owner.title}", "$muted")),
        (when(entry.time, now), "$muted"),
    ]


def side_text(side: Side, style: str) -> str | Content:
    """One side's text, with its own lines in `style` unless it is too long to style quickly."""
    if len(side.text) > _MOST_STYLED_CHARS or len(side.own) > _MOST_SPANS:
        return side.text
    return highlighted(side.text, side.own, style)
