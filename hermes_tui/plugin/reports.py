"""The actions that report on the caller's conversation: status, history, plan and missing."""

import time
from copy import deepcopy
from functools import partial
from typing import Any

from ..engine.compaction.audit import Audit, audit_messages
from ..engine.compaction.audit_reading import audit_of
from ..engine.compaction.plan import FateReason, Planned, rules_at_risk
from ..engine.compaction.trigger import read_compression_settings
from ..engine.conversation.markers import summary_in
from ..engine.conversation.model import Compaction, Fate
from ..engine.display import duration, one_line, plural, when
from ..engine.errors import WorkbenchError
from ..engine.plugin_settings import BUILT_IN, PLUGIN_NAME, unsure_sentence, working
from ..engine.tokens import rough_tokens
from ..engine.words.loss import CAVEAT, Rule, locate_rules
from ..engine.words.matching import Place
from ..ledger.audits import read_audits
from . import host
from .attempt import numbered, paired
from .conversations import RunningConversation
from .host import compressor as host_compressor
from .host.names import lacking
from .runtime import Action, ActionCall, Plugin, safely
from .stored import lineage_ids, memory_in_prompt, stored

MOST_COMPACTIONS = 10
MOST_RULES = 30


def setup(plugin: Plugin) -> None:
    plugin.actions.update(
        status=Action(partial(status, plugin), "The context's size, and which features are on"),
        history=Action(partial(history, plugin), "Recent compactions", "past compactions"),
        plan=Action(partial(plan, plugin), "What the next compaction would keep and drop", "the next one"),
        missing=Action(missing, "Your likely rules that the context no longer quotes", "user rules now lost"),
    )


def status(plugin: Plugin, call: ActionCall) -> str:
    running = working(("audit", *plugin.settings.features), plugin.switched_off)
    lines = [f"hermes-tui: {', '.join(running)}"]
    lines += [f"Off: {name}, because {reason}" for name, reason in plugin.switched_off.items()]
    if plugin.unsure_settings:
        lines.append(unsure_sentence(plugin.unsure_settings))
    if call.conversation is None:
        lines.append("Hermes does not say which conversation this is, so there are no figures for it.")
    elif (engine := call.conversation.engine) and engine.context_length:
        used = engine.last_prompt_tokens
        size = f"{used:,} tokens ({used / engine.context_length:.0%})" if used > 0 else "not yet measured,"
        trigger = f"compacts at {engine.threshold_tokens:,}"
        enabled = read_compression_settings(host.config()).enabled
        lines.append(f"Context: {size} of {engine.context_length:,}; {trigger if enabled else 'compacts on request'}")
    if call.conversation and (past := safely("the stored messages", _past_line, call.conversation)):
        lines.append(past)
    lines += filter(None, (safely("a status line", line, call) for line in plugin.status_lines))
    return "\n".join([*lines, f"Actions: {', '.join(plugin.actions)}"])


def _past_line(conversation: RunningConversation) -> str:
    if conversation.store is None:
        return ""
    past = stored(conversation)
    carried = sum(len(summary.carried) for row in past.live if (summary := summary_in(row)))
    note = f"; the guard carries {plural(carried, 'message')} of yours" if carried else ""
    return f"{plural(len(past.live), 'message')} in context after {plural(len(past.compactions), 'compaction')}{note}"


def history(plugin: Plugin, call: ActionCall) -> str:
    conversation = call.own_conversation()
    audits = safely("the audit", read_audits, plugin.ledger, lineage_ids(conversation)) or []
    events = [(audit.time, _attempt_line(audit)) for audit in audits if audit.continues_in is None]
    for compaction in stored(conversation).compactions:
        events.append((compaction.time, _compaction_line(compaction, audit_of(compaction, audits))))
    recent, now = sorted(events)[-MOST_COMPACTIONS:], time.time()
    return "\n".join(f"{when(at, now)}  {line}" for at, line in recent) or "This conversation has not been compacted."


def _attempt_line(audit: Audit) -> str:
    return f"{audit.status.replace('_', ' ')}: nothing was changed ({audit.path}, {duration(audit.seconds)})"


def _compaction_line(compaction: Compaction, audit: Audit | None) -> str:
    fates = ", ".join(f"{compaction.count(fate)} {fate}" for fate in Fate if compaction.count(fate))
    parts = [f"{compaction.id} {compaction.status.replace('_', ' ')}: {fates}"]
    if rows := [o.message.row_id or 0 for o in compaction.outcomes if o.fate is not Fate.KEPT]:
        parts.append(f"rows #{min(rows)}-{max(rows)}")
    if audit:
        parts += [
            f"~{audit.tokens_before:,} to ~{audit.tokens_after:,} tokens",
            f"{audit.path}, {duration(audit.seconds)}" if audit.seconds else audit.path,
        ]
    if compaction.summary and compaction.summary.carried:
        parts.append(f"{plural(len(compaction.summary.carried), 'message')} of yours carried")
    return "; ".join(parts)


def plan(plugin: Plugin, call: ActionCall) -> str:
    conversation = call.own_conversation()
    if (engine := conversation.engine) is None:
        raise WorkbenchError("No agent is running this conversation.", "Send a message first.")
    past, planned = stored(conversation), _rehearsed(conversation, engine)
    if all(entry.fate is Fate.KEPT for entry in planned):
        return "There is too little here to compact."
    lines = ["If Hermes summarized now:"]
    for fate in Fate:
        if sizes := [rough_tokens(entry.message.sent_text) for entry in planned if entry.fate is fate]:
            lines.append(f"  {fate}: {plural(len(sizes), 'message')}, ~{sum(sizes):,} tokens")
    if at_risk := rules_at_risk(planned, past.said(), memory_in_prompt(conversation)):
        guarded = plugin.settings.guard and "guard" not in plugin.switched_off
        outlook = "The guard will carry your words" if guarded else "They last only if it repeats them"
        lines += [
            f"{plural(len(at_risk), 'likely rule')} would rest on the summary. {outlook}:",
            *_listed(call, at_risk),
        ]
    return "\n".join(lines)


def _rehearsed(conversation: RunningConversation, engine: Any) -> list[Planned]:
    """The plan, from a trial of Hermes' own compressor, so that it is right for whichever Hermes this is."""
    if engine.name not in {BUILT_IN, PLUGIN_NAME}:
        raise WorkbenchError(f"This conversation runs on the engine {engine.name}, whose plan we cannot tell.")
    if reason := lacking("plan"):
        raise WorkbenchError(f"There is no plan to show: {reason}.")
    rows = numbered(conversation.store.get_messages_as_conversation(conversation.session_id))
    before, copies = paired(rows, host_compressor.rehearse(engine, deepcopy(rows)))
    known = {reason.value: reason for reason in FateReason}
    return [
        Planned(message, audited.fate, known.get(audited.reason, FateReason.TAIL))
        for message, audited in zip(before, audit_messages(before, copies), strict=True)
    ]


def missing(call: ActionCall) -> str:
    conversation = call.own_conversation()
    past = stored(conversation)
    rules = locate_rules(past.said(), past.live, memory_in_prompt(conversation))
    if lost := [rule for rule in rules if rule.place is Place.MISSING]:
        return "\n".join([f"No longer quoted, of {plural(len(rules), 'likely rule')}:", *_listed(call, lost), CAVEAT])
    return f"No likely rule is missing ({len(rules)} found)."


def _listed(call: ActionCall, rules: list[Rule]) -> list[str]:
    lines = [f"- {one_line(call.passed_on(rule.text), 1000)}" for rule in rules[-MOST_RULES:]]
    return [f"({len(rules) - MOST_RULES} older ones are not listed)", *lines] if len(rules) > MOST_RULES else lines
