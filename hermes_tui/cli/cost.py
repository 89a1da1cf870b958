"""`cost`: where the money went."""

from collections.abc import Sequence
from dataclasses import replace

import click

from ..engine.cost import wording
from ..engine.cost.breakdown import breakdown_of
from ..engine.cost.causes import task_label
from ..engine.cost.report import Axis, CostReport, Group
from ..engine.cost.usage import MAIN, Spend, spend
from ..engine.display import short_number, when
from ..engine.errors import WorkbenchError, with_source
from ..workbench.context import Workbench
from ..workbench.cost.details import CostQuestion, Details, DetailsReader
from ..workbench.cost.spend import DAYS, other_profile, read_cost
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
    report, details, part = read_cost(workbench, days, session), None, None
    question = CostQuestion(reveal=reveal, limit=top or _FEW_ROWS)
    if axis is Axis.CAUSE and row:
        question = replace(question, cause=_key_of([*report.groups[axis], *breakdown_of(report).causes], row))
    elif axis and row:
        question = replace(question, axis=axis, key=_key_of(report.groups[axis], row))
        if axis is Axis.PROFILE and (other := other_profile(workbench, question.key)):
            workbench, report = other, read_cost(other, days)
        part = breakdown_of(report, axis, question.key)
    if row or top:
        *_, details = DetailsReader(workbench, days, session).read(question)
    if as_json:
        listed = {"requests": details.requests, "results": details.results} if details else {}
        output.print_json(_report_json(report) | listed | ({"row_by_cause": part.by_cause} if part else {}))
        return
    _print_headline(report)
    for each in [] if row else [axis] if axis else _SHOWN:
        if len(rows := report.groups[each]) > (each not in {axis, Axis.CAUSE, Axis.SPENDER}):
            _print_groups(report.total, each, rows, None if axis else _FEW_ROWS)
    if part:
        _print_groups(part.total, Axis.CAUSE, part.by_cause, None)
    if details:
        _print_details(details, workbench.now())
    for source, problem in report.problems.items():
        output.notice(with_source(source, problem))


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
        "unrecorded_usd": report.unrecorded.usd,
        "monthly_pace_usd": report.pace_usd,
        **{f"by_{axis}": report.groups[axis] for axis in Axis},
        "notes": wording.notes(report),
        "problems": report.problems,
    }


def _print_headline(report: CostReport) -> None:
    if not report.conversations:
        output.line(f"{wording.period(report.days)}: Hermes recorded no use of a model.")
        if report.days:
            output.line("--days looks further back.", dim=True)
        return
    total = f"{wording.period(report.days)} {wording.amount(report.total)}"
    output.heading(" · ".join(filter(None, (total, wording.pace(report)))))
    for note in wording.notes(report):
        output.line(note, dim=True)


def _print_groups(total: Spend, axis: Axis, rows: Sequence[Group], most: int | None) -> None:
    shown = rows if most is None or axis is Axis.CAUSE else rows[-most:] if axis is Axis.DAY else rows[:most]
    cells = (
        (
            row.label,
            "no price" if row.usd is None else wording.amount(row.spend, estimated=axis is Axis.CAUSE),
            "" if axis is Axis.PROFILE else wording.share(row, total),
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
    if details.requests:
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
