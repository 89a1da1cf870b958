"""Runs every check. A source that cannot be read becomes a finding, and the other checks go on."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from ...engine.compaction.trigger import MINIMUM_WINDOW, Formula
from ...engine.conversation.logs.events import CompactionEvent, LogEvent
from ...engine.conversation.model import Conversation
from ...engine.display import plural
from ...engine.doctor.config import NEWER_STRING_LISTS, broken_config, check_config, duplicate_key, fatal_duplicate
from ...engine.doctor.findings import Finding, Remedy, Severity, ranked
from ...engine.doctor.plugin import plugin_findings
from ...engine.doctor.sizing import Sizing
from ...engine.doctor.store import StoreFacts
from ...engine.errors import BusyError, RefusedError, WorkbenchError, explain, plain_reason
from ...engine.secrets.masking import mask_secrets
from ...hermes.config import Config, TopLevelError, parse_config
from ...hermes.log import open_log
from ...hermes.yaml_layout import repeated_keys
from ...hermes.yaml_text import DuplicateKeyError
from ..asking import ConfigCheck, ask_compressor, ask_config, known_config
from ..config_edits import StagedConfig, stage_edits
from ..context import Workbench
from ..limits import ContextLimits, context_limits
from ..memory.health import memory_findings
from ..memory.scan import ask_hermes
from ..memory.stores import read_stores
from ..memory.withheld import SOUL, find_withheld
from ..plugin.status import plugin_status
from ..probe import NoHermesError, install_of
from ..problems import Problems
from ..prompt.sources import PromptQuestion, PromptSources
from .compression import KnownWindows, ask_windows, compression_findings, sizing_of, with_summarizer_window
from .conversations import conversation_findings, conversations_to_check, events_of, goal_findings
from .rules_files import with_matching_lines
from .store import inspect_store


@dataclass(frozen=True)
class DoctorReport:
    """The findings of every check, with the figures behind them."""

    findings: tuple[Finding, ...]
    limits: ContextLimits
    sizing: Sizing | None
    conversations: int
    """How many were examined."""
    store: StoreFacts | None

    def count(self, severity: Severity) -> int:
        return sum(finding.severity is severity for finding in self.findings)

    @property
    def is_complete(self) -> bool:
        """Whether every check could be made."""
        return not any(finding.kind in {"unchecked", "unreadable", "probe-failed"} for finding in self.findings)

    @property
    def tally(self) -> str:
        counts = {severity: self.count(severity) for severity in (Severity.ERROR, Severity.WARNING)}
        return ", ".join(plural(count, severity) for severity, count in counts.items() if count)

    @property
    def verdict(self) -> str:
        return self.tally or ("No problems" if self.is_complete else "Not fully checked")


def examine(workbench: Workbench, *, probe: bool = True) -> DoctorReport:
    """Runs every check. With `probe`, the installed Hermes is asked, which can take seconds."""
    found: list[Finding] = []
    absent = _why_not_asked(workbench) if probe else WorkbenchError("Hermes was not asked.", "Leave out --no-probe.")
    probe = absent is None
    config, limits, known = _ask_hermes(workbench, found) if probe else _without_hermes(workbench)
    check = known_config(workbench, config)
    if absent:
        found.append(_unchecked(absent, check, limits))
    found += _config_findings(config, check, limits)
    store = None
    conversations: list[Conversation] = []
    compactions: list[CompactionEvent] = []
    events: list[LogEvent] = []
    # An edit would change the rejected file, and these findings are about the backup.
    found += (
        replace(f, edits=()) if config.error else f for f in compression_findings(workbench, config, limits, known)
    )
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
    if conversations and not workbench.home.log_file.exists():
        skipped = ("Not checked: requests past the window, failed compactions, summarizer fallbacks and lock errors.",)
        found.append(Finding("unchecked", Severity.INFO, "This home has no logs/agent.log.", "", skipped, "log"))
    found += (
        with_matching_lines(workbench, finding, probe=probe) if finding.kind == "rules-withheld" else finding
        for finding in conversation_findings(workbench, config, conversations, compactions, events)
    )
    with _source("memory", Severity.WARNING, found):
        found += _withheld_findings(workbench, probe)
        found += memory_findings(workbench, events, (row for each in conversations for row in each.rows))
        entries = [entry for file in read_stores(workbench).values() for entry in file.loaded]
        if probe:
            scan = ask_hermes(workbench, entries)
            for part, reason in (scan.failed or {"scan": scan.partial or ""}).items():
                if reason:
                    _note_failure(found, f"its memory {part}", reason)
    with _source("plugin", Severity.WARNING, found):
        plugin = plugin_status(workbench, probe=probe, config=config)
        found += plugin_findings(plugin)
        if plugin.unchecked:
            _note_failure(found, "whether it loads the plugin", plugin.unchecked)
    return DoctorReport(
        ranked(map(_masked, found)), limits, sizing_of(limits), len(conversations), store.facts if store else None
    )


def stage_fixes(workbench: Workbench, findings: Sequence[Finding]) -> StagedConfig:
    title = f"doctor fix {', '.join(finding.id for finding in findings)}"
    return stage_edits(workbench, [edit for finding in findings for edit in finding.edits], title)


def choose_fixes(report: DoctorReport, names: Sequence[str]) -> list[Finding]:
    """The findings to fix.

    A name is a finding's id or its kind. With none: every error and warning that a config edit fixes.
    """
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
    """Turns a source's failure into a finding."""
    problems = Problems()
    with problems.noting(name):
        yield
    for problem in problems.values():
        severity = Severity.WARNING if isinstance(problem, BusyError) else severity
        skipped = f"The checks that need the {name} were skipped."
        if (finding := Finding("unreadable", severity, problem.message, problem.hint, (skipped,), name)) not in found:
            found.append(finding)


def _why_not_asked(workbench: Workbench) -> WorkbenchError | None:
    try:
        install_of(workbench)
    except NoHermesError as error:
        return error
    except WorkbenchError:
        pass  # A wrong --hermes is reported by the first question.
    return None


def _without_hermes(workbench: Workbench) -> tuple[Config, ContextLimits, KnownWindows]:
    config = workbench.config()
    return config, context_limits(workbench, config=config), {}


def _ask_hermes(workbench: Workbench, found: list[Finding]) -> tuple[Config, ContextLimits, KnownWindows]:
    """The config, limits and windows as the installed Hermes gives them.

    The config comes first, since the answer decides which settings are in force.
    """

    @contextmanager
    def asking(question: str) -> Iterator[None]:
        try:
            yield
        except (WorkbenchError, OSError) as error:
            _note_failure(found, question, explain(error).message, explain(error).hint)

    failed: dict[str, str] = {}
    with asking("whether it can read config.yaml"):
        failed |= ask_config(workbench).failed
    config, limits, known = _without_hermes(workbench)
    with asking("the trigger"):
        limits = context_limits(workbench, config=config, ask=ask_compressor)
    if limits.asked:
        failed |= limits.asked.failed
        if limits.asked.refusal and limits.asked.window >= MINIMUM_WINDOW:
            failed["starting an agent"] = limits.asked.refusal
    with asking("the model's own window"):
        known = ask_windows(workbench, config, limits)
    with asking("its prompt"):
        # With the config's text given, Hermes builds one request and not one for each cut.
        failed |= (
            PromptSources(workbench, PromptQuestion(fresh=True, start_servers=False)).ask(config.text_in_force).failed
        )
    for question, reason in failed.items():
        _note_failure(found, question, reason)
    return config, with_summarizer_window(limits, known), known


def _note_failure(found: list[Finding], question: str, reason: str, hint: str = "") -> None:
    """Records a question that Hermes did not answer. All of them make one finding, since they mostly have one cause."""
    earlier = next((finding for finding in found if finding.kind == "probe-failed"), None)
    evidence = (*(earlier.evidence if earlier else ()), f"{question[0].upper()}{question[1:]}: {plain_reason(reason)}")
    about = question if earlier is None else plural(len(evidence), "thing")
    message = f"The installed Hermes could not be asked about {about}, so hermes-tui's own rules stand in."
    fix = (earlier and earlier.fix) or hint or "`hermes-tui doctor compat` says what works and what does not."
    found[:] = [finding for finding in found if finding is not earlier]
    found.append(Finding("probe-failed", Severity.WARNING, message, fix, evidence))


def _unchecked(reason: WorkbenchError, check: ConfigCheck | None, limits: ContextLimits) -> Finding:
    skipped = (
        *([] if check else ["whether Hermes can read config.yaml, and which of its settings it ignores"]),
        *([] if limits.asked else ["the trigger, the window and the summarizer that it would use"]),
        "its threat scan of memory and SOUL.md",
        "whether it loads the plugin, if that is installed",
    )
    evidence = tuple(f"Not checked: {what}." for what in skipped)
    return Finding(
        "unchecked", Severity.INFO, f"{reason.message} Some checks were left out.", reason.hint, evidence, "hermes"
    )


def _config_findings(config: Config, check: ConfigCheck | None, limits: ContextLimits) -> Iterator[Finding]:
    backup = str(config.backup) if config.backup else None
    if config.error and check and check.reads and config.text and not isinstance(config.error, TopLevelError):
        message = f"Hermes can read config.yaml, and hermes-tui cannot. {config.error.message}"
        skipped = ("The figures here do not follow your settings.",)
        yield Finding("unreadable", Severity.WARNING, message, "Write that part in plainer YAML.", skipped, "config")
        return
    is_fatal = isinstance(config.error, DuplicateKeyError)
    can_be_laid_out = not config.error or (is_fatal and not parse_config(config.text).error)
    repeats = [duplicate_key(*repeat) for repeat in repeated_keys(config.text)] if can_be_laid_out else []
    if config.error:
        judged = () if check else ("Hermes was not asked: the store is of a release that rejects such a file.",)
        fatal = (fatal_duplicate(finding, backup) for finding in repeats)
        yield from (replace(finding, evidence=(*finding.evidence, *judged)) for finding in fatal)
        if not repeats:
            yield broken_config(config.error, config.text, backup)
        return
    yield from repeats
    is_newer = limits.formula is Formula.CAPPING
    lists: Mapping[str, Sequence[str]] = {
        **(NEWER_STRING_LISTS if is_newer else {}),
        **(check.string_lists if check else {}),
    }
    reads = limits.asked.reads_max_tokens if limits.asked else None
    yield from check_config(config.data, lists, not is_newer if reads is None else reads)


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
