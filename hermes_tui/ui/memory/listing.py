"""The pane's layout, and how it follows the files. The keys are in `editing` and `pane`."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial

from textual import on
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.widgets import Static

from ...engine.display import plural
from ...engine.memory.draft import Draft
from ...engine.memory.format import Target
from ...engine.memory.threats import ThreatScan
from ...engine.tokens import Tokens
from ...workbench.context import Workbench
from ...workbench.memory.overview import Advice, MemoryOverview, find_advice, read_overview, token_costs
from ...workbench.memory.scan import ask_hermes
from ...workbench.memory.stores import stores_stamp
from ...workbench.memory.versions import draft_of
from ..pane import Pane
from ..text import dotted, lines, staged_status, styled
from ..widgets.drawing import Drawing
from ..widgets.row_list import RowList
from ..widgets.text_view import TextView
from . import drawing
from .state import EntryRow, MemoryEditState, Stage
from .wording import Wording

Reading = tuple[MemoryOverview, Draft, Mapping[int, tuple[Advice, ...]]]
_POLL_S = 0.5
_NOT_ASKED_YET = ThreatScan(partial="Hermes has not answered yet.")


class MemoryListing(Pane):
    LOADING = "Reading memory…"
    state: MemoryEditState
    """There once `loaded` is true."""

    def __init__(self, workbench: Workbench) -> None:
        super().__init__(workbench)
        self.loaded = False
        self.entries: RowList[EntryRow] = RowList(
            drawing.COLUMNS,
            lambda row: drawing.cells(row, self.wording, narrow=self.entries.columns is drawing.NARROW_COLUMNS),
            key=lambda row: row.slot.key,
            empty="Nothing is remembered yet. Press a to add an entry, or h to look for lost ones.",
            id="entries",
            classes="box",
        )
        self._gauges = Drawing("Sent with every request", id="gauges", classes="box")
        self._notices = Static(id="notices")
        self._detail = TextView(id="detail", classes="box")
        self._staged = Drawing("Staged", id="staged", classes="box")
        self._stamp: object = None
        """Of the files as last read. None pauses the watch."""
        self._advised: object = None
        self._after_reading: list[Callable[[], object]] = []

    @property
    def wording(self) -> Wording:
        return Wording(self.shell.revealed)

    @property
    def unsaved(self) -> int:
        return self.state.draft.staged if self.loaded and self.state.draft.changed_targets else 0

    def compose_body(self) -> ComposeResult:
        yield self._gauges
        yield self._notices
        yield self.entries
        yield Horizontal(self._detail, self._staged, id="below")

    def on_mount(self) -> None:
        self.background.poll(_POLL_S, self._files_changed, lambda _: self.reload())

    def on_resize(self) -> None:
        self.entries.columns = drawing.NARROW_COLUMNS if self.narrow else drawing.COLUMNS
        if self.loaded:
            self.redraw()

    def _files_changed(self) -> bool | None:
        if self._stamp is None or not self.display or (stamp := stores_stamp(self.workbench)) == self._stamp:
            return None
        self._stamp = stamp
        return True

    def reload(self, then: Callable[[], object] | None = None) -> None:
        """`then` runs once the files have been read."""
        self._after_reading += filter(None, [then])
        scan = self.state.overview.scan if self.loaded else _NOT_ASKED_YET
        self.background.stream("read", partial(self._read, scan), self._show_reading, self.show_failure)

    def _read(self, scan: ThreatScan) -> Iterator[Reading]:
        """First what can be known at once, and then again with Hermes' own scan."""
        for known in (scan, None):
            self._stamp = stores_stamp(self.workbench)
            overview = read_overview(self.workbench, known)
            draft = draft_of(overview.stores)
            # The first screen waits for the advice, so that the cursor starts on the first flag.
            yield overview, draft, find_advice(self.workbench, overview, draft) if known is _NOT_ASKED_YET else {}

    def _show_reading(self, reading: Reading) -> None:
        overview, draft, advice = reading
        if not self.loaded:
            self.state, self.loaded = MemoryEditState(overview, [Stage(draft)]), True
            self.state.advise(advice)
            self._advised = (draft, overview.references, overview.dismissed)
        elif overtaken := self.state.accept(overview):
            edits = plural(len(overtaken), "entry", "entries")
            self.notify(f"{edits} that you had staged changed on disk. That change is kept.", severity="warning")
        self.show_problems(overview.problems)
        self.refresh_draft()
        self.ready()
        waiting, self._after_reading = self._after_reading, []
        for step in waiting:
            step()

    def refresh_draft(self) -> None:
        """Draw at once, and again when the advice and the token counts have caught up."""
        workbench, overview, draft = self.workbench, self.state.overview, self.state.draft
        if (subject := (draft, overview.references, overview.dismissed)) != self._advised:
            self._advised = subject
            self.background.load("advice", lambda: find_advice(workbench, overview, draft), self._show_advice)
        self._show_advice({})
        self.background.load("tokens", lambda: token_costs(workbench, overview, draft), self._show_tokens)

    def _show_advice(self, advice: Mapping[int, tuple[Advice, ...]]) -> None:
        self.state.advise(advice)
        self.redraw()

    def _show_tokens(self, tokens: Mapping[Target, Tokens]) -> None:
        self.state.tokens = tokens
        self._gauges.refresh()

    def scan_of_draft(self, draft: Draft) -> ThreatScan:
        """Slow: for a worker."""
        new = [slot.text for slot in draft.slots if slot.change and slot.after]
        return ask_hermes(self.workbench, new) if new else ThreatScan()

    def redraw(self) -> None:
        state, rows, notices = self.state, self.state.rows(), drawing.notices(self.state)
        full = self.workbench.settings.limits.memory_full_percent
        self._gauges.show(lambda width, _: drawing.gauges(self.state, full, width))
        self._notices.update(lines(*notices))
        self._notices.display = bool(notices)
        self.entries.show(rows)
        self._title_entries(rows)
        self._staged.set_class(not self.unsaved, "-empty")
        self._staged.show(partial(drawing.staged, state, self.wording))
        self._show_detail()
        flagged = sum(row.needs_a_look for row in rows)
        self.show_status(
            dotted(
                staged_status(self.unsaved) if self.unsaved else None,
                (f"{flagged} to look at", "$warning") if flagged else ("nothing flagged", "$muted"),
            )
        )

    def _title_entries(self, rows: list[EntryRow]) -> None:
        order = "flagged first" if self.state.flagged_first else "in file order"
        self.entries.border_title = styled(f"{plural(len(rows), 'entry', 'entries')} · {order}")
        scan = self.state.overview.scan
        is_partial = rows and scan.partial and scan is not _NOT_ASKED_YET and not self.workbench.is_demo
        self.entries.border_subtitle = styled("threat check is partial without Hermes" if is_partial else "")

    @on(RowList.Highlighted, "#entries")
    def _show_detail(self) -> None:
        row = self.entries.selected
        self._detail.border_title = styled(drawing.detail_title(row, self.state) if row else "")
        self._detail.border_subtitle = styled(drawing.next_steps(row) if row else "")
        self._detail.show(drawing.detail(row, self.state, self.wording) if row else "")
        self.refresh_bindings()
