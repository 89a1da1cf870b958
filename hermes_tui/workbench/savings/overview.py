"""Reads every source of savings: the plugin's ledger, HMC's analytics and the replay. Each fails alone."""

from collections import deque
from dataclasses import dataclass, replace
from pathlib import Path

from ...engine.errors import WorkbenchError
from ...engine.plugin_settings import read_plugin_settings
from ...engine.savings.model import SavingsEntry, SavingsOrigin, SavingsReport, Tally
from ...hermes.neighbours.hmc import analytics_in, read_increases
from ...hermes.plugin_copy import PluginCopy
from ...ledger.savings import read_savings
from ..context import Workbench
from ..plugin.records import ledger_of
from ..problems import Problems
from .replay import FIRST_MESSAGES, replay
from .scope import Owners, Scope

LEDGER_PREFIX = "s"


@dataclass(frozen=True)
class SavingsOverview:
    plugin: SavingsReport | None
    """None until the plugin has made a cut."""
    hmc: SavingsReport | None
    pruning_on: bool
    problems: dict[str, str]

    @property
    def advice(self) -> str:
        return "" if self.pruning_on else "To turn pruning on: hermes-tui plugin enable prune"


def read_overview(workbench: Workbench, scope: Scope, hmc_file: Path | None = None) -> SavingsOverview:
    scope.sessions(workbench)  # An unknown conversation is the user's mistake, not one source's.
    problems = Problems()
    plugin = problems.attempt("Ledger", lambda: plugin_report(workbench, scope))
    hmc = problems.attempt("HMC", lambda: hmc_report(workbench, scope, hmc_file))
    if hmc_file and "HMC" in problems:
        raise problems["HMC"]
    pruning_on = PluginCopy(workbench.home).exists and read_plugin_settings(workbench.config().data)[0].prune
    worded = {source: str(problem) for source, problem in problems.items()}
    return SavingsOverview(plugin if plugin and (plugin.entries or plugin.unsent) else None, hmc, pruning_on, worded)


def replay_report(workbench: Workbench, scope: Scope, limit: int | None = FIRST_MESSAGES) -> SavingsReport:
    return deque(replay(workbench, scope, limit), maxlen=1)[0]


def plugin_report(workbench: Workbench, scope: Scope) -> SavingsReport:
    sessions, owners = scope.sessions(workbench), Owners(workbench, scope)
    savings = read_savings(ledger_of(workbench), [session.id for session in sessions] if sessions else None)
    savings = [saving for saving in savings if scope.covers(saving.time)]
    projects = {project: scope.display_text(project) for project in {saving.project for saving in savings}}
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
    """HMC's own count, or None without HMC.

    It writes to ~/.hermes whatever the home, so of that file only this home's sessions count.
    """
    if path and not path.is_file():
        raise WorkbenchError(f"There is no file {path}.", "Give the analytics.db that HMC writes.")
    own = path or analytics_in(workbench.home.path)
    candidates = [own] if workbench.is_demo else [own, analytics_in(Path.home() / ".hermes")]
    if (found := next((candidate for candidate in candidates if candidate.is_file()), None)) is None:
        return None
    sessions, owners, tally = scope.sessions(workbench), Owners(workbench, scope), Tally(SavingsOrigin.HMC)
    for increase in read_increases(found):
        owner = owners.of(increase.session_id)
        wanted = scope.covers(increase.time) and (sessions is None or owner.id == sessions[0].id)
        if wanted and (found == own or increase.session_id in owners.stored):
            tally.add(
                SavingsEntry(
                    f"h{increase.id}",
                    owner,
                    increase.time,
                    scope.display_text(increase.project),
                    {increase.strategy: increase.tokens},
                )
            )
    report = replace(tally.report(), problems=owners.problems)
    return report if report.entries or found == own else None
