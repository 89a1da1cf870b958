"""What the next compaction of a conversation would do, if it ran now."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

from ...engine.compaction.plan import Planned, Reason, plan_compaction, rules_at_risk, tail_budget
from ...engine.compaction.trigger import Formula, effective_trigger
from ...engine.display import one_line, short_number, token_figure
from ...engine.history.loss import Rule
from ...engine.history.markers import own_text, summary_in
from ...engine.history.model import Conversation, Fate
from ...engine.history.reading import readable
from ...engine.logs.events import CompactionTriggered, LogEvent, Request
from ...engine.messages import Message
from ...engine.plugin_settings import PLUGIN_NAME, read_plugin_settings
from ...engine.secrets.masking import shown
from ...engine.tokens import Basis, Tokens
from ..context import Workbench
from ..limits import ContextLimits, context_limits
from ..memory.stores import memory_text, read_stores
from ..problems import Problems
from ..titles import title_of
from ..tokenizer import count_tokens
from .conversations import chosen_conversation
from .logged import logged_events

_PREVIEW_CHARS = 160
_MASKED_CHARS = 4000
_ASSUMED_WINDOW = 256_000


@dataclass(frozen=True)
class PlannedRow:
    message: Message
    fate: Fate
    reason: Reason
    oversized: bool
    tokens: Tokens
    preview: str


@dataclass(frozen=True)
class Plan:
    session_id: str
    title: str | None
    context_tokens: Tokens | None
    """The last request, if there has been one since the last compaction."""
    trigger_tokens: int | None
    tail_tokens: int
    rows: tuple[PlannedRow, ...]
    at_risk: tuple[Rule, ...]
    notes: tuple[str, ...]
    """Why the real compaction may differ."""

    @property
    def standing(self) -> str:
        trigger = f"compacts at ~{short_number(self.trigger_tokens)}" if self.trigger_tokens else "no known trigger"
        return f"Context {token_figure(self.context_tokens)}, {trigger}"

    def count(self, fate: Fate) -> int:
        return sum(row.fate is fate for row in self.rows)

    def tokens(self, fate: Fate) -> Tokens:
        basis = self.rows[0].tokens.basis if self.rows else Basis.COUNTED
        return Tokens(sum(row.tokens.value for row in self.rows if row.fate is fate), basis)


def read_plan(workbench: Workbench, session: str | None = None, *, reveal: bool = False) -> Plan:
    conversation = chosen_conversation(workbench, session)
    title, mask = title_of(workbench.store, conversation.sessions), partial(shown, reveal=reveal)
    problems = Problems()
    events = problems.attempt("The log", lambda: logged_events(workbench, conversation.sessions)) or []
    limits, context_tokens = _limits(workbench, conversation, [event for event in events if not event.background])
    # With compaction switched off there is no trigger, and /compress still works.
    budget_base = limits.trigger_tokens or _trigger_if_enabled(limits)
    first = not conversation.compactions or limits.formula is Formula.PLAIN
    planned = plan_compaction(conversation.live, limits.settings, budget_base, first=first)
    counts = count_tokens(workbench, [entry.message.sent_text for entry in planned])
    at_risk = rules_at_risk(planned, conversation.said(), memory_text(read_stores(workbench)))
    return Plan(
        session_id=conversation.sessions[-1].id,
        title=title and mask(title),
        context_tokens=context_tokens,
        trigger_tokens=limits.trigger_tokens,
        tail_tokens=tail_budget(limits.settings, budget_base),
        rows=tuple(_row(entry, counts.tokens(at), mask) for at, entry in enumerate(planned)),
        at_risk=tuple(replace(rule, text=mask(rule.text), line=rule.line and mask(rule.line)) for rule in at_risk),
        notes=(*_notes(limits, planned), *_plugin_notes(workbench, bool(at_risk)), *map(str, problems.values())),
    )


def full_text(row: PlannedRow, *, reveal: bool = False) -> str:
    return shown(row.message.sent_text, reveal)


def _limits(
    workbench: Workbench, conversation: Conversation, events: list[LogEvent]
) -> tuple[ContextLimits, Tokens | None]:
    since = conversation.compactions[-1].time if conversation.compactions else 0
    sizes = [e.input_tokens for e in events if isinstance(e, Request) and e.input_tokens and e.time >= since]
    logged = next((event for event in reversed(events) if isinstance(event, CompactionTriggered)), None)
    limits = context_limits(workbench, conversation.sessions[-1])
    if limits.window is None and logged:
        limits = context_limits(
            workbench,
            conversation.sessions[-1],
            reported_window=logged.window_tokens,
            reported_trigger=logged.trigger_tokens,
        )
    return limits, Tokens(sizes[-1], Basis.REPORTED) if sizes else None


def _trigger_if_enabled(limits: ContextLimits) -> int:
    settings = replace(limits.settings, enabled=True)
    return effective_trigger(settings, limits.window_tokens or _ASSUMED_WINDOW, formula=limits.formula).tokens or 0


def _notes(limits: ContextLimits, planned: list[Planned]) -> tuple[str, ...]:
    notes = []
    if limits.window is None:
        notes.append(f"The model's window is unknown, so this assumes Hermes' default of {_ASSUMED_WINDOW:,} tokens.")
    elif limits.trigger_tokens is None:
        notes.append(limits.trigger.reason)
    if limits.formula is Formula.CAPPING:
        notes.append("This Hermes is newer than 0.19, whose rules these are. Its tail can differ a lot.")
    if planned and all(entry.fate is not Fate.SUMMARIZED for entry in planned):
        notes.append("Nothing can be summarized. If the context is full, `hermes-tui handoff` helps you start afresh.")
    return tuple(notes)


def _plugin_notes(workbench: Workbench, has_risk: bool) -> Iterator[str]:
    config = workbench.config()
    if config.get("context.engine") != PLUGIN_NAME:
        return
    settings = read_plugin_settings(config.data)[0]
    if settings.guard and has_risk:
        yield "The plugin's guard is on, and will carry any of these rules that the summary leaves out."
    if settings.prune or settings.warm:
        yield "This is the built-in compressor's plan. The plugin's pruning or warm compaction may do otherwise."


def _row(entry: Planned, tokens: Tokens, mask: Callable[[str], str]) -> PlannedRow:
    message = entry.message
    summary = summary_in(message)
    text = f"{own_text(message)[: _PREVIEW_CHARS * 8]} Summary: {summary.body}" if summary else readable(message)
    preview = one_line(mask(text[:_MASKED_CHARS]), _PREVIEW_CHARS)
    return PlannedRow(message, entry.fate, entry.reason, entry.oversized, tokens, preview)
