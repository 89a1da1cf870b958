"""What opens over a pane. Enter goes ahead and escape backs out, in all of them."""

from collections.abc import Callable, Sequence
from typing import ClassVar, TypeVar, cast

from textual import on
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Input, Static

from ..workbench.context import Workbench
from .background import Background
from .keys import REVEAL, key
from .shell import Shell
from .text import Part, styled
from .widgets.bars import KeyBar
from .widgets.row_list import Column, RowList
from .widgets.text_view import TextView

T = TypeVar("T")


class Dialog(ModalScreen[T | None]):
    """A titled frame over a key bar. It is dismissed with None when the user backs out."""

    BINDINGS: ClassVar[list[BindingType]] = [
        key("escape,q", "dialog.back", "back", "Go back"),
        key("question_mark", "dialog.keys", "help", "List the keys", show=False),
    ]
    LARGE: ClassVar[bool] = False
    """Fill the screen, rather than fit the content."""

    def __init__(self, title: str) -> None:
        super().__init__(classes="-large" if self.LARGE else None)
        self.background = Background(self)
        self.frame = Vertical(classes="frame")
        self.frame.border_title = styled(title)

    @property
    def shell(self) -> Shell:
        return cast(Shell, self.app)

    def compose(self) -> ComposeResult:
        with self.frame:
            yield from self.compose_body()
        yield KeyBar()

    def compose_body(self) -> ComposeResult:
        raise NotImplementedError

    def close(self, result: T | None = None) -> None:
        """Dismiss the dialog. Unlike `dismiss`, it is safe when a repeated key asks twice."""
        if self.is_active:
            self.dismiss(result)

    def action_back(self) -> None:
        self.close()

    def action_keys(self) -> None:
        self.shell.action_help()


class RevealingDialog(Dialog[T]):
    """A dialog that masks secrets.

    The app's keys do not reach a dialog, so it has `v` of its own, which acts app-wide.
    """

    BINDINGS: ClassVar[list[BindingType]] = [REVEAL]

    def reload(self) -> None:
        """Show the same again, as `shell.revealed` now asks."""
        raise NotImplementedError

    def action_reveal(self) -> None:
        self.shell.action_reveal()
        self.reload()


class Reader(Dialog[None]):
    """Shows a text in full. `exact` gives it without masks, for the clipboard, and is called on a thread."""

    BINDINGS: ClassVar[list[BindingType]] = [key("y", "reader.copy", "copy", "Copy the text")]
    LARGE = True

    def __init__(self, title: str, text: str | Content, *, at: int = 0, exact: Callable[[], str] | None = None) -> None:
        super().__init__(title)
        self.view = TextView()
        self._text, self._at, self._exact = text, at, exact

    def compose_body(self) -> ComposeResult:
        yield self.view

    def on_mount(self) -> None:
        self.view.show(self._text, at=self._at)

    def action_copy(self) -> None:
        from ..engine.secrets.masking import Words

        exact, on_screen, reveal = self._exact, self.view.plain, self.shell.revealed

        def send(text: str) -> None:
            self.app.copy_to_clipboard(text)
            self.notify("Sent to the terminal's clipboard.")

        self.background.load(
            "copy", lambda: (Words(exact()) if exact else Words.from_screen(on_screen)).outgoing(reveal), send
        )


class Confirm(Dialog[bool]):
    """Shows what is about to happen, such as a diff. True means go ahead."""

    def __init__(self, title: str, body: str | Content, verb: str = "confirm") -> None:
        super().__init__(title)
        self.view = TextView(body)
        self._bindings.bind("enter", "confirm", verb)

    def compose_body(self) -> ComposeResult:
        yield self.view

    def action_confirm(self) -> None:
        self.close(True)


class Ask(Dialog[str]):
    """Asks for one line of text."""

    def __init__(self, title: str, value: str = "", *, hint: Part = "", verb: str = "confirm") -> None:
        super().__init__(title)
        self._input = Input(value, compact=True)
        self._hint = styled(hint)
        self._bindings.bind("enter", "confirm", verb, priority=True)

    def compose_body(self) -> ComposeResult:
        yield self._input
        if self._hint:
            yield Static(self._hint, classes="hint")

    def action_confirm(self) -> None:
        self.close(self._input.value)


class Choose(Dialog[T]):
    """Asks for one row of a list."""

    def __init__(
        self,
        title: str,
        rows: Sequence[T],
        columns: Sequence[Column],
        cells: Callable[[T], Sequence[Part]],
        *,
        cursor: int = 0,
        empty: str = "Nothing to choose from.",
    ) -> None:
        super().__init__(title)
        self.choices = RowList(columns, cells, empty=empty)
        self._rows, self._cursor = rows, cursor

    def compose_body(self) -> ComposeResult:
        yield self.choices

    def on_mount(self) -> None:
        self.choices.show(self._rows, self._cursor)

    @on(RowList.Opened)
    def choose(self, event: RowList.Opened[T]) -> None:
        self.close(event.row)


class ProfileChooser(Choose[Workbench]):
    """Asks which profile to open."""

    def __init__(self, current: Workbench) -> None:
        columns = [Column("profile", 18), Column("", 4), Column("home")]
        super().__init__("Profiles", [current], columns, self._cells)
        self._current = current

    def _cells(self, workbench: Workbench) -> list[Part]:
        home = workbench.home
        return [(home.profile, "bold"), ("open" if home == self._current.home else "", "$success"), str(home.path)]

    def on_mount(self) -> None:
        self.background.load("profiles", self._current.profiles, self._list)

    def _list(self, profiles: list[Workbench]) -> None:
        self.choices.show(profiles, [profile.home for profile in profiles].index(self._current.home))
