"""Summarizes completed work on the auxiliary model ahead of time, and puts it in at the next compaction."""

import contextvars
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from ...engine.compaction.warm import NotWarmError, checked_handoff, instruction
from ...engine.conversation.markers import is_from_user, own_text, summary_in
from ...engine.conversation.messages import Message, message_from_dict, rough_size
from ...engine.errors import RefusedError
from ...engine.pruning.aging.completed import BackgroundSummary, ContextBudget, digest_of, work_to_summarize
from ...engine.tokens import rough_tokens
from ...ledger import summaries
from .. import host
from ..attempt import PendingCompaction
from ..conversations import RunningConversation
from ..host import Row
from ..host import auxiliary as host_auxiliary
from ..host import compressor as host_compressor
from ..pruning.cuts import is_manual
from ..runtime import Plugin, log, safely
from ..stored import is_stored, lineage_ids
from .state import Masking
from .trigger import own_trigger

_LOOK_AGAIN_AFTER = 0.05
"""A share of the trigger."""
_RETRY_AFTER_S = 300
_LONGEST_WAIT_S = 60


@dataclass
class SummaryState:
    """One conversation's background summary that is under way, and how the last one ended."""

    thread: threading.Thread | None = None
    looked_at_tokens: int = 0
    retry_at: float = 0.0
    trouble: str = ""
    inserted: BackgroundSummary | None = None

    @property
    def running(self) -> bool:
        return self.thread is not None and self.thread.is_alive()


def setup(plugin: Plugin) -> None:
    plugin.watch_requests(partial(_start_if_due, plugin))
    plugin.handlers.append(partial(_insert_summary, plugin))
    plugin.after_commit.append(partial(_committed, plugin))


def _start_if_due(plugin: Plugin, conversation: RunningConversation, *_: Any, **__: Any) -> None:
    """Start a summary's thread if the context is large enough.

    This runs before every request, so all the real work is left to the thread.
    """
    engine, state = conversation.engine, conversation.state(SummaryState)
    if engine is None or state.running or time.monotonic() < state.retry_at:
        return
    # Both as they would be without masks, since a summary replaces the unmasked messages.
    used, trigger = engine.last_prompt_tokens + conversation.state(Masking).masked_tokens, own_trigger(engine)
    if used < max(plugin.settings.prune_background_at * trigger, state.looked_at_tokens + _LOOK_AGAIN_AFTER * trigger):
        return
    if engine.compression_settings.enabled and is_stored(conversation):
        state.looked_at_tokens = used
        room = ContextBudget(used, trigger, engine.tail_token_budget, plugin.settings.prune_enough)
        # The context says which profile this turn belongs to.
        state.thread = threading.Thread(
            target=contextvars.copy_context().run,
            args=(safely, "a background summary", _prepare, plugin, conversation, engine, room),
            daemon=True,
        )
        state.thread.start()


def _prepare(plugin: Plugin, conversation: RunningConversation, engine: Any, room: ContextBudget) -> None:
    state, session_id = conversation.state(SummaryState), conversation.session_id
    if is_manual(plugin, conversation):
        return
    try:
        host_auxiliary.check_configured()
        rows = live_rows(conversation)
        messages = [message_from_dict(row) for row in rows]
        if not (end := work_to_summarize(messages, room, ready_summary(plugin, conversation, messages))):
            return
        auxiliary = host_auxiliary.auxiliary_for(engine)
        text = _written(auxiliary, _prompt(engine, rows[:end], messages[:end]))
    except RefusedError as refusal:
        if state.trouble != str(refusal):
            log.info("No background summary: %s", refusal)
        state.trouble, state.retry_at = str(refusal), time.monotonic() + _RETRY_AFTER_S
        return
    done, state.trouble = messages[:end], ""
    turns = sum(map(is_from_user, done))
    summary = BackgroundSummary(
        session_id, time.time(), auxiliary.model, end, turns, rough_size(done), digest_of(done), text
    )
    summaries.add_summary(plugin.ledger, summary)
    log.info("background summary: model=%s messages=%d tokens=~%d", summary.model, end, summary.tokens)


def live_rows(conversation: RunningConversation) -> list[Row]:
    rows = conversation.store.get_messages(conversation.session_id)
    return [row for row in rows if row.get("role") not in {"system", "session_meta"}]


def _prompt(engine: Any, rows: Sequence[Row], messages: Sequence[Message]) -> str:
    """The request for a summary. An earlier summary goes in whole: among the rows it would be cut like any long one."""
    earlier = [f"[EARLIER SUMMARY]: {summary.body}" for message in messages if (summary := summary_in(message))]
    own = [host.with_content(row, own_text(message)) for row, message in zip(rows, messages, strict=True)]
    return "\n\n".join([*map(host.redacted, earlier), host_auxiliary.transcript(engine, own), instruction()])


def _written(auxiliary: host_auxiliary.Auxiliary, prompt: str) -> str:
    try:
        return host.redacted(checked_handoff(auxiliary.ask(prompt)))
    except NotWarmError as refusal:
        raise RefusedError(f"the auxiliary model's last reply was not a usable summary ({refusal.reason}).") from None
    except Exception as error:
        # A provider's message may quote the request or the key, so only its kind is kept.
        raise RefusedError(f"the last request to the auxiliary model failed ({type(error).__name__}).") from None


def ready_summary(
    plugin: Plugin, conversation: RunningConversation, messages: Sequence[Message]
) -> BackgroundSummary | None:
    written = summaries.read_summaries(plugin.ledger, lineage_ids(conversation))
    return next((s for s in reversed(written) if s.used_at is None and s.fits(messages)), None)


def _insert_summary(plugin: Plugin, attempt: PendingCompaction) -> list[Row] | None:
    """Compact with the summary that is ready, if it fits.

    A summary that was written without the user's focus, or a memory provider's notes, cannot honour them.
    """
    state, engine = attempt.conversation.state(SummaryState), attempt.engine
    state.inserted = None
    if attempt.focus or attempt.memory_context.strip():
        return None
    if state.thread:
        # It began before a fresh request could, so it should end sooner.
        state.thread.join(_LONGEST_WAIT_S)
    whole = [message_from_dict(row) for row in attempt.messages]
    first = next((at for at, message in enumerate(whole) if message.role != "system"), 0)
    if (summary := ready_summary(plugin, attempt.conversation, whole[first:])) is None:
        return None
    end = first + summary.messages
    room = _budget_at(attempt, whole, plugin.settings.prune_enough)
    if whole[end].role != "user" or not room.suits_summary(whole, end, rough_tokens(summary.text)):
        return None
    rows = attempt.messages
    attempt.path, attempt.reason, state.inserted = "background", "ready", summary
    engine.compression_count += 1
    written = host_compressor.summary_row(engine, "assistant", summary.text)
    return [*rows[:first], written, *host_compressor.as_tail(rows[end:])]


def _budget_at(attempt: PendingCompaction, messages: Sequence[Message], enough: float) -> ContextBudget:
    engine = attempt.engine
    reported = (attempt.context_tokens or 0) + attempt.conversation.state(Masking).masked_tokens
    used = max(reported, rough_size(messages))
    if attempt.context_tokens == engine.last_prompt_tokens:
        # That is the size of the last request, which did not hold its own reply or the results since.
        replies = [at for at, message in enumerate(messages) if message.role == "assistant"]
        used += rough_size(messages[replies[-1] :]) if replies and messages[-1].role == "tool" else 0
    # A compaction below the trigger was asked for, or the provider has refused the request as too long.
    return ContextBudget(used, min(used, engine.threshold_tokens), engine.tail_token_budget, enough)


def _committed(plugin: Plugin, attempt: PendingCompaction) -> None:
    state = attempt.conversation.state(SummaryState)
    state.looked_at_tokens = 0
    if attempt.path == "background" and state.inserted:
        summaries.mark_used(plugin.ledger, state.inserted.id, time.time())
