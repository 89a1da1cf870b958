"""Help and the command palette, both made from the bindings that are really in force."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from textual.binding import Binding
from textual.content import Content
from textual.dom import DOMNode
from textual.screen import Screen

from .text import Part, lines, styled

_GROUP_TITLES = {"app": "Everywhere", "move": "Moving", "list": "Moving", "dialog": "Moving", "": "Moving"}
_GROUP_ORDER = ["Moving", "Everywhere"]


@dataclass(frozen=True)
class Command:
    group: str
    keys: str
    binding: Binding
    node: DOMNode


def commands_of(screen: Screen[Any]) -> Iterator[Command]:
    """The screen's bindings that are ours, with the keys of one action together."""
    same_action: dict[tuple[DOMNode, str], list[Binding]] = {}
    for node, binding, enabled, _ in screen.active_bindings.values():
        if enabled and (binding.id or binding.show):
            same_action.setdefault((node, binding.action), []).append(binding)
    for (node, _), bindings in same_action.items():
        area = (bindings[0].id or "").partition(".")[0]
        keys = " ".join(screen.app.get_key_display(binding) for binding in bindings)
        yield Command(_GROUP_TITLES.get(area, area.capitalize()), keys, bindings[0], node)


def palette_of(screen: Screen[Any]) -> list[Command]:
    """The commands worth choosing from a list, with the pane's own first."""
    listed = (
        each for each in commands_of(screen) if each.group != "Moving" and each.binding.action != "command_palette"
    )
    return sorted(listed, key=lambda each: each.group == "Everywhere")


def help_text(screen: Screen[Any], about: str) -> Content:
    groups: dict[str, list[Command]] = {}
    for command in commands_of(screen):
        groups.setdefault(command.group, []).append(command)
    rows: list[Part] = [about, ""] if about else []
    for title in sorted(groups, key=lambda title: _GROUP_ORDER.index(title) if title in _GROUP_ORDER else -1):
        rows += [(title, "bold $primary"), *(_row(command, screen.size.width) for command in groups[title]), ""]
    rows.append(("~ marks an estimate. The names at the right are for [keys] in settings.toml.", "$muted"))
    return lines(*rows)


def _row(command: Command, width: int) -> Content:
    binding = command.binding
    described = binding.tooltip or binding.description
    row = styled((f" {command.keys:<9} ", "bold $accent"), described)
    name = f"  {binding.id}".rjust(min(width - 10, 96) - row.cell_length)
    return styled(row, (name, "$muted")) if binding.id and row.cell_length + len(name) <= width - 10 else row
