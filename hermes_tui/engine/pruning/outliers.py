"""The rows of a table that differ from the rest in one column."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from operator import sub

_FEWEST_ROWS = 8
_MOST_COLUMNS = 40
_MOST_PER_COLUMN = 12
_FEW_VALUES = 5
_LONG = 30

Cell = str | bytes


def odd_rows(rows: Sequence[Sequence[Cell]]) -> set[int]:
    """Rows are compared with the others that have as many cells."""
    widths = list(map(len, rows))
    odd: set[int] = set()
    for width, count in Counter(widths).most_common(_FEW_VALUES):
        if count >= _FEWEST_ROWS:
            numbers = [number for number, its in enumerate(widths) if its == width]
            for column in islice(zip(*map(rows.__getitem__, numbers), strict=True), _MOST_COLUMNS):
                odd.update(map(numbers.__getitem__, _odd_cells(column)))
    return odd


def _odd_cells(column: Sequence[Cell]) -> Iterable[int]:
    counts = Counter(column)
    if len(counts) == 1:
        return ()
    rare = [value for value, count in counts.items() if count <= max(1, min(_FEW_VALUES, len(column) // 25))]
    if len(rare) <= min(_MOST_PER_COLUMN, len(column) // 8) and len(counts) <= len(column) // 4:
        # A column of kinds, such as a status: every rare one, and the first of each common one.
        firsts = [column.index(value) for value in counts] if len(counts) - len(rare) <= _FEW_VALUES else []
        if firsts or not column[0][:1].isdigit():
            return [*firsts, *_places(column, set(rare))]
    try:
        return list(_odd_numbers(list(map(float, column))))
    except ValueError:
        return ()


def _places(column: Sequence[Cell], values: set[Cell]) -> list[int]:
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
