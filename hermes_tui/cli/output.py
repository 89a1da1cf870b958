"""Everything that the commands print goes through here, so stored text can never drive the terminal."""

import dataclasses
import json
import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import PurePath

import click

from ..engine.display import visible


def print_json(value: object, *, one_line: bool = False) -> None:
    """Dataclasses print as objects. Escaping all but ASCII makes it safe on any terminal and in any locale."""
    click.echo(json.dumps(value, indent=None if one_line else 2, default=_plain))


def _plain(value: object) -> object:
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, set | frozenset):
        return sorted(value)
    if isinstance(value, PurePath):
        return str(value)
    raise TypeError(f"{type(value).__name__} has no JSON form")


def line(text: str = "", *, color: str | None = None, bold: bool = False, dim: bool = False) -> None:
    shown = visible(text)
    if not os.environ.get("NO_COLOR") and (color or bold or dim):
        shown = click.style(shown, fg=color, bold=bold or None, dim=dim or None)
    click.echo(shown)


def heading(text: str) -> None:
    line(text, bold=True)


def warning(text: str) -> None:
    line(f"! {text}", color="yellow")


def diff(text: str) -> None:
    for row in text.splitlines():
        line(row, color={"+": "green", "-": "red"}.get(row[:1]))


def labelled(rows: Iterable[tuple[str, str | None]]) -> None:
    """A row without a value is left out."""
    for label, value in rows:
        if value:
            line(f"  {label:<15}{value}")


def notice(text: str) -> None:
    """Progress, warnings and errors go to stderr, to keep stdout clean for pipes."""
    click.echo(visible(text), err=True)


def table(headers: Sequence[str], rows: Iterable[Sequence[object]], right: Collection[str] = ()) -> None:
    """Columns named in `right` are aligned to the right."""
    from rich.cells import cell_len

    cells = [list(headers), *([visible(str(cell)).replace("\n", " ") for cell in row] for row in rows)]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    for number, row in enumerate(cells):
        padded = []
        for header, cell, width in zip(headers, row, widths, strict=True):
            gap = " " * (width - cell_len(cell))
            padded.append(gap + cell if header in right else cell + gap)
        line("  ".join(padded).rstrip(), dim=number == 0)
