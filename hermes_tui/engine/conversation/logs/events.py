"""What Hermes' agent.log can tell us. `parser.py` reads these from its text."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True, slots=True)
class LogEvent:
    """One record of the log that we understand."""

    time: float
    session_id: str | None
    background: bool = field(default=False, kw_only=True)
    """Done by Hermes' background review, which borrows the conversation's session id."""


@dataclass(frozen=True, slots=True)
class TurnStarted(LogEvent):
    """The agent began work on a user's message."""

    model: str = ""
    provider: str = ""
    platform: str = ""
    history: int | None = None
    preview: str = ""
    """The first 80 characters of the user's message."""


@dataclass(frozen=True, slots=True)
class Request(LogEvent):
    """One finished call to the main model."""

    number: int = 0
    """Restarts with each agent object, so it does not count a conversation's calls."""
    model: str = ""
    provider: str = ""
    input_tokens: int | None = None
    """Includes cached tokens, so it is the size of the context."""
    output_tokens: int | None = None
    cached_tokens: int | None = None
    """Hermes logs nothing for a miss, and nothing for a provider without a cache."""
    seconds: float | None = None
    cache_written_tokens: int | None = None


@dataclass(frozen=True, slots=True)
class RequestFailed(LogEvent):
    """A call to the model got no answer."""

    reason: str = ""


@dataclass(frozen=True, slots=True)
class ToolFinished(LogEvent):
    """A tool returned, failed or was cancelled."""

    name: str = ""
    seconds: float | None = None
    chars: int | None = None
    error: str | None = None


@dataclass(frozen=True, slots=True)
class TurnEnded(LogEvent):
    """The agent finished its turn."""

    reason: str = ""
    requests: int | None = None
    request_limit: int | None = None


@dataclass(frozen=True, slots=True)
class ModelSwitched(LogEvent):
    """`/model` took effect. Hermes does not say in which conversation."""

    before: str = ""
    model: str = ""


@dataclass(frozen=True, slots=True)
class Steered(LogEvent):
    """A message sent mid-turn reached the model. Hermes 0.19 may store no row for it."""

    preview: str = ""


@dataclass(frozen=True, slots=True)
class StoreLocked(LogEvent):
    """Hermes gave up waiting for a database."""

    message: str = ""


@dataclass(frozen=True, slots=True)
class RulesFileFault(LogEvent):
    """Hermes withheld a rules file such as AGENTS.md, or cut it short."""

    file: str = ""
    patterns: str = ""
    """The names of the patterns that its scan matched, if it was withheld."""
    chars: int = 0
    """Its length, if it was cut."""
    kept_chars: int = 0


@dataclass(frozen=True, slots=True)
class PruningPass(LogEvent):
    """Our plugin masked more old results, in the request that it was about to send."""

    freed_tokens: int = 0


@dataclass(frozen=True, slots=True)
class CompactionEvent(LogEvent):
    """Any step of a compaction. Message counts are Hermes' own, and may include the system prompt."""


@dataclass(frozen=True, slots=True)
class CompactionTriggered(CompactionEvent):
    """Hermes decided to compact."""

    tokens: int | None = None
    trigger_tokens: int | None = None
    window_tokens: int | None = None
    cause: str = "threshold"
    """Or `idle`, or `engine` for another engine's own maintenance. Neither has to do with the trigger."""


@dataclass(frozen=True, slots=True)
class CompactionStarted(CompactionEvent):
    """A compaction began. It may never be followed by `CompactionDone`."""

    messages: int | None = None
    tokens: int | None = None
    model: str = ""
    focus: str | None = None


@dataclass(frozen=True, slots=True)
class CompactionDone(CompactionEvent):
    """A compaction finished."""

    messages_before: int | None = None
    messages_after: int | None = None
    tokens: int | None = None
    """Hermes' rough estimate of the next request."""
    new_session_id: str | None = None
    """The session that carries on: the same as `session_id`, unless it rotated."""


@dataclass(frozen=True, slots=True)
class CompactionSkipped(CompactionEvent):
    """Hermes declined to compact, or tried and freed nothing."""

    cause: str = ""
    """`no_progress`, `cooldown`, `gave_up` (after ineffective attempts) or `other`."""
    message: str = ""


@dataclass(frozen=True, slots=True)
class CompactionTimedOut(CompactionEvent):
    """Hermes stopped waiting for a summary, and went on without compacting."""

    seconds: float | None = None
    setting: str = ""
    """The key under `compression` that set the limit."""


@dataclass(frozen=True, slots=True)
class SummaryFailed(CompactionEvent):
    """The summarizer gave no summary."""

    reason: str = ""


@dataclass(frozen=True, slots=True)
class SummarizerChosen(CompactionEvent):
    """Hermes named the model that will write the summary."""

    provider: str = ""
    model: str = ""


@dataclass(frozen=True, slots=True)
class SummarizerFellBack(CompactionEvent):
    """Hermes turned from the configured summarizer to another model."""

    message: str = ""
    model: str = ""
    """Empty where the line does not name it, which means the main model."""
    cause: str = ""


@dataclass(frozen=True, slots=True)
class CompactionTelemetry(CompactionEvent):
    """Hermes' JSON record of an attempt to compact, or of a micro pass."""

    fields: Mapping[str, Any] = field(default_factory=dict, hash=False)
    """As logged. Any key may be missing or of an unexpected type."""
    micro: bool = False

    def integer(self, key: str) -> int | None:
        value = self.fields.get(key)
        return value if type(value) is int else None

    def word(self, key: str) -> str | None:
        value = self.fields.get(key)
        return value if value and isinstance(value, str) else None

    @property
    def trigger_tokens(self) -> int | None:
        """The trigger that was in force: `effective_threshold`, which a micro pass calls `threshold_tokens`."""
        return self._size("threshold_tokens" if self.micro else "effective_threshold")

    @property
    def window_tokens(self) -> int | None:
        """The main model's window: `main_context_limit`, which a micro pass calls `context_limit`."""
        return self._size("context_limit" if self.micro else "main_context_limit")

    def _size(self, key: str) -> int | None:
        return max(self.integer(key) or 0, 0) or None


@dataclass(frozen=True, slots=True)
class WarmCompaction(CompactionEvent):
    """The outcome of a warm compaction, which tries to reuse the provider's cache."""

    path: str = ""
    """`warm`, `fallback`, `fixed` or `unchanged`."""
    reason: str = ""
    seconds: float | None = None
    prompt_tokens: int | None = None
    cached_tokens: int | None = None
