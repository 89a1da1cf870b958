"""Bars and charts. Filled, empty and marked cells differ in shape, so they read under NO_COLOR."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from operator import itemgetter

from textual.content import Content

from ..engine.display import short_number
from .text import lines, styled

_EIGHTHS = " ▁▂▃▄▅▆▇█"
_AXIS_WIDTH = 6

Cell = tuple[str, str]


def bar(width: int, total: float, parts: Sequence[tuple[float, str]], marker: float | None = None) -> Content:
    """Fill from the left with each (amount, style). The bar is clamped; a part above zero always shows."""
    cells: list[Cell] = []
    filled = 0.0
    for amount, style in parts:
        if amount > 0 and total > 0:
            filled += amount
            count = max(1, round(width * min(filled / total, 1)) - len(cells))
            cells += [("▆", style)] * count
    cells = (cells + [("▁", "$faint")] * width)[: max(width, 0)]
    if marker is not None and total > 0 and cells:
        cells[min(len(cells) - 1, max(0, int(width * marker / total)))] = ("┃", "bold $warning")
    return _join(cells)


def chart(
    values: Sequence[float],
    width: int,
    height: int,
    *,
    limit: float | None = None,
    marks: Mapping[int, str] | None = None,
    selected: int | None = None,
) -> Content:
    """Draw columns with a dashed line at `limit`, over an axis on which `marks` label some of the values by index."""
    room, rows = width - _AXIS_WIDTH, height - 1
    if not values or room < 1 or rows < 1:
        return Content("")
    count = min(room, len(values) * 3)
    groups = [range(c * len(values) // count, (c + 1) * len(values) // count) for c in range(count)]
    groups = [group or range(group.start, group.start + 1) for group in groups]
    peaks = [max(values[group.start : group.stop]) for group in groups]
    top = max(*peaks, limit or 0, 1)
    limit_row = None if limit is None else min(rows - 1, int(rows * limit / top))
    colours = [
        "$accent" if selected in group else "$warning" if limit and peak >= limit else "$primary"
        for group, peak in zip(groups, peaks, strict=True)
    ]
    drawn = []
    for row in reversed(range(rows)):
        sky = ("╌", "$warning 60%") if row == limit_row else (" ", "")
        levels = [min(8, round(8 * rows * peak / top) - 8 * row) for peak in peaks]
        cells = [(_EIGHTHS[n], colour) if n > 0 else sky for n, colour in zip(levels, colours, strict=True)]
        figure = limit if row == limit_row else top if row == rows - 1 else None
        label = "" if figure is None else short_number(figure)
        drawn.append(_join([(f"{label:>5}", "$muted"), ("│", "$faint"), *cells, *[sky] * (room - count)]))
    return lines(*drawn, _axis(room, {index * count // len(values): text for index, text in (marks or {}).items()}))


def _axis(room: int, labels: Mapping[int, str]) -> Content:
    cells: list[Cell] = [("─", "$faint")] * room
    free_from = 0
    for column, text in sorted(labels.items()):
        start = min(column, room - len(text))
        if start >= free_from:
            cells[start : start + len(text)] = [(letter, "bold $secondary") for letter in text]
            free_from = start + len(text) + 1
    return _join([("     ╰", "$faint"), *cells])


def _join(cells: Sequence[Cell]) -> Content:
    return styled(*(("".join(text for text, _ in run), style) for style, run in groupby(cells, itemgetter(1))))
