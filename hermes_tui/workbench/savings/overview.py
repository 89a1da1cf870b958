"""Every source of savings, each of which fails alone."""

from collections import deque
from dataclasses import dataclass
from pathlib import Path

from ...engine.plugin_settings import read_plugin_settings
from ...engine.savings.model import SavingsReport
from ...hermes.plugin_copy import PluginCopy
from ..context import Workbench
from ..problems import Problems
from .recorded import hmc_report, plugin_report
from .replay import FIRST_MESSAGES, replay
from .scope import Scope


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
