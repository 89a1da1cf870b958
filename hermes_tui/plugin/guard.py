"""Carries the user's instructions that a compaction would lose, in a block after the summary's end marker."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from ..engine.compaction.guard import carry_rules
from ..engine.conversation import markers
from ..engine.conversation.carried import BLOCK_END, BLOCK_OPENING
from ..engine.conversation.messages import Message, message_from_dict
from ..ledger.audits import note_carried, once_carried
from . import host
from .attempt import POSITION, PendingCompaction
from .host import Row
from .runtime import Plugin, safely
from .stored import is_stored, memory_in_prompt, stored


@dataclass
class _GuardState:
    """The user's messages and the carried rules, held for an agent whose store is missing or cannot be read just now."""

    messages: list[Message] = field(default_factory=list)
    carried: set[str] = field(default_factory=set)


def setup(plugin: Plugin) -> None:
    # Hermes finds its last summary's end only at the very end of the row.
    plugin.preparers.append(lambda _, rows: [_edited(row, _without_block) for row in rows])
    plugin.finishers.append(partial(_carry, plugin))


def _carry(plugin: Plugin, attempt: PendingCompaction, result: list[Row]) -> list[Row]:
    rows = [_restored(attempt, row) for row in result]
    after = [message_from_dict(row) for row in rows]
    written = [at for at, row in enumerate(rows) if markers.summary_in(after[at]) and _is_new(attempt, row)]
    if not written:
        return rows
    before = [message_from_dict(row) for row in attempt.messages]
    carried = carry_rules(
        _user_messages(attempt, before),
        after,
        plugin.settings.guard_budget_tokens,
        safely("the memory", memory_in_prompt, attempt.conversation) or "",
        carried_before=_carried_before(plugin, attempt, before),
    )
    attempt.figures.update(rules_carried=len(carried.rules), rules_left_out=carried.left_out)
    attempt.conversation.state(_GuardState).carried.update(carried.rules)
    if carried.rules:
        rows[written[0]] = _edited(rows[written[0]], partial(_with_block, carried.block))
        safely("the carried rules", note_carried, plugin.ledger, carried.rules)
    return rows


def _restored(attempt: PendingCompaction, row: Row) -> Row:
    """Give an earlier summary its own block back. After a restart, Hermes keeps the last summary beside the new one."""
    original = attempt.messages[row[POSITION]] if POSITION in row else row
    if row.get("content") == original.get("content"):
        return row
    was_lifted = row.get("content") == _edited(original, _without_block).get("content")
    return host.with_content(row, original["content"]) if was_lifted else row


def _is_new(attempt: PendingCompaction, row: Row) -> bool:
    return POSITION not in row or row.get("content") != attempt.messages[row[POSITION]].get("content")


def _user_messages(attempt: PendingCompaction, before: list[Message]) -> list[Message]:
    conversation = attempt.conversation
    state = conversation.state(_GuardState)
    past = safely("the stored messages", stored, conversation) if is_stored(conversation) else None
    earlier = past.said() if past else state.messages
    # Hermes can compact before it has saved the newest message.
    known = {markers.own_text(message).strip() for message in earlier}
    unsaved = [m for m in before if markers.is_from_user(m) and markers.own_text(m).strip() not in known]
    state.messages = [] if past else [*earlier, *unsaved]
    return [*earlier, *unsaved]


def _carried_before(plugin: Plugin, attempt: PendingCompaction, before: list[Message]) -> list[str]:
    """The rules that earlier blocks carried.

    A branch or a retry leaves the block as the only record. A model could forge one, so each rule is checked.
    """
    listed = [rule for message in before if (summary := markers.summary_in(message)) for rule in summary.carried]
    ours = attempt.conversation.state(_GuardState).carried
    if not ours.issuperset(listed):
        ours.update(safely("the carried rules", once_carried, plugin.ledger, listed) or ())
    return [rule for rule in listed if rule in ours]


def _edited(row: Row, edit: Callable[[str], str]) -> Row:
    """Edit the text that holds a summary's end. It may be one part of a message with images."""
    content = row.get("content")
    if not markers.summary_in(message_from_dict(row)):
        return row
    if isinstance(content, list):
        parts = [{**part, "text": edit(part["text"])} if _holds_end(part) else part for part in content]
        return row if parts == content else host.with_content(row, parts)
    return row if (text := edit(str(content))) == content else host.with_content(row, text)


def _holds_end(part: object) -> bool:
    return isinstance(part, dict) and markers.SUMMARY_END in str(part.get("text", ""))


def _at_end_marker(text: str) -> tuple[str, str]:
    """Split a text after the line of its last end marker."""
    marker = text.rfind(f"\n{markers.SUMMARY_END}")
    line_end = text.find("\n", marker + 1) if marker >= 0 else -1
    return (text, "") if line_end < 0 else (text[:line_end], text[line_end:])


def _with_block(block: str, text: str) -> str:
    summary, rest = _at_end_marker(text)
    return f"{summary}\n\n{block}{rest}"


def _without_block(text: str) -> str:
    summary, rest = _at_end_marker(text)
    _, end, following = rest.partition(f"\n{BLOCK_END}")
    return summary + following if end and rest.lstrip().startswith(BLOCK_OPENING) else text
