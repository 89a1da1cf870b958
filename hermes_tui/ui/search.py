"""Literal search over every message, with whether the model can still see each hit."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.content import Content
from textual.timer import Timer
from textual.widgets import Input, Static

from ..engine.display import one_line, plural, when
from ..engine.errors import WorkbenchError
from ..engine.history.reading import excerpt
from ..engine.history.search import Sight
from ..engine.secrets.masking import Words
from ..engine.words.loss import reminder
from ..workbench.context import Workbench
from ..workbench.history.search import Hit, SearchProgress, search
from .dialogs import Reader, RevealingDialog
from .keys import key
from .text import Part, dotted, highlighted, lines, styled
from .widgets.row_list import Column, RowList
from .widgets.text_view import TextView

_COLUMNS = (
    Column(width=10),
    Column(width=12, needs=70),
    Column(width=9, needs=55),
    Column(width=20, needs=100),
    Column(),
)
_TYPING_PAUSE_S, _UPDATE_S = 0.15, 0.1
_SHORTEST_AS_TYPED, _MOST_HITS, _MARGIN, _LEAD = 3, 1000, 600, 30
_SIGHTS = {Sight.SUMMARY: "in summary", Sight.PROMPT: "in prompt", Sight.NOWHERE: "GONE"}


@dataclass(frozen=True, eq=False)
class _Row:
    hit: Hit
    sentence: Words
    cells: Sequence[Part]


class SearchScreen(RevealingDialog[None]):
    """Searches as the user types, and shows the hits."""

    LARGE = True
    BINDINGS: ClassVar[list[BindingType]] = [
        key("y", "search.copy", "copy", "Copy a reminder of the sentence"),
        key("p", "search.pin", "keep", "Keep your sentence, or pin any other to memory"),
        key("l,right", "search.read", "read", "Read the whole message here"),
        key("c", "search.compaction", "compaction", "Open the compaction that removed it"),
        key("ctrl+x", "search.stop", "stop", "Stop searching, and keep what was found", priority=True),
        key("slash", "search.edit", "edit", "Change the text"),
        key("down", "search.results", "results", "Go to the results", show=False),
    ]

    def __init__(self, workbench: Workbench, text: str = "") -> None:
        super().__init__("Search every message")
        self._workbench = workbench
        self._input = Input(text, placeholder="Exact text, in any case", compact=True)
        self._status = Static(styled(("Compacted messages are searched too.", "$muted")), id="progress")
        self.results: RowList[_Row] = RowList(_COLUMNS, lambda row: row.cells, id="hits")
        self._detail = TextView(id="found", classes="box")
        self._detail.display = False
        self._text = ""
        self._searching = False
        self._caveat = ""
        self._pause: Timer | None = None

    def compose_body(self) -> ComposeResult:
        yield self._input
        yield self._status
        yield self.results
        yield self._detail

    def on_mount(self) -> None:
        if self._input.value:
            self.action_results()

    @on(Input.Changed)
    def wait_for_a_pause(self, event: Input.Changed) -> None:
        if self._pause:
            self._pause.stop()
        text = event.value if len(event.value.strip()) >= _SHORTEST_AS_TYPED else ""
        self._pause = self.set_timer(_TYPING_PAUSE_S, lambda: self._search(text))

    @on(Input.Submitted)
    def action_results(self) -> None:
        if self._pause:
            self._pause.stop()
        self._search(self._input.value)
        self.set_focus(self.results)

    def _search(self, text: str, *, again: bool = False) -> None:
        if text == self._text and not again:
            return
        self._text, self._searching, reveal = text, bool(text.strip()), self.shell.revealed
        self.background.cancel("search")
        self._caveat = ""
        self.results.show([])
        self._report(0.0)
        if self._searching:
            self.background.stream("search", lambda: self._find(text, reveal), self._add, self._failed, self._finished)

    def _find(self, text: str, reveal: bool) -> Iterator[tuple[list[_Row], SearchProgress]]:
        """Search, and give the rows to add. The first hits go at once, and later ones in batches."""
        rows: list[_Row] = []
        count, sent_at = 0, time.monotonic()
        for progress in search(self._workbench, text):
            rows += [self._row(hit, text, reveal) for hit in progress.hits[: _MOST_HITS - count - len(rows)]]
            full = count + len(rows) == _MOST_HITS
            if full or progress.done == 1 or (rows and not count) or time.monotonic() - sent_at > _UPDATE_S:
                yield rows, progress
                rows, count, sent_at = [], count + len(rows), time.monotonic()
            if full:
                return

    def _row(self, hit: Hit, text: str, reveal: bool) -> _Row:
        sentence = hit.match.found.sentence(reveal)
        line = one_line(sentence, 600)
        at = line.lower().find(text.lower())
        if at > 2 * _LEAD:
            line, at = f"…{line[at - _LEAD :]}", _LEAD + 1
        state = (_SIGHTS.get(hit.match.sight, "in context"), "$success" if hit.in_context else "bold $error")
        if hit.in_context and not hit.match.whole:
            state = ("words only", "$warning")
        elif (hit.pruned or hit.match.masked) and not hit.in_context:
            state = ("PRUNED" if hit.pruned else "MASKED", "bold $warning")
        facts = (when(hit.match.message.time, self._workbench.now()), hit.speaker, hit.title)
        marked = highlighted(line, [(at, at + len(text))] if at >= 0 else [], "bold $accent")
        return _Row(
            hit, Words(hit.match.found.sentence(reveal=True)), [state, *((fact, "$muted") for fact in facts), marked]
        )

    def _add(self, found: tuple[list[_Row], SearchProgress]) -> None:
        rows, progress = found
        self._caveat = progress.caveat
        if rows:
            # What the user said matters more than the replies that echo it.
            said = next((at for at, row in enumerate(rows) if row.hit.speaker == "you"), 0)
            self.results.show([*self.results.rows, *rows], None if self.results.rows else said)
        self._report(progress.done)

    def _finished(self, ending: str = "") -> None:
        self._searching = False
        full = len(self.results.rows) == _MOST_HITS
        self._report(1.0, ending or ("these are the newest; type more to narrow it" if full else ""))

    def _failed(self, error: WorkbenchError) -> None:
        self._finished(str(error))

    def _report(self, done: float, ending: str = "") -> None:
        rows = self.results.rows
        gone = sum(not row.hit.in_context for row in rows)
        status = dotted(
            plural(len(rows), "message") if self._text.strip() else ("Compacted messages are searched too.", "$muted"),
            (f"{gone:,} out of the model's sight", "$error") if gone else None,
            (f"searching {done:.0%}", "$warning") if self._searching else None,
            *((note, "$warning") for note in (ending, self._caveat) if note),
        )
        self._status.update(status)
        self._detail.display = bool(rows)
        self.refresh_bindings()

    @on(RowList.Highlighted)
    def describe(self, event: RowList.Highlighted[_Row]) -> None:
        self.refresh_bindings()
        if row := event.row:
            reveal, message = self.shell.revealed, row.hit.match.message
            title = f"{row.hit.speaker}, {when(message.time, self._workbench.now())}, in {row.hit.title}"
            self._detail.border_title = styled(title)
            self.background.load("detail", lambda: self._explain(row.hit, reveal), self._detail.show)

    def _explain(self, hit: Hit, reveal: bool) -> Content:
        match, removed_by = hit.match, hit.match.removed_by
        removal = " The message was undone." if match.undone else ""
        if hit.pruned:
            removal = " It was pruned from this result; the agent can ask for the original."
        elif match.masked:
            removal = " The plugin has masked this result; the agent can ask for the original."
        elif removed_by:
            removal = (
                f" Compaction {removed_by.number} removed the original, {when(removed_by.time, self._workbench.now())}."
            )
        start = max(match.found.start - _MARGIN // 3, match.found.text.rfind("\n", 0, match.found.start) + 1)
        cuts = (
            (start, match.found.start),
            (match.found.start, match.found.end),
            (match.found.end, match.found.end + _MARGIN),
        )
        lead, own, rest = (excerpt(match.found.text, first, last, reveal) for first, last in cuts)
        verdict = styled((hit.verdict, "bold $success" if hit.in_context else "bold $error"), removal)
        original = highlighted(lead + own + rest, [(len(lead), len(lead) + len(own))])
        if match.seen is None or match.whole:
            return lines(verdict, original)
        seen = styled(("Not this sentence, but: ", "$warning"), one_line(match.seen.sentence(reveal), 300))
        return lines(verdict, seen, original)

    @on(RowList.Opened)
    def open_in_place(self, event: RowList.Opened[_Row]) -> None:
        message = event.row.hit.match.message
        if event.row.hit.pruned:  # No request held that text.
            self.action_read()
        else:
            self.shell.open_conversation(message.session_id or "", row_id=message.row_id)

    def action_read(self) -> None:
        if (row := self.results.selected) is None:
            return
        match, reveal = row.hit.match, self.shell.revealed
        title = f"{row.hit.speaker}, row {match.message.row_id}"

        def show(text: str) -> None:
            self.app.push_screen(
                Reader(title, text, at=min(match.found.start, len(text)), exact=lambda: match.found.text)
            )

        self.background.load("read", lambda: excerpt(match.found.text, 0, len(match.found.text), reveal), show)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        row = self.results.selected
        needs = {
            "copy": row,
            "read": row,
            "pin": row,
            "compaction": row and row.hit.match.removed_by,
            "stop": self._searching,
        }
        return bool(needs.get(action, True))

    def action_copy(self) -> None:
        if row := self.results.selected:
            self.shell.copy(reminder([row.sentence]), "Copied: paste it into Hermes")

    def action_pin(self) -> None:
        if (row := self.results.selected) and row.hit.speaker == "you" and (said_in := row.hit.match.message.row_id):
            self.shell.keep(said_in, row.sentence)
        elif row:
            self.shell.pin(row.sentence)

    def action_compaction(self) -> None:
        if (row := self.results.selected) and row.hit.match.removed_by:
            self.shell.open_compaction(row.hit.match.removed_by.id)

    def action_stop(self) -> None:
        self.background.cancel("search")
        self._finished("stopped")
        self._text = ""

    def action_edit(self) -> None:
        self.set_focus(self._input)

    def reload(self) -> None:
        self._search(self._input.value, again=True)
