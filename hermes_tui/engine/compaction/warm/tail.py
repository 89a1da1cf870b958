"""Chooses the rows that stay as they are after a warm compaction."""

from collections.abc import Sequence
from dataclasses import dataclass

from ...conversation.markers import is_from_user, summary_in
from ...conversation.messages import Message
from .refusal import NotWarmError, RefusalReason


@dataclass(frozen=True, slots=True)
class Tail:
    start: int
    request: int | None = None
    """The user's latest message, where a long run of tool calls has left it before `start`. It stays too."""


def choose_tail(rows: Sequence[Message], tokens: Sequence[int], *, budget: int, least_rows: int, ceiling: int) -> Tail:
    """As many of the newest rows as fit in `budget`, or up to `ceiling` to reach `least_rows`.

    It starts at an assistant row, so that no result is parted from its call and the roles still alternate after a
    summary in the user's role. It holds no earlier summary, and at most half of the tokens, unless it has to.
    """
    first = next((index for index, row in enumerate(rows) if row.role != "system"), 0)
    first = max((index for index, row in enumerate(rows) if summary_in(row)), default=first)
    half, start, size = sum(tokens) // 2, None, 0
    for index in range(len(rows) - 1, first, -1):
        size += tokens[index]
        if rows[index].role != "assistant":
            continue
        if start is not None and size > min(half, ceiling if len(rows) - start < least_rows else budget):
            break
        start = index
    if start is None:
        raise NotWarmError(RefusalReason.NOTHING_TO_REPLACE)
    latest = max((index for index, row in enumerate(rows) if is_from_user(row)), default=start)
    tail = Tail(start, latest if latest < start else None)
    if all(row.role == "system" or summary_in(row) or index == tail.request for index, row in enumerate(rows[:start])):
        raise NotWarmError(RefusalReason.NOTHING_TO_REPLACE)
    return tail
