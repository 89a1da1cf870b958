"""Carries the user's own words across a compaction, in blocks after the summary's end marker."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

from ..engine.compaction.guard import carry_words
from ..engine.conversation import markers
from ..engine.conversation.carried import Quote, split_blocks
from ..engine.conversation.messages import Message, message_from_dict
from ..engine.words.speech import own_words
from ..ledger.audits import note_carried, once_carried
from . import host
from .attempt import POSITION, PendingCompaction
from .host import Row
from .keep import kept_texts
from .runtime import Plugin, safely
from .stored import is_stored, memory_in_prompt, stored


@dataclass
class _GuardState:
    """The user's messages and what was carried, held for an agent whose store is missing or unreadable."""

    messages: list[Message] = field(default_factory=list)
    carried: set[str] = field(default_factory=set)


def setup(plugin: Plugin) -> None:
    # Hermes finds its last summary's end only at the very end of the row.
    plugin.preparers.append(lambda _, rows: [_edited(row, _without_block) for row in rows])
    plugin.finishers.append(partial(_carry, plugin))


def _carry(plugin: Plugin, attempt: PendingCompaction, result: list[Row]) -> list[Row]:
    restored = [_restored(attempt, row) for row in result]
    summaries = [at for at, row in enumerate(restored) if markers.summary_in(message_from_dict(row))]
    if not (written := [at for at in summaries if _is_new(attempt, restored[at])]):
        return restored
    # After a restart Hermes keeps the last summary beside the new one. There is one record, after the new one.
    rows = [_edited(row, _without_block) for row in result]
    before, conversation = [message_from_dict(row) for row in attempt.messages], attempt.conversation
    memory = safely("the memory", memory_in_prompt, conversation)
    carried = carry_words(
        _user_messages(attempt, before),
        [message_from_dict(row) for row in rows],
        plugin.settings.guard_budget_tokens,
        memory.entries if memory else "",
        kept=safely("the kept words", kept_texts, conversation) or (),
        carried_before=_carried_before(plugin, attempt, before),
    )
    texts = [*(quote.text for quote in carried.record), *carried.standing]
    attempt.figures.update(rules_carried=len(texts), rules_left_out=carried.left_out)
    conversation.state(_GuardState).carried.update(texts)
    if texts:
        rows[written[0]] = _edited(rows[written[0]], partial(_with_block, carried.block))
        safely("the carried words", note_carried, plugin.ledger, texts)
    return rows


def _restored(attempt: PendingCompaction, row: Row) -> Row:
    """Give an earlier summary its own block back."""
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
    known = {own_words(message) for message in earlier}
    unsaved = [
        replace(m, time=m.time or attempt.time) for m in before if (words := own_words(m)) and words not in known
    ]
    state.messages = [] if past else [*earlier, *unsaved]
    return [*earlier, *unsaved]


def _carried_before(plugin: Plugin, attempt: PendingCompaction, before: list[Message]) -> list[Quote]:
    """What earlier blocks carried.

    A branch or a retry leaves the block as the only record. A model could forge one, so each text is checked.
    """
    listed = [quote for message in before if (summary := markers.summary_in(message)) for quote in summary.carried]
    texts, ours = [quote.text for quote in listed], attempt.conversation.state(_GuardState).carried
    if not ours.issuperset(texts):
        ours.update(safely("the carried words", once_carried, plugin.ledger, texts) or ())
    return [quote for quote in listed if quote.text in ours]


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
    quotes, following = split_blocks(rest.lstrip())
    return summary + following if quotes else text
