"""Runs every check. A source that cannot be read becomes a finding, and the other checks go on."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from ...engine.display import plural
from ...engine.doctor.config import broken_config, check_config, duplicate_key
from ...engine.doctor.findings import Finding, Remedy, Severity, ranked
from ...engine.doctor.plugin import plugin_findings
from ...engine.doctor.sizing import Sizing
from ...engine.doctor.store import StoreFacts
from ...engine.errors import BusyError, RefusedError, WorkbenchError, explain
from ...engine.history.model import Conversation
from ...engine.logs.events import CompactionEvent, LogEvent
from ...engine.secrets.masking import mask_secrets
from ...hermes.config import Config
from ...hermes.log import open_log
from ...hermes.yaml_layout import repeated_keys
from ..config_edits import StagedConfig, stage_edits
from ..context import Workbench
from ..limits import ContextLimits, context_limits
from ..memory.withheld import SOUL, find_withheld
from ..plugin.status import plugin_status
from .compression import KnownWindows, ask_windows, compression_findings, logged_windows, sizing_of
from .conversations import conversation_findings, conversations_to_check, events_of, goal_findings
from .store import inspect_store


@dataclass(frozen=True)
class Report:
    findings: tuple[Finding, ...]
    limits: ContextLimits
    sizing: Sizing | None
    conversations: int
    """How many were examined."""
    store: StoreFacts | None

    def count(self, severity: Severity) -> int:
        return sum(finding.severity is severity for finding in self.findings)

    @property
    def verdict(self) -> str:
        counts = {severity: self.count(severity) for severity in (Severity.ERROR, Severity.WARNING)}
        return ", ".join(plural(count, severity) for severity, count in counts.items() if count) or "No problems"


def examine(workbench: Workbench, *, probe: bool = True) -> Report:
    """With `probe`, the installed Hermes is asked for model windows and its threat scan, which can take seconds."""
    config = workbench.config()
    found = list(_config_findings(config))
    known: KnownWindows = {}
    store = None
    conversations: list[Conversation] = []
    compactions: list[CompactionEvent] = []
    events: list[LogEvent] = []
    with _source("hermes", Severity.INFO, found):
        known = ask_windows(workbench, config) if probe else {}
    known |= logged_windows(workbench, config)
    limits = context_limits(workbench, config=config, known_windows=known)
    found += compression_findings(workbench, config, limits, known)
    with _source("log", Severity.WARNING, found):
        compactions = open_log(workbench.home, workbench.store).compaction_events()
    with _source("store", Severity.ERROR, found):
        conversations = conversations_to_check(workbench, compactions)
        found += goal_findings(workbench)
        if workbench.store.stamp().main:
            store = inspect_store(workbench)
            found += store.findings
    with _source("log", Severity.WARNING, found):
        events = events_of(workbench, conversations)
    found += conversation_findings(workbench, config, limits, conversations, compactions, events)
    with _source("memory", Severity.WARNING, found):
        found += _withheld_findings(workbench, probe)
    with _source("plugin", Severity.WARNING, found):
        found += plugin_findings(plugin_status(workbench, probe=probe, config=config))
    return Report(
        ranked(map(_masked, found)), limits, sizing_of(limits), len(conversations), store.facts if store else None
    )


def stage_fixes(workbench: Workbench, findings: Sequence[Finding]) -> StagedConfig:
    title = f"doctor fix {', '.join(finding.id for finding in findings)}"
    return stage_edits(workbench, [edit for finding in findings for edit in finding.edits], title)


def choose_fixes(report: Report, names: Sequence[str]) -> list[Finding]:
    """A name is a finding's id or its kind. With none: every error and warning that a config edit fixes."""
    if not names:
        if broken := [finding for finding in report.findings if finding.kind == "config-broken"]:
            raise RefusedError(broken[0].message, broken[0].fix)
        return [finding for finding in report.findings if finding.edits and finding.is_problem]
    for name in names:
        named = [finding for finding in report.findings if name in {finding.id, finding.kind}]
        if not named:
            raise WorkbenchError(f"There is no finding {name!r}.", "`hermes-tui doctor` lists their ids.")
        if not any(finding.edits for finding in named):
            raise RefusedError(f"No config edit fixes {name}.", named[0].fix)
    return [finding for finding in report.findings if finding.edits and {finding.id, finding.kind} & set(names)]


@contextmanager
def _source(name: str, severity: Severity, found: list[Finding]) -> Iterator[None]:
    try:
        yield
    except (WorkbenchError, OSError) as error:
        problem = explain(error)
        severity = Severity.WARNING if isinstance(error, BusyError) else severity
        skipped = f"The checks that need {'Hermes' if name == 'hermes' else f'the {name}'} were skipped."
        if (finding := Finding("unreadable", severity, problem.message, problem.hint, (skipped,), name)) not in found:
            found.append(finding)


def _config_findings(config: Config) -> Iterator[Finding]:
    if config.error:
        yield broken_config(config.error, config.text)
        return
    yield from (duplicate_key(*repeat) for repeat in repeated_keys(config.text))
    yield from check_config(config.data)


def _withheld_findings(workbench: Workbench, probe: bool) -> Iterator[Finding]:
    for item in find_withheld(workbench, probe=probe):
        subject = item.file if item.index is None else f"{item.file}.{item.index + 1}"
        evidence = ("Hermes gives no sign of this: the text is on disk, and the model never sees it.",)
        if item.kind == "disabled":
            yield Finding("withheld", Severity.INFO, item.reason, subject=subject)
        elif item.file == SOUL:
            fix = f"Reword that part of {workbench.home.path / SOUL}, and save it as UTF-8."
            yield Finding("withheld", Severity.WARNING, item.reason, fix, evidence, subject)
        else:
            fix = "Edit it in the Memory pane, or see what `hermes-tui memory repair` offers."
            yield Finding("withheld", Severity.WARNING, item.reason, fix, evidence, subject, action=Remedy.OPEN_MEMORY)


def _masked(finding: Finding) -> Finding:
    message, fix, *evidence = map(mask_secrets, (finding.message, finding.fix, *finding.evidence))
    return replace(finding, message=message, fix=fix, evidence=tuple(evidence))
