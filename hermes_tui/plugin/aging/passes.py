"""Runs a pass when a compaction is due or `sweep` has queued one, and spares the summary if that is enough."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from ...engine.compaction.trigger import MOST_PROTECTED_ROWS
from ...engine.conversation.messages import Message, message_from_dict, rough_size
from ...engine.display import plural
from ...engine.errors import RefusedError
from ...engine.plugin_settings import PluginSettings
from ...engine.pruning.aging.completed import ContextBudget
from ...engine.pruning.aging.sweep import AgedResult, sweep
from .. import host
from ..attempt import PendingCompaction
from ..host import Row
from ..pruning import reads
from ..pruning.cuts import PrunedResult, is_manual, record_cuts
from ..runtime import Action, ActionCall, Plugin, log, safely
from ..stored import stored


@dataclass
class _Sweep:
    queued: bool = False


def setup(plugin: Plugin) -> None:
    plugin.actions["sweep"] = Action(partial(queue, plugin), "Prune old tool results now", "prune old results")
    plugin.early_compaction.append(lambda conversation: conversation.state(_Sweep).queued)
    plugin.handlers.append(partial(_handle, plugin))
    plugin.status_lines.append(_status)


def queue(plugin: Plugin, call: ActionCall) -> str:
    """The `sweep` action.

    It only queues a pass: only Hermes can start a compaction, and it asks before each request.
    """
    conversation = call.own_conversation()
    if (engine := conversation.engine) is None:
        raise RefusedError("This conversation has no agent running yet.", "Send a message first.")
    if not engine.compression_settings.enabled:
        raise RefusedError("Hermes runs a pass as a compaction, and those are off.", "Set compression.enabled: true.")
    if conversation.store is None:
        conversation.state(_Sweep).queued = True
        return "A pass is queued for the next request."
    if not (changes := changes_for(stored(conversation).live, engine, plugin.settings)):
        return f"Nothing to sweep. The newest ~{engine.tail_token_budget:,} tokens are always left whole."
    conversation.state(_Sweep).queued = True
    counts = Counter(change.strategy.replace("_", " ") for change in changes)
    return (
        f"A pass is queued for the next request. It will free ~{_freed(changes):,} tokens from "
        f"{plural(len(changes), 'old result')} ({', '.join(plural(count, name) for name, count in counts.items())}), "
        "and break the provider's cache once."
    )


def changes_for(messages: Sequence[Message], engine: Any, settings: PluginSettings) -> list[AgedResult]:
    return sweep(messages, settings, engine.tail_token_budget, min(engine.protect_last_n, MOST_PROTECTED_ROWS))


def budget_at(attempt: PendingCompaction, messages: Sequence[Message], settings: PluginSettings) -> ContextBudget:
    engine, used = attempt.engine, max(attempt.context_tokens or 0, rough_size(messages))
    if attempt.context_tokens == engine.last_prompt_tokens:
        # That is the size of the last request, which did not hold its own reply or the results since.
        replies = [at for at, message in enumerate(messages) if message.role == "assistant"]
        used += rough_size(messages[replies[-1] :]) if replies and messages[-1].role == "tool" else 0
    # A compaction below the trigger was asked for, or the provider has refused the request as too long.
    return ContextBudget(used, min(used, engine.threshold_tokens), engine.tail_token_budget, settings.prune_enough)


def applied(plugin: Plugin, attempt: PendingCompaction, changes: Sequence[AgedResult]) -> list[Row]:
    """The rows with the changes made and recorded.

    Raises if Hermes cannot be told or the originals cannot be kept, and then nothing is cut.
    """
    cuts = [
        PrunedResult(
            r.call.id, r.tool, r.args, r.message.text, change.text, {change.strategy: change.saved_chars}, "age"
        )
        for change in changes
        for r in [change.result]
    ]
    rows = list(attempt.messages)
    for change in changes:
        rows[change.result.position] = host.with_content(rows[change.result.position], change.text)
    if cuts:
        reads.shortened_in(attempt, rows)
        record_cuts(plugin, attempt.conversation, cuts)
    attempt.reasons.update({change.result.position: change.strategy for change in changes})
    attempt.figures.update(results_aged=len(changes), tokens_freed=_freed(changes))
    return rows


def _handle(plugin: Plugin, attempt: PendingCompaction) -> list[Row] | None:
    state, engine = attempt.conversation.state(_Sweep), attempt.engine
    queued, early = state.queued, engine.asked_early and not attempt.manual
    state.queued = engine.asked_early = False
    if early:
        # Nothing is due, so whatever goes wrong here must not end in a summary.
        attempt.path, attempt.reason = "aging", "sweep"
        return safely("a sweep", _pass, plugin, attempt, due=False) or attempt.messages
    if attempt.manual or (not queued and is_manual(plugin, attempt.conversation)):
        return None
    return _pass(plugin, attempt, due=True)


def _pass(plugin: Plugin, attempt: PendingCompaction, *, due: bool) -> list[Row] | None:
    messages = [message_from_dict(row) for row in attempt.messages]
    changes = changes_for(messages, attempt.engine, plugin.settings)
    if not changes or (due and not budget_at(attempt, messages, plugin.settings).is_enough(_freed(changes))):
        attempt.figures["tokens_a_pass_would_free"] = _freed(changes)
        return None
    rows = applied(plugin, attempt, changes)
    attempt.path, attempt.reason = "aging", "enough" if due else "sweep"
    log.info("pruning pass: reason=%s results=%d freed_tokens=~%d", attempt.reason, len(changes), _freed(changes))
    return rows


def _freed(changes: Sequence[AgedResult]) -> int:
    """The tokens that the changes free, by Hermes' own estimate, since Hermes decides whether to compact again."""
    return sum(change.saved_chars for change in changes) // 4


def _status(call: ActionCall) -> str:
    conversation = call.conversation
    return "A sweep is queued for the next request." if conversation and conversation.state(_Sweep).queued else ""
