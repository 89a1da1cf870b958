"""`doctor`: what is wrong with a home, and the config edits that fix it."""

from collections.abc import Sequence
from dataclasses import asdict

import click

from ..engine.display import plural
from ..engine.doctor.findings import Finding, Severity
from ..workbench.config_edits import StagedConfig, apply_staged, stage_undo
from ..workbench.context import Workbench
from ..workbench.doctor.report import DoctorReport, choose_fixes, examine, stage_fixes
from . import output
from .options import (
    apply_option,
    dry_run_option,
    global_options,
    json_option,
    pass_workbench,
    reports_stored_text,
)

_COLORS = {Severity.ERROR: "red", Severity.WARNING: "yellow", Severity.INFO: None}
_VERDICTS = {True: ("works", None), False: ("FAILS", "red"), None: ("untried", "yellow")}
_INDENT = " " * 9


@click.group(invoke_without_command=True)
@json_option
@click.option("--no-probe", is_flag=True, help="Do not run the installed Hermes, and say what that leaves unchecked.")
@click.pass_context
def doctor(ctx: click.Context, as_json: bool, no_probe: bool) -> None:
    """Check config, summarizer, history and store. Exits with 1 on an error-level finding."""
    if ctx.invoked_subcommand:
        return
    report = examine(global_options().workbench(), probe=not no_probe)
    if as_json:
        figures = {"compression": _compression_json(report), "complete": report.is_complete}
        output.print_json({"findings": findings_json(report.findings), **figures})
    else:
        print_findings(report.findings)
        examined = f"config, memory, the store and {plural(report.conversations, 'conversation')}"
        output.heading(f"{report.tally or ('No problems' if report.is_complete else 'Nothing found')} in {examined}.")
        if not report.is_complete:
            output.line("Not fully checked: what was left out is listed above.", color="yellow")
    ctx.exit(1 if report.count(Severity.ERROR) else 0)


@doctor.command()
@click.argument("ids", nargs=-1, metavar="[ID]...")
@apply_option
@reports_stored_text
def fix(workbench: Workbench, ids: tuple[str, ...], apply: bool, reveal: bool, as_json: bool) -> None:
    """Show the config edit for these findings. With none named, for every error and warning that has one."""
    findings = choose_fixes(examine(workbench), ids)
    _finish(workbench, stage_fixes(workbench, findings), [f.id for f in findings], apply, reveal, as_json)


@doctor.command()
@dry_run_option
@reports_stored_text
def undo(workbench: Workbench, dry_run: bool, reveal: bool, as_json: bool) -> None:
    """Take back hermes-tui's last change to config.yaml. Edits made since then stay."""
    _finish(workbench, stage_undo(workbench), [], not dry_run, reveal, as_json)


@doctor.command()
@json_option
@pass_workbench
def compat(workbench: Workbench, as_json: bool) -> None:
    """Try each feature against the installed Hermes, on a scratch copy. Exits with 1 if one does not work."""
    from ..workbench.doctor.compat import check_features, hermes_in_use

    hermes, checks = hermes_in_use(workbench), []
    if not as_json:
        output.heading(
            f"Trying {hermes}, offline and on a scratch copy" if hermes else "There is no Hermes to try here"
        )
    for check in check_features(workbench):
        checks.append(check)
        if not as_json:
            word, color = _VERDICTS[check.ok]
            output.line(f"{word:<9}{check.feature.replace('_', ' ')}: {check.reason}", color=color)
    failing = sum(check.ok is False for check in checks)
    if as_json:
        output.print_json({"hermes": hermes, "checks": checks})
    else:
        working, untried = sum(check.ok is True for check in checks), sum(check.ok is None for check in checks)
        output.heading(f"Working: {working}. Not working: {failing}. Not tried: {untried}.")
    click.get_current_context().exit(1 if failing else 0)


def _finish(
    workbench: Workbench, staged: StagedConfig, ids: list[str], write: bool, reveal: bool, as_json: bool
) -> None:
    diff = staged.diff(reveal)
    backup = apply_staged(workbench, staged) if write else None
    if as_json:
        output.print_json({"ids": ids, "diff": diff, "applied": backup is not None, "backup": backup})
        return
    output.diff(diff)
    if not staged.changed:
        output.line("Nothing in config.yaml needs changing.")
    elif backup:
        undo_hint = "" if staged.undoes else " `hermes-tui doctor undo` takes it back."
        output.line(f"Written; it applies to new conversations. The old file is {backup}.{undo_hint}")
    else:
        output.line("Nothing was written." + ("" if staged.undoes else " Add --apply to write it."))


def print_findings(findings: Sequence[Finding]) -> None:
    for finding in findings:
        output.line(f"{finding.severity:<9}{finding.message}", color=_COLORS[finding.severity], bold=finding.is_problem)
        for line in finding.evidence:
            output.line(_INDENT + line, dim=True)
        if finding.fix:
            output.line(f"{_INDENT}Fix: {finding.fix}")
        if finding.edits:
            output.line(f"{_INDENT}Run: hermes-tui doctor fix {finding.id}", color="cyan")
        output.line()


def findings_json(findings: Sequence[Finding]) -> list[dict[str, object]]:
    names = ("id", "kind", "severity", "message", "evidence", "fix")
    return [{**{name: getattr(found, name) for name in names}, "fixable": bool(found.edits)} for found in findings]


def _compression_json(report: DoctorReport) -> dict[str, object]:
    limits, sizing = report.limits, report.sizing
    window = limits.summarizer_room
    return {
        "window_tokens": limits.window_tokens,
        "window_source": limits.window.source.name.lower() if limits.window else None,
        "trigger_tokens": limits.trigger_tokens,
        "trigger_reason": limits.trigger.reason,
        "trigger_source": limits.trigger.source if limits.trigger_tokens else None,
        "enabled": limits.settings.enabled,
        "threshold": limits.settings.threshold,
        "summarizer": {
            "model": limits.summarizer.model or None,
            "window_tokens": window.tokens if window else None,
            "sizing": sizing and {**asdict(sizing), "needed_tokens": sizing.needed_tokens},
        },
    }
