"""What timestamps say about how a row was written.

A compaction inserts its rows a microsecond apart, or with their originals' times. Rows that arrive in the course
of a conversation are saved one at a time, each clearly later than all before it.
"""

from collections.abc import Sequence
from enum import Enum, auto

from .markers import summary_in
from .messages import Message

_STEP_S = 2e-6
_SLACK_S = 20e-6


class Stamp(Enum):
    """How a row's timestamp relates to those before it."""

    ALONE = auto()
    OPENS_BATCH = auto()
    IN_BATCH = auto()
    OLD = auto()


def read_stamps(rows: Sequence[Message]) -> list[Stamp]:
    stamps: list[Stamp] = []
    latest, latest_at = float("-inf"), 0
    for index, row in enumerate(rows):
        if row.time is None:
            stamps.append(Stamp.ALONE)
        elif row.time < latest or (row.time == latest and _repeats(rows[latest_at], row)):
            stamps.append(Stamp.OLD)
        elif row.time == latest:
            stamps.append(Stamp.ALONE)
        else:
            close = row.time - latest <= _SLACK_S + _STEP_S * (index - latest_at)
            if close and stamps[latest_at] is Stamp.ALONE:
                stamps[latest_at] = Stamp.OPENS_BATCH
            stamps.append(Stamp.IN_BATCH if close else Stamp.ALONE)
            latest, latest_at = row.time, index
    return stamps


def without_second_saves(rows: Sequence[Message]) -> list[Message]:
    """The rows without those that were saved twice.

    Before it rotates a history that it has reloaded, Hermes saves that history again, with its old times.
    """
    kept: list[Message] = []
    seen: dict[tuple[object, ...], str | None] = {}
    repeating = False
    for row in rows:
        if row.active and row.time is not None and row.session_id != rows[-1].session_id:
            key = (row.session_id, row.time, row.role, row.tool_call_id)
            # Stores that carry uids do not save twice: there, a message that repeats really is in context again.
            again = key in seen and not (row.uid and seen[key] == row.uid)
            repeating = again and (repeating or row.time < (kept[-1].time or 0))
            seen[key] = row.uid
            if repeating:
                continue
        kept.append(row)
    return kept


def written_together(rows: Sequence[Message], stamps: Sequence[Stamp], start: int) -> int:
    """How many rows from `start` can be one compaction's. It has one moment of its own: a batch, or the summary."""
    end, has_moment = start, False
    while end < len(rows) and rows[end].session_id == rows[start].session_id:
        if stamps[end] is Stamp.ALONE:
            among_copies = end + 1 < len(rows) and stamps[end + 1] is Stamp.OLD
            if has_moment or not among_copies or not summary_in(rows[end]):
                break
        elif stamps[end] is Stamp.OPENS_BATCH and has_moment:
            break
        has_moment = has_moment or stamps[end] is not Stamp.OLD
        end += 1
    return end - start


def _repeats(earlier: Message, row: Message) -> bool:
    same_call = earlier.tool_call_id == row.tool_call_id and earlier.tool_calls == row.tool_calls
    return earlier.role == row.role and same_call and (bool(row.tool_call_id) or earlier.text == row.text)
