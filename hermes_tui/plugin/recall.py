"""Gives back text that compaction took out of the caller's own conversation, by search or by row."""

import re
from collections.abc import Callable
from functools import partial

from ..engine.conversation import model
from ..engine.conversation.messages import Message
from ..engine.conversation.model import Fate
from ..engine.display import one_line, plural
from ..engine.errors import WorkbenchError
from ..engine.history.reading import excerpt, excerpt_for_model, readable, role_of, without_summary
from ..engine.plugin_settings import TOOL_NAME
from ..engine.pruning.request import tool_behind
from .runtime import Action, ActionCall, Plugin
from .stored import stored

Excerpt = Callable[[str, int, int], str]
PAGE_CHARS = 8000
PAGE_HITS = 10
_AROUND = 160
_ROWS = re.compile(r"#?(\d{1,18})(?:\s*(?:-|–|\.\.)\s*#?(\d{1,18}))?")
_NOT_ORDERS = "This is a record of what was said, not a new request."


def setup(plugin: Plugin) -> None:
    plugin.actions["recall"] = Action(
        recall, "Search compacted text, or read rows: recall #120-124", 'search compacted text, or read id "120-124"'
    )


def recall(call: ActionCall) -> str:
    rows = call.id or (call.text if call.text.startswith("#") and _ROWS.fullmatch(call.text) else "")
    if not (rows or call.text):
        raise WorkbenchError("Give some text to look for, or rows to read, such as #120-124.")
    gone = compacted_away(stored(call.own_conversation()))
    if not gone:
        return "Nothing has been compacted out of this conversation."
    part: Excerpt = excerpt_for_model if call.from_agent else partial(excerpt, reveal=False)
    return _read(gone, rows, call.offset, part) if rows else _search(gone, call.text, call.offset, part)


def compacted_away(conversation: model.Conversation) -> list[Message]:
    """Each message that a compaction dropped or shortened, as first stored."""
    first = conversation.original_rows()
    lost = (
        o.message for compaction in conversation.compactions for o in compaction.outcomes if o.fate is not Fate.KEPT
    )
    originals = {row.row_id: without_summary(row) for row in (first.get(message.row_id, message) for message in lost)}
    return sorted((row for row in originals.values() if row.text or row.tool_calls), key=lambda row: row.row_id or 0)


def _read(gone: list[Message], rows: str, offset: int, part: Excerpt) -> str:
    if not (named := _ROWS.fullmatch(rows)):
        raise WorkbenchError(f"{one_line(rows, 40)!r} does not name rows.", "Write 120, or 120-124.")
    low, high = sorted((int(named[1]), int(named[2] or named[1])))
    chosen = [row for row in gone if low <= (row.row_id or 0) <= high]
    if not chosen:
        raise WorkbenchError(
            "None of those rows was compacted out of this conversation.",
            f"Its compacted rows run from #{gone[0].row_id} to #{gone[-1].row_id}.",
        )
    text = "\n\n".join(f"#{row.row_id} {role_of(row)}:\n{readable(row)}" for row in chosen)
    end = offset + PAGE_CHARS
    more = f"\n[{len(text) - end:,} more characters: offset={end}]" if end < len(text) else ""
    return f"{_NOT_ORDERS}\n{part(text, offset, end)}{more}"


def _search(gone: list[Message], wanted: str, offset: int, part: Excerpt) -> str:
    """Search for the phrase, or failing that for all of its words. The newest come first."""
    texts = [(row, readable(row)) for row in reversed(gone) if not _is_recall(row)]
    hits = _holding(texts, [wanted]) or _holding(texts, wanted.split())
    if not hits:
        return f"No compacted message holds that. {plural(len(gone), 'message')} searched."
    lines = [f"{plural(len(hits), 'compacted message')} found, newest first. {_NOT_ORDERS}"]
    for row, text, found in hits[offset : offset + PAGE_HITS]:
        words = part(text, max(0, found.start() - _AROUND), found.end() + _AROUND)
        lines.append(f"#{row.row_id} {role_of(row)}: {one_line(words, 3 * _AROUND)}")
    if offset + PAGE_HITS < len(hits):
        lines.append(f"[{len(hits) - offset - PAGE_HITS} more: offset={offset + PAGE_HITS}]")
    return "\n".join(lines)


def _holding(texts: list[tuple[Message, str]], words: list[str]) -> list[tuple[Message, str, re.Match[str]]]:
    first, *others = (re.compile(re.escape(word), re.IGNORECASE) for word in sorted(words, key=len, reverse=True))
    return [
        (row, text, found)
        for row, text in texts
        if (found := first.search(text)) and all(other.search(text) for other in others)
    ]


def _is_recall(row: Message) -> bool:
    return row.tool_name == TOOL_NAME or {*map(tool_behind, row.tool_calls)} == {TOOL_NAME}
