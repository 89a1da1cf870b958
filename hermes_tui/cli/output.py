"""Prints for the commands. Everything goes through here, so stored text can never drive the terminal."""

import dataclasses
import json
import os
import shutil
import sys
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import PurePath

import click

from ..engine.display import hanging_indent, visible
from ..engine.values import NOT_IN_JSON

_NARROWEST, _NARROWEST_COLUMN = 40, 16
_LONGEST_WRAPPED = 5000


def print_json(value: object, *, one_line: bool = False) -> None:
    """Print JSON, with dataclasses as objects.

    Escaping all but ASCII makes it safe on any terminal and in any locale.
    """
    click.echo(json.dumps(value, indent=None if one_line else 2, default=_plain))


def _plain(value: object) -> object:
    if dataclasses.is_dataclass(value):
        printed = (field for field in dataclasses.fields(value) if field.metadata != NOT_IN_JSON)
        return {field.name: getattr(value, field.name) for field in printed}
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, set | frozenset):
        return sorted(value)
    if isinstance(value, PurePath):
        return str(value)
    raise TypeError(f"{type(value).__name__} has no JSON form")


def line(text: str = "", *, color: str | None = None, bold: bool = False, dim: bool = False) -> None:
    """Print a line of prose. On a terminal it wraps between words. In a pipe it stays one line, for grep."""
    width = _terminal_width()
    if width:
        text = "\n".join(_wrapped(row, width) for row in visible(text).split("\n"))
    verbatim(text, color=color, bold=bold, dim=dim)


def verbatim(text: str, *, color: str | None = None, bold: bool = False, dim: bool = False) -> None:
    """Print without wrapping, for what may be copied from the terminal: a document, a command or an address."""
    shown = visible(text)
    if not os.environ.get("NO_COLOR") and (color or bold or dim):
        shown = click.style(shown, fg=color, bold=bold or None, dim=dim or None)
    click.echo(shown)


def _terminal_width() -> int | None:
    return max(_NARROWEST, shutil.get_terminal_size().columns) if sys.stdout.isatty() else None


def _wrapped(row: str, width: int) -> str:
    if not width < len(row) <= _LONGEST_WRAPPED:
        return row
    import textwrap

    indent = hanging_indent(row, width)
    return textwrap.fill(row, width, subsequent_indent=" " * indent, break_long_words=False, break_on_hyphens=False)


def heading(text: str) -> None:
    line(text, bold=True)


def warning(text: str) -> None:
    line(f"! {text}", color="yellow")


def diff(text: str) -> None:
    for row in text.splitlines():
        verbatim(row, color={"+": "green", "-": "red"}.get(row[:1]))


def labelled(rows: Iterable[tuple[str, str | None]]) -> None:
    """Print labels and their values in two columns. A row without a value is left out."""
    for label, value in rows:
        if value:
            verbatim(f"  {label:<15}{value}")


def notice(text: str) -> None:
    """Print progress, a warning or an error on stderr, to keep stdout clean for pipes."""
    click.echo(visible(text), err=True)


def problem(what: object) -> None:
    notice(f"hermes-tui: {what}")


def table(
    headers: Sequence[str], rows: Iterable[Sequence[object]], right: Collection[str] = (), spare: Sequence[str] = ()
) -> None:
    """Print a table.

    Columns named in `right` are aligned to the right. Those in `spare` go, in turn, if a terminal is too narrow.
    """
    from rich.cells import cell_len, set_cell_size

    cells = [list(headers), *([visible(str(cell)).replace("\n", " ") for cell in row] for row in rows)]
    widths = {n: max(map(cell_len, column)) for n, column in enumerate(zip(*cells, strict=True))}
    if room := _terminal_width():
        _narrow(widths, room, [headers.index(name) for name in spare], [n for n in widths if headers[n] != "id"])
    for number, row in enumerate(cells):
        padded = []
        for n, width in widths.items():
            cell = row[n] if cell_len(row[n]) <= width else set_cell_size(row[n], width - 1) + "…"
            gap = " " * (width - cell_len(cell))
            padded.append(gap + cell if headers[n] in right else cell + gap)
        verbatim("  ".join(padded).rstrip(), dim=number == 0)


def _narrow(widths: dict[int, int], room: int, spare: Sequence[int], cuttable: Sequence[int]) -> None:
    def excess() -> int:
        return sum(widths.values()) + 2 * (len(widths) - 1) - room

    for column in spare:
        if excess() > 0:
            del widths[column]
    widest = max((column for column in cuttable if column in widths), key=widths.__getitem__)
    if excess() > 0 and widths[widest] > _NARROWEST_COLUMN:
        widths[widest] = max(_NARROWEST_COLUMN, widths[widest] - excess())
