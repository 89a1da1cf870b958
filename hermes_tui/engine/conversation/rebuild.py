"""Rebuilds a conversation's compactions from its rows.

The store has no generation column. A compaction writes a new generation: copies of the first few messages (the
head), a summary, and copies of the last few (the tail). Lining those up with the rows before gives every fate.
Where the store says which row is whose copy, `uids.py` reads that instead.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from ..yielding import yield_to_ui
from . import markers
from .copies import Alignment, align_tail, fate_if_copy, is_proved, is_undone
from .messages import Message
from .model import Compaction, Conversation, Fate, MessageOutcome, compaction_from, unsaved_outcome
from .sessions import Session
from .timestamps import Stamp, read_stamps, without_second_saves, written_together
from .uids import UidReader

Sizes = Mapping[str, tuple[int, int]]
"""Message counts before and after a rotation, as logged, by the child's id."""

_MOST_ADDED_ROWS = 20


def rebuild(
    sessions: Sequence[Session],
    rows: Sequence[Message],
    sizes: Sizes | None = None,
    moments: Sequence[float] = (),
    settled: Sequence[Compaction] = (),
) -> Conversation:
    """Finds the compactions in `rows`, which holds each session's messages in turn, in id order.

    `sessions` is a rotation chain, oldest first. `moments` are times at which a compaction is known to have been
    under way. `settled` are the first compactions, as an earlier reading of the same rows found them.
    """
    stream = without_second_saves([row for row in rows if row.role != "system"])
    by_uid, reader = UidReader(stream, moments), _Reader(stream, read_stamps(stream))
    started = {session.id: session.started_at for session in sessions}
    compactions = list(settled)
    generation, at = 0, 1
    if settled:
        generation = [row.row_id for row in stream].index(settled[-1].after[0].row_id)
        at = generation + len(settled[-1].after)
    while at < len(stream):
        yield_to_ui()
        child = stream[at].session_id or ""
        if child != stream[at - 1].session_id:
            rotation = by_uid.read(generation, at, started.get(child))
            rotation = rotation or reader.rotation(generation, at, (sizes or {}).get(child))
            found: Compaction | None = replace(rotation, time=started.get(child) or rotation.time)
        else:
            found = by_uid.read(generation, at) or reader.in_place(generation, at)
        if found:
            compactions.append(replace(found, number=len(compactions) + 1))
            generation = at
        at += max(len(found.after), 1) if found else 1
    live = [row for row in stream if row.active and row.session_id == stream[-1].session_id]
    return Conversation(tuple(sessions), tuple(stream), tuple(compactions), tuple(live))


@dataclass(frozen=True)
class _Generation:
    """A reading of the rows from some point on as a compaction's output. Positions count from that point."""

    before: Sequence[Message]
    rows: Sequence[Message]
    head: dict[int, tuple[int, Fate]]
    tail: Alignment
    summary_at: int | None
    bounded: bool

    @property
    def pairs(self) -> dict[int, tuple[int, Fate]]:
        return self.head | self.tail.pairs


@dataclass(frozen=True)
class _Reader:
    """Finds compactions by lining up texts and timestamps, for rows without uids to go by."""

    stream: Sequence[Message]
    stamps: Sequence[Stamp]

    @cached_property
    def has_batches(self) -> bool:
        return any(stamp is not Stamp.ALONE for stamp in self.stamps)

    def rotation(self, generation: int, at: int, logged: tuple[int, int] | None) -> Compaction:
        found = self._read(generation, at, logged[1] if logged else None)
        compaction = _compaction(found)
        if logged:
            return replace(compaction, lost_rows=max(logged[0] - len(compaction.outcomes), 0))
        # Old releases save a turn only when it ends, so a rotation during one leaves it out of the parent.
        last = found.before[-1]
        between_turns = last.role == "assistant" and not last.tool_calls
        return replace(compaction, lost_rows=None) if between_turns and not found.bounded else compaction

    def in_place(self, generation: int, at: int) -> Compaction | None:
        if not self._may_start(generation, at):
            return None
        before = self.stream[generation:at]
        if any(row.active for row in before) or not any(row.compacted or row.uid for row in before):
            return None
        found = self._read(generation, at, None)
        return _compaction(found) if self._is_convincing(found, at) else None

    def _may_start(self, generation: int, at: int) -> bool:
        row, previous = self.stream[at], self.stream[at - 1]
        if previous.active:
            return False
        if row.active:
            return True
        if self.stamps[at] is Stamp.IN_BATCH:
            return False
        if self.stamps[at] is not Stamp.ALONE and self.stamps[at - 1] is not self.stamps[at]:
            return True
        may_be_copy = self.stamps[at] is Stamp.OLD or not self.has_batches
        return bool(markers.summary_in(row) or (may_be_copy and fate_if_copy(self.stream[generation], row)))

    def _is_convincing(self, found: _Generation, at: int) -> bool:
        """Tell a compaction from an undo, from repeated messages and from a message that quotes a summary."""
        pairs, stamp = found.pairs, self.stamps[at]
        proved = found.tail.proved or any(is_proved(found.before[i], found.rows[p]) for i, (p, _) in pairs.items())
        archived = found.rows[0].active and found.before[-1].compacted
        if found.summary_at is None:
            return archived or (len(pairs) > 1 and found.bounded and bool(proved or stamp is Stamp.OPENS_BATCH))
        if not found.bounded and any(s is not Stamp.ALONE for s in self.stamps[at : at + len(found.rows)]):
            return False
        if archived or proved or stamp is Stamp.OPENS_BATCH:
            return True
        if self.has_batches:
            return False
        # A store whose timestamps were rewritten, as by an import, leaves only the words to go by.
        texts = [row.text for row in found.before]
        return len(pairs) > 1 and any(texts.count(texts[index]) == 1 for index in pairs)

    def _read(self, generation: int, at: int, size: int | None) -> _Generation:
        before, session_id = self.stream[generation:at], self.stream[at].session_id
        together = size or written_together(self.stream, self.stamps, at)
        bounded = together > 1
        if bounded and not size and self._pass_holds_next_request(at, together, before):
            together += 1
        # Where timestamps say nothing, look only as far as a generation could reach.
        window = self.stream[at : at + (together if bounded else len(before) + _MOST_ADDED_ROWS)]
        rows = [row for row in window if row.session_id == session_id]
        head = _align_head(before, rows)
        summary_at = _find_summary(before, rows, head, anywhere=session_id != before[-1].session_id or bounded)
        tail_at = len(head) if summary_at is None else summary_at
        head = {index: pair for index, pair in head.items() if pair[0] < tail_at}
        if summary_at is not None and not _carries_a_message(before, rows[summary_at]):
            tail_at += 1
        rest = max(head, default=-1) + 1
        tail = align_tail(before[rest:], rows[tail_at:], bounded=bounded)
        tail.pairs = {rest + index: (tail_at + position, fate) for index, (position, fate) in tail.pairs.items()}
        end = max(tail.end, len(head), 1 if summary_at is None else summary_at + 1)
        if summary_at is None and end < len(rows) and self._pass_holds_next_request(at, end, before):
            end += 1
        while bounded and end < len(rows) and (size or self._was_added(at + end, before)):
            end += 1
        return _Generation(before, rows[:end], head, tail, summary_at, bounded)

    def _pass_holds_next_request(self, at: int, end: int, before: Sequence[Message]) -> bool:
        """Whether a pruning pass stored the user's next message with its copies.

        A pruning pass runs just before a request. If its copies end a turn, the next message came with them.
        """
        copies, following = self.stream[at : at + end], self.stream[at + end : at + end + 1]
        last = copies[-1]
        if last.role != "assistant" or last.tool_calls:
            return False
        if not any(row.role == "user" and row.session_id == last.session_id for row in following):
            return False
        return markers.holds_a_new_pass(before, copies)

    def _was_added(self, at: int, before: Sequence[Message]) -> bool:
        """Whether a row after the last copy is still this compaction's, and not the next one's first."""
        row = self.stream[at]
        if self.stamps[at] is Stamp.IN_BATCH:
            return True
        is_new = not markers.summary_in(row) and not any(is_proved(original, row) for original in before)
        return self.stamps[at] is Stamp.OLD and row.role == "user" and is_new


def _find_summary(
    before: Sequence[Message], rows: Sequence[Message], head: dict[int, tuple[int, Fate]], *, anywhere: bool
) -> int | None:
    """The first summary after the head, or else the last within it: two summaries can be word for word the same."""
    if len(head) > 1 and all(index in head or is_undone(row) for index, row in enumerate(before)):
        return None
    later = range(len(head), len(rows) if anywhere else min(len(head) + 1, len(rows)))
    places = [*later[:1], *reversed(range(len(head))), *later[1:]]
    found = [place for place in places if _is_new_summary(before, rows[place])]
    # The tail may open with a summary that the user pasted.
    if found[:2] == [len(head), len(head) - 1] and rows[found[0]].text in {row.text for row in before[found[0] :]}:
        return found[1]
    return next(iter(found), None)


def _is_new_summary(before: Sequence[Message], row: Message) -> bool:
    if markers.summary_in(row) is None:
        return False
    return not any(original.text == row.text and is_proved(original, row) for original in before)


def _align_head(before: Sequence[Message], rows: Sequence[Message]) -> dict[int, tuple[int, Fate]]:
    head: dict[int, tuple[int, Fate]] = {}
    for index, original in enumerate(before):
        if len(head) == len(rows):
            break
        row = rows[len(head)]
        fate = fate_if_copy(original, row) if original.text == row.text or not markers.summary_in(row) else None
        if fate and (not is_undone(original) or is_proved(original, row)):
            head[index] = (len(head), fate)
        elif not is_undone(original):
            break
    return head


def _carries_a_message(before: Sequence[Message], row: Message) -> bool:
    """Whether the summary was merged into the tail's first message."""
    summary = markers.summary_in(row)
    if summary is None or summary.carrier is not None or row.tool_calls:
        return True
    return bool(summary.trailer) and any(original.text.strip() == summary.trailer for original in before)


def _compaction(found: _Generation) -> Compaction:
    before, rows, pairs = found.before, found.rows, found.pairs
    used = {position for position, _ in pairs.values()}
    extra = [p for p in range(len(rows)) if p not in used and p != found.summary_at]
    if restored := _restored_request(found, extra):
        pairs[restored[0]] = (restored[1], Fate.KEPT)
        extra.remove(restored[1])
    shares = Counter(position for position, _ in pairs.values())
    outcomes = [
        MessageOutcome(row, pairs[index][1], rows[pairs[index][0]], merged=shares[pairs[index][0]] > 1)
        if index in pairs
        else MessageOutcome(row, Fate.SUMMARIZED)
        for index, row in enumerate(before)
        if index in pairs or not is_undone(row)
    ]
    summary_row = None if found.summary_at is None else rows[found.summary_at]
    if summary_row and found.summary_at not in used and _carries_a_message(before, summary_row):
        outcomes.append(unsaved_outcome(summary_row))
    newer = [rows[position] for position in extra if position > max(used | {found.summary_at or 0})]
    outcomes += [unsaved_outcome(row) for row in newer if not markers.is_synthetic(row)]
    return compaction_from(before, rows, outcomes, summary_row)


def _restored_request(found: _Generation, extra: Sequence[int]) -> tuple[int, int] | None:
    """The positions of a restored user message, before and after.

    When no message from the user would be left, Hermes puts the last one back, wherever it fits.
    """
    requests = [position for position, row in enumerate(found.rows) if markers.is_from_user(row)]
    asked = [index for index, row in enumerate(found.before) if markers.is_from_user(row) and not is_undone(row)]
    if len(requests) != 1 or requests[0] not in extra or not asked:
        return None
    return (asked[-1], requests[0]) if fate_if_copy(found.before[asked[-1]], found.rows[requests[0]]) else None
