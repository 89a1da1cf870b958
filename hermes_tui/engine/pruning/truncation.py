"""Cuts what is still too long to its head and tail, and keeps what stands out in between."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain

from .lines import Lines
from .outliers import odd_rows
from .signals import signals_within

_END_SHARE = 0.25
_UNUSUAL_SHARE = 0.3
_AROUND_SIGNAL = 120
_FEW = 10
_WORD = re.compile(r"[A-Za-z][\w.-]{3,}")
_SEPARATORS = bytes.maketrans(b",|", b"  ")


def beyond_limit(text: Lines, gone: set[int], limit: int, command: str = "") -> set[int]:
    """More lines to drop. Errors and warnings stay even if they pass the limit."""
    left = [number for number in range(len(text.lines)) if number not in gone]
    if len(left) + sum(map(len, map(text.lines.__getitem__, left))) <= limit:
        return set()
    end = int(limit * _END_SHARE)
    kept = {left[0], left[-1], *_within(text, left, end), *_within(text, reversed(left), end), *text.essential}
    middle = [number for number in left if number not in kept]
    notable = dict.fromkeys(number for number in _notable(text, left, command) if number not in kept)
    return set(middle).difference(_within(text, notable, int(limit * _UNUSUAL_SHARE)))


def _within(text: Lines, numbers: Iterable[int], room: int) -> Iterator[int]:
    for number in numbers:
        if (room := room - min(len(text.lines[number]), 500) - 1) < 0:
            return
        yield number


def _notable(text: Lines, numbers: list[int], command: str) -> Iterator[int]:
    """Most telling first."""
    rows = [text.repetition.untimed[number].translate(_SEPARATORS).split() for number in numbers]
    widths = Counter(map(len, rows))
    misfits = [n for n, row in zip(numbers, rows, strict=True) if row and widths[len(row)] <= 2]
    named: list[int] = []
    for word in list(dict.fromkeys(_WORD.findall(command[:500])))[1 : _FEW // 2]:
        hits = [number for number in numbers if word in text.lines[number]]
        named += hits if len(hits) <= _FEW else []
    return chain(
        misfits if len(misfits) <= _FEW else (),
        sorted(
            text.signals.trouble().intersection(numbers),
            key=lambda n: len(text.repetition.groups[text.repetition.shapes[n]]),
        )[: 2 * _FEW],
        map(numbers.__getitem__, sorted(odd_rows(rows))),
        named,
        _first_of_each_place(numbers, rows),
    )


def _first_of_each_place(numbers: list[int], rows: list[list[bytes]]) -> list[int]:
    """In a list of paths or matches, the first line under each folder or file, as deep as few enough allow."""
    paths = [row[0].partition(b":")[0] if row else b"" for row in rows]
    firsts: list[int] = []
    if sum(b"/" in path for path in paths) * 2 > len(paths):
        parts = [path.split(b"/") for path in reversed(paths)]
        shared = next((n for n, (a, b) in enumerate(zip(min(parts), max(parts), strict=False)) if a != b), 0)
        for depth in range(shared + 1, shared + 4):
            places = {tuple(part[:depth]): number for part, number in zip(parts, reversed(numbers), strict=True)}
            if len(places) > 6 * _FEW:
                break
            firsts += sorted(places.values())
    return firsts


def shorten_line(line: str, limit: int) -> str:
    """A line too long to be read as one: its ends, and the stretch around each error and warning."""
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
