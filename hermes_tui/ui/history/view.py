"""What the History pane's views share."""

from typing import cast

from textual.containers import Vertical
from textual.content import Content
from textual.widget import Widget

from ...engine.errors import WorkbenchError
from ..background import Background
from ..pane import Pane
from ..shell import Shell
from ..text import Part, styled


class HistoryView(Vertical):
    """One of the screens that take turns in the pane."""

    BLANK = True

    def __init__(self, pane: Pane) -> None:
        super().__init__()
        self.pane, self.workbench = pane, pane.workbench
        self.background = Background(self)
        self.status = Content("")

    @property
    def shell(self) -> Shell:
        return cast(Shell, self.app)

    @property
    def front(self) -> Widget:
        """What takes the focus."""
        raise NotImplementedError

    def reload(self) -> None:
        """Read again what may have changed, keeping the cursor."""
        raise NotImplementedError

    def stamp(self) -> object:
        """Changes when `reload` might find something. Runs off the UI thread."""
        raise NotImplementedError

    def leave(self) -> None:
        """Stop the work that only this view needs."""

    def clear(self) -> bool:
        """Undo a filter or the like, for `esc`. False if there was none, and `esc` goes back."""
        return False

    def show_status(self, status: Part) -> None:
        self.status = styled(status)
        if self.display:
            self.pane.show_status(self.status)

    def show_failure(self, error: WorkbenchError) -> None:
        self.pane.has_loaded = True
        self.pane.show_problems({"The store": error})
