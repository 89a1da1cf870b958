"""`savings`: what pruning kept out, or would have."""

from collections.abc import Sequence
from pathlib import Path

import click

from ..engine.display import when
from ..engine.errors import with_source
from ..engine.savings import wording
from ..engine.savings.model import Axis, Group, SavingsEntry, SavingsOrigin, SavingsReport
from ..engine.tokens import Basis
from ..workbench.context import Workbench
from ..workbench.savings.compare import compare
from ..workbench.savings.overview import read_overview, replay_report
from ..workbench.savings.replay import FIRST_MESSAGES
from ..workbench.savings.scope import Scope
from . import output
from .options import reports_stored_text, session_option

_DAY_S = 86_400
_FEW_ROWS = 8


@click.group(invoke_without_command=True)
@click.option("--replay", is_flag=True, help="Replay stored history, even if the plugin has savings.")
@click.option("--all", "everything", is_flag=True, help=f"Replay more than the newest {FIRST_MESSAGES:,} messages.")
@click.option("--by", type=click.Choice([str(axis) for axis in Axis]), help="Print this table alone, in full.")
@session_option
@click.option("--days", type=click.IntRange(1, 36_500), metavar="N", help="Only the last N days.")
@click.option("--top", type=click.IntRange(0), default=10, metavar="N", help="List the N largest cuts.")
@click.option("--hmc", type=click.Path(path_type=Path), metavar="FILE", help="HMC's analytics.db, if it was moved.")
@reports_stored_text
def savings(
    workbench: Workbench,
    replay: bool,
    everything: bool,
    by: str | None,
    session: str | None,
    days: int | None,
    top: int,
    hmc: Path | None,
    as_json: bool,
    reveal: bool,
) -> None:
    """Show the tokens that pruning kept out, or would have."""
    if click.get_current_context().invoked_subcommand:
        return
    scope = Scope(session, workbench.now() - days * _DAY_S if days else None, reveal)
    overview = read_overview(workbench, scope, hmc)
    report = None if replay else overview.plugin
    report = report or replay_report(workbench, scope, None if everything else FIRST_MESSAGES)
    problems = {**overview.problems, **report.problems}
    if as_json:
        output.print_json(
            _report_json(report, top)
            | {
                "pruning_on": overview.pruning_on,
                "hmc": overview.hmc and {"saved_tokens": overview.hmc.tokens, **_groups_json(overview.hmc)},
                "problems": {source.lower(): problem for source, problem in problems.items()},
            }
        )
        return
    _print_report(report, Axis(by) if by else None)
    if not by:
        _print_cuts(report.largest()[:top], workbench.now())
    if overview.hmc:
        output.line()
        _print_report(overview.hmc, Axis(by or Axis.STRATEGY))
    if report.progress and not report.progress.complete and not everything:
        output.notice("Older conversations were left out. --all replays them too.")
    for note in filter(
        None, (overview.advice, *(with_source(source, problem) for source, problem in problems.items()))
    ):
        output.notice(note)


@savings.command()
@click.argument("name", metavar="ID")
@reports_stored_text
def show(workbench: Workbench, name: str, as_json: bool, reveal: bool) -> None:
    """Print one saving as before and after."""
    found = compare(workbench, name, reveal=reveal)
    sides = {"before": found.before, "after": found.after}
    if as_json:
        texts = {label: side.result for label, side in sides.items()}
        sizes = {f"{label}_tokens": side.tokens for label, side in sides.items()}
        output.print_json({"id": found.id, "title": found.title, **texts, **sizes})
        return
    output.heading(found.title)
    for label, side in sides.items():
        output.heading(f"\n{label.capitalize()}: ~{side.tokens:,} tokens")
        output.verbatim(side.text)


def _report_json(report: SavingsReport, top: int) -> dict[str, object]:
    return {
        "source": report.source,
        "saved_tokens": report.tokens,
        "basis": Basis.ESTIMATED,
        "saved_chars": sum(entry.chars or 0 for entry in report.entries),
        "cuts": len(report.entries),
        "unsent_cuts": report.unsent,
        "replay": report.progress,
        **_groups_json(report),
        "largest": [_entry_json(entry) for entry in report.largest()[:top]],
    }


def _groups_json(report: SavingsReport) -> dict[str, object]:
    return {f"by_{axis}": groups for axis, groups in report.groups.items()}


def _entry_json(entry: SavingsEntry) -> dict[str, object]:
    names = ("id", "time", "project", "tool", "subject", "tokens", "chars")
    # Scripts may read the key of a strategy that no longer cuts anything.
    strategies = dict.fromkeys(wording.STRATEGIES, 0) | dict(entry.strategies)
    return {name: getattr(entry, name) for name in names} | {"strategies": strategies, "conversation": entry.owner.id}


def _print_report(report: SavingsReport, only: Axis | None) -> None:
    share = "" if report.share is None else f", {report.share:.0%} of tool output"
    output.heading(f"{wording.claim(report)} ~{report.tokens:,} tokens{share}")
    output.line(f"{wording.basis(report)} {wording.aging(report)}".strip(), dim=True)
    for axis in [only] if only else Axis:
        if groups := report.groups[axis]:
            output.line()
            _print_groups(report, axis, groups if only else groups[:_FEW_ROWS])
            if not only and len(groups) > _FEW_ROWS:
                output.line(f"and {len(groups) - _FEW_ROWS:,} more: --by {axis}", dim=True)


def _print_groups(report: SavingsReport, axis: Axis, groups: Sequence[Group]) -> None:
    total, columns = report.tokens or 1, 3 if report.source is SavingsOrigin.HMC else 4
    rows = ((g.label, f"~{g.tokens:,}", f"{g.tokens / total:.0%}", f"{g.cuts:,}")[:columns] for g in groups)
    output.table((axis, "tokens", "share", "cuts")[:columns], rows, right=("tokens", "share", "cuts"))


def _print_cuts(entries: Sequence[SavingsEntry], now: float) -> None:
    if entries:
        output.line()
        rows = ((e.id, f"~{e.tokens:,}", when(e.time, now), f"{e.tool} {e.subject}"[:70]) for e in entries)
        output.table(("id", "tokens", "when", "largest cuts (`savings show ID` opens one)"), rows, right=("tokens",))
