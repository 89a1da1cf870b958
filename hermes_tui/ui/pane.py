"""What the panes share: loading and empty states, named failures and a status line."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, ClassVar, TypeVar, cast

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual.widgets import Static

from ..engine.errors import WorkbenchError, with_source
from ..workbench.context import Workbench
from .background import Background
from .shell import Shell
from .text import Part, lines, styled

if TYPE_CHECKING:
    from .dialogs import Dialog

T = TypeVar("T")
NARROW_BELOW = 80


class Pane(Vertical):
    """The base of the panes and of Cost's tabs. One is mounted when first shown, and hidden until it is `ready`."""

    BLANK = True  # its children cover it
    ABOUT: ClassVar[str] = ""
    """A few sentences for the help screen."""
    LOADING: ClassVar[str] = "Reading…"
    NEED_NO_DATA: ClassVar[frozenset[str]] = frozenset()
    """The bindings that work before it has loaded, so that a key typed ahead need not wait."""

    def __init__(self, workbench: Workbench) -> None:
        super().__init__()
        self.workbench = workbench
        self.background = Background(self)
        self.status = Content("")
        self.problems: dict[str, str] = {}
        self.has_loaded = False
        self._banner = Static(classes="problems")
        self._placeholder = Static(styled((self.LOADING, "$muted")), classes="placeholder")
        self._body = Vertical(classes="body")
        self._banner.display = self._body.display = False
        # With nothing in the body to focus, the pane's keys must still work.
        self._placeholder.can_focus = True

    def compose(self) -> ComposeResult:
        yield self._banner
        yield self._placeholder
        with self._body:
            yield from self.compose_body()

    def compose_body(self) -> ComposeResult:
        raise NotImplementedError

    def reload(self) -> None:
        """Read again, keeping the cursor and staged edits. Called each time the pane is shown, and on `v`."""
        raise NotImplementedError

    @property
    def unsaved(self) -> int:
        """How many staged changes leaving would lose."""
        return 0

    @property
    def front(self) -> "Pane":
        """The pane that has the keys and the status line: this one, or its open tab."""
        return self

    @property
    def is_shown(self) -> bool:
        return all(node.display for node in self.ancestors_with_self)

    @property
    def shell(self) -> Shell:
        return cast(Shell, self.app)

    @property
    def narrow(self) -> bool:
        return self.app.size.width < NARROW_BELOW

    def ready(self) -> None:
        self.has_loaded = True
        if not self._body.display:
            self._body.display, self._placeholder.display = True, False
            self.take_focus()

    def show_empty(self, title: str, *hints: Part) -> None:
        self.has_loaded = True
        self._placeholder.update(lines((title, "bold $foreground"), "", *hints))
        if self._body.display:
            self._body.display, self._placeholder.display = False, True
            self.take_focus()

    def show_progress(self, *steps: Part) -> None:
        """Say how the first load is going. Once there is something to show, this is not seen."""
        self._placeholder.update(lines((self.LOADING, "bold $foreground"), "", *steps))

    def show_problems(self, problems: Mapping[str, WorkbenchError | str]) -> None:
        """Name the sources that failed, above whatever still works."""
        if (worded := {source: str(problem) for source, problem in problems.items()}) != self.problems:
            self.problems = worded
            self._banner.update(lines(*(styled(("! ", "bold"), with_source(*problem)) for problem in worded.items())))
            self._banner.display = bool(worded)

    def show_failure(self, error: WorkbenchError) -> None:
        """Say that the pane's main load failed. The last good screen stays, if there is one."""
        if self._body.display:
            self.notify(str(error), severity="warning")
        else:
            self.show_empty(error.message, error.hint)

    def show_status(self, status: Part) -> None:
        self.status = styled(status)
        self.shell.refresh_status()

    def ask(self, dialog: "Dialog[T]", then: Callable[[T], object]) -> None:
        """Open a dialog, and give `then` its answer unless the user backs out."""

        def answered(answer: T | None) -> None:
            if answer is not None:
                then(answer)

        self.app.push_screen(dialog, answered)

    def take_focus(self) -> None:
        """Focus the first thing that can take it."""
        if self.is_shown:
            chain = self.screen.focus_chain
            self.screen.set_focus(next((widget for widget in chain if self in widget.ancestors), None), False)
