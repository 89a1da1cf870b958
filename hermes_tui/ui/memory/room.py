"""Making room: the list of ways, and the staging of a fact's move to another entry, store or file."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import BindingType

from ...engine.errors import WorkbenchError
from ...engine.memory.clauses import with_fact
from ...engine.memory.draft import Slot
from ...engine.memory.format import Target
from ...engine.memory.room import RoomKind, Way
from ...workbench.context import Workbench
from ...workbench.memory.effects import MoveOut, SetLimit
from ...workbench.memory.room import find_room, plan_move_to_project, plan_move_to_skill, suggested_folder
from ..dialogs import Ask, Dialog
from ..keys import key
from ..text import Part, lines, styled
from ..widgets.row_list import Column, RowList
from ..widgets.text_view import TextView
from .facts import Fact
from .state import MemoryEditState
from .wording import Wording

if TYPE_CHECKING:
    from .pane import MemoryPane

_LABELS = {
    RoomKind.PROJECT: "to a project",
    RoomKind.SKILL: "to a skill",
    RoomKind.OTHER_STORE: "other store",
    RoomKind.BY_CLAUSE: "drop a fact",
    RoomKind.BY_HAND: "shorten",
    RoomKind.BY_MODEL: "ask model",
    RoomKind.RAISE_LIMIT: "raise limit",
}


class RoomDialog(Dialog[Way]):
    """Lists the ways to make room in one store, starting with the fuller."""

    BINDINGS: ClassVar[list[BindingType]] = [
        key("enter", "room.stage", "stage", "Stage this way. Nothing is written yet", priority=True),
        key("tab", "room.switch_file", "other file", "List the ways for the other store", priority=True),
    ]
    LARGE = True

    def __init__(self, workbench: Workbench, state: MemoryEditState) -> None:
        super().__init__("Make room")
        self._workbench, self._draft, self._stores = workbench, state.draft, state.stores
        self._wording = Wording(self.shell.revealed)
        self._target = max(Target, key=lambda each: self._draft.chars(each) / max(self._stores[each].limit, 1))
        columns = [Column("frees", 5, right=True), Column("way", 12), Column("what")]
        self._list: RowList[Way] = RowList(columns, self._cells, empty="This store has nothing in it.")
        self._detail = TextView(classes="box")
        self._detail.can_focus = False

    def compose_body(self) -> ComposeResult:
        yield self._list
        yield self._detail

    def on_mount(self) -> None:
        target = self._target
        free = self._stores[target].limit - self._draft.chars(target)
        self.frame.border_title = styled(
            f"Make room in {target.file_name} · {abs(free):,} {'over' if free < 0 else 'free'}"
        )
        find = partial(find_room, self._workbench, self._stores, self._draft, target)
        self.background.load("ways", find, lambda ways: self._list.show(ways, 0))

    def _cells(self, way: Way) -> list[Part]:
        what = self._wording.line(way.slot.text) if way.slot else (way.reason, "$muted")
        return [(way.figure, "bold $success"), (_LABELS[way.kind], "$secondary"), what]

    @on(RowList.Highlighted)
    def _show_detail(self, event: RowList.Highlighted[Way]) -> None:
        if not (way := event.row):
            self._detail.show("")
            return
        chars, limit = self._draft.chars(way.target), self._stores[way.target].limit
        free = limit - chars + way.chars_freed
        outcome = (f"{free:,} free", "$success") if free >= 0 else (f"{-free:,} over", "$warning")
        self._detail.border_title = styled("leaves about " if way.figure[0] == "~" else "leaves ", outcome)
        entry: list[Part] = ["", self._wording.entry(way.slot.text, style="$muted")] if way.slot else []
        self._detail.show(lines(way.reason, *entry))

    def action_stage(self) -> None:
        if way := self._list.selected:
            self.close(way)

    def action_switch_file(self) -> None:
        self._target = self._target.other
        self.on_mount()


class Mover:
    """Stages in the pane what was chosen for a fact, or a way to make room."""

    def __init__(self, pane: "MemoryPane") -> None:
        self._pane, self._workbench = pane, pane.workbench

    def take_way(self, way: Way) -> None:
        pane, kind = self._pane, way.kind
        if kind is RoomKind.RAISE_LIMIT:
            before, limit = pane.state.overview.stores[way.target].limit, pane.state.stores[way.target].limit
            pane.stage(pane.state.draft, SetLimit(way.target, before, limit + way.chars_freed))
        elif way.slot is None:
            pane.rewrite(way.target)
        elif kind is RoomKind.BY_CLAUSE:
            pane.open_facts(way.slot)
        elif kind is RoomKind.BY_HAND:
            pane.edit("Shorten", way.slot, way.slot.text)
        elif way.folder:
            self._to_folder(Fact(way.slot), way.folder)
        else:
            self.act(("transfer" if kind is RoomKind.OTHER_STORE else kind, Fact(way.slot)))

    def act(self, choice: tuple[str, Fact]) -> None:
        (action, fact), pane = choice, self._pane
        target = fact.slot.target
        if action == "skill":
            self._move_out(fact, partial(plan_move_to_skill, self._workbench, fact.text))
        elif action == "project":
            find = partial(suggested_folder, self._workbench, fact.slot.text)
            pane.background.load("move", find, partial(self._ask_folder, fact))
        elif action == "merge":
            pane.choose_other("Move it into", fact.slot, partial(self._merge, fact))
        elif not self._is_current(fact):
            return
        elif action == "split":
            pane.stage(pane.state.draft.edit(fact.slot.key, f"{fact.rest}\n§\n{fact.text}"))
        elif action == "transfer":
            pane.stage(fact.taken_from(pane.state.draft).add(target.other, fact.text))
        else:
            pane.stage(fact.taken_from(pane.state.draft))

    def _merge(self, fact: Fact, other: Slot) -> None:
        if self._is_current(fact) and self._is_current(Fact(other)):
            self._pane.stage(fact.taken_from(self._pane.state.draft).edit(other.key, with_fact(other.text, fact.text)))

    def _ask_folder(self, fact: Fact, folder: str) -> None:
        hint = "Its AGENTS.md, or the rules file that Hermes reads there, gets the fact."
        self._pane.ask(Ask("The project's folder", folder, hint=hint, verb="stage"), partial(self._to_folder, fact))

    def _to_folder(self, fact: Fact, folder: str) -> None:
        if folder := folder.strip(" '\""):
            self._move_out(fact, partial(plan_move_to_project, self._workbench, fact.text, folder))

    def _move_out(self, fact: Fact, plan: Callable[[], MoveOut]) -> None:
        pane = self._pane

        def stage(move: MoveOut) -> None:
            if self._is_current(fact):
                pane.stage(fact.taken_from(pane.state.draft), move)

        def failed(error: WorkbenchError) -> None:
            pane.notify(str(error), title="Not moved", severity="error")

        pane.prepare(plan, stage, failed)

    def _is_current(self, fact: Fact) -> bool:
        if not (is_there := fact.is_in(self._pane.state.draft)):
            self._pane.notify("That entry has changed meanwhile, so nothing was staged.", severity="warning")
        return is_there
