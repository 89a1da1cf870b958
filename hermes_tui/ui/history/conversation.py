"""One conversation at one request: what the model was sent, the user's words, the compactions and the summary."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import ClassVar, NamedTuple

from textual import on
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Container
from textual.content import Content
from textual.widget import Widget

from ...engine.conversation.markers import summary_in
from ...engine.conversation.runs import grouped
from ...engine.conversation.timeline import TimelineEntry
from ...engine.display import one_line, plural, when
from ...engine.history.browser import ContextRow, RowState
from ...engine.secrets.masking import Words, shown
from ...workbench.conversations import read_conversation
from ...workbench.history.context import RequestContext, context_at
from ...workbench.history.explore import ConversationHistory, history_of, history_stamp
from ...workbench.limits import context_limits, trigger_at
from ..background import ui_priority
from ..dialogs import Ask, Reader
from ..graphics import chart
from ..highlight import markdown_content
from ..keys import key
from ..pane import Pane
from ..text import Part, dotted, leading_parts, lines, styled
from ..widgets.bars import Tabs
from ..widgets.drawing import Drawing
from ..widgets.row_list import RowList
from ..widgets.text_view import TextView
from . import request, timeline
from .view import HistoryView
from .words import WordsList

TABS = ("Context", "Your words", "Compactions", "Summary")
CONTEXT, WORDS, COMPACTIONS, SUMMARY = range(len(TABS))


class Opening(NamedTuple):
    """Which conversation to open, and where. With no place, it opens at its last request."""

    session_id: str
    time: float | None = None
    row_id: int | None = None
    words: bool = False


@dataclass(frozen=True)
class _Outline:
    """What stays the same from request to request."""

    history: ConversationHistory
    sizes: timeline.RequestSizes
    window: int | None
    trigger: int | None
    entries: Sequence[TimelineEntry]


@dataclass(frozen=True)
class _Step:
    """One request, ready to draw."""

    sent: RequestContext
    rows: Sequence[ContextRow]
    title: Content
    summary: Content
    summary_start: int
    """Where the summarizer's own text begins, after Hermes' long preamble."""
    trigger: int | None


class ConversationView(HistoryView):
    """The request browser. Its header follows the request, under whichever tab."""

    BINDINGS: ClassVar[list[BindingType]] = [
        key("tab", "history.next_view", "view", "Show the next tab"),
        key("shift+tab", "history.previous_view", "previous view", "Show the previous tab", show=False),
        key("left_square_bracket", "history.earlier", "earlier", "Go to the request before"),
        key("right_square_bracket", "history.later", "later", "Go to the request after"),
        key("left_curly_bracket", "history.earlier_break", "break", "Go back to a compaction or cache break"),
        key(
            "right_curly_bracket",
            "history.later_break",
            "next break",
            "Go on to a compaction or cache break",
            show=False,
        ),
        key("t", "history.transcript", "transcript", "Show the whole transcript, or only this request"),
        key("equals_sign", "history.compare", "compare", "Set other requests against this one, or stop that"),
        key("number_sign", "history.go_to", "go to", "Go to a request by its number", show=False),
        key("y", "history.copy", "copy", "Copy the message"),
        key("p", "history.pin", "keep", "Keep your words: in this conversation, in memory or in the project's rules"),
        key("0", "history.system_prompt", "system prompt", "Read the system prompt", show=False),
        key("n", "history.plan", "plan", "Show what the next compaction would do", show=False),
    ]

    def __init__(self, pane: Pane) -> None:
        super().__init__(pane)
        self.tabs = Tabs(TABS, id="views")
        self.messages: RowList[ContextRow] = RowList(
            request.COLUMNS, lambda row: request.cells(row, self.shell.revealed), key=lambda row: row.key, classes="box"
        )
        self.words = WordsList(self.workbench)
        self._compactions: RowList[TimelineEntry] = RowList(
            timeline.COLUMNS, self._entry_cells, empty="This conversation has not been compacted.", classes="box"
        )
        self._detail, self._summary = TextView(id="message", classes="box"), TextView(classes="box")
        self._facts, self._chart, self._map = Drawing(id="request"), Drawing(id="sizes"), Drawing(id="map")
        self._pages = (
            Container(self.messages, self._detail, classes="split"),
            self.words,
            self._compactions,
            self._summary,
        )
        self._opening = Opening("")
        self._history: ConversationHistory | None = None
        self._outline: _Outline | None = None
        self._read_for: object = None
        self.number: int | None = None
        """Of the request on show. None until the conversation has been read."""
        self._against: int | None = None
        self._is_transcript = False
        self._missing: dict[str, int] = {}

    def compose(self) -> ComposeResult:
        self._detail.can_focus = False
        for page in self._pages[1:]:
            page.display = False
        yield from (self._facts, self._chart, self._map, self.tabs, *self._pages)

    @property
    def front(self) -> Widget:
        return (self.messages, self.words.list, self._compactions, self._summary)[self.tabs.active]

    def stamp(self) -> object:
        return history_stamp(self.workbench)

    def open(self, opening: Opening) -> None:
        is_same = self._history and any(each.id == opening.session_id for each in self._history.conversation.sessions)
        self._opening, self.number, self._against, self._is_transcript = opening, None, None, False
        self.pane.has_loaded = False
        if not is_same:
            self._history = self._outline = self._read_for = None
            self.messages.empty = "Reading…"
            for rows in (self.messages, self._compactions, self.words.list):
                rows.show([])
            for drawing in (self._facts, self._chart, self._map):
                drawing.show(lambda *_: styled(""))
        self._show_tab(WORDS if opening.words else CONTEXT)
        self.reload()

    def reload(self) -> None:
        self.background.load("history", self._read, self._show_history, self.show_failure)

    def _read(self) -> ConversationHistory:
        if (stamp := self.stamp()) == self._read_for and self._history:
            return self._history
        history = history_of(self.workbench, read_conversation(self.workbench, self._opening.session_id))
        self._read_for = stamp
        return history

    def _show_history(self, history: ConversationHistory) -> None:
        self._history = history
        self.pane.show_problems({})
        self.show_status((one_line(history.conversation.title, 60), "bold"))
        self._load_tab()

    def _load_tab(self) -> None:
        """Only the tab in front is read, since a long conversation takes a while."""
        if self._history and self.tabs.active == WORDS:
            self.background.cancel("outline")
            self.words.show_conversation(self._history, partial(setattr, self.pane, "has_loaded", True))
        elif self._history:
            self._load_outline(self._history)
            if self.tabs.active == COMPACTIONS:
                self.background.load("missing", self._history.missing_rules, self._show_missing, stoppable=True)

    def _show_missing(self, counts: dict[str, int]) -> None:
        self._missing = counts
        self._compactions.refresh()

    def _load_outline(self, history: ConversationHistory) -> None:
        def read() -> _Outline:
            if self._outline and self._outline.history is history:
                return self._outline
            record, _ = history.record, history.browser.landmarks
            limits = context_limits(self.workbench, record.sessions[-1], logged=record.logged_limits)
            sizes, entries = timeline.request_sizes(record), grouped(record.rewrites)
            return _Outline(history, sizes, limits.window_tokens, limits.trigger_tokens, entries)

        self.background.load("outline", read, self._show_outline, self.show_failure, stoppable=True)

    def _show_outline(self, outline: _Outline) -> None:
        self._outline, browser, opening = outline, outline.history.browser, self._opening
        self._compactions.columns = timeline.columns_for(outline.entries, with_titles=False)
        self._compactions.show(outline.entries)
        if not browser.requests:
            self.messages.empty = self._summary.text = "No request has been answered yet."
            self.messages.refresh()
            self.pane.has_loaded = True
        elif self.number is not None:
            self._go_to(self.number, keep_cursor=True)
        elif opening.row_id is not None:
            self._go_to(browser.first_with(opening.row_id) + 1, row_id=opening.row_id)
        else:
            self._go_to(len(browser.requests) if opening.time is None else browser.at_time(opening.time) + 1)

    def _go_to(self, number: int, *, row_id: int | None = None, keep_cursor: bool = False) -> None:
        if (outline := self._outline) and outline.history.browser.requests:
            self.number = max(1, min(number, len(outline.history.browser.requests)))
            work = partial(self._read_step, outline, self.number, row_id)
            ui_priority.release()  # Nothing is painted for this key until the step has been read.
            self.background.load(
                "step", work, partial(self._show_step, outline, row_id, keep_cursor), self.show_failure
            )

    def _read_step(self, outline: _Outline, number: int, row_id: int | None) -> _Step:
        history = outline.history
        sent, browser = context_at(history, number, self._against), history.browser
        # The last reply is in no request yet, and an undone message may be in none.
        self._is_transcript |= row_id is not None and not any(_is_row(row, row_id) for row in sent.rows)
        held = {row.original.row_id for row in sent.rows if row.state is not RowState.REMOVED}
        earlier = browser.rows(sent.against - 1) if sent.against else []
        title = request.changes(sent, len({row.original.row_id for row in earlier} - held))
        rows = browser.transcript(number - 1) if self._is_transcript else sent.rows
        if self._is_transcript:
            title = dotted("Transcript", f"dimmed: not in request {number}")
        trigger = trigger_at(self.workbench, history.record, sent.request, outline.trigger)
        summaries = [row.message for row in sent.rows if row.compaction and row.state is not RowState.REMOVED]
        if not summaries:
            return _Step(sent, rows, title, styled((f"Request {number} held no summary.", "italic $muted")), 0, trigger)
        text, parts = shown(summaries[-1].text, self.shell.revealed), summary_in(summaries[-1])
        start = text.find(parts.body.partition("\n")[0], len(text.partition("\n")[0])) if parts else 0
        return _Step(sent, rows, title, markdown_content(text), max(start, 0), trigger)

    def _show_step(self, outline: _Outline, row_id: int | None, keep_cursor: bool, step: _Step) -> None:
        sent, sizes = step.sent, outline.sizes
        facts = request.facts(sent, outline.window, self.workbench.now())
        self._facts.show(lambda width, _: leading_parts(facts, width))
        self._chart.show(partial(chart, sizes.values, limit=step.trigger, marks=sizes.marks, selected=sent.number - 1))
        self._map.show(partial(request.window_map, sent, outline.window, step.trigger))
        self.messages.border_title = step.title
        self.messages.border_subtitle = dotted(*sent.reconstructed)
        self.messages.show(step.rows, None if keep_cursor else _place_in(step.rows, row_id))
        # The same summary stays where the user has scrolled it.
        self._summary.show(step.summary, at=0 if step.summary.plain == self._summary.plain else step.summary_start)
        self._describe(self.messages.selected)
        self.pane.has_loaded |= self.tabs.active != WORDS

    def _entry_cells(self, entry: TimelineEntry) -> Sequence[Part]:
        return timeline.entry_cells(entry, self._missing, self.workbench.now())

    @on(RowList.Highlighted)
    def describe(self, event: RowList.Highlighted[object]) -> None:
        if event.source is self.messages:
            self._describe(self.messages.selected)

    def _describe(self, row: ContextRow | None) -> None:
        self.refresh_bindings()
        if row is None:
            self._detail.show("")
            return
        self._detail.border_title = styled(self._title_of(row))
        self.background.load("detail", partial(request.detail, row, self.shell.revealed), self._detail.show)

    def _title_of(self, row: ContextRow) -> str:
        said = when(row.original.time, self.workbench.now())
        return f"{row.label}, {said}, row {row.original.row_id}, ~{plural(row.tokens, 'token')}"

    @on(RowList.Opened)
    def open_row(self, event: RowList.Opened[ContextRow | TimelineEntry]) -> None:
        if isinstance(row := event.row, ContextRow):
            reader = partial(Reader, self._title_of(row), exact=partial(request.exact_text, row))
            work = partial(request.detail, row, self.shell.revealed)
            self.background.load("read", work, lambda text: self.app.push_screen(reader(text)))
        elif row.is_stored:
            self.shell.open_compaction(row.id)

    @on(Tabs.Clicked)
    def show_clicked_tab(self, event: Tabs.Clicked) -> None:
        event.stop()
        self._show_tab(event.index)
        self._load_tab()

    def _show_tab(self, tab: int) -> None:
        self.tabs.show(tab % len(TABS))
        self.set_class(self.tabs.active == WORDS, "-words")
        for index, page in enumerate(self._pages):
            page.display = index == self.tabs.active
        self.screen.set_focus(self.front, False)
        self.refresh_bindings()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        row, tab = self.messages.selected if self.tabs.active == CONTEXT else None, self.tabs.active
        needs = {"copy": row, "transcript": row, "compare": row, "pin": row and row.label == "you"}
        is_step = action in {"earlier", "later", "earlier_break", "later_break", "go_to"}
        return bool(tab in {CONTEXT, SUMMARY} if is_step else needs.get(action, True))

    def clear(self) -> bool:
        if self.tabs.active == WORDS and self.words.filter.value:
            self.words.filter.action_clear()
        elif self.tabs.active == CONTEXT and self._against:
            self.action_compare()
        else:
            return False
        return True

    def action_next_view(self, step: int = 1) -> None:
        self._show_tab(self.tabs.active + step)
        self.pane.has_loaded &= self.tabs.active != WORDS
        self._load_tab()

    def action_previous_view(self) -> None:
        self.action_next_view(-1)

    def action_earlier(self) -> None:
        self._go_to((self.number or 1) - 1)

    def action_later(self) -> None:
        self._go_to((self.number or 1) + 1)

    def action_earlier_break(self) -> None:
        self._go_to(max((number for number in self._landmarks() if number < (self.number or 1)), default=1))

    def action_later_break(self) -> None:
        self._go_to(min((number for number in self._landmarks() if number > (self.number or 1)), default=2**31))

    def _landmarks(self) -> list[int]:
        return [index + 1 for index in self._outline.history.browser.landmarks] if self._outline else []

    def action_go_to(self) -> None:
        def go(text: str) -> None:
            if text.strip().isdecimal():
                self._go_to(int(text[:12]))
            else:
                self.notify(f"{one_line(text, 40)!r} is not a request's number.", severity="warning")

        hint = f"From 1 to {len(self._outline.history.browser.requests):,}" if self._outline else ""
        self.pane.ask(Ask("Go to request", hint=hint, verb="go"), go)

    def action_transcript(self) -> None:
        """Leaving the transcript on a dimmed message goes to the first request that held it."""
        row, self._is_transcript = self.messages.selected, not self._is_transcript
        if row and self._outline and not self._is_transcript and row.state in {RowState.REMOVED, RowState.LATER}:
            self._go_to(self._outline.history.browser.first_with(row.original.row_id) + 1, keep_cursor=True)
        else:
            self._go_to(self.number or 1, keep_cursor=True)

    def action_compare(self) -> None:
        self._against, self._is_transcript = None if self._against else self.number, False
        if self._against:
            self.notify(f"Go to another request to set it against request {self._against}. Esc ends that.")
        self._go_to(self.number or 1, keep_cursor=True)

    def action_copy(self) -> None:
        if row := self.messages.selected:
            self.background.load("copy", lambda: Words(request.exact_text(row)), self.shell.copy)

    def action_pin(self) -> None:
        if (row := self.messages.selected) and row.original.row_id is not None:
            self.shell.keep(row.original.row_id)

    def action_system_prompt(self) -> None:
        def read(history: ConversationHistory, reveal: bool) -> Content:
            note = (
                "Hermes keeps only a conversation's latest system prompt."
                if history.system_prompt
                else "None was kept."
            )
            return lines((note, "italic $muted"), "", markdown_content(shown(history.system_prompt, reveal)))

        if history := self._history:
            reader = partial(Reader, "System prompt", exact=lambda: history.system_prompt)
            work = partial(read, history, self.shell.revealed)
            self.background.load("read", work, lambda text: self.app.push_screen(reader(text)))

    def action_plan(self) -> None:
        from ..plan import PlanScreen

        self.app.push_screen(PlanScreen(self.workbench, self._opening.session_id))


def _is_row(row: ContextRow, row_id: int) -> bool:
    return row_id in (row.original.row_id, row.message.row_id)


def _place_in(rows: Sequence[ContextRow], row_id: int | None) -> int:
    """Where the cursor goes: to the message that was asked for, or else to the last one of the request."""
    if row_id is not None and (found := [at for at, row in enumerate(rows) if _is_row(row, row_id)]):
        return found[0]
    return next((at for at in reversed(range(len(rows))) if rows[at].state in {RowState.NEW, RowState.SAME}), 0)
