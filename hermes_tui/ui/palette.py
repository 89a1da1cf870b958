"""The command palette: every action in force, to find by its words."""

from collections.abc import Sequence
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.widgets import Input

from .dialogs import Dialog
from .help import Command
from .keys import key
from .text import Part
from .widgets.row_list import Column, RowList

_COLUMNS = (Column(width=9), Column(), Column(width=10, right=True, needs=70))


class Palette(Dialog[Command]):
    """A line to type in, over the commands that have all of its words. It closes with the one to run."""

    BINDINGS: ClassVar[list[BindingType]] = [
        key("enter", "palette.run", "run", "Run the command", priority=True),
        key("down", "palette.down", "down", "Go to the next command", show=False),
        key("up", "palette.up", "up", "Go to the command before", show=False),
    ]

    def __init__(self, commands: Sequence[Command]) -> None:
        super().__init__("Commands")
        self._commands = commands
        self._list = RowList(_COLUMNS, _cells, empty="No command here has those words.")

    def compose_body(self) -> ComposeResult:
        self._list.can_focus = False
        yield from (Input(placeholder="Type to narrow", compact=True), self._list)

    def on_mount(self) -> None:
        self._list.show(self._commands)

    @on(Input.Changed)
    def narrow(self, event: Input.Changed) -> None:
        words = event.value.casefold().split()
        described = ((each, f"{each.group} {each.binding.tooltip}".casefold()) for each in self._commands)
        self._list.show([each for each, text in described if all(word in text for word in words)], 0)

    @on(RowList.Opened)
    def action_run(self) -> None:
        if self._list.selected:
            self.close(self._list.selected)

    def action_down(self) -> None:
        self._list.move_to(self._list.cursor + 1)

    def action_up(self) -> None:
        self._list.move_to(self._list.cursor - 1)


def _cells(command: Command) -> Sequence[Part]:
    return [(command.keys, "bold $accent"), command.binding.tooltip, (command.group, "$muted")]
