"""What the doctor reports: a finding, with its evidence and its fix."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import StrEnum

from ..config_edits import ConfigEdit

STALE_AFTER_S = 14 * 86400


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"
    INFO = "info"


class Remedy(StrEnum):
    """What one key can do about a finding."""

    EDIT_CONFIG = "edit_config"
    HANDOFF = "handoff"
    OPEN_COMPACTION = "open_compaction"
    OPEN_MEMORY = "open_memory"
    OPEN_PLUGIN = "open_plugin"
    OPTIMIZE = "optimize"
    COPY = "copy"


# Within a severity, the most harmful kind comes first.
KINDS = {
    "config-broken": "config",
    "unreadable": "home",
    "probe-failed": "hermes",
    "window-too-small": "config",
    "bad-value": "config",
    "plugin-fallback": "plugin",
    "past-window": "history",
    "summary-failed": "history",
    "compaction-loop": "history",
    "compaction-stalled": "history",
    "rules-withheld": "prompt",
    "withheld": "memory",
    "recompaction": "history",
    "cache-stopped": "history",
    "memory-full": "memory",
    "memory-refused": "memory",
    "memory-pending": "memory",
    "goal-placeholder": "history",
    "summarizer-too-small": "summarizer",
    "summarizer-shared": "summarizer",
    "pinned-window": "config",
    "duplicate-key": "config",
    "list-as-string": "config",
    "dead-summary-keys": "config",
    "empty-provider": "config",
    "summarizer-ignored": "summarizer",
    "summarizer-fallback": "summarizer",
    "rules-cut": "prompt",
    "never-compacts": "history",
    "cache-expires": "history",
    "idle-passes": "history",
    "repeated-tool-failure": "history",
    "plugin-stale": "plugin",
    "plugin-feature-off": "plugin",
    "plugin-setting": "plugin",
    "plugin-ledger": "plugin",
    "warm-price": "plugin",
    "store-locks": "store",
    "store-room": "store",
    "store-wal": "store",
    "store-free-pages": "store",
    "store-index": "store",
    "unchecked": "hermes",
    "trigger": "config",
    "message-limit": "config",
    "ignored-setting": "config",
    "summarizer": "summarizer",
    "store": "store",
}


@dataclass(frozen=True)
class Finding:
    """One problem or fact about a home."""

    kind: str
    severity: Severity
    message: str
    fix: str = ""
    """What to do, in words. Empty where nothing needs doing."""
    evidence: tuple[str, ...] = ()
    subject: str = ""
    """The key, file or conversation that tells this finding from others of its kind."""
    edits: tuple[ConfigEdit, ...] = ()
    action: Remedy | None = None
    target: str = ""
    """What the action works on: a session, a compaction, or the text to copy."""

    @property
    def id(self) -> str:
        return f"{self.kind}:{self.subject}" if self.subject else self.kind

    @property
    def area(self) -> str:
        return KINDS[self.kind]

    @property
    def is_problem(self) -> bool:
        return self.severity is not Severity.INFO

    @property
    def remedy(self) -> Remedy | None:
        return Remedy.EDIT_CONFIG if self.edits else self.action


def downgraded_if_old(finding: Finding, happened: float, latest_use: float) -> Finding:
    """Lower a finding to a note if Hermes has been used for long since it happened."""
    return replace(finding, severity=Severity.INFO) if happened < latest_use - STALE_AFTER_S else finding


def ranked(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    severities, kinds = list(Severity), list(KINDS)
    return tuple(sorted(findings, key=lambda found: (severities.index(found.severity), kinds.index(found.kind))))


@dataclass(frozen=True)
class FeatureCheck:
    """Whether one of our features works on the installed Hermes."""

    feature: str
    ok: bool | None
    """None where Hermes could not be asked, or the feature is not in use."""
    reason: str
