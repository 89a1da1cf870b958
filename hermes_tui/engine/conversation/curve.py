"""The size of a conversation's context, request by request."""

from bisect import bisect_right
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from ..tokens import rough_tokens
from .copies import is_undone
from .logs.events import LogEvent, Request
from .messages import rough_size
from .model import Conversation


@dataclass(frozen=True, slots=True)
class Curve:
    values: tuple[int, ...]
    marks: Mapping[str, int]
    """By compaction id, the first value after it."""
    reported: bool
    """Otherwise they are estimates of the messages alone."""


def curve_of(conversation: Conversation, events: Iterable[LogEvent]) -> Curve:
    """From the log if that covers every compaction, and else from the rows."""
    sizes = [(e.time, e.input_tokens) for e in events if isinstance(e, Request) and e.input_tokens and not e.background]
    compactions, times = conversation.compactions, [time for time, _ in sizes]
    marks = {compaction.id: bisect_right(times, compaction.time) for compaction in compactions}
    if sizes and all(marks.values()) and sum(mark == len(sizes) for mark in marks.values()) <= 1:
        return Curve(tuple(size for _, size in sizes), {n: min(at, len(sizes) - 1) for n, at in marks.items()}, True)
    return _estimated(conversation)


def _estimated(conversation: Conversation) -> Curve:
    starts = {compaction.after[0].row_id: compaction for compaction in conversation.compactions}
    made = {row.row_id for compaction in conversation.compactions for row in compaction.after}
    counted = {outcome.message.row_id for compaction in conversation.compactions for outcome in compaction.outcomes}
    values, marks, size = list[int](), dict[str, int](), 0
    for row in conversation.rows:
        if compaction := starts.get(row.row_id):
            size, marks[compaction.id] = rough_size(compaction.after), len(values)
            values.append(size)
        elif row.row_id not in made and (row.row_id in counted or not is_undone(row)):
            size += rough_tokens(row.sent_text)
            if row.role != "assistant":
                values.append(size)
    return Curve(tuple(values), marks, False)
