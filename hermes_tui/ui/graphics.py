"""Bars and charts. Filled, empty and marked cells differ in shape, so they read under NO_COLOR."""

from collections.abc import Callable, Mapping, Sequence
from itertools import groupby
from operator import itemgetter

from textual.content import Content

from ..engine.display import short_number
from .text import lines, styled

_EIGHTHS = " ▁▂▃▄▅▆▇█"
_AXIS_WIDTH = 6
_WIDEST_COLUMN = 12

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


def stacked_chart(
    stacks: Sequence[Sequence[tuple[float, str]]],
    labels: Sequence[str],
    figure: Callable[[float], str],
    width: int,
    height: int,
) -> Content:
    """Draw a column of (amount, style) parts for each label. A cell takes the style that fills most of it."""
    room, rows = width - _AXIS_WIDTH, height - 1
    top = max((sum(amount for amount, _ in stack) for stack in stacks), default=0)
    if top <= 0 or room < len(stacks) or rows < 1:
        return Content("")
    pitch = min((room + 1) // len(stacks), _WIDEST_COLUMN)
    gap = [(" ", "")] * (pitch > 1)
    columns = [_column([(amount * rows / top, style) for amount, style in stack], rows) for stack in stacks]
    drawn = []
    for row in reversed(range(rows)):
        label = figure(top) if row == rows - 1 else figure(top * (row + 1) / rows) if row == rows // 2 - 1 > 0 else ""
        cells = [cell for column in columns for cell in [column[row]] * (pitch - len(gap)) + gap]
        drawn.append(_join([(f"{label:>5}", "$muted"), ("┤" if label else "│", "$faint"), *cells[:room]]))
    every = -(-(max(map(len, labels)) + 4) // pitch)
    every = next((round_step for round_step in (1, 2, 3, 7, 14) if round_step >= every), every)
    marks = {index * pitch: labels[index] for index in range(0, len(labels), every)}
    return lines(*drawn, _axis(min(pitch * len(stacks), room), marks, "$muted"))


def _column(parts: Sequence[tuple[float, str]], rows: int) -> list[Cell]:
    """A column's cells from the bottom up. Amounts are in rows, and any at all shows."""
    shares, level = [dict[str, float]() for _ in range(rows)], 0.0
    for amount, style in parts:
        for row in range(int(level), min(int(level + amount) + 1, rows)):
            shares[row][style] = shares[row].get(style, 0) + min(level + amount, row + 1) - max(level, row)
        level += amount
    eighths = max(round(8 * level), level > 0)
    cells = [
        (_EIGHTHS[max(0, min(8, eighths - 8 * row))], max(own, key=own.__getitem__, default=""))
        for row, own in enumerate(shares)
    ]
    if cells[0][1] == "$faint" and (front := [part for part in parts if part[0] > 0 and part[1] != "$faint"]):
        cells[0] = cells[0][0], max(front)[1]
    return cells


def _axis(room: int, labels: Mapping[int, str], style: str = "bold $secondary") -> Content:
    cells: list[Cell] = [("─", "$faint")] * room
    free_from = 0
    for column, text in sorted(labels.items()):
        start = min(column, room - len(text))
        if start >= free_from:
            cells[start : start + len(text)] = [(letter, style) for letter in text]
            free_from = start + len(text) + 1
    return _join([("     ╰", "$faint"), *cells])


def _join(cells: Sequence[Cell]) -> Content:
    return styled(*(("".join(text for text, _ in run), style) for style, run in groupby(cells, itemgetter(1))))
