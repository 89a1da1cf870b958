"""Your words: every message of the user's, and where it stands now."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import ClassVar, cast

from textual import on
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Vertical
from textual.content import Content

from ...engine.display import one_line, plural, when
from ...engine.errors import WorkbenchError
from ...engine.history.reading import excerpt
from ...engine.secrets.masking import Words, shown
from ...engine.words.loss import CAVEAT, reminder
from ...engine.words.matching import Place
from ...engine.words.quotes import WordsPlace
from ...engine.words.review import UNMEASURED, RuleStatus
from ...workbench.context import Workbench
from ...workbench.history.explore import ConversationHistory
from ...workbench.history.words import ListedWords, Review, review_words, tally, unsaved_words, words_of
from ..background import Background
from ..keys import key
from ..pane import Pane
from ..send import SendDialog
from ..shell import Shell
from ..text import Part, dotted, highlighted, lines, styled
from ..widgets.list_filter import ListFilter
from ..widgets.row_list import Column, RowList
from ..widgets.text_view import TextView
from .items import trail_content
from .view import HistoryView

_FIRST_MESSAGES, _MOST_MESSAGES, _UPDATE_S = 200, 20_000, 0.5
_PLACE_STYLES = {WordsPlace.VERBATIM: "$success", WordsPlace.QUOTED: "$primary", WordsPlace.MEMORY: "$secondary"}
_MARK_STYLES = {"kept": "bold $success", "lifted": "$muted"}
_PLACES = {
    WordsPlace.VERBATIM: "The model has these words, in this message or in another of yours.",
    WordsPlace.QUOTED: "The message is gone, and a summary or the guard's record quotes it.",
    WordsPlace.MEMORY: "The message is gone, and this conversation's system prompt holds its words.",
    WordsPlace.GONE: "The model no longer has these words.",
}
_NAMED = {
    RuleStatus.STANDING: "still holds, and the summary lacks it",
    RuleStatus.SUMMARIZED: "still holds, and the summary has it",
    RuleStatus.WITHDRAWN: "was withdrawn later",
}


class WordsList(Vertical):
    """The list, and under it the message under the cursor. With a `history` it is of that one conversation."""

    BINDINGS: ClassVar[list[BindingType]] = [
        key("p", "history.pin", "keep", "Keep it: in this conversation, in memory or in the project's rules"),
        key("y", "history.copy", "copy", "Copy a reminder of it to paste into Hermes"),
        key("o", "history.order", "rules first", "List the likely rules first, or everything in order"),
        key("slash", "history.find", "filter", "Filter by text"),
        key("W", "history.ask", "ask my model", "Ask your Hermes model which of these are standing rules"),
        key("Y", "history.copy_all", "copy all", "Copy one reminder of every likely rule that is gone", show=False),
    ]

    def __init__(self, workbench: Workbench, *, with_titles: bool = False) -> None:
        super().__init__()
        self.workbench, self.background = workbench, Background(self)
        self.history: ConversationHistory | None = None
        columns = (
            Column(width=12, needs=100 if with_titles else 64),
            Column(width=18, needs=60 if with_titles else 10_000),
            *(Column(width=9), Column(width=6), Column()),
        )
        self.list: RowList[ListedWords] = RowList(columns, self._cells, key=_row_of, id="said", classes="box")
        self.filter = ListFilter(self.list, self._arrange)
        self._detail = TextView(id="about", classes="box")
        self._all: Sequence[ListedWords] = ()
        self._rules_first = False
        self._empty = ""

    @property
    def shell(self) -> Shell:
        return cast(Shell, self.app)

    def compose(self) -> ComposeResult:
        self._detail.can_focus = False
        yield from (self.list, self._detail, self.filter)

    def show_conversation(self, history: ConversationHistory, done: Callable[[], object]) -> None:
        is_other = self.history is None or self.history.conversation.id != history.conversation.id
        self.history = history
        if is_other:
            self._all = ()
            self.list.show([])

        def read() -> Iterator[list[ListedWords]]:
            if is_other and len(history.conversation.rows) > 10 * _FIRST_MESSAGES:
                yield words_of(self.workbench, history.conversation, newest=_FIRST_MESSAGES)
            yield words_of(self.workbench, history.conversation)

        def show(listed: list[ListedWords]) -> None:
            self.show(listed, "You have typed nothing in this conversation.")
            done()

        def failed(error: WorkbenchError) -> None:
            self.show([], str(error))
            done()

        self.background.stream("words", read, show, failed, stoppable=True)

    def show(self, listed: Sequence[ListedWords], empty: str) -> None:
        is_first, self._all, self._empty = not self._all, listed, empty
        self.list.border_title = dotted(*tally(listed))
        self._arrange(to_start=is_first)

    def _arrange(self, *, to_start: bool = False) -> None:
        rows = self._all
        if self.filter.value:
            rows = [each for each in rows if self.filter.passes(each.words.text, each.title)]
        if self._rules_first:
            rows = sorted(rows, key=lambda each: (not each.missing_rules, not each.may_be_rule))
        self.list.empty = ListFilter.NO_HIT if self.filter.value else self._empty
        self.list.show(rows, self._start_in(rows) if to_start else None)
        self._describe(self.list.selected)

    def _start_in(self, rows: Sequence[ListedWords]) -> int:
        """A conversation opens on its newest likely rule that is gone, or else on its last message."""
        if self._rules_first or self.history is None:
            return 0
        return next((at for at in reversed(range(len(rows))) if rows[at].missing_rules), len(rows) - 1)

    def _cells(self, listed: ListedWords) -> Sequence[Part]:
        said = listed.words
        place = said.place, _PLACE_STYLES.get(said.place, "bold $error" if listed.missing_rules else "$muted")
        mark = listed.mark, _MARK_STYLES.get(listed.mark, "bold $accent")
        start = max(said.text.find(said.rules[0]), 0) if said.rules and len(said.text) > 80 else 0
        text = "…" * bool(start) + one_line(excerpt(said.text, start, start + 400, self.shell.revealed), 300)
        return [
            (when(said.time, self.workbench.now()), "$muted"),
            (listed.title, "$muted"),
            place,
            mark,
            _marked(text, listed),
        ]

    @on(RowList.Highlighted)
    def describe(self, event: RowList.Highlighted[ListedWords]) -> None:
        event.stop()
        self._describe(event.row)

    def _describe(self, listed: ListedWords | None) -> None:
        self.refresh_bindings()
        if listed is None:
            self.background.cancel("detail")
            self._detail.show("")
            return
        about = f"{when(listed.words.time, self.workbench.now())}, row {listed.words.row_id}"
        self._detail.border_title = styled(f"You, {about}" if self.history else f"{listed.title}, {about}")
        self.background.stream(
            "detail", partial(self._explain, listed, self.shell.revealed), self._detail.show, stoppable=True
        )

    def _explain(self, listed: ListedWords, reveal: bool) -> Iterator[Content]:
        """At once what is exact, and then what takes a look at every compaction."""
        said = listed.words
        is_partly = said.gone and sum(map(len, said.gone)) < 0.8 * len(said.text)
        place = "The model can read only part of this." if is_partly else _PLACES[said.place]
        rows: list[Part] = [
            _marked(shown(said.text, reveal), listed),
            (place, _PLACE_STYLES.get(said.place, "$warning")),
        ]
        rows += [styled(("Kept        ", "$muted"), shown(text, reveal)) for text in listed.kept]
        if listed.saved and said.place is WordsPlace.GONE:
            rows.append("Memory holds it now. This conversation gets that at its next compaction.")
        for text, status in listed.named:
            rows.append(styled(("Your model  ", "$muted"), f"“{shown(text, reveal)}” {_NAMED[status]}"))
        rows += [(UNMEASURED, "italic $muted")] * bool(listed.named)
        for rule in (rule for rule in (*listed.reworded_rules, *listed.missing_rules) if rule.line):
            label = "Closest     " if rule.place is Place.MISSING else "Perhaps as  "
            rows.append(styled((label, "$muted"), one_line(shown(rule.line or "", reveal), 400)))
        rows += [(CAVEAT, "italic $muted")] * bool(listed.missing_rules)
        yield lines(*rows)
        if (history := self.history) and (
            unquoted := {rule.text for rule in (*listed.reworded_rules, *listed.missing_rules)}
        ):
            trails = (trail_content(history, trail) for trail in history.trails if trail.text in unquoted)
            distinct = {trail.plain: trail for trail in trails}.values()
            yield lines(*rows, *(styled(("Trail       ", "$muted"), trail) for trail in distinct))

    @on(RowList.Opened)
    def open_in_place(self, event: RowList.Opened[ListedWords]) -> None:
        event.stop()
        self.shell.open_conversation(event.row.words.session_id or "", row_id=event.row.words.row_id)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        row = self.list.selected
        needs = {"pin": row, "copy": row, "ask": self.history and self._all, "copy_all": self.history and self._all}
        return bool(needs.get(action, True))

    def action_find(self) -> None:
        self.filter.open()

    def action_order(self) -> None:
        self._rules_first = not self._rules_first
        self._arrange(to_start=self._rules_first)

    def action_pin(self) -> None:
        if (listed := self.list.selected) and listed.words.row_id is not None:
            # Of a message with several rules, each press offers the next.
            unkept = _rules_in(replace(listed, kept=()))
            first = next((each for each in unkept if each.exact not in listed.kept), _rules_in(listed)[0])
            self.shell.keep(listed.words.row_id, first)

    def action_copy(self) -> None:
        if listed := self.list.selected:
            self.shell.copy(reminder(_rules_in(listed)), "Copied: paste it into Hermes")

    def action_copy_all(self) -> None:
        if gone := [Words(rule.text) for each in self._all if each.mark != "lifted" for rule in each.missing_rules]:
            self.shell.copy(reminder(gone), "Copied: paste it into Hermes")
        else:
            self.notify("No likely rule is gone.")

    def action_ask(self) -> None:
        if (history := self.history) is None:
            return
        what = f"Your {plural(len(self._all), 'message')}, without pastes, and the summary"
        dialog = SendDialog(
            self.workbench, "Ask your model for the rules", what, f"Only exact quotes are used. {UNMEASURED}"
        )

        def received(review: Review) -> None:
            self.notify(review.sentence, timeout=12)
            self.shell.reload_pane()

        def send(agreed: bool | None) -> None:
            if agreed and (destination := dialog.destination):
                self.notify(f"Asking {destination.model}…")
                self.background.load(
                    "ask", partial(review_words, self.workbench, history.conversation, destination), received
                )

        self.app.push_screen(dialog, send)


class AllWordsView(HistoryView):
    """What the user said in any conversation that no memory holds, the newest first."""

    def __init__(self, pane: Pane) -> None:
        super().__init__(pane)
        self.words = WordsList(self.workbench, with_titles=True)

    def compose(self) -> ComposeResult:
        yield self.words

    @property
    def front(self) -> RowList[ListedWords]:
        return self.words.list

    def stamp(self) -> object:
        """Reading every conversation is too much to do again whenever Hermes writes."""
        return None

    def reload(self) -> None:
        self.words.list.refresh()

    def leave(self) -> None:
        self.background.cancel("words")

    def clear(self) -> bool:
        was_filtered = bool(self.words.filter.value)
        self.words.filter.action_clear()
        return was_filtered

    def read(self) -> None:
        self.show_status(dotted("your words that no memory holds", ("reading…", "$warning")))
        self.background.stream("words", self._read, lambda found: self._show(*found), self.show_failure, stoppable=True)

    def _read(self) -> Iterator[tuple[list[ListedWords], str]]:
        """The list as it grows, with a word on how far it has got."""
        listed, shown_at = list[ListedWords](), 0.0
        for more in unsaved_words(self.workbench):
            listed += more
            if len(listed) >= _MOST_MESSAGES:
                break
            if more and time.monotonic() - shown_at > _UPDATE_S:
                yield _newest_first(listed), "reading…"
                shown_at = time.monotonic()
        yield _newest_first(listed), "only the newest" * (len(listed) >= _MOST_MESSAGES)

    def _show(self, listed: list[ListedWords], progress: str) -> None:
        self.words.show(listed, "Memory holds all that you have said, or you have said nothing yet.")
        self.show_status(dotted("your words that no memory holds", (progress, "$warning") if progress else None))


def _newest_first(listed: Sequence[ListedWords]) -> list[ListedWords]:
    return sorted(listed, key=lambda each: each.words.time or 0, reverse=True)


def _row_of(listed: ListedWords) -> int | None:
    return listed.words.row_id


def _rules_in(listed: ListedWords) -> list[Words]:
    """What a key acts on: the rules that a model or we found in it, or else the whole message."""
    named = [text for text, status in listed.named if status is not RuleStatus.WITHDRAWN]
    said = listed.words
    return list(
        map(Words, listed.kept or named or [rule.text for rule in listed.missing_rules] or said.rules or [said.text])
    )


def _marked(text: str, listed: ListedWords) -> Content:
    """The text with its rules highlighted."""
    rules = (*listed.kept, *(named for named, _ in listed.named), *listed.words.rules)
    spans = [(at, at + len(rule)) for rule in rules if (at := text.find(rule[:60])) >= 0]
    return highlighted(text, spans, "$accent")
