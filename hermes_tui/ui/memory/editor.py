"""The dialogs for one entry: its editor, which counts characters and tokens as they are typed, and its full view."""

import os
import shlex
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from textual import events, on
from textual.app import App, ComposeResult, SuspendNotSupported
from textual.binding import BindingType
from textual.content import Content
from textual.widgets import Static, TextArea

from ...engine.display import plural
from ...engine.errors import RefusedError, WorkbenchError
from ...engine.memory.draft import Draft
from ...engine.memory.format import SEPARATOR, Target, split_entries
from ...engine.memory.placeholders import Placeholders
from ...engine.tokens import estimate_tokens
from ...workbench.memory.proposals import read_text_file
from ..dialogs import Dialog
from ..keys import key
from ..text import Part, dotted, lines, styled
from ..widgets.text_view import TextView
from .state import MemoryEditState

_PANE_KEYS = frozenset("dDeEfmiStwXy")


@dataclass(frozen=True)
class Edit:
    """The text in the editor, and the store that it is meant for."""

    target: Target
    text: str


class EntryEditor(Dialog[Edit]):
    """Edits one entry, and shows the room that it leaves in its store."""

    BINDINGS: ClassVar[list[BindingType]] = [
        key("enter", "entry.confirm", "done", "Accept the text", priority=True),
        key("tab", "entry.switch_file", "other file", "Put it in the other store", priority=True),
        key("ctrl+n,shift+enter,ctrl+j", "entry.new_line", "new line", "Start a new line", priority=True),
        key("ctrl+t", "entry.split_here", "split here", "Start a new entry at the cursor", priority=True),
        key("ctrl+o", "entry.outside", "$EDITOR", "Go on in your own editor", priority=True),
    ]

    def __init__(
        self,
        verb: str,
        start: Edit,
        state: Callable[[], MemoryEditState | None],
        outcome: Callable[[Edit], Draft],
        *,
        must_fit: bool = False,
        outside: bool = False,
    ) -> None:
        """`state` gives None until the stores are read, and `outcome` the draft that an edit would lead to.

        `must_fit` is for an entry that exists: it stays in its file, and may not grow past the limit.
        """
        super().__init__(verb)
        self._verb, self._target, self._state, self._outcome = verb, start.target, state, outcome
        self._must_fit, self._outside = must_fit, outside
        self._placeholders = Placeholders(reveal=self.shell.revealed)
        self._area = TextArea(self._placeholders.hide(start.text), compact=True, highlight_cursor_line=False)
        self._area.cursor_blink = False
        self._meter = Static(classes="meter")

    def compose_body(self) -> ComposeResult:
        yield self._area
        yield self._meter

    def on_mount(self) -> None:
        self._area.move_cursor(self._area.document.end)
        self.measure()
        if self._outside:
            self.call_after_refresh(self.action_outside)

    @property
    def edit(self) -> Edit:
        return Edit(self._target, self._placeholders.restore(self._area.text))

    @on(TextArea.Changed)
    def measure(self) -> None:
        self.frame.border_title = styled(f"{self._verb} · {self._target.file_name}")
        text = self.edit.text.strip()
        parts = len(split_entries(text))
        figures: list[Part] = [(plural(len(text), "char"), "bold"), (f"~{estimate_tokens(text)} tokens", "$muted")]
        warnings = [f"The § lines make this {parts} entries."] if parts > 1 else []
        if state := self._state():
            limit = state.stores[self._target].limit
            size = self._outcome(self.edit).chars(self._target)
            room = (f"{size - limit:,} over", "bold $error") if size > limit else (f"{limit - size:,} free", "$success")
            figures += [(f"store {size:,} / {limit:,}", "$muted"), room]
            warnings += filter(None, [state.overview.threat(text)])
        self._meter.update(lines(dotted(*figures), *((warning, "$warning") for warning in warnings)))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "switch_file" or not self._must_fit

    def action_confirm(self) -> None:
        try:
            self._placeholders.exact(self._area.text)
        except RefusedError as error:
            self.notify(str(error), severity="error")
            return
        if self._must_fit and (excess := self._excess()) > 0:
            self.notify(f"That grows past the limit. Cut {plural(excess, 'character')}.", severity="error")
        else:
            self.close(self.edit)

    def _excess(self) -> int:
        if not (state := self._state()):
            return 0
        allowed = max(state.stores[self._target].limit, state.draft.chars(self._target))
        return self._outcome(self.edit).chars(self._target) - allowed

    def action_switch_file(self) -> None:
        self._target = self._target.other
        self.measure()

    def action_new_line(self) -> None:
        self._area.insert("\n")

    def action_split_here(self) -> None:
        self._area.insert(SEPARATOR)

    def action_outside(self) -> None:
        if (text := edit_outside(self.app, self._area.text, "entry.md")) is not None:
            self._area.text = self._placeholders.hide(self._placeholders.restore(text.strip()))
            self._area.move_cursor(self._area.document.end)


class EntryView(Dialog[str]):
    """An entry in full. It closes with any key that is meant for the pane, so the hints that it shows work here."""

    LARGE = True

    def __init__(self, title: str, body: Content) -> None:
        super().__init__(title)
        self._body = body

    def compose_body(self) -> ComposeResult:
        yield TextView(self._body)

    def on_key(self, event: events.Key) -> None:
        if event.key in _PANE_KEYS:
            event.stop()
            self.close(event.key)


def edit_outside(app: App[Any], text: str, file_name: str) -> str | None:
    """Hand text to the user's own editor, and wait for it. None, after saying why, when there is no result."""
    try:
        with app.suspend():
            outcome = _run_editor(text, file_name)
    except SuspendNotSupported:
        outcome = WorkbenchError("This terminal cannot be handed to an editor.")
    if isinstance(outcome, str):
        return outcome
    app.notify(str(outcome), severity="error")
    return None


def _run_editor(text: str, file_name: str) -> str | WorkbenchError:
    """The edited text, or the error: one raised through `suspend` would not give the terminal back."""
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or ("notepad" if os.name == "nt" else "vi")
    try:
        with tempfile.TemporaryDirectory(prefix="hermes-tui-") as folder:
            path = Path(folder, file_name)
            path.write_text(text, "utf-8")
            if code := subprocess.call([*shlex.split(editor, posix=os.name != "nt"), str(path)]):
                return WorkbenchError(f"{editor} exited with {code}, so its text was not used.")
            return read_text_file(path)
    except (OSError, ValueError) as error:
        return WorkbenchError(f"The editor {editor!r} cannot be run: {error}.", "Set $EDITOR to one that can.")
    except WorkbenchError as error:
        return error
