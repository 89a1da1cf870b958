"""Whether a later result says all that an earlier one did. A failure is never like a success."""

import re
from collections import Counter
from collections.abc import Hashable

from ..signals import Signals
from ..wrapping import NOTE_KEY
from .results import Result

_TIMES = re.compile(
    r"\b\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:[.,]\d{1,9})?)?(?:Z|[+-]\d\d:?\d\d)?|\b\d\d?:\d\d:\d\d(?:[.,]\d{1,9})?\b"
    r"|(?:\b(?:in|took|after) |\()\d{1,9}(?:\.\d{1,9})? ?(?:[mµn]?s|sec(?:ond)?s?)\b|\b\d{1,9}\.\d{1,9}m?s\b"
)
_IDS = re.compile(
    r"\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|\b0x[0-9a-f]{8,16}\b|\b(?=\d{0,63}[a-f])[0-9a-f]{12,64}\b"
    r"|/tmp/(?:tmp[\w.-]{1,40}|pytest-of-[\w.-]{1,40}/pytest-\d{1,9})|\bpid[ =:]{1,2}\d{1,9}",
    re.IGNORECASE,
)
_VOLATILE_FIELDS = frozenset({NOTE_KEY, "duration_seconds", "_warning"})
_MOST_DIFFERENT_LINES = 12
_MOST_DIFFERENT_SHARE = 0.1


def exactly(result: Result) -> Hashable:
    """Two files with the same content are still two files."""
    return result.tool, result.path, result.message.text.removesuffix(result.wrapped.trailer)


def but_for_times(result: Result) -> Hashable:
    return result.tool, result.path, _outcome(result), _TIMES.sub("", result.wrapped.text)


def own_lines(earlier: Result, later: Result) -> list[str] | None:
    """For two runs of one call: the earlier one's lines that the later lacks. None if they are not much alike."""
    if _outcome(earlier) != _outcome(later):
        return None
    lines, mine, theirs = earlier.wrapped.text.split("\n"), _steady_lines(earlier), _steady_lines(later)
    unmatched, own = Counter(theirs), []
    for line, steady in zip(lines, mine, strict=True):
        unmatched[steady] -= 1
        if unmatched[steady] < 0:
            own.append(line)
    added = list(unmatched.elements())
    if max(len(own), len(added)) > min(_MOST_DIFFERENT_LINES, _MOST_DIFFERENT_SHARE * len(lines)):
        return None
    # A pipe hides an exit code, so the lines have to agree about failure too.
    if Signals([*own, *added]).errors:
        return None
    # Hermes fences text from the web as untrusted, and a quoted line would leave the fence.
    return None if own and earlier.wrapped.fields is None else own


def _outcome(result: Result) -> Hashable:
    others = result.fields.items() if result.wrapped.key else ()
    told = [(key, value) for key, value in others if key != result.wrapped.key and key not in _VOLATILE_FIELDS]
    return result.failed, repr(told)


def _steady_lines(result: Result) -> list[str]:
    return _IDS.sub("", _TIMES.sub("", result.wrapped.text)).split("\n")
