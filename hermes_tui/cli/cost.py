"""`cost`: where the money went."""

from collections.abc import Sequence

import click

from ..engine.cost import wording
from ..engine.cost.causes import task_label
from ..engine.cost.report import Axis, CostReport, Group
from ..engine.cost.usage import MAIN, spend
from ..engine.display import short_number, when
from ..engine.errors import WorkbenchError
from ..workbench.context import Workbench
from ..workbench.cost.details import CostQuestion, Details, read_details
from ..workbench.cost.spend import DAYS, read_cost
from . import output
from .options import reports_stored_text, session_option

_FEW_ROWS = 10
_SHOWN = (Axis.CAUSE, Axis.SPENDER, Axis.TASK, Axis.MODEL, Axis.SOURCE, Axis.PROFILE, Axis.DAY)


@click.command()
@click.option("--days", type=click.IntRange(1, 36_500), metavar="N", help=f"The last N days, and not {DAYS}.")
@session_option
@click.option("--by", type=click.Choice([str(axis) for axis in Axis]), help="Print this table alone, in full.")
@click.option("--row", metavar="NAME", help="With --by: list the requests and results of this row.")
@click.option("--top", type=click.IntRange(1), metavar="N", help="List the N dearest requests and results.")
@reports_stored_text
def cost(
    workbench: Workbench,
    days: int | None,
    session: str | None,
    by: str | None,
    row: str | None,
    top: int | None,
    as_json: bool,
    reveal: bool,
) -> None:
    """Show where the money went, and why."""
    if row and not by:
        raise click.UsageError("--row needs --by, to say which table it is in.")
    days, axis = days or (None if session else DAYS), Axis(by) if by else None
    report, details = read_cost(workbench, days, session), None
    if row or top:
        chosen = (axis, _key_of(report.groups[axis], row)) if axis and row else (Axis.PROFILE, "")
        *_, details = read_details(workbench, CostQuestion(days, session, *chosen, reveal, top or _FEW_ROWS))
    if as_json:
        listed = {"requests": details.requests, "results": details.results} if details else {}
        output.print_json(_report_json(report) | listed)
        return
    if not report.conversations:
        output.line(f"{wording.period(days)}: Hermes recorded no use of a model.")
    else:
        _print_headline(report)
    for each in [] if row else [axis] if axis else _SHOWN:
        if len(rows := report.groups[each]) > (each not in {axis, Axis.CAUSE, Axis.SPENDER}):
            _print_groups(report, each, rows, None if axis else _FEW_ROWS)
    if details:
        _print_details(details, workbench.now())
    for source, problem in report.problems.items():
        output.notice(f"{source}: {problem}")


def _key_of(rows: Sequence[Group], name: str) -> str:
    if found := next((row for row in rows if name in {row.key, row.label, row.label.rpartition(", ")[0]}), None):
        return found.key
    raise WorkbenchError(f"There is no row {name!r}.", f"Try: {', '.join(row.key for row in rows[:_FEW_ROWS])}.")


def _report_json(report: CostReport) -> dict[str, object]:
    return {
        "days": report.days,
        "total_usd": report.total.usd,
        "total_tokens": round(report.total.tokens),
        "unpriced_tokens": round(report.total.unpriced_tokens),
        "insights_usd": report.insights_usd,
        "monthly_pace_usd": report.pace_usd,
        **{f"by_{axis}": report.groups[axis] for axis in Axis},
        "notes": wording.notes(report),
        "problems": report.problems,
    }


def _print_headline(report: CostReport) -> None:
    total = f"{wording.period(report.days)} {wording.amount(report.total)}"
    output.heading(" · ".join(filter(None, (total, wording.pace(report)))))
    for note in wording.notes(report):
        output.line(note, dim=True)


def _print_groups(report: CostReport, axis: Axis, rows: Sequence[Group], most: int | None) -> None:
    shown = rows if most is None or axis is Axis.CAUSE else rows[-most:] if axis is Axis.DAY else rows[:most]
    cells = (
        (
            row.label,
            "no price" if row.usd is None else wording.amount(row.spend, estimated=axis is Axis.CAUSE),
            "" if axis is Axis.PROFILE else wording.share(row, report.total),
            short_number(row.tokens),
        )
        for row in shown
    )
    output.line()
    output.table(
        (wording.HEADINGS.get(axis, axis), "cost", "share", "tokens"), cells, right=("cost", "share", "tokens")
    )
    if len(shown) < len(rows):
        output.line(f"and {len(rows) - len(shown):,} more: --by {axis}", dim=True)


def _print_details(details: Details, now: float) -> None:
    requests = (
        (
            wording.amount(spend(each.usd, each.tokens), estimated=each.estimated),
            when(each.time, now),
            each.request if each.task == MAIN and each.request else task_label(each.task),
            "" if each.cached_share is None else f"{each.cached_share:.0%}",
            each.title,
        )
        for each in details.requests
    )
    output.line()
    output.table(("cost", "when", "request", "cached", "conversation"), requests, right=("cost", "cached"))
    results = [
        (
            wording.amount(spend(each.usd, each.tokens), estimated=True),
            short_number(each.size_tokens),
            each.requests,
            f"{each.tool} {each.subject}"[:60],
            each.title,
        )
        for each in details.results
    ]
    if results:
        output.line()
        headers = ("cost", "tokens", "requests", "result", "conversation")
        output.table(headers, results, right=headers[:3], spare=["conversation"])
