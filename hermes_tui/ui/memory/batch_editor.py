"""A batch in Hermes' own format, with Hermes' verdict on it as it is typed or pasted."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Container
from textual.widgets import TextArea

from ...engine.errors import WorkbenchError
from ...engine.memory.batch import Batch
from ...engine.memory.export import batch_as_json
from ...engine.memory.shield import Shield
from ...engine.memory.threats import Scan
from ...workbench.memory.batches import Checked, check_against
from ...workbench.memory.proposals import parse_batch, read_text_file
from ...workbench.memory.scan import ask_hermes
from ..dialogs import Ask, Dialog
from ..keys import key
from ..text import lines, styled
from ..widgets.text_view import TextView
from .listing import MemoryListing
from .outside import edit_outside

_EXAMPLE = """\
Paste or type a batch, as JSON or YAML:

target: memory
operations:
  - action: remove
    old_text: part of one entry
  - action: replace
    old_text: part of another
    content: The whole new entry.
  - action: add
    content: A new entry."""


class BatchEditor(Dialog[Checked]):
    BINDINGS: ClassVar[list[BindingType]] = [
        key("ctrl+s", "batch.stage", "stage", "Stage the batch, if Hermes would accept it", priority=True),
        key("ctrl+f", "batch.fix", "fix near misses", "Use the suggested old_text for each near miss", priority=True),
        key("ctrl+r", "batch.read_file", "from file", "Read a batch from a file", priority=True),
        key("ctrl+o", "batch.outside", "$EDITOR", "Go on in your own editor", priority=True),
    ]
    LARGE = True

    def __init__(
        self, pane: MemoryListing, batch: Batch | None = None, *, text: str = "", title: str = "Batch"
    ) -> None:
        super().__init__(title)
        self._pane = pane
        self._shield = Shield(reveal=pane.shell.revealed)
        start = self._shield.hide(_written(batch) if batch else text)
        self._area = TextArea(start, placeholder=_EXAMPLE, compact=True, highlight_cursor_line=False, classes="box")
        self._area.cursor_blink = False
        self._area.border_title = styled("JSON or YAML")
        self._verdict = TextView(title="Hermes' verdict", classes="box")
        self._checked: Checked | None = None
        self._scan = pane.desk.overview.scan

    def compose_body(self) -> ComposeResult:
        with Container(id="halves"):
            yield self._area
            yield self._verdict

    def on_mount(self) -> None:
        self.check()

    @on(TextArea.Changed)
    def check(self) -> None:
        """At once with the last scan, and again when Hermes has scanned any new content."""
        self.background.cancel("scan")
        self._check_in_background("check", lambda batch: self._scan, self._show_first_verdict)

    def _check_in_background(self, name: str, scan: Callable[[Batch], Scan], done: Callable[[Checked], object]) -> None:
        text, stores = self._area.text, self._pane.desk.staged_stores()

        def work() -> Checked:
            batch = parse_batch(self._shield.restore(text))
            return check_against(batch, stores, scan(batch))

        self.background.load(name, work, done, self._show_failure)

    def _ask_hermes(self, batch: Batch) -> Scan:
        if not all(text in self._scan.findings for text in batch.new_texts):
            self._scan = ask_hermes(self._pane.workbench, batch.new_texts)
        return self._scan

    def _show_first_verdict(self, checked: Checked) -> None:
        self._show_verdict(checked)
        self._check_in_background("scan", self._ask_hermes, self._show_verdict)

    def _show_verdict(self, checked: Checked) -> None:
        self._checked = checked
        self._verdict.show(self._pane.wording.verdict(checked))
        self.refresh_bindings()

    def _show_failure(self, error: WorkbenchError) -> None:
        self._checked = None
        waiting = styled(("Every operation is checked as you type.", "$muted"))
        problem = lines((self._pane.wording.line(error.message), "bold $error"), (error.hint, "$muted"))
        self._verdict.show(problem if self._area.text.strip() else waiting)
        self.refresh_bindings()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "fix" or bool(self._checked and self._checked.corrected != self._checked.batch)

    def action_stage(self) -> None:
        def stage(checked: Checked) -> None:
            self._show_verdict(checked)
            if checked.verdict.ok:
                self.close(checked)
            else:
                self.notify(checked.verdict.reason, severity="error")

        self._check_in_background("stage", self._ask_hermes, stage)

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
        self._area.text = self._shield.hide(self._shield.restore(text))


def _written(batch: Batch) -> str:
    return json.dumps(batch_as_json(batch), ensure_ascii=False, indent=2)
