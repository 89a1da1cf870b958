"""Tells whether one row is a compaction's copy of another, and lines a run of copies up with its originals."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import islice, takewhile

from . import markers
from .messages import Message, ToolCall
from .model import Fate

_MOST_STARTS = 40
_LOOK_AHEAD = 8
"""Hermes drops the odd row from a tail that it keeps: a result without its call, or a failed turn."""


def is_undone(row: Message) -> bool:
    """Whether the row is neither active nor compacted.

    Newer stores flag the originals of carried rows the same way, so only a copy tells the two apart.
    """
    return not row.active and not row.compacted


def fate_if_copy(original: Message, row: Message) -> Fate | None:
    """What became of `original`, if `row` can be its copy."""
    if original.role != row.role or original.tool_call_id != row.tool_call_id:
        return None
    if original.tool_calls and row.tool_calls and row.tool_calls[0].id not in {c.id for c in original.tool_calls}:
        return None
    same_content = _has_same_content(original, row)
    if same_content and original.tool_calls == row.tool_calls:
        return Fate.KEPT
    if (row.uid and row.uid == original.uid) or _is_shortened(original, row, same_content):
        return Fate.TRIMMED
    return None


def _has_same_content(original: Message, row: Message) -> bool:
    if original.text == row.text and original.images == row.images:
        return True
    if row.role == "tool":
        # A result with an image is first saved as a description of it.
        return row.images > original.images
    if (was := markers.summary_in(original)) and was.carried and (now := markers.summary_in(row)):
        # The guard takes its block off a summary once there is a newer one.
        return replace(was, carried=()) == now
    text = _carried_text(row)
    if text is None or markers.pictures_in(original) != markers.pictures_in(row):
        return False
    return _words(text) == _words(original.text) if row.images else text.strip() == original.text.strip()


def _carried_text(row: Message) -> str | None:
    """The row's text without any summary. None for a summary that was merged into nothing."""
    summary = markers.summary_in(row)
    stands_alone = summary and summary.carrier is None and not summary.trailer and not row.tool_calls
    return None if stands_alone else markers.own_text(row)


def _is_shortened(original: Message, row: Message, same_content: bool) -> bool:
    if row.role == "tool":
        return len(row.text) < len(original.text) or markers.is_trimmed_result(row.text) or row.images < original.images
    lost_picture = markers.pictures_in(row) < markers.pictures_in(original)
    if not original.tool_calls and (row.tool_calls or not lost_picture):
        return False
    text = _carried_text(row)
    if not same_content and (text is None or _words(text) != _words(original.text)):
        return False
    if lost_picture:
        return markers.without_placeholders(row.text) != row.text
    calls = {call.id: call for call in original.tool_calls}
    return bool(row.tool_calls or row.text) and all(_is_same_call(calls.get(c.id), c) for c in row.tool_calls)


def _words(text: str) -> list[str]:
    return markers.without_placeholders(text).split()


def _is_same_call(original: ToolCall | None, call: ToolCall) -> bool:
    if original is None or original.name != call.name:
        return False
    if original.arguments == call.arguments or markers.has_cut_arguments(call.arguments):
        return True
    return original.parsed_arguments() == call.parsed_arguments()


@dataclass
class Alignment:
    """A pairing of originals with their copies, and how well they fit."""

    pairs: dict[int, tuple[int, Fate]] = field(default_factory=dict)
    """By position among the originals: the copy's position, and the fate."""
    proved: int = 0
    """Pairs that share a uid, a timestamp or a call id that no other row has."""
    missed: int = 0
    """Originals that were passed over, or left at the end."""
    undone: int = 0

    @property
    def score(self) -> tuple[int, int, int]:
        return self.proved, len(self.pairs) - 2 * self.missed, -self.undone

    @property
    def end(self) -> int:
        """How many of the copies it uses."""
        return max((position + 1 for position, _ in self.pairs.values()), default=0)


def align_tail(originals: Sequence[Message], copies: Sequence[Message], *, bounded: bool) -> Alignment:
    """Find the end of `originals` that `copies` repeats. Identical messages make several starts possible.

    If `bounded`, all of `copies` belongs to the compaction. Otherwise it runs on into the later conversation.
    """
    call_ids = Counter(row.tool_call_id for row in originals if row.tool_call_id)
    unique = {call_id for call_id, count in call_ids.items() if count == 1}
    best = Alignment(missed=len(originals))
    for first in range(min(len(copies), _LOOK_AHEAD if bounded else 1)):
        row, likeliest = copies[first], len(originals) - (len(copies) - first if bounded else 0)
        places = sorted(range(len(originals)), key=lambda start: abs(start - likeliest))
        starts = (start for start in places if fate_if_copy(originals[start], row) or _joined(originals, start, row))
        for start in sorted(islice(starts, _MOST_STARTS), reverse=True):
            found = _follow(originals, copies, start, first, unique, bounded)
            best = found if not best.pairs or found.score > best.score else best
        if best.pairs and not best.missed:
            break
    return best if best.proved or best.score[1] > 0 or (bounded and len(best.pairs) > 1) else Alignment()


def _follow(
    originals: Sequence[Message], copies: Sequence[Message], at: int, first: int, unique: set[str], bounded: bool
) -> Alignment:
    found = Alignment()
    for position in range(first, len(copies)):
        row = copies[position]
        if count := _joined(originals, at, row):
            found.pairs |= dict.fromkeys(range(at, at + count), (position, Fate.KEPT))
            at += count
            continue
        match = _next_match(originals, at, row, _LOOK_AHEAD)
        if match is None:
            if bounded and at < len(originals):
                continue
            break
        index, fate = match
        original = originals[index]
        found.pairs[index] = (position, fate)
        found.proved += is_proved(original, row) or row.tool_call_id in unique
        found.missed += sum(not is_undone(passed) for passed in originals[at:index])
        found.undone += is_undone(original)
        at = index + 1
    found.missed += sum(not is_undone(left) for left in originals[at:])
    return found


def _joined(originals: Sequence[Message], at: int, row: Message) -> int:
    """How many originals `row` holds. Hermes joins user messages that follow one another, but not in the store."""
    if row.role != "user" or "\n\n" not in row.text:
        return 0
    texts = [original.text for original in takewhile(lambda m: m.role == "user", originals[at : at + _LOOK_AHEAD])]
    return len(texts) if len(texts) > 1 and "\n\n".join(texts) == markers.own_text(row) else 0


def _next_match(originals: Sequence[Message], at: int, row: Message, reach: int) -> tuple[int, Fate] | None:
    """The position and fate of the next original that `row` copies.

    An undone row is taken only when it is surely the original, or when no other row in reach will do.
    """
    fallback = None
    for index in range(at, len(originals)):
        original = originals[index]
        if fate := fate_if_copy(original, row):
            if not is_undone(original) or is_proved(original, row):
                return index, fate
            fallback = fallback or (index, fate)
        if not is_undone(original):
            reach -= 1
            if fallback or not reach:
                break
    return fallback


def is_proved(original: Message, row: Message) -> bool:
    return bool(row.uid and row.uid == original.uid) or (row.time is not None and row.time == original.time)
