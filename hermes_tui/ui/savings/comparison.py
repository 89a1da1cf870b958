"""One saving in full, as before and after."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Container
from textual.content import Content

from ...engine.errors import WorkbenchError
from ...engine.savings.comparison import Comparison
from ...engine.savings.model import Entry
from ...workbench.context import Workbench
from ...workbench.savings.compare import compare
from ..dialogs import Dialog
from ..keys import key
from ..text import styled
from ..widgets.text_view import TextView
from . import view

Shown = tuple[Comparison, str | Content, str | Content]


def prepare(workbench: Workbench, entry: Entry, reveal: bool) -> Shown:
    found = compare(workbench, entry.id, reveal=reveal)
    return found, view.side_text(found.before, "$error 80%"), view.side_text(found.after, "$accent")


class ComparisonDialog(Dialog[None]):
    LARGE = True
    BINDINGS: ClassVar[list[BindingType]] = [
        key("tab", "savings.side", "other side", "Move between before and after"),
        key("y", "savings.copy", "copy", "Copy this side"),
        key("v", "savings.reveal", "reveal", "Show or mask secrets"),
    ]

    def __init__(self, workbench: Workbench, entry: Entry) -> None:
        super().__init__(f"{entry.tool} {entry.subject}")
        self._workbench, self._entry, self._revealed = workbench, entry, False
        self._before = TextView("Reading…", title="Before", classes="box")
        self._after = TextView(title="After", classes="box")
        self.frame.border_subtitle = styled(", ".join(entry.strategies).replace("_", " "))

    def compose_body(self) -> ComposeResult:
        yield Container(self._before, self._after, id="sides")

    def on_mount(self) -> None:
        self._load(self.shell.revealed)

    def _load(self, reveal: bool) -> None:
        self._revealed = reveal
        self.background.load("compare", lambda: prepare(self._workbench, self._entry, reveal), self._show, self._fail)

    def _show(self, shown: Shown) -> None:
        found, before, after = shown
        self._before.border_title = styled(view.side_title("Before", found.before))
        self._after.border_title = styled(view.side_title("After", found.after))
        self._before.show(before)
        self._after.show(after)

    def _fail(self, error: WorkbenchError) -> None:
        self._before.show(styled((str(error), "$warning")))

    def action_side(self) -> None:
        self.focus_next()

    def action_copy(self) -> None:
        side, name = (self._after, "After") if self._after.has_focus else (self._before, "Before")
        self.shell.copy(side.plain, name)

    def action_reveal(self) -> None:
        self._load(not self._revealed)
