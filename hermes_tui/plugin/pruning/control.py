"""The actions that report on pruning and switch it: context, stats, analytics and manual."""

import time
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial

from ...engine.display import plural
from ...engine.errors import WorkbenchError
from ...engine.history.reading import role_of
from ...engine.pruning.aging.masks import with_masks
from ...engine.pruning.arrival import pruned_id
from ...engine.tokens import estimate_tokens
from ...ledger.savings import Saving, read_savings
from ..aging.state import masks_in_force
from ..runtime import Action, ActionCall, Plugin
from ..stored import lineage_ids, stored
from .cuts import is_manual, set_manual

_MOST_ROWS = 8
_DAY_S = 86_400


def setup(plugin: Plugin) -> None:
    plugin.actions.update(
        context=Action(partial(context, plugin), "What fills the context"),
        stats=Action(partial(stats, plugin), "Tokens kept out of this conversation, by strategy"),
        analytics=Action(partial(analytics, plugin), "Tokens kept out of all conversations"),
        manual=Action(
            partial(manual, plugin), "Stop or resume automatic pruning: manual on|off|status", "on|off|status"
        ),
    )
    plugin.status_lines.append(partial(status_line, plugin))


def status_line(plugin: Plugin, call: ActionCall) -> str:
    if call.conversation is None:
        return ""
    mode = "manual" if is_manual(plugin, call.conversation) else "automatic"
    return f"Pruning: {mode}; {_total(read_savings(plugin.ledger, lineage_ids(call.conversation)))}"


def context(plugin: Plugin, call: ActionCall) -> str:
    conversation = call.own_conversation()
    live = with_masks(stored(conversation).live, masks_in_force(plugin, conversation))
    sizes: Counter[str] = Counter()
    for message in live:
        sizes[role_of(message)] += estimate_tokens(message.sent_text)
    pruned = sum(message.role == "tool" and pruned_id(message.text) is not None for message in live)
    lines = [f"{plural(len(live), 'message')}, ~{sizes.total():,} tokens; {pruned} pruned", *_table(sizes)]
    if (engine := conversation.engine) and engine.last_prompt_tokens > 0 and engine.context_length:
        lines.append(
            f"The last request, with the prompt and tools: {engine.last_prompt_tokens:,} of {engine.context_length:,}"
            f" tokens; compacts at {engine.threshold_tokens:,}"
        )
    return "\n".join(lines)


def stats(plugin: Plugin, call: ActionCall) -> str:
    savings = read_savings(plugin.ledger, lineage_ids(call.own_conversation()))
    lines = [f"This conversation: {_total(savings)}", *_table(_by_strategy(savings))]
    if unsent := sum(saving.sent_at is None for saving in savings):
        lines.append(f"Not counted: {plural(unsent, 'cut')} that no request has carried")
    return "\n".join(lines)


def analytics(plugin: Plugin, call: ActionCall) -> str:
    """The `analytics` action. It gives totals only: on a gateway the other conversations are other people's."""
    savings, now = read_savings(plugin.ledger), time.time()
    lines = [
        f"{label}: {_total([saving for saving in savings if saving.time > now - days * _DAY_S])}"
        for label, days in (("Last 24 hours", 1), ("Last 30 days", 30))
    ]
    return "\n".join([*lines, f"All time: {_total(savings)}", *_table(_by_strategy(savings))])


def manual(plugin: Plugin, call: ActionCall) -> str:
    conversation, word = call.own_conversation(), call.text.lower() or "status"
    if word not in ("on", "off", "status"):
        raise WorkbenchError("Manual mode takes on, off or status.")
    if word != "status":
        set_manual(plugin, conversation, word == "on")
    if is_manual(plugin, conversation):
        return "Manual mode is on: in this conversation results arrive whole, and only sweep prunes."
    return "Manual mode is off: results are pruned automatically."


def _total(savings: Sequence[Saving]) -> str:
    sent = [saving.tokens for saving in savings if saving.sent_at]
    return f"~{sum(sent):,} tokens kept out by {plural(len(sent), 'cut')}" if sent else "nothing kept out yet"


def _by_strategy(savings: Sequence[Saving]) -> Counter[str]:
    totals: Counter[str] = Counter()
    for saving in savings:
        totals.update(saving.tokens_by_strategy if saving.sent_at else {})
    return totals


def _table(tokens: Mapping[str, int]) -> list[str]:
    rows = Counter(tokens).most_common()
    if len(rows) > _MOST_ROWS:
        rows[_MOST_ROWS - 1 :] = [("others", sum(count for _, count in rows[_MOST_ROWS - 1 :]))]
    return [f"  {name:18}{f'~{count:,}':>10}" for name, count in rows]
