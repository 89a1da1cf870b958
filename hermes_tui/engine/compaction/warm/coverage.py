"""Finds how much of a conversation a request held, from the request alone.

Hermes converts, merges and decorates rows on their way out, and a gateway reloads them from the store. So both sides
are reduced to what survives all that: who said which words, and the ids of calls and results.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...conversation.markers import without_placeholders
from ...conversation.messages import Message, flatten_content
from .refusal import NotWarmError, RefusalReason
from .request import Body, Mode

_NOT_IN_ID = re.compile(r"[^A-Za-z0-9]")
_IDS = {
    "tool_use": ("call", "id"),
    "tool_result": ("result", "tool_use_id"),
    "function_call": ("call", "call_id"),
    "function_call_output": ("result", "call_id"),
}
_SPEAKERS = ("user", "assistant")


class _Mark(NamedTuple):
    kind: str
    text: str


def rows_covered(mode: Mode, request: Body, rows: Sequence[Message]) -> int:
    """The number of leading rows that the request held. It may have held more between them, but none after them."""
    sent = _joined([mark for item in request[mode.list_key] for mark in _sent_marks(item)])
    place, covered = (0, 0), 0
    for count, row in enumerate(rows, 1):
        marks = list(_row_marks(row))
        if (reached := _find_all(sent, marks, place)) is None:
            break
        if marks:
            place, covered = reached, count
    if not covered or place[0] != len(sent) - 1:
        raise NotWarmError(RefusalReason.HISTORY_CHANGED)
    return covered


def _find_all(sent: Sequence[_Mark], marks: Sequence[_Mark], place: tuple[int, int]) -> tuple[int, int] | None:
    """A place is the index of a sent mark, and how much of its text has been accounted for."""
    index, offset = place
    for kind, text in marks:
        while index < len(sent) and (sent[index].kind != kind or (at := sent[index].text.find(text, offset)) < 0):
            index, offset = index + 1, 0
        if index == len(sent):
            return None
        offset = at + len(text)
    return index, offset


def _row_marks(row: Message) -> Iterator[_Mark]:
    said = _words(row.role, without_placeholders(row.api_text or row.text))
    if row.role == "user" or (row.role == "assistant" and said.text):
        yield said
    if row.role == "tool":
        yield _id("result", row.tool_call_id)
    yield from (_id("call", call.id) for call in row.tool_calls)


def _sent_marks(item: Body) -> Iterator[_Mark]:
    role, content = item.get("role"), item.get("content")
    if known := _IDS.get(item.get("type", "")):
        yield _id(known[0], item.get(known[1]))
    elif role == "tool":
        yield _id("result", item.get("tool_call_id"))
    elif role in _SPEAKERS:
        parts = content if isinstance(content, list) else [content or ""]
        blocks = [part for part in parts if isinstance(part, dict) and part.get("type") in _IDS]
        words = [_words(role, without_placeholders(flatten_content(parts)[0]))] if len(blocks) < len(parts) else []
        ids = [mark for block in blocks for mark in _sent_marks(block)]
        yield from [*ids, *words] if role == "user" else [*words, *ids]
        yield from (_id("call", call.get("id")) for call in item.get("tool_calls") or ())


def _joined(marks: Sequence[_Mark]) -> list[_Mark]:
    """One row can be sent as several items."""
    joined: list[_Mark] = []
    for mark in marks:
        continues = joined and joined[-1].kind == mark.kind and mark.kind in _SPEAKERS
        joined.append(_Mark(mark.kind, joined.pop().text + mark.text) if continues else mark)
    return joined


def _words(role: str, text: str) -> _Mark:
    return _Mark(role, "".join(text.split()))


def _id(kind: str, value: object) -> _Mark:
    """Providers differ in the characters they allow, and Hermes may keep a second id after a bar."""
    return _Mark(kind, f"<{_NOT_IN_ID.sub('', str(value).partition('|')[0])}>")
