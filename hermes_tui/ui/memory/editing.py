"""The keys that stage an edit to the entry under the cursor."""

from collections.abc import Callable
from functools import partial

from textual import on

from ...engine.memory.draft import Draft, Slot
from ...engine.memory.format import Target
from ...engine.memory.repair import Split, split_markdown
from ...engine.secrets.masking import Words
from ...workbench.memory.dismissals import dismiss
from ...workbench.memory.proposals import Pending
from ..dialogs import Choose
from ..text import lines
from ..widgets.row_list import Column, RowList
from . import drawing
from .editor import Edit, EntryEditor, EntryView, suggest_split
from .listing import MemoryListing
from .state import EntryRow

_LONGEST_EDITED = 50_000


class MemoryEditing(MemoryListing):
    @property
    def row(self) -> EntryRow:
        """`check_action` keeps the keys that need one from running on an empty list."""
        return self.entries.rows[self.entries.cursor]

    def stage(self, draft: Draft, approves: Pending | None = None) -> bool:
        stores = self.state.overview.stores
        if unreadable := next(filter(None, (stores[target].unreadable for target in draft.changed_targets)), None):
            self.notify(f"{unreadable} Nothing is saved over it; R offers a repair.", severity="error")
            return False
        self.state.stage(draft, approves)
        self.refresh_draft()
        return True

    def go_to(self, wanted: Callable[[EntryRow], bool]) -> bool:
        """The first such row after the cursor, going round the end."""
        rows, cursor = self.entries.rows, self.entries.cursor
        for step in range(1, len(rows) + 1):
            if wanted(rows[(cursor + step) % len(rows)]):
                self.entries.move_to((cursor + step) % len(rows))
                return True
        return False

    def action_next_flag(self) -> None:
        self.go_to(lambda row: row.needs_a_look)

    def action_drop(self) -> None:
        row, draft = self.row, self.state.draft
        if row.slot.after is None:
            self.stage(draft.revert(row.slot.key))
        elif self.stage(draft.drop(row.slot.key)) and not (row.needs_a_look and self.go_to(lambda r: r.needs_a_look)):
            self.entries.move_to(self.entries.cursor + 1)

    def action_drop_other(self) -> None:
        if (other := self.other_slot()) and self.stage(self.state.draft.drop(other.key)):
            self.action_next_flag()

    def other_slot(self) -> Slot | None:
        """The entry that the one under the cursor is flagged against, as it is staged now."""
        keys = [advice.other.key for advice in self.row.advice if advice.other]
        return next((slot for slot in self.state.draft.slots if slot.key in keys[:1]), None)

    def action_ignore(self) -> None:
        advice = self.row.advice
        self.state.dismiss(advice)
        self.redraw()
        self.action_next_flag()
        self.background.write(partial(dismiss, self.workbench, [each.flag for each in advice]), lambda _: None)

    def action_edit(self, outside: bool = False) -> None:
        self._edit("Edit", self.row.slot, self.row.slot.text, outside=outside)

    def action_edit_outside(self) -> None:
        self.action_edit(outside=True)

    def action_split(self) -> None:
        slot = self.row.slot
        pieces = split_markdown(slot.text, Split.HEADING)
        self._edit("Split", slot, "\n§\n".join(pieces if len(pieces) > 1 else suggest_split(slot.text)))

    def action_merge(self) -> None:
        slot = self.row.slot

        def merge_with(other: Slot) -> None:
            longer = max(slot.text, other.text, key=len)
            same = slot.text in longer and other.text in longer
            self._edit("Merge", slot, longer if same else f"{slot.text}\n{other.text}", absorbs=other)

        if other := self.other_slot():
            merge_with(other)
            return
        others = [row.slot for row in self.entries.rows if row.slot.after and row.slot != slot]
        columns, wording = [Column(width=6), Column()], self.wording
        chooser = Choose("Merge with", others, columns, lambda s: [(s.target.name, "$muted"), wording.line(s.text)])
        self.ask(chooser, merge_with)

    def _edit(self, verb: str, slot: Slot, text: str, *, absorbs: Slot | None = None, outside: bool = False) -> None:
        if len(text) > _LONGEST_EDITED:
            self.notify(f"This is too long to edit here. R may split it; or edit {slot.target.file_name} itself.")
            return

        def outcome(edit: Edit) -> Draft:
            # Hermes may have changed either entry while the editor was open.
            draft, keys = self.state.draft, {each.key for each in self.state.draft.slots}
            draft = draft.drop(absorbs.key) if absorbs and absorbs.key in keys else draft
            return draft.edit(slot.key, edit.text) if slot.key in keys else draft.add(slot.target, edit.text)

        editor = EntryEditor(verb, Edit(slot.target, text), self, outcome, must_fit=True, outside=outside)
        self.ask(editor, lambda edit: self.stage(outcome(edit)))

    def action_add(self) -> None:
        selected = self.entries.selected
        start = Edit(selected.slot.target if selected else Target.MEMORY, "")
        self.ask(EntryEditor("Add", start, self, self.with_addition), self.stage_addition)

    def with_addition(self, edit: Edit) -> Draft:
        return self.state.draft.add(edit.target, edit.text)

    def stage_addition(self, edit: Edit) -> None:
        if self.stage(self.with_addition(edit)):
            self.go_to(lambda row: row.slot.target is edit.target and row.slot.after == edit.text.strip())

    def action_transfer(self) -> None:
        slot = self.row.slot
        if self.stage(self.state.draft.transfer(slot.key)):
            self.go_to(lambda row: row.slot.target is slot.target.other and row.slot.after == slot.text)

    def action_move_up(self, step: int = -1) -> None:
        self.state.flagged_first = False
        self.stage(self.state.draft.shift(self.row.slot.key, step))

    def action_move_down(self) -> None:
        self.action_move_up(1)

    def action_sort(self) -> None:
        self.state.flagged_first = not self.state.flagged_first
        self.redraw()

    def action_copy(self) -> None:
        self.shell.copy(Words(self.row.slot.text))

    @on(RowList.Opened, "#entries")
    def open_entry(self) -> None:
        row, state = self.row, self.state
        body = lines(drawing.detail(row, state, self.wording), "", drawing.next_steps(row))
        view = EntryView(drawing.detail_title(row, state), body)
        self.ask(view, lambda key: self.app.call_later(self.app.simulate_key, key))
