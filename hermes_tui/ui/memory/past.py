"""Every kept version, and the entries that are in neither store now."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.content import Content

from ...engine.display import when
from ...engine.errors import WorkbenchError
from ...workbench.context import Workbench
from ...workbench.memory.recovery import LostEntry, Recovery, search_lost
from ...workbench.memory.versions import LoggedVersion, version_log
from ..dialogs import Choose, RevealingDialog
from ..keys import key
from ..text import Part, lines, styled
from ..widgets.bars import Tabs
from ..widgets.row_list import Column, RowList
from ..widgets.text_view import TextView
from .editor import Edit
from .forgetting import ForgetDialog
from .wording import Wording

_SOURCES = {"version": "a version", "prompt": "a prompt", "tool_call": "a tool call", "backup": "a .bak file"}
_WHEN, _FILE = Column("when", 12), Column("file", 6, needs=56)


@dataclass(frozen=True)
class Restore:
    """The choice to bring back a whole version."""

    version: LoggedVersion


class PastScreen(RevealingDialog[Restore | Edit]):
    """Browses the versions and the lost entries. Closes with a whole version to restore, or one entry to add again."""

    BINDINGS: ClassVar[list[BindingType]] = [
        key("enter", "past.restore", "restore", "Restore the version, or stage the entry", priority=True),
        key("space", "past.pick_entry", "one entry", "Stage one entry of this version"),
        key("F", "past.forget", "forget", "Erase the lost entry, or one of this version's, for good"),
        key("tab", "past.switch", "versions/lost", "Switch between versions and lost entries", priority=True),
    ]
    LARGE = True

    def __init__(self, workbench: Workbench) -> None:
        super().__init__("Memory's past")
        self._bench = workbench
        self._tabs = Tabs(["Versions", "Lost entries"])
        columns = [Column("#", 4, True), _WHEN, _FILE, Column("by", 10, needs=70), Column("chars", 6, True, 70)]
        self._versions = RowList([*columns, Column("change")], self._version_cells, empty="Reading…", classes="box")
        columns = [_WHEN, _FILE, Column("found in", 11, needs=70), Column("entry")]
        self._lost = RowList(columns, self._lost_cells, classes="box")
        self._lost.display = False
        self._detail = TextView(classes="box")

    @property
    def _wording(self) -> Wording:
        return Wording(self.shell.revealed)

    def compose_body(self) -> ComposeResult:
        yield from (self._tabs, self._versions, self._lost, self._detail)

    def on_mount(self) -> None:
        self._read_versions()

    def _read_versions(self) -> None:
        self.background.load("versions", lambda: version_log(self._bench), self._show_versions, self._show_failure)

    def _show_versions(self, versions: Sequence[LoggedVersion]) -> None:
        self._versions.empty = "No version has been kept yet."
        self._versions.show(versions)

    def _show_failure(self, error: WorkbenchError) -> None:
        self._versions.empty = str(error)
        self._versions.show([])

    def _show_lost(self, recovery: Recovery) -> None:
        notes = [*(f"Not searched: {problem}" for problem in recovery.problems), recovery.about_forgotten]
        self._lost.border_subtitle = styled(" ".join(notes).strip())
        self._lost.show(recovery.entries)
        self.show_detail()

    def _search(self) -> None:
        def finished() -> None:
            self._lost.empty, self._lost.border_title = "No lost entry was found.", styled("")
            self._lost.refresh()

        self._lost.border_title = styled("Searching versions, prompts and tool calls…")
        self.background.stream("lost", lambda: search_lost(self._bench), self._show_lost, finished=finished)

    def _version_cells(self, version: LoggedVersion) -> Sequence[Part]:
        by = ("you", "$secondary") if version.source == "hermes-tui" else ("Hermes", "$primary")
        time, file = when(version.time, self._bench.now()), (version.target.name, "$muted")
        return [(str(version.id), "$muted"), time, file, by, (f"{version.chars:,}", "$muted"), version.summary]

    def _lost_cells(self, lost: LostEntry) -> Sequence[Part]:
        place = [(lost.target.name, "$muted"), (_SOURCES[lost.source], "$muted")]
        return [when(lost.time, self._bench.now()), *place, self._wording.line(lost.text)]

    @on(RowList.Highlighted)
    def show_detail(self) -> None:
        title, body = "", Content("")
        if self._lost.display and (lost := self._lost.selected):
            title = f"Found in {_SOURCES[lost.source]}" + (f" of {lost.session_id}" if lost.session_id else "")
            body = self._wording.entry(lost.text)
        elif self._versions.display and (version := self._versions.selected):
            title = f"Version {version.id} of {version.target.file_name}, against the one before"
            body = lines(*self._wording.diff(version.differences))
        self._detail.border_title = styled(title)
        self._detail.show(body)
        self.refresh_bindings()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "forget":
            return bool((self._lost if self._lost.display else self._versions).rows)
        return action != "pick_entry" or (self._versions.display and bool(self._versions.rows))

    @on(Tabs.Clicked)
    def click_tab(self, event: Tabs.Clicked) -> None:
        if event.index != self._tabs.active:
            self.action_switch()

    def action_switch(self) -> None:
        self._tabs.show(1 - self._tabs.active)
        self._versions.display, self._lost.display = self._lost.display, self._versions.display
        if self._lost.display and not self._lost.rows:
            self._search()
        (self._lost if self._lost.display else self._versions).focus()
        self.show_detail()

    @on(RowList.Opened)
    def action_restore(self) -> None:
        if self._lost.display and (lost := self._lost.selected):
            self.close(Edit(lost.target, lost.text))
        elif self._versions.display and (version := self._versions.selected):
            self.close(Restore(version))

    def action_pick_entry(self) -> None:
        if version := self._versions.selected:
            self._choose("Restore one entry", version, lambda text: self.close(Edit(version.target, text)))

    def action_forget(self) -> None:
        if self._lost.display and (lost := self._lost.selected):
            self._forget(lost.text)
        elif self._versions.display and (version := self._versions.selected):
            self._choose("Forget one entry", version, self._forget)

    def _forget(self, text: str) -> None:
        def closed(_: bool | None) -> None:
            # Also after a failure, which may have erased some of it.
            self._read_versions()
            self._search()

        self.app.push_screen(ForgetDialog(self._bench, [text]), closed)

    def _choose(self, title: str, version: LoggedVersion, then: Callable[[str], object]) -> None:
        def picked(text: str | None) -> None:
            if text:
                self.call_later(then, text)

        entries = tuple(dict.fromkeys((*version.entries, *(each.text for each in version.differences))))
        self.app.push_screen(Choose(title, entries, [Column()], lambda text: [self._wording.line(text)]), picked)

    def reload(self) -> None:
        self._lost.refresh()
        self.show_detail()
