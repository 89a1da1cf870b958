"""Savings that a plugin wrote down: ours, and HMC's."""

from dataclasses import replace
from pathlib import Path

from ...engine.errors import WorkbenchError
from ...engine.savings.model import SavingsEntry, SavingsOrigin, SavingsReport
from ...engine.savings.tally import Tally
from ...hermes.neighbours.hmc import analytics_in, read_rises
from ...ledger.savings import read_savings
from ..context import Workbench
from ..plugin.records import ledger_of
from .scope import Owners, Scope

LEDGER_PREFIX = "s"


def plugin_report(workbench: Workbench, scope: Scope) -> SavingsReport:
    sessions, owners = scope.sessions(workbench), Owners(workbench, scope)
    savings = read_savings(ledger_of(workbench), [session.id for session in sessions] if sessions else None)
    savings = [saving for saving in savings if scope.covers(saving.time)]
    projects = {project: scope.tidy(project) for project in {saving.project for saving in savings}}
    entries = [
        SavingsEntry(
            id=f"{LEDGER_PREFIX}{saving.id}",
            owner=owners.of(saving.session_id),
            time=saving.time,
            project=projects[saving.project],
            strategies=saving.tokens_by_strategy,
            tool=saving.tool,
            subject=saving.subject,
            chars=sum(saving.chars.values()),
        )
        for saving in savings
        if saving.sent_at is not None
    ]
    return replace(
        Tally(SavingsOrigin.PLUGIN, entries).report(), unsent=len(savings) - len(entries), problems=owners.problems
    )


def hmc_report(workbench: Workbench, scope: Scope, path: Path | None = None) -> SavingsReport | None:
    """None without HMC. It writes to ~/.hermes whatever the home, so of that file only this home's sessions count."""
    if path and not path.is_file():
        raise WorkbenchError(f"There is no file {path}.", "Give the analytics.db that HMC writes.")
    own = path or analytics_in(workbench.home.path)
    candidates = [own] if workbench.is_demo else [own, analytics_in(Path.home() / ".hermes")]
    if (found := next((candidate for candidate in candidates if candidate.is_file()), None)) is None:
        return None
    sessions, owners, tally = scope.sessions(workbench), Owners(workbench, scope), Tally(SavingsOrigin.HMC)
    for rise in read_rises(found):
        owner = owners.of(rise.session_id)
        wanted = scope.covers(rise.time) and (sessions is None or owner.id == sessions[0].id)
        if wanted and (found == own or rise.session_id in owners.stored):
            tally.add(
                SavingsEntry(f"h{rise.id}", owner, rise.time, scope.tidy(rise.project), {rise.strategy: rise.tokens})
            )
    report = replace(tally.report(), problems=owners.problems)
    return report if report.entries or found == own else None
