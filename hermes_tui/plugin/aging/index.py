"""The `index` action, which lists a conversation's background summaries, and their line in `status`."""

import time
from functools import partial

from ...engine.conversation.messages import message_from_dict
from ...engine.display import one_line, plural, when
from ...engine.errors import RefusedError, WorkbenchError
from ...engine.pruning.aging.completed import BackgroundSummary
from ...ledger import summaries
from ..conversations import RunningConversation
from ..host import auxiliary as host_auxiliary
from ..pruning.cuts import is_manual
from ..runtime import Action, ActionCall, Plugin
from ..stored import is_stored, lineage_ids
from .background import SummaryState, live_rows, ready_summary


def setup(plugin: Plugin) -> None:
    plugin.actions["index"] = Action(partial(index, plugin), "Summaries of completed work; index 2 shows one")
    if plugin.settings.prune_background_summaries:
        plugin.status_lines.append(lambda call: _state_line(plugin, call.conversation))


def index(plugin: Plugin, call: ActionCall) -> str:
    conversation, wanted = call.own_conversation(), (call.id or call.text).lstrip("#")
    written = dict(enumerate(summaries.read_summaries(plugin.ledger, lineage_ids(conversation)), 1))
    if wanted:
        if (chosen := next((s for number, s in written.items() if str(number) == wanted), None)) is None:
            raise WorkbenchError(f"This conversation has no summary {one_line(wanted, 20)!r}.", "`index` lists them.")
        return call.passed_on(chosen.text)
    live = [message_from_dict(row) for row in live_rows(conversation)] if is_stored(conversation) else []
    ready = ready_summary(plugin, conversation, live)
    lines = [_entry(call, number, summary, summary == ready) for number, summary in written.items()]
    return "\n".join([*(lines or ["No completed work has been summarized."]), _state_line(plugin, conversation)])


def _entry(call: ActionCall, number: int, summary: BackgroundSummary, is_ready: bool) -> str:
    fate = "used" if summary.used_at else "ready" if is_ready else "out of date"
    covers = f"{plural(summary.turns, 'turn')}, ~{summary.tokens:,} tokens"
    topic = one_line(call.passed_on(summary.topic), 100)
    return f"{number}. {when(summary.time, time.time())}, {fate}: {topic} ({covers}; by {summary.model})"


def _state_line(plugin: Plugin, conversation: RunningConversation | None) -> str:
    if not plugin.settings.prune_background_summaries:
        return "Background summaries are off: prune_background_summaries is false."
    if reason := plugin.switched_off.get("aging.background"):
        return f"Background summaries are off: {reason}."
    try:
        host_auxiliary.check_configured()
        if conversation and conversation.engine:
            host_auxiliary.auxiliary_for(conversation.engine)
    except RefusedError as refusal:
        return f"Background summaries are off: {refusal}"
    state = conversation.state(SummaryState) if conversation else SummaryState()
    if conversation and is_manual(plugin, conversation):
        return "Background summaries are paused in manual mode."
    if state.trouble:
        return f"Background summaries are on, but {state.trouble}"
    return f"Background summaries are on{', and one is under way' if state.running else ''}."
