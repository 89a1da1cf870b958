"""The facts of one entry as a list, with the keys that drop, move or merge one."""

from dataclasses import dataclass
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.widgets import Static

from ...engine.memory.clauses import clauses_of, fact_at, without
from ...engine.memory.draft import Draft, Slot
from ...engine.values import Span
from ..dialogs import Dialog
from ..keys import key
from ..text import Part
from ..widgets.row_list import Column, RowList
from .wording import Wording, key_hints


@dataclass(frozen=True)
class Fact:
    """One clause of an entry, or with no span all of it."""

    slot: Slot
    span: Span | None = None

    @property
    def text(self) -> str:
        """The fact as an entry of its own."""
        return fact_at(self.slot.text, self.span) if self.span else self.slot.text

    @property
    def rest(self) -> str:
        return without(self.slot.text, [self.span]) if self.span else ""

    def is_in(self, draft: Draft) -> bool:
        """False once Hermes, or another edit, has changed the entry."""
        return self.slot.key in draft.by_key and draft.slot(self.slot.key).after == self.slot.text

    def taken_from(self, draft: Draft) -> Draft:
        return draft.edit(self.slot.key, self.rest)


class FactsDialog(Dialog[tuple[str, Fact]]):
    """Closes with a fact and what is to be done with it."""

    BINDINGS: ClassVar[list[BindingType]] = [
        key("d,enter", "fact.drop", "drop", "Stage the removal of this fact", priority=True),
        key("greater_than_sign", "fact.transfer", "other file", "Move it to the other store"),
        key("m", "fact.merge", "merge", "Move it into another entry"),
        key("N", "fact.skill", "skill", "Move it to a new skill"),
        key("p", "fact.project", "project", "Move it to a project's rules file"),
        key("S", "fact.split", "own entry", "Make it an entry of its own"),
    ]

    def __init__(self, title: str, slot: Slot) -> None:
        super().__init__(title)
        self._wording, clauses = Wording(self.shell.revealed), clauses_of(slot.text)
        self._facts = [*(Fact(slot, clause) for clause in clauses if len(clauses) > 1), Fact(slot)]
        self._list: RowList[Fact] = RowList([Column("frees", 5, right=True), Column("fact")], self._cells)
        self._entry = Static(classes="meter")

    def compose_body(self) -> ComposeResult:
        yield self._list
        yield self._entry

    def on_mount(self) -> None:
        self.frame.border_subtitle = key_hints(("N", "skill"), ("p", "project"), ("S", "own entry"))
        self._list.show(self._facts)

    def _cells(self, fact: Fact) -> list[Part]:
        text = fact.slot.text
        words = self._wording.part(text, fact.span) if fact.span else ("All of the entry", "italic")
        return [(f"{len(text) - len(fact.rest):,}", "$muted"), words]

    @on(RowList.Highlighted)
    def _show_in_entry(self, event: RowList.Highlighted[Fact]) -> None:
        if fact := event.row:
            self._entry.update(self._wording.entry(fact.slot.text, filter(None, [fact.span]), "$muted", "$foreground"))

    def _choose(self, action: str) -> None:
        self.close((action, self._facts[self._list.cursor]))

    def action_drop(self) -> None:
        self._choose("drop")

    def action_transfer(self) -> None:
        self._choose("transfer")

    def action_merge(self) -> None:
        self._choose("merge")

    def action_skill(self) -> None:
        self._choose("skill")

    def action_project(self) -> None:
        self._choose("project")

    def action_split(self) -> None:
        self._choose("split")
