"""Finds the lines that repeat others, and the rows that stand out among them.

A line's shape is what is left without its times, ids and numbers.
"""

import re
import string
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from operator import sub

OFTEN = 8

_TIME = re.compile(rb"[0-9][0-9](?:[0-9][0-9][-/][0-9][0-9][-/][0-9][0-9][T ][0-9][0-9])?:[0-9][0-9]:[0-9:.,]++")
_ID = re.compile(
    rb"(?<![0-9A-Za-z])(?:[0-9a-f]{8}-[0-9a-f-]{27}|(?=[0-9A-Za-z]{6})"
    rb"(?:[A-Za-z]*+[0-9]++[A-Za-z]++[0-9][0-9A-Za-z]*+|(?:[a-f]++[0-9]|[0-9]++[a-f])[0-9a-f]*+(?![g-zG-Z])))"
)
# Times and ids are slow to look for, so each search is skipped unless digits and letters fall as they would.
_KINDS = bytes.maketrans((string.digits + string.ascii_letters).encode(), b"0" * 10 + b"a" * 52)
_FILLER = (string.digits + "#=>").encode()
_ONLY_NUMBERS = bytes(byte if chr(byte) in "0123456789.\n" else 32 for byte in range(256))
_FEWEST_ROWS = 8
_MOST_COLUMNS = 40
_MOST_PER_COLUMN = 12
_FEW_VALUES = 5
_LONG = 30


class Repetition:
    """Groups lines by their shape."""

    def __init__(self, lines: Sequence[str]) -> None:
        text = "\n".join(lines).encode(errors="replace")
        kinds = text.translate(_KINDS)
        if b"0:00:0" in kinds:
            text = _TIME.sub(b"\0", text)
        self.untimed = text.split(b"\n")
        """Each line with a NUL for each time."""
        if kinds.count(b"0a0") + kinds.count(b"0aa0") >= OFTEN:
            text = _ID.sub(b"", text)
        self._masked = text
        self.shapes = text.translate(None, _FILLER + b" ").split(b"\n")
        self.groups: dict[bytes, list[int]] = defaultdict(list)
        for number, shape in enumerate(self.shapes):
            self.groups[shape].append(number)

    def frequency(self, number: int) -> int:
        """How many lines have this one's shape."""
        return len(self.groups[self.shapes[number]])

    def repeated(self) -> set[int]:
        """All but the first, the last and the outliers of each kind of line that comes often."""
        kinds = [group for group in self.groups.values() if len(group) >= OFTEN]
        repeated = set[int]().union(*(group[1:-1] for group in kinds))
        figures = self._masked.translate(_ONLY_NUMBERS).replace(b" .", b"  ").split(b"\n") if kinds else []
        for group in kinds:
            repeated.difference_update(map(group.__getitem__, odd_rows(list(map(figures.__getitem__, group)))))
        return repeated


def odd_rows(rows: Sequence[bytes]) -> set[int]:
    """The rows of a table that differ from the rest in one column.

    Cells are separated by spaces. A row is compared with the others that have as many.
    """
    odd: set[int] = set()
    for numbers, columns in _tables(rows):
        if len(numbers) >= _FEWEST_ROWS:
            for column in islice(columns, _MOST_COLUMNS):
                odd.update(map(numbers.__getitem__, _odd_cells(column)))
    return odd


def _tables(rows: Sequence[bytes]) -> Iterator[tuple[Sequence[int], Iterator[Sequence[bytes]]]]:
    # Usually every row has the same width, and one split serves for all. UTF-8 never holds the byte FF.
    cells, width = b" \xff ".join(rows).split(), len(rows[0].split())
    if len(cells) + 1 == len(rows) * (width + 1) and cells[width :: width + 1].count(b"\xff") == len(rows) - 1:
        yield range(len(rows)), (cells[column :: width + 1] for column in range(width))
        return
    split = list(map(bytes.split, rows))
    widths = list(map(len, split))
    for width, _ in Counter(widths).most_common(_FEW_VALUES):
        numbers = [number for number, its in enumerate(widths) if its == width]
        yield numbers, zip(*map(split.__getitem__, numbers), strict=True)


def _odd_cells(column: Sequence[bytes]) -> Iterable[int]:
    kinds = len(set(column))
    if kinds == 1:
        return ()
    if kinds <= len(column) // 4:
        counts, seldom = Counter(column), max(1, min(_FEW_VALUES, len(column) // 25))
        rare = {value for value, count in counts.items() if count <= seldom}
        few_common = kinds - len(rare) <= _FEW_VALUES
        if len(rare) <= min(_MOST_PER_COLUMN, len(column) // 8) and (few_common or not column[0][:1].isdigit()):
            # A column of kinds, such as a status: every rare one, and the first of each common one.
            return [*map(column.index, counts if few_common else ()), *_places(column, rare)]
    try:
        return list(_odd_numbers(list(map(float, column))))
    except ValueError:
        return ()


def _places(column: Sequence[bytes], values: set[bytes]) -> list[int]:
    return [place for place, value in enumerate(column) if value in values] if values else []


def _odd_numbers(values: list[float]) -> Iterator[int]:
    steps = list(map(sub, values[1:], values))
    usual = steps[len(steps) // 2]
    if (breaks := len(steps) - steps.count(usual)) <= min(_FEW_VALUES, len(steps) // 10):
        # A sequence: what stands out is a missing or repeated member.
        for place in (place for place, step in enumerate(steps if breaks else ()) if step != usual):
            yield from (place, place + 1)
        return
    order = sorted(range(len(values)), key=values.__getitem__)
    low, high = values[order[len(order) // 10]], values[order[-1 - len(order) // 10]]
    yield from (place for place in order[-_MOST_PER_COLUMN:] if values[place] > high + 1.5 * (high - low))
    yield from (place for place in order[:_MOST_PER_COLUMN] if values[place] < low - 1.5 * (high - low))
    if len(values) >= _LONG:
        yield from (order[0], order[-1])
