"""Reads a rewrite from message uids, which newer stores carry from each message to its copies.

Nothing has to be lined up: a generation begins where uids start to repeat. Rows from before an upgrade are given a
fresh uid each, copies included, so they never repeat here and are left to `copies.py`.
"""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from . import markers
from .copies import fate_if_copy, is_undone
from .messages import Message
from .model import Compaction, Fate, MessageOutcome, compaction_from, unsaved_outcome

_BATCH_S = 1e-4
_SLOWER_WITH_A_SUMMARY = 3
_MOST_UNSAVED_IN_A_ROW = 8


@dataclass(frozen=True)
class _Extent:
    """Where a rewrite's rows end, and which of them holds its summary."""

    end: int
    summary_row: Message | None
    moment: float | None
    """When it was written, if a row of its own says so."""


class UidReader:
    """Finds rewrites by the uids that repeat among a conversation's rows."""

    def __init__(self, stream: Sequence[Message], moments: Sequence[float]) -> None:
        """Indexes the rows by uid. `moments` are times at which some compaction is known to have been under way."""
        stream = self._stream = list(_with_one_uid_each(stream))
        self._moments = sorted(moments)
        self._previous_copy: list[int] = []
        """For each row, the position of the last one before it with the same uid, or -1."""
        latest: dict[str | None, int] = {}
        for at, row in enumerate(stream):
            self._previous_copy.append(latest.get(row.uid, -1) if row.uid else -1)
            latest[row.uid] = at

    def read(self, generation: int, at: int, rotated_at: float | None = None) -> Compaction | None:
        """The rewrite of the rows from `generation` whose output begins at `at`, if there is one."""
        stream, row = self._stream, self._stream[at]
        in_place = row.session_id == stream[at - 1].session_id
        opens = self._previous_copy[at] >= generation or (self._is_copy(at + 1, generation, at) and _is_summary(row))
        if not opens or (in_place and stream[at - 1].active):
            return None
        before = stream[generation:at]
        if not all(old.uid for old in before) or (in_place and any(old.active for old in before)):
            return None
        extent = self._extent(generation, at)
        if not self._is_a_rewrite(generation, at, extent):
            return None
        end, guessed = self._with_unsaved(extent, before, at, rotated_at)
        rows = stream[at:end]
        outcomes = _outcomes(before, rows, extent.summary_row)
        return compaction_from(before, rows, outcomes, extent.summary_row, inferred=guessed)

    def _is_copy(self, position: int, generation: int, at: int) -> bool:
        return position < len(self._previous_copy) and generation <= self._previous_copy[position] < at

    def _is_among_copies(self, position: int, generation: int, at: int) -> bool:
        """Whether a new row has more copies after it.

        Hermes never saves a reply that it rejects, nor its note asking for another, until it copies them.
        """
        for later in range(position + 1, position + 1 + _MOST_UNSAVED_IN_A_ROW):
            if self._is_copy(later, generation, at):
                *new, copy = (row.time or 0.0 for row in self._stream[position : later + 1])
                return len(new) == 1 or max(new) <= copy
        return False

    def _extent(self, generation: int, at: int) -> _Extent:
        """The run of copies, with the summary and whatever else Hermes put among them."""
        stream, end = self._stream, at
        uncopied = Counter(row.uid for row in stream[generation:at])
        texts = {(row.uid, row.text) for row in stream[generation:at]}
        dropped = Counter(row.uid for row in stream[generation:at] if not is_undone(row))
        summary_row = moment = None
        while end < len(stream) and (row := stream[end]).session_id == stream[at].session_id:
            if uncopied[row.uid] > 0:
                if (row.uid, row.text) not in texts and _is_summary(row):
                    if summary_row:
                        break
                    summary_row = row
                uncopied[row.uid] -= 1
                dropped[row.uid] -= 1
            elif self._previous_copy[end] >= at:
                if not markers.is_replayed(row):
                    break
            elif _is_summary(row):
                # With nothing left for it to stand for, it opens the next rewrite.
                if summary_row or not +dropped:
                    break
                summary_row, moment = row, row.time
            elif not self._is_among_copies(end, generation, at):
                break
            end += 1
        if stream[at].session_id != stream[at - 1].session_id:
            end += self._repeated_rows(at, end)
        return _Extent(end, summary_row, moment)

    def _repeated_rows(self, at: int, end: int) -> int:
        """How many rows from `end` repeat the last copies.

        When `/compress here` rotates, Hermes puts the turns that it held back into the context twice.
        """
        start = self._previous_copy[end] if end < len(self._previous_copy) else -1
        if start <= at:
            return 0
        again = self._stream[end : 2 * end - start]
        same = [(row.uid, row.text) for row in again] == [(row.uid, row.text) for row in self._stream[start:end]]
        return len(again) if same else 0

    def _is_a_rewrite(self, generation: int, at: int, extent: _Extent) -> bool:
        """Whether the copies come from a rewrite.

        An edit or an undo can also store a message again, after taking back only the end of the context.
        """
        if not is_undone(self._stream[at - 1]):
            return extent.end > at
        if extent.summary_row:
            return extent.end - at > 1
        copied = {self._previous_copy[place] for place in range(at, extent.end)}
        first = next((place for place in range(generation, at) if not is_undone(self._stream[place])), None)
        return first in copied

    def _with_unsaved(
        self, extent: _Extent, before: Sequence[Message], at: int, rotated_at: float | None
    ) -> tuple[int, bool]:
        """Where it ends, counting rows that were first stored with it, and whether that had to be guessed."""
        stream, end, moment = self._stream, extent.end, extent.moment or rotated_at
        while (
            end < len(stream)
            and self._previous_copy[end] < 0
            and (row := stream[end]).session_id == stream[at].session_id
        ):
            earlier = moment is not None and row.time is not None and row.time <= moment + _BATCH_S
            if _is_summary(row) or not (earlier or markers.is_added_by_compaction(row)):
                break
            end += 1
        last = stream[end - 1]
        between_turns = last.role == "assistant" and not last.tool_calls
        if moment or not between_turns or not self._is_new_request(end, last.session_id):
            return end, False
        if extent.summary_row is None:
            return end + markers.holds_a_new_pass(before, stream[at:end]), False
        holds, guessed = self._ran_within_turn(end, before)
        return end + holds, guessed

    def _is_new_request(self, at: int, session_id: str | None) -> bool:
        row = self._stream[at] if at < len(self._stream) else None
        return bool(row and row.session_id == session_id and self._previous_copy[at] < 0 and markers.is_from_user(row))

    def _ran_within_turn(self, request: int, before: Sequence[Message]) -> tuple[bool, bool]:
        """Whether the summary came after this request, and whether that is a guess.

        A summary that was merged into a copy has no time of its own.
        """
        asked = self._stream[request].time or 0.0
        following = self._stream[request + 1 : request + 2]
        answered = next((row.time for row in following if row.time and row.time > asked), None)
        if self._has_moment(asked, answered or (asked if following else float("inf"))):
            return True, False
        if self._has_moment(max(row.time or 0.0 for row in before), asked):
            return False, False
        # Without a record, a reply that also had to wait for a summary shows by how late it came.
        waits = sorted(b.time - a.time for a, b in pairwise(before) if b.role == "assistant" and a.time and b.time)
        return bool(answered and waits and answered - asked > _SLOWER_WITH_A_SUMMARY * waits[len(waits) // 2]), True

    def _has_moment(self, start: float, end: float) -> bool:
        return bisect_left(self._moments, start) < bisect_left(self._moments, end)


def _with_one_uid_each(stream: Sequence[Message]) -> Iterator[Message]:
    """The rows, with one uid for a request that was saved twice.

    When Hermes rotates just before a turn, it saves the new request in both sessions, under two uids.
    """
    last = parents_last = None
    for row in stream:
        if last and last.session_id != row.session_id:
            parents_last = last if last.role == "user" and last.uid and last.time else None
        is_again = parents_last and (row.time, row.role, row.text) == (parents_last.time, "user", parents_last.text)
        yield (last := replace(row, uid=parents_last.uid) if parents_last and is_again else row)


def _is_summary(row: Message) -> bool:
    return row.is_summary is not False and markers.summary_in(row) is not None


def _outcomes(before: Sequence[Message], rows: Sequence[Message], summary_row: Message | None) -> list[MessageOutcome]:
    copies = _pair(before, rows, is_prune=summary_row is None)
    joined = _joined(before, rows, copies)
    holders = {row.row_id for row in joined.values() if row is not summary_row}
    outcomes, undoing = [], False
    for index, old in enumerate(before):
        copy = copies.get(index) or joined.get(index)
        # An undo takes back a request and all that follows. Hermes can flag a row that it dropped the same way.
        undoing = copy is None and is_undone(old) and (undoing or old.role == "user")
        if undoing:
            continue
        if copy is None or (copy is summary_row and _is_bare_summary(old)):
            outcomes.append(MessageOutcome(old, Fate.SUMMARIZED))
        elif index in joined or copy.row_id in holders:
            outcomes.append(MessageOutcome(old, Fate.KEPT, copy, merged=True))
        else:
            outcomes.append(MessageOutcome(old, _fate(old, copy), copy))
    known = {old.uid for old in before}
    new = (row for row in rows if row.uid not in known and not markers.is_synthetic(row))
    return outcomes + [unsaved_outcome(row) for row in new if row is not summary_row or _holds_unsaved(row, known)]


def _pair(before: Sequence[Message], rows: Sequence[Message], *, is_prune: bool) -> dict[int, Message]:
    """Each original's copy, by position. Of a message that was in context twice, a summary takes the earlier."""
    places: defaultdict[str | None, list[int]] = defaultdict(list)
    for index, old in enumerate(before):
        places[old.uid].append(index)
    if is_prune:
        for same in places.values():
            same.sort(key=lambda index: not is_undone(before[index]))
    return {places[row.uid].pop(): row for row in reversed(rows) if places[row.uid]}


def _joined(before: Sequence[Message], rows: Sequence[Message], copies: Mapping[int, Message]) -> dict[int, Message]:
    """The originals that have no copy of their own, and whose words another row has just taken in."""
    texts = {(old.uid, old.text) for old in before}
    holders = {uid: row for row in rows if (row.uid, row.text) not in texts for uid in (row.uid, *row.absorbed)}
    return {
        index: holder
        for index, old in enumerate(before)
        if index not in copies and (holder := holders.get(old.uid)) and old.role != "tool"
        if (words := markers.own_text(old).strip()) and words in holder.text
    }


def _is_bare_summary(row: Message) -> bool:
    return _is_summary(row) and not row.tool_calls and not markers.own_text(row)


def _holds_unsaved(summary_row: Message, known: set[str | None]) -> bool:
    return not _is_bare_summary(summary_row) and not any(uid in known for uid in summary_row.absorbed)


def _fate(original: Message, copy: Message) -> Fate:
    """What became of a message that has a copy.

    Hermes may add to a request, such as the task list or a note that it is still in progress.
    """
    fate = fate_if_copy(original, copy) or Fate.TRIMMED
    if fate is Fate.TRIMMED and copy.role == "user" and not original.images and original.text:
        return Fate.KEPT if original.text.strip() in copy.text else fate
    return fate
