"""The Doctor pane: findings ranked by harm, each with its evidence and a key that acts on it."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal

from ...engine.doctor.findings import Finding, Remedy
from ...engine.secrets.masking import Words
from ...workbench.config_edits import StagedConfig, apply_staged, stage_undo
from ...workbench.context import Workbench
from ...workbench.doctor.report import DoctorReport, examine, stage_fixes
from ..dialogs import Confirm
from ..keys import key
from ..pane import Pane
from ..plan import open_handoff
from ..text import diff_content, styled
from ..widgets.drawing import Drawing
from ..widgets.row_list import RowList
from ..widgets.text_view import TextView
from . import view
from .dialogs import FindingDialog, OptimizeDialog


class DoctorPane(Pane):
    ABOUT = (
        "Checks config, the summarizer, recent conversations, memory and the store, and lists the most harmful "
        "finding first. A config fix is shown as a diff before it is written, and can be undone after a restart."
    )
    LOADING = "Examining this home…"
    BINDINGS: ClassVar[list[BindingType]] = [
        key("w", "doctor.fix", "write", "Review this finding's edit to config.yaml, and write it"),
        key("u", "doctor.undo", "undo", "Take back the last change to config.yaml"),
        key("y", "doctor.copy", "copy", "Copy this finding"),
        key("r", "doctor.recheck", "refresh", "Run the checks again"),
        key("I", "doctor.plugin", "plugin", "Install, check or remove the Hermes plugin"),
    ]

    def __init__(self, workbench: Workbench) -> None:
        super().__init__(workbench)
        self.report: DoctorReport | None = None
        self._cards = {title: Drawing(title, classes="box") for title in view.CARDS}
        self._findings: RowList[Finding] = RowList(
            view.COLUMNS, view.finding_cells, key=lambda found: found.id, title="Findings", id="findings", classes="box"
        )
        self._detail = TextView(id="detail", classes="box")

    def compose_body(self) -> ComposeResult:
        yield Horizontal(*self._cards.values(), id="cards")
        yield self._findings
        yield self._detail

    def reload(self) -> None:
        first_look = self.report is None

        def reports() -> Iterator[tuple[DoctorReport, bool]]:
            # Asking Hermes can take seconds, so the first screen does not wait for it.
            if first_look:
                report = examine(self.workbench, probe=False)
                yield replace(report, findings=tuple(f for f in report.findings if f.id != "unchecked:hermes")), False
            yield examine(self.workbench), True

        self.background.stream("examine", reports, lambda found: self._show(*found), self.show_failure)

    def _show(self, report: DoctorReport, is_final: bool) -> None:
        self.report = report
        for title, card in self._cards.items():
            card.show(partial(view.CARDS[title], report))
        self._findings.show(report.findings, None if self._findings.cursor else 0)
        self._findings.styles.height = len(report.findings) + 2
        self.show_status(view.verdict(report) if is_final else ("asking Hermes…", "$muted"))
        self.ready()

    @on(RowList.Highlighted)
    def show_detail(self) -> None:
        if finding := self._findings.selected:
            self._detail.border_title = styled(view.finding_title(finding))
            self._detail.show(view.finding_detail(finding))
        self.refresh_bindings()

    @on(RowList.Opened)
    async def open_finding(self, event: RowList.Opened[Finding]) -> None:
        """Go on to the remedy, by way of the finding in full where the pane has no room for it."""

        async def closed(wants_remedy: bool | None) -> None:
            if wants_remedy:
                await self.action_fix()

        if event.row.remedy and self._detail.display:
            await self.action_fix()
        else:
            self.app.push_screen(FindingDialog(event.row), closed)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        finding = self._findings.selected
        return action != "fix" or bool(finding and finding.remedy is Remedy.EDIT_CONFIG)

    async def action_fix(self) -> None:
        if (finding := self._findings.selected) is None:
            return
        match finding.remedy:
            case Remedy.EDIT_CONFIG:
                self._review(lambda: stage_fixes(self.workbench, [finding]))
            case Remedy.HANDOFF:
                self._hand_off(finding.target)
            case Remedy.OPEN_COMPACTION:
                self.shell.open_compaction(finding.target)
            case Remedy.OPEN_MEMORY:
                await self.shell.show_pane("Memory")
            case Remedy.OPEN_PLUGIN:
                self.shell.action_plugin()
            case Remedy.OPTIMIZE:
                self.app.push_screen(OptimizeDialog(self.workbench), lambda _: self.reload())
            case Remedy.COPY:
                self.shell.copy(Words(finding.target), "Enter this in Hermes")

    def action_plugin(self) -> None:
        self.shell.action_plugin()

    def action_undo(self) -> None:
        self._review(lambda: stage_undo(self.workbench))

    def action_copy(self) -> None:
        if finding := self._findings.selected:
            text = "\n".join((finding.message, *finding.evidence, finding.fix)).strip()
            self.shell.copy(Words.from_screen(text), "Finding")

    def action_recheck(self) -> None:
        self.show_status(("checking…", "$muted"))
        self.reload()

    def _review(self, stage: Callable[[], StagedConfig]) -> None:
        def work() -> tuple[StagedConfig, str]:
            staged = stage()
            return staged, staged.diff(self.shell.revealed)

        def ask(result: tuple[StagedConfig, str]) -> None:
            staged, diff = result
            body = diff_content(diff or "config.yaml is already as it should be.")
            self.ask(Confirm(staged.title, body, "write"), lambda _: self._write(staged))

        self.background.load("stage", work, ask)

    def _write(self, staged: StagedConfig) -> None:
        def written(_: object) -> None:
            self.notify("Undone." if staged.undoes else "Written, for new conversations. Press u to undo.")
            self.reload()

        self.background.write(lambda: apply_staged(self.workbench, staged), written)

    def _hand_off(self, session_id: str) -> None:
        open_handoff(self, self.workbench, session_id)
