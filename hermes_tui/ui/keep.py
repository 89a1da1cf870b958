"""Asks where to keep some words of the user's: in their conversation, in memory or in the project's rules file."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import BindingType

from ..engine.errors import WorkbenchError
from ..engine.secrets.masking import Words
from ..engine.words.instructions import likely_rules
from ..engine.words.loss import reminder
from ..engine.words.quotes import sentences_of
from ..workbench.context import Workbench
from ..workbench.history import keeping
from ..workbench.history.keeping import Saying
from ..workbench.rules_file import Append, plan_append, rules_file_for, write_append
from .background import Background
from .dialogs import Confirm, Dialog
from .keys import key
from .text import diff_content, lines, styled
from .widgets.row_list import Column, RowList
from .widgets.text_view import TextView

_COLUMNS = (Column(width=20), Column(needs=60))


@dataclass(frozen=True)
class _Place:
    """One place to keep the words, and what that will do."""

    name: str
    effect: str
    act: Callable[[Saying], object]


class KeepDialog(Dialog[None]):
    """Shows the words and the places. `owner` does the writing, since that outlasts the dialog."""

    BINDINGS: ClassVar[list[BindingType]] = [
        key("tab", "keep.other_part", "other part", "Keep another sentence, or the whole message", priority=True)
    ]

    def __init__(self, workbench: Workbench, owner: Background, row_id: int, words: Words | None) -> None:
        super().__init__("Keep your words")
        self._workbench, self._owner, self._row_id, self._first = workbench, owner, row_id, words
        self._saying: Saying | None = None
        self._parts: list[Words] = []
        self._text = TextView(id="words")
        self._places: RowList[_Place] = RowList(_COLUMNS, lambda place: [place.name, (place.effect, "$muted")])

    def compose_body(self) -> ComposeResult:
        self._text.can_focus = False
        yield from (self._text, self._places)

    def on_mount(self) -> None:
        self.background.load("saying", self._read, lambda found: self._show(*found), self._failed)

    def _read(self) -> tuple[Saying, list[Words], list[_Place]]:
        saying = keeping.find_saying(self._workbench, self._row_id)
        typed = saying.words.exact
        parts = [*filter(None, [self._first]), *map(Words, (*likely_rules(typed), typed, *sentences_of(typed)))]
        reason = keeping.why_not_delivered(self._workbench)
        effect = "no plugin: copies a reminder to paste" if reason else "at its next turn, and after each compaction"
        places = [
            _Place("in this conversation", effect, partial(self._keep_here, reason)),
            _Place("in memory", "new conversations; this one after a compaction", self._pin),
        ]
        with suppress(WorkbenchError, OSError):
            if saying.folder:
                path = rules_file_for(saying.folder)
                places.append(_Place(f"in {path.name}", f"conversations in {path.parent}", self._add_to_rules))
        if keeping.is_kept(self._workbench, saying):
            places.append(_Place("no longer", "takes it back from this conversation", self._take_back))
        return saying, list(dict.fromkeys(parts)), places

    def _show(self, saying: Saying, parts: list[Words], places: list[_Place]) -> None:
        self._saying, self._parts = saying, parts
        self.frame.border_subtitle = styled(saying.conversation.title)
        self._places.show(places)
        self._show_part()

    def _show_part(self) -> None:
        self._text.show(styled((self._parts[0].shown(self.shell.revealed), "bold")))
        self.refresh_bindings()

    def _failed(self, error: WorkbenchError) -> None:
        self._text.show(lines((error.message, "$error"), (error.hint, "$muted")))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "other_part" or len(self._parts) > 1

    def action_other_part(self) -> None:
        self._parts.append(self._parts.pop(0))
        self._show_part()

    @on(RowList.Opened)
    def choose(self, event: RowList.Opened[_Place]) -> None:
        if self._saying:
            event.row.act(replace(self._saying, words=self._parts[0]))

    def _keep_here(self, undelivered: str | None, saying: Saying) -> None:
        app, shell = self.app, self.shell
        remind = partial(shell.copy, reminder([saying.words]), f"{undelivered}. Copied: paste it into Hermes")
        self.close()
        if undelivered and self._workbench.read_only:
            remind()
            return

        def done(_: None) -> None:
            if undelivered:
                remind()
            else:
                app.notify(keeping.DELIVERY, timeout=8)
            shell.reload_pane()

        self._owner.write(partial(keeping.keep, self._workbench, saying), done)

    def _take_back(self, saying: Saying) -> None:
        shell = self.shell
        self.close()
        self._owner.write(partial(keeping.unkeep, self._workbench, saying), lambda _: shell.reload_pane())

    def _pin(self, saying: Saying) -> None:
        self.shell.pin(saying.words)

    def _add_to_rules(self, saying: Saying) -> None:
        app, owner, workbench, reveal = self.app, self._owner, self._workbench, self.shell.revealed
        assert saying.folder is not None

        def review(append: Append) -> None:
            def write(agreed: bool | None) -> None:
                told = partial(app.notify, keeping.RULES_FILE_DELIVERY, title=f"Added to {append.path.name}")
                if agreed:
                    owner.write(partial(write_append, workbench, append, "keep"), lambda _: told())

            body = lines(diff_content(append.diff(reveal)), *((warning, "$warning") for warning in append.warnings))
            app.push_screen(Confirm(f"Add to {append.path.name}", body, "write"), write)

        self.close()
        owner.load(
            "rules", partial(lambda folder: plan_append(rules_file_for(folder), saying.words), saying.folder), review
        )
