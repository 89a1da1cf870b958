"""A batch in Hermes' own format, with Hermes' verdict on it as it is typed or pasted."""

import json
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Container
from textual.timer import Timer
from textual.widgets import TextArea

from ...engine.errors import WorkbenchError
from ...engine.memory.batch import Batch
from ...engine.memory.export import batch_as_json
from ...engine.memory.format import unix_lines
from ...engine.memory.placeholders import Placeholders
from ...workbench.context import Workbench
from ...workbench.memory.batches import Checked, check, check_against
from ...workbench.memory.proposals import parse_batch, read_text_file
from ..dialogs import Ask, Dialog
from ..keys import key
from ..text import lines, styled
from ..widgets.text_view import TextView
from .editor import edit_outside
from .state import MemoryEditState
from .wording import Wording

_EXAMPLE = """\
Paste or type a batch, as JSON or YAML:

target: memory
operations:
  - action: remove
    old_text: part of one entry
{change}
  - action: add
    content: A new entry."""
_PATCH = "  - action: patch\n    old_text: words of another\n    content: the words in their place"
_REPLACE = "  - action: replace\n    old_text: part of another\n    content: The whole new entry."
_PAUSE_S = 0.5
"""Hermes is started for a trial only once the typing stops."""


class BatchEditor(Dialog[Checked]):
    """Edits a batch beside its verdict, and closes with one that passes."""

    BINDINGS: ClassVar[list[BindingType]] = [
        key("ctrl+s", "batch.stage", "stage", "Stage the batch, if it passes Hermes' rules", priority=True),
        key("ctrl+f", "batch.fix", "fix", "Take the offered form, or old_text for each near miss", priority=True),
        key("ctrl+r", "batch.read_file", "from file", "Read a batch from a file", priority=True),
        key("ctrl+o", "batch.outside", "$EDITOR", "Go on in your own editor", priority=True),
    ]
    LARGE = True

    def __init__(
        self,
        workbench: Workbench,
        state: MemoryEditState,
        batch: Batch | None = None,
        *,
        text: str = "",
        title: str = "Batch",
    ) -> None:
        super().__init__(title)
        self._workbench, self._state, self._wording = workbench, state, Wording(self.shell.revealed)
        self._placeholders = Placeholders(reveal=self.shell.revealed)
        start = self._placeholders.hide(_written(batch) if batch else unix_lines(text))
        self._scan = state.overview.scan
        self._pending = replace(batch, staged=False) if batch and batch.staged else None
        example = _EXAMPLE.format(change=_PATCH if "patch" in self._scan.rules.actions else _REPLACE)
        self._area = TextArea(start, placeholder=example, compact=True, highlight_cursor_line=False, classes="box")
        self._area.cursor_blink = False
        self._area.border_title = styled("JSON or YAML")
        self._verdict = TextView(title="The verdict", classes="box")
        self._checked: Checked | None = None
        self._trial: Timer | None = None

    def compose_body(self) -> ComposeResult:
        with Container(id="halves"):
            yield self._area
            yield self._verdict

    def on_mount(self) -> None:
        self.check()

    @on(TextArea.Changed)
    def check(self) -> None:
        """Check the batch: at once by the rules that are known, and after a pause by Hermes' own tool."""
        self.background.cancel("trial")
        if self._trial:
            self._trial.stop()
        self._check_in_background("check", self._show_first_verdict, ask=False)

    def _check_in_background(self, name: str, done: Callable[[Checked], object], *, ask: bool) -> None:
        text, stores = self._area.text, self._state.staged_stores()

        def work() -> Checked:
            batch = parse_batch(self._placeholders.exact(text))
            # Once it is edited, a pending write is the user's own batch. Its pins still hold.
            batch = replace(batch, staged=True) if batch == self._pending else batch
            return check(self._workbench, batch, stores) if ask else check_against(batch, stores, self._scan)

        self.background.load(name, work, done, self._show_failure)

    def _show_first_verdict(self, checked: Checked) -> None:
        self._show_verdict(checked)
        self._trial = self.set_timer(_PAUSE_S, lambda: self._check_in_background("trial", self._show_verdict, ask=True))

    def _show_verdict(self, checked: Checked) -> None:
        self._checked = checked
        self._verdict.show(self._wording.verdict(checked))
        self.refresh_bindings()

    def _show_failure(self, error: WorkbenchError) -> None:
        self._checked = None
        waiting = styled(("Every operation is checked as you type.", "$muted"))
        problem = lines((self._wording.line(error.message), "bold $error"), (error.hint, "$muted"))
        self._verdict.show(problem if self._area.text.strip() else waiting)
        self.refresh_bindings()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "fix" or bool(self._checked and self._checked.corrected != self._checked.batch)

    def action_stage(self) -> None:
        def stage(checked: Checked) -> None:
            self._show_verdict(checked)
            if checked.performed.ok:
                self.close(checked)
            else:
                self.notify(checked.performed.reason, severity="error")

        self._check_in_background("stage", stage, ask=True)

    def action_fix(self) -> None:
        if self._checked:
            self._load(_written(self._checked.corrected))

    def action_read_file(self) -> None:
        def read(path: str | None) -> None:
            if path:
                self.background.load("file", lambda: read_text_file(Path(path.strip(" '\""))), self._load)

        self.app.push_screen(Ask("Read a batch from", hint="The path of a JSON or YAML file.", verb="read"), read)

    def action_outside(self) -> None:
        if (text := edit_outside(self.app, self._area.text, "batch.yaml")) is not None:
            self._load(text)

    def _load(self, text: str) -> None:
        self._area.text = self._placeholders.hide(self._placeholders.restore(unix_lines(text)))


def _written(batch: Batch) -> str:
    return json.dumps(batch_as_json(batch), ensure_ascii=False, indent=2)
