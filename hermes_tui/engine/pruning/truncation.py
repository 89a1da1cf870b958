"""Cuts what is still too long to its head and tail, and keeps what stands out in between."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import filterfalse

from .lines import OutputLines, with_marks
from .repetition import odd_rows
from .signals import signals_within

_END_SHARE = 0.25
_UNUSUAL_SHARE = 0.3
_AROUND_SIGNAL = 120
_FEW = 10
_WORD = re.compile(r"[A-Za-z][\w.-]{3,}")
_SEPARATORS = bytes.maketrans(b",|", b"  ")
_FEWEST_MEMBERS = 20
_SMALL = 1000
_DEEPEST = 6
_BETWEEN = re.compile(r"[\s,:]*")
_LINE_BREAK = re.compile(r"\n\s*")
_DECODER = json.JSONDecoder()


def beyond_limit(text: OutputLines, gone: set[int], limit: int, command: str = "") -> set[int]:
    """More lines to drop. Errors and warnings stay even if they pass the limit."""
    left = list(filterfalse(gone.__contains__, range(len(text.lines))))
    if len(left) + sum(map(len, map(text.lines.__getitem__, left))) <= limit:
        return set()
    end = int(limit * _END_SHARE)
    kept = {left[0], left[-1], *_within(text, left, end), *_within(text, reversed(left), end), *text.essential}
    middle = [number for number in left if number not in kept]
    notable = dict.fromkeys(n for n in _notable(text, left, command) if n not in kept) if middle else {}
    return set(middle).difference(_within(text, notable, int(limit * _UNUSUAL_SHARE)))


def _within(text: OutputLines, numbers: Iterable[int], room: int) -> Iterator[int]:
    for number in numbers:
        if (room := room - min(len(text.lines[number]), 500) - 1) < 0:
            return
        yield number


def _notable(text: OutputLines, numbers: list[int], command: str) -> Iterator[int]:
    """The lines worth keeping from the middle, the most telling first."""
    rows = b"\n".join(map(text.repetition.untimed.__getitem__, numbers)).translate(_SEPARATORS).split(b"\n")
    widths = list(map(len, map(bytes.split, rows)))
    seldom = {width for width, count in Counter(widths).items() if width and count <= 2}
    misfits = [number for number, width in zip(numbers, widths, strict=True) if width in seldom]
    yield from misfits if len(misfits) <= _FEW else ()
    yield from sorted(text.signals.trouble().intersection(numbers), key=text.repetition.frequency)[: 2 * _FEW]
    yield from map(numbers.__getitem__, sorted(odd_rows(rows)))
    for word in list(dict.fromkeys(_WORD.findall(command[:500])))[1 : _FEW // 2]:
        named = [number for number in numbers if word in text.lines[number]]
        yield from named if len(named) <= _FEW else ()
    yield from _first_of_each_place(numbers, rows)


def _first_of_each_place(numbers: list[int], rows: list[bytes]) -> list[int]:
    """In a list of paths or matches, the first line under each folder or file, as deep as few enough allow."""
    firsts: list[int] = []
    if b"/" in rows[len(rows) // 2].partition(b" ")[0]:
        parts = [row.partition(b":")[0].split(b"/") for row in reversed(rows)]
        shared = next((n for n, (a, b) in enumerate(zip(min(parts), max(parts), strict=False)) if a != b), 0)
        for depth in range(shared + 1, shared + 4):
            places = {tuple(part[:depth]): number for part, number in zip(parts, reversed(numbers), strict=True)}
            if len(places) > 6 * _FEW:
                break
            firsts += sorted(places.values())
    return firsts


def shorten_line(line: str, limit: int) -> str:
    """Cut a line that is too long to be read as one to its ends, and the stretch around each error and warning."""
    end = int(limit * _END_SHARE)
    spans = sorted((max(0, place - _AROUND_SIGNAL), place + _AROUND_SIGNAL) for place in signals_within(line))
    parts, position = [line[:end]], end
    for start, stop in [*spans, (len(line) - end, len(line))]:
        if start > position + _AROUND_SIGNAL:
            parts.append(f"[… {start - position} characters]")
            position = start
        parts.append(line[position:stop])
        position = max(position, stop)
    return "".join(parts)


def is_json(text: str) -> bool:
    try:
        return text.lstrip().startswith(("[", "{")) and json.loads(text) is not None
    except (ValueError, RecursionError):
        return False


def without_members(text: str, choose: Callable[[OutputLines], set[int]]) -> str:
    """JSON with fewer members in its long arrays and maps.

    `text` is valid JSON, and so is the result, on one line. `choose` names the members of a collection to drop. What
    stays is cut from the text, so no value is rewritten.
    """
    # A raw line break cannot be inside a JSON string.
    flat = _LINE_BREAK.sub("", text.strip().replace("\r", "").replace(",\n", ", \n"))
    return _fold(flat, choose, _DEEPEST)


def _fold(text: str, choose: Callable[[OutputLines], set[int]], depth: int) -> str:
    if len(text) < _SMALL or text[0] not in "[{" or not depth:
        return text
    is_map = text[0] == "{"
    members = [key + _fold(value, choose, depth - 1) for key, value in _members(text, is_map)]
    if len(members) >= _FEWEST_MEMBERS:
        items = OutputLines(members, separate=True)
        dropped = choose(items)
        members = with_marks(members, dropped, "item", '"', items.faults if dropped else ())
        if is_map:
            members = [
                f'"…{n}": {m}' if m.startswith('"[… ') and m.endswith(']"') else m for n, m in enumerate(members)
            ]
    return f"{text[0]}{', '.join(members)}{text[-1]}"


def _members(text: str, is_map: bool) -> list[tuple[str, str]]:
    """Each member's key with its colon, which is empty in an array, and its value."""
    members = []
    position = _skip(text, 1)
    while position < len(text) - 1:
        start = _skip(text, _DECODER.raw_decode(text, position)[1]) if is_map else position
        end = _DECODER.raw_decode(text, start)[1]
        members.append((text[position:start], text[start:end]))
        position = _skip(text, end)
    return members


def _skip(text: str, position: int) -> int:
    between = _BETWEEN.match(text, position)
    return between.end() if between else position
