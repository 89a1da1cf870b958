"""What the next compaction of a conversation would do, if it ran now."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from ...engine.compaction.plan import FateReason, Planned, plan_compaction, planned_by_hermes, rules_at_risk
from ...engine.compaction.trigger import FigureSource, Formula, tail_budget
from ...engine.conversation.markers import own_text, summary_in
from ...engine.conversation.messages import Message
from ...engine.conversation.model import Fate
from ...engine.conversation.sessions import Session
from ...engine.display import one_line, plural, short_number, token_figure
from ...engine.errors import WorkbenchError, explain, plain_reason
from ...engine.history.reading import readable
from ...engine.plugin_settings import PLUGIN_NAME, PluginSettings, read_plugin_settings
from ...engine.secrets.masking import Words, shown
from ...engine.tokens import Basis, Tokens
from ...engine.words.loss import Rule
from ...engine.words.matching import PromptMemory
from ...hermes.config import Config
from ...hermes.store.messages import stored_context
from ..asking import CompressorFacts, Question, ask_config, ask_plans, known_config
from ..context import Workbench
from ..conversations import logged_events, record_of
from ..limits import ENGINES_THAT_FOLLOW_CONFIG, ContextLimits, context_limits
from ..memory.stores import memory_text, read_stores
from ..probe import NoHermesError
from ..problems import Problems
from ..roster import chosen_conversation
from ..tokenizer import count_tokens

_PREVIEW_CHARS = 160
_MASKED_CHARS = 4000
_ASSUMED_WINDOW = 256_000


@dataclass(frozen=True)
class PlannedRow:
    """A message in context, with the fate that the next compaction would give it."""

    message: Message
    fate: Fate
    reason: FateReason
    oversized: bool
    tokens: Tokens
    preview: str


@dataclass(frozen=True)
class CompactionPlan:
    """What the next compaction would keep, trim and summarize, and the rules at risk."""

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
    source: FigureSource = FigureSource.OURS
    """Whether the installed Hermes gave the fates, or our copy of its rules."""
    trigger_source: FigureSource | None = None
    exact_rules: tuple[Words, ...] = ()
    """`at_risk` without masks, to copy or pin."""
    is_guarded: bool = False
    """Whether the plugin's guard will carry the user's words, whatever the summary says."""

    @property
    def size_and_trigger(self) -> str:
        about = "~" if self.trigger_source is FigureSource.OURS else ""
        trigger = f"compacts at {about}{short_number(self.trigger_tokens)}" if self.trigger_tokens else ""
        return f"Context {token_figure(self.context_tokens)}, {trigger or 'no known trigger'}"

    @property
    def author(self) -> str:
        return "planned by the installed Hermes" if self.source is FigureSource.HERMES else "estimated by our own rules"

    def count(self, fate: Fate) -> int:
        return sum(row.fate is fate for row in self.rows)

    def tokens(self, fate: Fate) -> Tokens:
        basis = self.rows[0].tokens.basis if self.rows else Basis.COUNTED
        return Tokens(sum(row.tokens.value for row in self.rows if row.fate is fate), basis)


@dataclass(frozen=True)
class Forecast:
    """The planned fates, with the limits that they follow from and who planned them."""

    planned: list[Planned]
    limits: ContextLimits
    tail_tokens: int
    source: FigureSource
    unasked: str | None = None
    """Why Hermes gave no plan, where that was wanted."""
    quoted: str = ""
    """What Hermes will add to the summary by itself."""


def forecast(
    workbench: Workbench, session: Session, messages: Sequence[Message], *, first: bool, probe: bool = True
) -> Forecast:
    """The fate of each of these stored messages. With `probe`, the installed Hermes compacts a copy of them."""
    messages, unasked = [message for message in messages if message.role != "system"], None

    def ask(workbench: Workbench, config: Config, question: Question) -> CompressorFacts:
        rows = stored_context(workbench.store, [message.row_id or 0 for message in messages])
        context = [rows.get(m.row_id or 0) or {"role": m.role, "content": m.text} for m in messages]
        return ask_plans(workbench, config, question, [{"messages": context, "first": first}])

    limits = None
    try:
        if probe:
            if not known_config(workbench, workbench.config()):
                with suppress(WorkbenchError):  # The plan can do without; Doctor reports it.
                    ask_config(workbench)
            limits = context_limits(workbench, session, ask=ask)
    except NoHermesError as error:
        unasked = error.message
    except (WorkbenchError, OSError) as error:
        unasked = f"The installed Hermes gave no plan: {plain_reason(explain(error).message)}"
    limits = limits or context_limits(workbench, session)
    # With compaction switched off there is no trigger, and /compress still works.
    window, enabled = limits.window_tokens or _ASSUMED_WINDOW, replace(limits.settings, enabled=True)
    trigger = limits.trigger_tokens or replace(limits, settings=enabled).by_our_rules(window).tokens or 0
    asked, tail = limits.asked, limits.tail_tokens(window, trigger)
    # The size of the tail, where Hermes has given it, shows which rules it has better than the store does.
    lean, wide = (tail_budget(limits.settings, trigger, each) for each in (window, None))
    is_newer = tail == lean if lean != wide and tail in {lean, wide} else limits.formula is Formula.CAPPING
    planned = plan_compaction(
        messages,
        limits.settings,
        trigger,
        first=first or limits.formula is Formula.PLAIN,
        window=window if is_newer else None,
    )
    if asked and asked.plans:
        changes, quoted = asked.plans[0]["changes"], asked.plans[0]["quoted"]
        return Forecast(planned_by_hermes(planned, changes), limits, tail, FigureSource.HERMES, quoted=quoted)
    if asked and "the plan" in asked.failed:
        unasked = f"The installed Hermes gave no plan: {plain_reason(asked.failed['the plan'])}"
    return Forecast(planned, limits, tail, FigureSource.OURS, unasked)


def read_plan(
    workbench: Workbench, session: str | None = None, *, reveal: bool = False, probe: bool = True
) -> CompactionPlan:
    conversation = chosen_conversation(workbench, session)
    mask = partial(shown, reveal=reveal)
    problems = Problems()
    events = problems.attempt("The log", lambda: logged_events(workbench, conversation.sessions)) or []
    request = record_of(workbench, conversation, events).reported_request
    # Hermes protects the opening messages until its first full compaction.
    first = not conversation.full_compactions
    predicted = forecast(workbench, conversation.sessions[-1], conversation.live, first=first, probe=probe)
    planned, limits = predicted.planned, predicted.limits
    counts = count_tokens(workbench, [entry.message.sent_text for entry in planned])
    # The compaction builds the system prompt again, from memory as it is now.
    risks = partial(rules_at_risk, planned, conversation.said(), PromptMemory(memory_text(read_stores(workbench))))
    at_risk = risks(predicted.quoted)
    spared = len(risks()) - len(at_risk) if predicted.quoted else 0
    plugin = _plugin_settings(workbench.config())
    return CompactionPlan(
        session_id=conversation.sessions[-1].id,
        title=conversation.title,
        context_tokens=Tokens(request.tokens, Basis.REPORTED) if request else None,
        trigger_tokens=limits.trigger_tokens,
        tail_tokens=predicted.tail_tokens,
        rows=tuple(_row(entry, counts.tokens(at), mask) for at, entry in enumerate(planned)),
        at_risk=tuple(replace(rule, text=mask(rule.text), line=rule.line and mask(rule.line)) for rule in at_risk),
        notes=(
            *_notes(predicted, workbench.config(), spared),
            *_plugin_notes(plugin, bool(at_risk)),
            *map(str, problems.values()),
        ),
        source=predicted.source,
        exact_rules=tuple(Words(rule.text) for rule in at_risk),
        is_guarded=bool(plugin and plugin.guard),
        trigger_source=limits.trigger.source if limits.trigger_tokens else None,
    )


def full_text(row: PlannedRow, *, reveal: bool = False) -> str:
    return shown(row.message.sent_text, reveal)


def _notes(predicted: Forecast, config: Config, spared: int) -> Iterator[str]:
    limits = predicted.limits
    if config.error:
        instead = "its last good backup" if config.backup else "its defaults"
        yield f"Hermes rejects config.yaml, so this follows {instead}. `hermes-tui doctor` says why."
    if spared > 0:
        yield f"Hermes will quote {plural(spared, 'rule')} of yours in the summary, but only until the next compaction."
    if predicted.unasked:
        yield f"{predicted.unasked} This is hermes-tui's own copy of its rules, and the real tail can differ."
    if limits.window is None:
        assumed = limits.asked.window if limits.asked else _ASSUMED_WINDOW
        yield f"The model's window is unknown, so this assumes Hermes' default of {assumed:,} tokens."
    if (engine := config.get("context.engine") or "compressor") not in ENGINES_THAT_FOLLOW_CONFIG:
        yield f"The context engine {engine} decides what to keep. This is the plan of the built-in compressor."
    elif limits.window and limits.trigger_tokens is None:
        yield limits.trigger.reason
    if predicted.planned and all(entry.fate is not Fate.SUMMARIZED for entry in predicted.planned):
        yield "Nothing can be summarized. If the context is full, `hermes-tui handoff` helps you start afresh."


def _plugin_settings(config: Config) -> PluginSettings | None:
    """None unless the plugin is the context engine."""
    return read_plugin_settings(config.data)[0] if config.get("context.engine") == PLUGIN_NAME else None


def _plugin_notes(settings: PluginSettings | None, has_risk: bool) -> Iterator[str]:
    if settings is None:
        return
    if settings.guard and has_risk:
        yield "The plugin's guard is on, and will carry your words across it."
    if settings.prune or settings.warm:
        yield "This is the built-in compressor's plan. The plugin's pruning or warm compaction may do otherwise."


def _row(entry: Planned, tokens: Tokens, mask: Callable[[str], str]) -> PlannedRow:
    message = entry.message
    summary = summary_in(message)
    text = f"{own_text(message)[: _PREVIEW_CHARS * 8]} Summary: {summary.body}" if summary else readable(message)
    preview = one_line(mask(text[:_MASKED_CHARS]), _PREVIEW_CHARS)
    return PlannedRow(message, entry.fate, entry.reason, entry.oversized, tokens, preview)
