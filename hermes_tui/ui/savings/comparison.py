"""One saving in full, as before and after."""

from functools import partial
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Container
from textual.content import Content

from ...engine.errors import WorkbenchError
from ...engine.savings.comparison import BeforeAndAfter
from ...engine.savings.model import SavingsEntry
from ...engine.secrets.masking import Words
from ...workbench.context import Workbench
from ...workbench.savings.compare import compare
from ..dialogs import RevealingDialog
from ..keys import key
from ..text import styled
from ..widgets.text_view import TextView
from . import view

Shown = tuple[BeforeAndAfter, str | Content, str | Content]


def prepare(workbench: Workbench, entry: SavingsEntry, reveal: bool) -> Shown:
    found = compare(workbench, entry.id, reveal=reveal)
    return found, view.side_text(found.before, "$muted"), view.side_text(found.after, "$accent")


class Sides(Container):
    """A result before and after its cut, side by side.

    Lines that went are dim, and lines that the cut wrote stand out.
    """

    def __init__(self, *, at_first_change: bool = False) -> None:
        self._at_first_change = at_first_change
        self.before, self.after = TextView(title="Before", classes="box"), TextView(title="After", classes="box")
        super().__init__(self.before, self.after)

    def show(self, shown: Shown) -> None:
        found, before, after = shown
        self.before.border_title = styled(f"Before · ~{found.before.tokens:,} tokens")
        self.after.border_title = styled(f"After · ~{found.after.tokens:,} tokens")
        for box, side, text in ((self.before, found.before, before), (self.after, found.after, after)):
            is_new = box.plain != (text if isinstance(text, str) else text.plain)
            box.show(text, at=side.own[0][0] if self._at_first_change and is_new and side.own else 0)

    def explain(self, reason: WorkbenchError | str) -> None:
        self.before.border_title, self.after.border_title = styled("Before"), styled("After")
        self.before.show(styled((str(reason), "$muted")))
        self.after.show("")


class ComparisonDialog(RevealingDialog[None]):
    LARGE = True
    BINDINGS: ClassVar[list[BindingType]] = [
        key("tab", "savings.side", "other side", "Move between before and after"),
        key("y", "savings.copy", "copy", "Copy this side"),
    ]

    def __init__(self, workbench: Workbench, entry: SavingsEntry) -> None:
        super().__init__(f"{entry.tool} {entry.subject}")
        self._workbench, self._entry = workbench, entry
        self._sides = Sides()
        self.frame.border_subtitle = styled(", ".join(entry.strategies).replace("_", " "))

    def compose_body(self) -> ComposeResult:
        yield self._sides

    def on_mount(self) -> None:
        self.reload()

    def reload(self) -> None:
        work = partial(prepare, self._workbench, self._entry, self.shell.revealed)
        self.background.load("compare", work, self._sides.show, self._sides.explain)

    def action_side(self) -> None:
        self.focus_next()

    def action_copy(self) -> None:
        sides = self._sides
        side, name = (sides.after, "After") if sides.after.has_focus else (sides.before, "Before")
        self.shell.copy(Words.from_screen(side.plain), name)
