"""The line in which `/` takes the text that narrows a list."""

from collections.abc import Callable
from typing import Any, ClassVar, cast

from textual import on
from textual.binding import BindingType
from textual.widgets import Input

from ..keys import key
from ..shell import Shell
from .row_list import RowList


class ListFilter(Input):
    """Hidden until it is opened. If the list has no hit, `enter` searches every message instead."""

    BINDINGS: ClassVar[list[BindingType]] = [
        key("enter,down", "filter.done", "to the list", "Go to the list", priority=True),
        key("tab", "filter.search", "search every message", "Look for the text in every message", priority=True),
        key("escape", "filter.clear", "clear", "List everything again"),
    ]
    NO_HIT = "Nothing here has that. Enter searches every message."

    def __init__(self, rows: RowList[Any], changed: Callable[[], object], *, opens_only_hit: bool = False) -> None:
        super().__init__(placeholder="Filter", compact=True, select_on_focus=False)
        self._rows, self._changed, self._opens_only_hit = rows, changed, opens_only_hit
        self.display = False

    def open(self) -> None:
        self.display = True
        self.screen.set_focus(self)

    def passes(self, *texts: str) -> bool:
        """Whether every word of the filter is in one of the texts. Any thread may ask."""
        whole = " ".join(texts).casefold()
        return all(word in whole for word in self.value.casefold().split())

    @on(Input.Changed)
    def narrow(self, event: Input.Changed) -> None:
        event.stop()
        self._changed()

    def action_done(self) -> None:
        if self._rows.rows or not self.value.strip():
            self.screen.set_focus(self._rows)
            self.display = bool(self.value)
            if self._opens_only_hit and self.value.strip() and len(self._rows.rows) == 1:
                self._rows.action_open()
        else:
            self.action_search()

    def action_search(self) -> None:
        text = self.value
        self.action_clear()
        cast(Shell, self.app).search(text)

    def action_clear(self) -> None:
        self.screen.set_focus(self._rows)
        self.value, self.display = "", False
