"""The dialogs that show a write or a repair before it happens."""

from collections.abc import Sequence
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType

from ...engine.memory.draft import Draft
from ...engine.memory.repair import Repair, Split, plan_repair
from ...engine.memory.threats import ThreatScan
from ...workbench.context import Workbench
from ...workbench.memory.saving import WritePlan, plan_draft, plan_repairs
from ...workbench.memory.scan import ask_hermes
from ...workbench.memory.stores import Stores
from ..dialogs import Confirm, Dialog
from ..keys import key
from ..widgets.text_view import TextView
from .wording import Wording


class WriteDialog(Confirm):
    """The diff of the staged edits. What Hermes' scan makes of the new text joins it when that is known."""

    def __init__(
        self, workbench: Workbench, plan: WritePlan, draft: Draft, stores: Stores, notes: Sequence[str]
    ) -> None:
        super().__init__(f"Write: {plan.summary}", "", "write")
        self._workbench, self._plan, self._draft, self._stores, self._notes = workbench, plan, draft, stores, notes

    def on_mount(self) -> None:
        self._show(self._plan)
        self.background.load("scan", self._scanned_plan, self._show)

    def _scanned_plan(self) -> WritePlan:
        new = [slot.text for slot in self._draft.slots if slot.change and slot.after]
        scan = ask_hermes(self._workbench, new) if new else ThreatScan()
        return plan_draft(self._draft, self._stores, scan, effects=self._plan.effects)

    def _show(self, plan: WritePlan) -> None:
        self.view.show(Wording(self.shell.revealed).plan(plan, self._notes))


class RepairDialog(Dialog[WritePlan]):
    """Previews a repair, and lets the user choose where it has to guess."""

    BINDINGS: ClassVar[list[BindingType]] = [
        key("enter", "repair.confirm", "write", "Write the repair, keeping the old version"),
        key("right_square_bracket", "repair.next_encoding", "other encoding", "Read it as the next likeliest encoding"),
        key("S", "repair.next_split", "split otherwise", "Split by heading, by bullet, or not at all"),
    ]
    LARGE = True

    def __init__(self, repairs: Sequence[Repair], wording: Wording) -> None:
        super().__init__("Repair")
        self._first, self._repairs, self._wording = repairs, repairs, wording
        self._encoding_turn = self._split_turn = 0
        self._view = TextView()

    def compose_body(self) -> ComposeResult:
        yield self._view

    def on_mount(self) -> None:
        self._show(self._first)

    def _show(self, repairs: Sequence[Repair]) -> None:
        self._repairs = repairs
        reasons = [problem.reason for repair in repairs for problem in repair.problems]
        self._view.show(self._wording.plan(plan_repairs(repairs), reasons) or "Nothing else needs repair.")

    def _plan_again(self) -> list[Repair]:
        split, planned = list(Split)[self._split_turn % len(Split)], []
        for first in self._first:
            encoding = first.encodings[self._encoding_turn % len(first.encodings)] if first.encodings else None
            planned.append(plan_repair(first.file, encoding, split))
        return [repair for repair in planned if repair]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "next_encoding":
            return any(len(repair.encodings) > 1 for repair in self._first)
        return action != "next_split" or any(p.kind == "unsplit" for repair in self._first for p in repair.problems)

    def action_next_encoding(self) -> None:
        self._encoding_turn += 1
        self.background.load("plan", self._plan_again, self._show)

    def action_next_split(self) -> None:
        self._split_turn += 1
        self.background.load("plan", self._plan_again, self._show)

    def action_confirm(self) -> None:
        self.close(plan_repairs(self._repairs) if self._repairs else None)
