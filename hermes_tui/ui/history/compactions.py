"""History's flat list of every compaction, with what each one dropped."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal
from textual.widget import Widget

from ...engine.conversation.model import RewriteKind
from ...engine.conversation.runs import ends_of, grouped, includes
from ...engine.conversation.timeline import Filter, TimelineEntry
from ...engine.errors import WorkbenchError
from ...engine.history.export import as_markdown
from ...workbench.history.explore import HistoryCache, export_compaction, history_stamp
from ...workbench.history.timeline import Timeline, TimelineReader
from ..dialogs import Reader
from ..keys import key
from ..pane import Pane
from ..text import leading_parts, lines, styled
from ..widgets.drawing import Drawing
from ..widgets.row_list import RowList
from . import timeline
from .filters import Filters, describe
from .inspector import LOST, MESSAGES, Inspector
from .items import Items
from .view import HistoryView

_NEIGHBOURS, _FEW_SESSIONS = 8, 50


class CompactionsView(HistoryView):
    """The timeline and its chart, over the inspector."""

    BINDINGS: ClassVar[list[BindingType]] = [
        key("y", "history.copy", "copy", "Copy a reminder of the rule, or the text"),
        key("p", "history.pin", "keep", "Keep a rule of yours, or pin a detail to memory"),
        key("o", "history.order", "sort", "Group the messages by fate, or list them in order"),
        key("tab", "history.next_view", "view", "Show the next tab"),
        key("shift+tab", "history.previous_view", "previous view", "Show the previous tab", show=False),
        key("left_square_bracket", "history.earlier", "earlier", "Go to the compaction before"),
        key("right_square_bracket", "history.later", "later", "Go to the compaction after"),
        key("space", "history.passes", "passes", "List each micro pass, or each run of them as one"),
        key("n", "history.plan", "plan", "Show what the next compaction would do"),
        key("x", "history.export", "export", "Export the original messages as Markdown"),
        key("f", "history.filter", "filter", "Filter by status, platform or date"),
        key("s", "history.conversation", "conversation", "List one conversation's compactions"),
        key("left,right,h,l", "history.switch_box", "timeline", "Move between the timeline and the tab"),
        key("Y", "history.copy_all", "copy all", "Copy one reminder of every missing rule", show=False),
    ]

    def __init__(self, pane: Pane) -> None:
        super().__init__(pane)
        workbench = self.workbench
        self._reader, self._histories = TimelineReader(workbench), HistoryCache(workbench)
        self._entries: Sequence[TimelineEntry] = ()
        self._filter = Filter()
        self._each_pass = self._has_passes = False
        self._missing: dict[str, int] = {}
        self._wanted: str | None = None
        self._follow_newest = True
        self._progress = ""
        self._stamp: object = None
        self._listed_for: object = None
        """The stamp of the timeline on show, if that is whole."""
        self.timeline: RowList[TimelineEntry] = RowList(
            timeline.COLUMNS,
            lambda entry: timeline.entry_cells(entry, self._missing, workbench.now()),
            key=lambda entry: ends_of(entry.id)[0],
            empty="No compaction fits the filter.",
            id="timeline",
            classes="box",
        )
        self._chart = Drawing(id="curve", classes="box")
        self._facts = Drawing(id="facts")
        self.inspector = Inspector()

    def compose(self) -> ComposeResult:
        with Horizontal(id="overview"):
            yield self.timeline
            yield self._chart
        yield self._facts
        yield self.inspector

    @property
    def front(self) -> Widget:
        return self.inspector.front

    def leave(self) -> None:
        self.background.cancel("missing")

    def reload(self) -> None:
        self.background.stream("timeline", self._read, self._show_timeline, self._failed)
        self._open_selected()

    def open(self, compaction_id: str) -> None:
        self._wanted, self._filter = compaction_id, Filter()
        self.inspector.show_tab(LOST)
        self._list_entries()
        self.reload()

    def stamp(self) -> object:
        return self._reader.stamp(), history_stamp(self.workbench)

    def _read(self) -> Iterator[Timeline]:
        first, self._stamp = not self._entries, self.stamp()
        if self._stamp != self._listed_for:
            if first and (newest := self._reader.preview()).entries:
                yield newest
            yield from self._reader.refresh()

    def _failed(self, error: WorkbenchError) -> None:
        self._stamp = None
        self.show_failure(error)

    def _show_timeline(self, found: Timeline) -> None:
        self._entries = found.entries
        self._has_passes = any(entry.kind is RewriteKind.MICRO for entry in found.entries)
        self._listed_for = self._stamp if found.complete and not found.problems else None
        share = f" {found.indexed / found.sessions:.0%}" if found.sessions > _FEW_SESSIONS else ""
        self._progress = "" if found.complete or found.indexed == found.sessions else f"indexing{share}"
        if self.display:
            self.pane.show_problems(found.problems)
        self.timeline.empty = "No compaction fits the filter." if found.entries else "Reading…" * (not found.complete)
        self._list_entries()
        if found.complete and not found.entries:
            self.timeline.empty = "No conversation has been compacted yet."
            hint = "When Hermes first summarizes one, this shows what it dropped. n shows what it would drop now."
            self.inspector.show_message(styled((hint, "$muted")))
        if found.complete:
            self._wanted = None

    def _list_entries(self) -> None:
        rows = self._entries if self._filter == Filter() else [e for e in self._entries if self._filter.passes(e)]
        if self._has_passes:
            rows = rows if self._each_pass else grouped(rows)
            self.timeline.columns = timeline.columns_for(rows)
        cursor = self._place_of_wanted(rows) if self._wanted else None
        if cursor is not None:
            self._wanted, self._follow_newest = None, False
        elif self._follow_newest and rows:
            cursor = next((at for at in reversed(range(len(rows))) if rows[at].is_stored), len(rows) - 1)
            self._follow_newest = False
        self.timeline.border_title = styled(describe(self._filter, self.workbench.now()))
        self.timeline.show(rows, cursor)
        self._show_status()
        self.refresh_bindings()

    def _place_of_wanted(self, rows: Sequence[TimelineEntry]) -> int | None:
        """A micro pass may be listed as part of its run."""
        wanted = next((entry for entry in self._entries if entry.id == self._wanted), None)
        return next((at for at, row in enumerate(rows) if wanted and includes(row, wanted)), None)

    def _show_status(self) -> None:
        entry = self.timeline.selected
        ours = [e for e in self._entries if entry and e.conversation_id == entry.conversation_id]
        missing = sum(self._missing.get(e.id, 0) for e in grouped(ours))
        self.show_status(timeline.status(self.timeline.rows, missing, self._progress))

    @on(RowList.Highlighted, "#timeline")
    def _open_selected(self) -> None:
        entry, reveal = self.timeline.selected, self.shell.revealed
        facts = timeline.facts(entry, with_tokens=not self.inspector.roomy) if entry else styled()
        self._facts.show(lambda width, _: leading_parts(facts, width))
        if entry and entry.is_stored:
            work = partial(self._histories.open, entry.id)
            self.background.load("open", work, lambda found: self._opened(entry, Items(*found, reveal)), self._unopened)
            return
        self.background.cancel("open")
        self.background.cancel("curve")
        self._chart.show(lambda *_: styled(""))
        if entry:
            self.inspector.show(entry, None)
        elif self._entries:
            self.inspector.show_message(styled(("Press esc to list every compaction again.", "$muted")))

    def _unopened(self, error: WorkbenchError) -> None:
        self.inspector.show_message(lines((error.message, "bold"), error.hint))

    def _opened(self, entry: TimelineEntry, source: Items) -> None:
        self.inspector.show(entry, source)
        opened, at = source.opened, self.timeline.cursor

        def draw(sizes: timeline.RequestSizes) -> None:
            self._chart.border_title = styled("Context size" if sizes.reported else "~Context size")
            self._chart.show(partial(timeline.draw_sizes, sizes, entry))

        self.background.load("curve", lambda: timeline.request_sizes(opened.record), draw)
        near = self.timeline.rows[max(0, at - _NEIGHBOURS) : at + _NEIGHBOURS]
        unknown = [other.id for other in reversed(near) if other.is_stored and other.id not in self._missing]
        self.background.stream(
            "missing", partial(self._histories.count_missing, opened, unknown), self._show_missing, lambda _: None
        )

    def _show_missing(self, counts: dict[str, int]) -> None:
        self._missing |= counts
        self.timeline.refresh()
        self._show_status()

    @on(RowList.Opened, "#timeline")
    def action_switch_box(self) -> None:
        (self.inspector.front if self.timeline.has_focus else self.timeline).focus()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        item = self.inspector.item
        needs = {
            "plan": True,
            "passes": self._has_passes,
            "pin": item and item.sentence,
            "copy": item or self.inspector.text.display,
            "copy_all": action == "copy_all" and self.inspector.missing_rules,
            "order": item and self.inspector.tabs.active == MESSAGES,
            "export": self.inspector.source,
        }
        return bool(needs.get(action, self._entries))

    def action_next_view(self) -> None:
        self.inspector.show_tab(self.inspector.tabs.active + 1)

    def action_previous_view(self) -> None:
        self.inspector.show_tab(self.inspector.tabs.active - 1)

    def action_order(self) -> None:
        self.inspector.toggle_order()

    def action_passes(self) -> None:
        selected, self._each_pass = self.timeline.selected, not self._each_pass
        self._wanted = ends_of(selected.id)[1] if selected and selected.is_stored else None
        self._list_entries()

    def action_earlier(self) -> None:
        self.timeline.action_up()

    def action_later(self) -> None:
        self.timeline.action_down()

    def action_copy(self) -> None:
        self.inspector.copy()

    def action_copy_all(self) -> None:
        self.inspector.copy_missing_rules()

    def action_pin(self) -> None:
        if (item := self.inspector.item) and item.sentence and item.said_in is not None:
            self.shell.keep(item.said_in, item.sentence)
        elif item and item.sentence:
            self.shell.pin(item.sentence)

    def action_export(self) -> None:
        if (source := self.inspector.source) is None:
            return
        opened, compaction, reveal = source.opened, source.compaction, source.reveal
        if self.workbench.read_only:
            work = partial(as_markdown, opened.conversation, compaction, reveal)
            self.background.load(
                "export", work, lambda text: self.app.push_screen(Reader("Not saved: read-only", text))
            )
        else:
            write = partial(export_compaction, opened, compaction, reveal)
            self.background.write(write, lambda path: self.notify(str(path), title="Exported", timeout=12))

    def action_plan(self) -> None:
        from ..plan import PlanScreen

        source = self.inspector.source
        self.app.push_screen(PlanScreen(self.workbench, source.opened.conversation.sessions[-1].id if source else None))

    def action_filter(self) -> None:
        self._filters().choose()

    def action_conversation(self) -> None:
        self._filters().choose_conversation(self.timeline.selected)

    def clear(self) -> bool:
        if was_filtered := self._filter != Filter():
            self._apply(Filter())
        return was_filtered

    def _filters(self) -> Filters:
        return Filters(self.app, self._entries, self._filter, self.workbench.now(), self._apply)

    def _apply(self, wanted: Filter) -> None:
        selected = self.timeline.selected
        self._filter, self._follow_newest = wanted, not (selected and wanted.passes(selected))
        self._list_entries()
