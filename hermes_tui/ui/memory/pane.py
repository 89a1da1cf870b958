"""The Memory pane: both stores as one list, with the keys that stage edits and write them."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, TypeVar

from textual import events, on
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal
from textual.widgets import Static

from ...engine.display import plural
from ...engine.errors import WorkbenchError
from ...engine.memory.clauses import facts_of, without
from ...engine.memory.draft import Draft, Slot
from ...engine.memory.format import Target
from ...engine.memory.repair import Split, split_markdown
from ...engine.memory.room import is_nearly_full
from ...engine.memory.threats import ThreatScan
from ...engine.secrets.masking import Words, shown
from ...engine.tokens import Tokens
from ...workbench.context import Workbench
from ...workbench.memory.actions import Written, pin_entry, write_plan
from ...workbench.memory.batches import Checked, export_draft, export_entries
from ...workbench.memory.effects import APPROVED, Effect, Settle
from ...workbench.memory.journal import dismiss
from ...workbench.memory.overview import Advice, MemoryOverview, find_advice, read_overview, token_costs
from ...workbench.memory.proposals import Pending
from ...workbench.memory.queue import queue_against
from ...workbench.memory.rewrite import request_rewrite
from ...workbench.memory.saving import (
    StoreChangedError,
    StoreFullError,
    WritePlan,
    plan_draft,
)
from ...workbench.memory.stores import read_stores, stores_stamp
from ...workbench.memory.versions import LoggedVersion, draft_of, last_save, plan_restore, plan_undo
from ...workbench.own_model import Destination
from ..background import Failed
from ..dialogs import Choose, Confirm, Reader
from ..keys import key
from ..pane import Pane
from ..send import SendDialog
from ..text import dotted, lines, staged_status, styled
from ..widgets.drawing import Drawing
from ..widgets.list_filter import ListFilter
from ..widgets.row_list import Column, RowList
from ..widgets.text_view import TextView
from . import drawing
from .batch_editor import BatchEditor
from .editor import Edit, EntryEditor, EntryView
from .facts import FactsDialog
from .forgetting import ForgetDialog
from .past import PastScreen, Restore
from .queue import QueueScreen
from .reviews import RepairDialog, WriteDialog
from .room import Mover, RoomDialog
from .state import EntryRow, MemoryEditState, Stage
from .wording import Wording

T = TypeVar("T")
_Reading = tuple[MemoryOverview, Draft, Mapping[int, tuple[Advice, ...]]]
_POLL_S = 0.5
_NOT_ASKED_YET = ThreatScan(partial="Hermes has not answered yet.")
_LONGEST_EDITED = 50_000
_NO_ENTRIES = "Nothing is remembered yet. Press a to add an entry, or V to look for lost ones."
_MEANWHILE = "Hermes wrote to memory meanwhile. Its change is kept; this is the diff now."
_ON_AN_ENTRY = {
    "drop",
    "drop_entry",
    "edit",
    "edit_outside",
    "merge",
    "split",
    "transfer",
    "move_up",
    "move_down",
    "copy",
}


class MemoryPane(Pane):
    """Shows a `MemoryEditState`. Keys stage drafts in it, and only `_write` and `_pin` touch the files."""

    ABOUT = (
        "MEMORY.md and USER.md, which Hermes sends with every request. Flagged entries come first, each with its "
        "evidence. Edits are only staged until w shows the diff and enter writes it, and every version is kept. "
        "A running conversation keeps its old copy until it compacts."
    )
    BINDINGS: ClassVar[list[BindingType]] = [
        key("w", "memory.write", "write", "Show the diff of the staged edits, then write it"),
        key("R", "memory.repair", "repair", "Preview a lossless fix for a file that Hermes misreads"),
        key("A", "memory.pending", "pending", "Review the agent's writes that wait for approval"),
        key("d,delete", "memory.drop", "drop", "Drop the flagged part, or an entry with no flag; or take that back"),
        key("plus", "memory.room", "room", "List the ways to make room in a store"),
        key("l,right", "memory.facts", "facts", "List the entry's facts, to drop, move or merge one"),
        key("e", "memory.edit", "edit", "Edit the entry"),
        key("a", "memory.add", "add", "Add an entry"),
        key("u", "memory.undo", "undo", "Take back the last staged edit, or else the last write"),
        key("i", "memory.ignore", "ignore", "Keep the entry, and stop flagging it"),
        key("V", "memory.history", "versions", "Browse the kept versions and the lost entries"),
        key("b", "memory.batch", "batch", "Paste, type or load a batch, checked by Hermes' rules"),
        key("W", "memory.rewrite", "rewrite", "Ask your Hermes model for a tighter version of this store"),
        key("M", "memory.mnemosyne", "Mnemosyne", "Open the Mnemosyne provider's memories"),
        key("x", "memory.export", "export", "Export the staged edits as a batch that Hermes accepts"),
        key("m", "memory.merge", "merge", "Merge the entry with another"),
        key("greater_than_sign", "memory.transfer", "move file", "Move the entry to the other store"),
        key("slash", "memory.filter", "filter", "Show only the entries that hold some words", show=False),
        key("escape", "memory.unfilter", "show all", "Show every entry again"),
        key("X", "memory.drop_entry", "drop all", "Drop the whole entry, whichever part is flagged", show=False),
        key("D", "memory.drop_other", "drop other", "Drop the words that this entry is flagged against", show=False),
        key("F", "memory.forget", "forget", "Drop the entry, and erase it from every kept version", show=False),
        key("S", "memory.split", "split", "Split the entry into its facts", show=False),
        key("E", "memory.edit_outside", "$EDITOR", "Edit the entry in your own editor", show=False),
        key("K,shift+up", "memory.move_up", "move up", "Move the entry up in its file", show=False),
        key("J,shift+down", "memory.move_down", "move down", "Move the entry down in its file", show=False),
        key("exclamation_mark", "memory.notices", "notices", "Read every notice in full", show=False),
        key("right_square_bracket", "memory.next_flag", "next flag", "Go to the next flagged entry", show=False),
        key("o", "memory.sort", "sort", "Show flagged entries first, or file order", show=False),
        key("y", "memory.copy", "copy", "Copy the entry", show=False),
        key("U", "memory.discard", "discard", "Discard every staged edit", show=False),
    ]
    LOADING = "Reading memory…"
    state: MemoryEditState
    """The stores and the staged edits. Set once `loaded` is true."""

    def __init__(self, workbench: Workbench) -> None:
        super().__init__(workbench)
        self.loaded = False
        self.entries: RowList[EntryRow] = RowList(
            drawing.COLUMNS,
            lambda row: drawing.cells(row, self.wording, narrow=self.entries.columns is not drawing.COLUMNS),
            key=lambda row: row.slot.key,
            id="entries",
            classes="box",
        )
        self._filter = ListFilter(self.entries, self.redraw)
        self._gauges = Drawing("Sent with every request", id="gauges", classes="box")
        self._notices = Static(id="notices")
        self._detail = TextView(id="detail", classes="box")
        self._staged = Drawing("Staged", id="staged", classes="box")
        self._below = Horizontal(self._detail, self._staged, id="below")
        self._stamp: object = None
        """The files' stamp as last read. None pauses the watch."""
        self._advised: object = None
        self._after_reading: list[Callable[[], object]] = []
        self._mover = Mover(self)
        self._preparing, self._write_waits = 0, False
        self._last_followed: tuple[int, Draft] | None = None
        """The entry whose flag was the last, and the draft that following it left."""

    @property
    def wording(self) -> Wording:
        return Wording(self.shell.revealed)

    @property
    def unsaved(self) -> int:
        return self.state.staged if self.loaded else 0

    @property
    def row(self) -> EntryRow:
        """The row under the cursor. `check_action` keeps the keys that need one from running on an empty list."""
        return self.entries.rows[self.entries.cursor]

    def _loaded_state(self) -> MemoryEditState | None:
        return self.state if self.loaded else None

    def compose_body(self) -> ComposeResult:
        yield self._gauges
        yield self._notices
        yield self.entries
        yield self._below
        yield self._filter

    def on_mount(self) -> None:
        self.background.poll(_POLL_S, self._files_changed, lambda _: self.reload())

    def on_resize(self) -> None:
        if self.loaded:
            self.redraw()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if not self.loaded:
            return False
        row, overview = self.entries.selected, self.state.overview
        if action in _ON_AN_ENTRY:
            return row is not None
        applies = {
            "write": self.unsaved or self._preparing,
            "export": self.state.draft.changed_targets,
            "facts": row and row.slot.after,
            "room": self.state.draft.slots,
            "unfilter": self._filter.value,
            "discard": self.unsaved,
            "repair": overview.repairs,
            "pending": overview.pending,
            "mnemosyne": overview.has_mnemosyne,
            "rewrite": row,
            "forget": row and row.slot.before,
            "ignore": row and row.advice,
            "drop_other": row and self.other_slot(),
        }
        return bool(applies.get(action, True))

    # Reading the files, and drawing

    def _files_changed(self) -> bool | None:
        if self._stamp is None or not self.display or (stamp := stores_stamp(self.workbench)) == self._stamp:
            return None
        self._stamp = stamp
        return True

    def reload(self, then: Callable[[], object] | None = None) -> None:
        """Read the files again, and then run `then`."""
        self._after_reading += filter(None, [then])
        scan = self.state.overview.scan if self.loaded else _NOT_ASKED_YET
        self.background.stream("read", partial(self._read, scan), self._show_reading, self.show_failure)

    def _read(self, scan: ThreatScan) -> Iterator[_Reading]:
        """Read the stores twice: at once with the known scan, and then with Hermes' own."""
        for known in (scan, None):
            self._stamp = stores_stamp(self.workbench)
            overview = read_overview(self.workbench, known)
            draft = draft_of(overview.stores)
            # The first screen waits for the advice, so that the cursor starts on the first flag.
            yield overview, draft, find_advice(self.workbench, overview, draft) if known is _NOT_ASKED_YET else {}

    def _show_reading(self, reading: _Reading) -> None:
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

    def redraw(self) -> None:
        state, rows, notices = self.state, self.state.rows(), drawing.notices(self.state, self.workbench.now())
        full = self.workbench.settings.limits.memory_full_percent
        self._gauges.show(lambda width, _: drawing.gauges(self.state, full, width))
        self._notices.update(lines(*notices))
        self._notices.display = bool(notices)
        self.entries.columns = drawing.columns(rows, narrow=self.narrow)
        self.entries.empty = ListFilter.NO_HIT if self._filter.value else _NO_ENTRIES
        self.entries.show(self._filtered(rows))
        self._title_entries(rows)
        self._staged.set_class(not self.unsaved, "-empty")
        self._staged.show(partial(drawing.staged, state, self.wording))
        self._show_detail()
        is_full = any(is_nearly_full(state.draft.chars(t), file.limit, full) for t, file in state.stores.items())
        flagged = sum(row.needs_a_look for row in rows)
        self.show_status(
            dotted(
                staged_status(self.unsaved) if self.unsaved else None,
                (f"{flagged} to look at", "$warning") if flagged else ("nothing flagged", "$muted"),
                ("+ makes room", "$warning") if is_full and not flagged else None,
            )
        )

    def _title_entries(self, rows: list[EntryRow]) -> None:
        order = "flagged first" if self.state.flagged_first else "in file order"
        count = plural(len(rows), "entry", "entries")
        hits = f"{len(self.entries.rows)} of " if self._filter.value else ""
        self.entries.border_title = styled(f"{hits}{count} · {order}")
        scan = self.state.overview.scan
        is_partial = rows and scan.partial and scan is not _NOT_ASKED_YET and not self.workbench.is_demo
        self.entries.border_subtitle = styled("threat check is partial without Hermes" if is_partial else "")

    @on(RowList.Highlighted, "#entries")
    def _show_detail(self) -> None:
        row = self.entries.selected
        if self._last_followed and not (row and row.slot.key == self._last_followed[0]):
            self._last_followed = None
        self._below.set_class(row is None, "-empty")
        self._detail.border_title = styled(drawing.detail_title(row, self.state) if row else "")
        self._detail.border_subtitle = styled(drawing.next_steps(row) if row else "")
        self._detail.show(drawing.detail(row, self.state, self.wording) if row else "")
        self.refresh_bindings()

    def action_notices(self) -> None:
        caveat = self.state.overview.scan.caveat or "Your Hermes has scanned every entry."
        self.app.push_screen(
            Reader("Notices", lines(*drawing.notices(self.state, self.workbench.now()), (caveat, "$muted")))
        )

    def _filtered(self, rows: list[EntryRow]) -> list[EntryRow]:
        if not self._filter.value:
            return rows
        # A masked secret must not be found by guessing its letters. Masking is slow, so it comes second.
        hits = (row for row in rows if self._filter.passes(row.slot.text))
        return [row for row in hits if self._filter.passes(shown(row.slot.text, self.shell.revealed))]

    def action_filter(self) -> None:
        self._filter.open()

    def action_unfilter(self) -> None:
        self._filter.action_clear()

    # Staging an edit to the entry under the cursor

    def stage(self, draft: Draft, effect: Effect | None = None) -> bool:
        stores = self.state.overview.stores
        if unreadable := next(filter(None, (stores[target].unreadable for target in draft.changed_targets)), None):
            self.notify(f"{unreadable} Nothing is saved over it; R offers a repair.", severity="error")
            return False
        self.state.stage(draft, effect)
        self.refresh_draft()
        return True

    def prepare(self, work: Callable[[], T], stage: Callable[[T], object], failed: Failed) -> None:
        """Stage something that has to be read first. A `w` that comes meanwhile waits for it."""

        def finish(then: Callable[[Any], object], result: object) -> None:
            self._preparing -= 1
            then(result)
            if self._write_waits and not self._preparing:
                self._write_waits = False
                self.action_write()

        self._preparing += 1
        self.background.load(f"prepare {id(work)}", work, partial(finish, stage), partial(finish, failed))

    def go_to(self, wanted: Callable[[EntryRow], bool]) -> bool:
        """Move to the next such row, going round the end. False if there is none."""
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
        if self._last_followed == (row.slot.key, draft) and not row.needs_a_look:
            # One `d` too many must not take a good entry with it.
            self.notify("No flag is left. w shows the diff, and X drops a whole entry.")
        elif row.slot.after and row.needs_a_look:
            self._follow(row.slot.key, without(row.slot.text, row.parts) if row.parts else "")
        else:
            self.action_drop_entry()

    def action_drop_entry(self) -> None:
        row, draft = self.row, self.state.draft
        if row.slot.after is None:
            self.stage(draft.revert(row.slot.key))
        elif row.needs_a_look:
            self._follow(row.slot.key, "")
        elif self.stage(draft.drop(row.slot.key)):
            self.entries.move_to(self.entries.cursor + 1)

    def action_drop_other(self) -> None:
        advice = next(each for each in self.row.advice if each.other)
        if (other := self.other_slot()) and advice.other and other.text == advice.other.text:
            span = advice.flag.other_span
            self._follow(other.key, without(other.text, [span]) if span else "")

    def _follow(self, slot_key: int, left: str) -> None:
        """Stage what is left of an entry, and go to the next flag."""
        if self.stage(self.state.draft.edit(slot_key, left)) and not self.go_to(lambda row: row.needs_a_look):
            selected = self.entries.selected
            self._last_followed = (selected.slot.key, self.state.draft) if selected else None

    def action_facts(self) -> None:
        self.open_facts(self.row.slot)

    def open_facts(self, slot: Slot) -> None:
        self.ask(FactsDialog(f"Facts of {drawing.place(slot, self.state)}", slot), self._mover.act)

    def action_room(self) -> None:
        self.ask(RoomDialog(self.workbench, self.state), self._mover.take_way)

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
        self.edit("Edit", self.row.slot, self.row.slot.text, outside=outside)

    def action_edit_outside(self) -> None:
        self.action_edit(outside=True)

    def action_split(self) -> None:
        slot = self.row.slot
        pieces = split_markdown(slot.text, Split.HEADING)
        self.edit("Split", slot, "\n§\n".join(pieces if len(pieces) > 1 else facts_of(slot.text)))

    def action_merge(self) -> None:
        slot = self.row.slot

        def merge_with(other: Slot) -> None:
            longer = max(slot.text, other.text, key=len)
            same = slot.text in longer and other.text in longer
            self.edit("Merge", slot, longer if same else f"{slot.text}\n{other.text}", absorbs=other)

        if other := self.other_slot():
            merge_with(other)
        else:
            self.choose_other("Merge with", slot, merge_with)

    def choose_other(self, title: str, slot: Slot, then: Callable[[Slot], object]) -> None:
        others = [row.slot for row in self.state.rows() if row.slot.after and row.slot != slot]
        columns, wording = [Column(width=6), Column()], self.wording
        self.ask(Choose(title, others, columns, lambda s: [(s.target.name, "$muted"), wording.line(s.text)]), then)

    def edit(self, verb: str, slot: Slot, text: str, *, absorbs: Slot | None = None, outside: bool = False) -> None:
        if len(text) > _LONGEST_EDITED:
            self.notify(f"This is too long to edit here. R may split it; or edit {slot.target.file_name} itself.")
            return

        def outcome(edit: Edit) -> Draft:
            # Hermes may have changed either entry while the editor was open.
            draft, keys = self.state.draft, {each.key for each in self.state.draft.slots}
            draft = draft.drop(absorbs.key) if absorbs and absorbs.key in keys else draft
            return draft.edit(slot.key, edit.text) if slot.key in keys else draft.add(slot.target, edit.text)

        editor = EntryEditor(verb, Edit(slot.target, text), self._loaded_state, outcome, must_fit=True, outside=outside)
        self.ask(editor, lambda edit: self.stage(outcome(edit)))

    def action_add(self) -> None:
        selected = self.entries.selected
        start = Edit(selected.slot.target if selected else Target.MEMORY, "")
        self.ask(EntryEditor("Add", start, self._loaded_state, self.with_addition), self.stage_addition)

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

    # Batches, pending writes and rewrites

    def action_batch(self) -> None:
        self.ask(BatchEditor(self.workbench, self.state), self.stage_batch)

    def on_paste(self, event: events.Paste) -> None:
        if self.loaded:
            self.ask(BatchEditor(self.workbench, self.state, text=event.text), self.stage_batch)

    def stage_batch(self, checked: Checked, approves: Pending | None = None) -> None:
        file, entries = checked.performed.file, checked.performed.entries
        settles = Settle(approves.path, APPROVED) if approves else None
        self.stage(self.state.draft.following(file.target, file.entries, entries), settles)
        if entries == file.entries:
            self.notify("That changes nothing.")

    def review_queue(self) -> None:
        """Open the pending writes, as soon as the stores are read."""
        if self.loaded:
            self.action_pending()
        else:
            self._after_reading.append(self.action_pending)

    def action_pending(self) -> None:
        def edit(pending: Pending) -> None:
            editor = BatchEditor(self.workbench, self.state, pending.batch, title=f"Pending write {pending.id}")
            self.ask(editor, partial(self.stage_batch, approves=pending))

        overview = self.state.overview
        queue = queue_against(overview.pending, overview.stores, overview.scan)
        self.ask(QueueScreen(self.workbench, queue, self.background), edit)

    def action_rewrite(self) -> None:
        self.rewrite(self.row.slot.target)

    def rewrite(self, target: Target) -> None:
        workbench = self.workbench
        stores = self.state.staged_stores()
        file, title = stores[target], f"Rewrite {target.file_name}"

        def send(destination: Destination) -> None:
            self.notify(f"Waiting for {destination.model}. You can go on working.", title=title, timeout=300)
            self.background.load("rewrite", partial(ask, destination), received, failed)

        def ask(destination: Destination) -> tuple[Checked, tuple[str, ...]]:
            answer = request_rewrite(workbench, target, file.loaded, file.limit, destination)
            return export_entries(workbench, target, answer.entries, stores), answer.notes

        def received(answer: tuple[Checked, tuple[str, ...]]) -> None:
            checked, notes = answer
            self.app.clear_notifications()
            if checked.verdict.ok:
                self.stage_batch(checked)
                self.action_write(notes)
            else:
                self.ask(BatchEditor(self.workbench, self.state, checked.batch, title=title), self.stage_batch)

        def failed(error: WorkbenchError) -> None:
            self.app.clear_notifications()
            self.notify(str(error), title=title, severity="error", timeout=15)

        dialog = SendDialog(workbench, title, "The entries", "Its answer is only staged: you see the diff first.")
        self.ask(dialog, lambda _: send(dialog.destination) if dialog.destination else None)

    def action_mnemosyne(self) -> None:
        from ..mnemosyne.screen import MnemosyneScreen

        self.app.push_screen(MnemosyneScreen(self.workbench))

    def action_export(self) -> None:
        def show(exports: list[tuple[Checked, Path | None]]) -> None:
            text = "\n".join(checked.as_json for checked, _ in exports)
            title = "Exported. Not copied: it holds a credential"
            if Words(text).outgoing(self.shell.revealed) == text:
                self.app.copy_to_clipboard(text)
                title = "Exported, and sent to the clipboard"
            self.app.push_screen(Reader(title, self.wording.exports(exports), exact=lambda: text))

        self.background.write(partial(export_draft, self.workbench, self.state.draft), show)

    # Writing

    def action_write(self, notes: tuple[str, ...] = ()) -> None:
        if self._preparing:
            self._write_waits = True
            return
        state = self.state
        draft, stores = state.draft, state.stores
        plan = plan_draft(draft, stores, state.overview.scan, effects=state.effects)
        if plan.refusal or plan.is_empty:
            self.notify(plan.refusal or "Nothing is staged.", severity="error" if plan.refusal else "information")
            return

        again = partial(self.reload, partial(self.action_write, (_MEANWHILE,)))
        dialog = WriteDialog(self.workbench, plan, draft, stores, notes)
        self.ask(dialog, lambda _: self._write(plan, again, of_draft=True))

    def action_undo(self) -> None:
        if len(self.state.stages) > 1:
            self.state.stages.pop()
            self.refresh_draft()
        else:
            self._review(lambda: plan_undo(last_save(self.workbench), read_stores(self.workbench)))

    def action_discard(self) -> None:
        self.state.discard()
        self.refresh_draft()

    def action_repair(self) -> None:
        again = partial(self.reload, self.action_repair)
        if repairs := self.state.overview.repairs:
            self.ask(RepairDialog(repairs, self.wording), lambda plan: self._write(plan, again))

    def action_history(self) -> None:
        def chosen(choice: Restore | Edit) -> None:
            if isinstance(choice, Restore):
                self._restore(choice.version)
            else:
                self.stage_addition(choice)

        self.ask(PastScreen(self.workbench), chosen)

    def action_forget(self) -> None:
        if stored := self.row.slot.before:
            self.ask(
                ForgetDialog(self.workbench, [stored], "Drop it, and forget it for good?"), lambda _: self.reload()
            )

    def _restore(self, version: LoggedVersion) -> None:
        self._review(lambda: plan_restore(version, read_stores(self.workbench)))

    def _review(self, make_plan: Callable[[], WritePlan], notes: tuple[str, ...] = ()) -> None:
        def show(plan: WritePlan) -> None:
            if plan.is_empty:
                self.notify("That is what the file holds now.")
                return
            again = partial(self._review, make_plan, (_MEANWHILE,))
            dialog = Confirm(plan.title.capitalize(), self.wording.plan(plan, notes), "write")
            self.ask(dialog, lambda _: self._write(plan, again))

        self.background.load("review", make_plan, show, lambda error: self.notify(str(error), severity="warning"))

    def _write(self, plan: WritePlan, again: Callable[[], object], *, of_draft: bool = False) -> None:
        """Write a reviewed plan. `again` reopens the review if Hermes has changed a file since."""

        def done(written: Written) -> None:
            self.app.clear_notifications()  # An earlier write's notice no longer says what u undoes.
            tell = partial(self.notify, written.message, title=f"Written: {plan.summary}. u undoes it.", timeout=10)
            if written.secrets:
                # The notice would cover the dialog, and after a yes there is no undo to tell of.
                offer = ForgetDialog(self.workbench, written.secrets, "Written. Forget the secret too?")
                self.app.push_screen(offer, lambda agreed: None if agreed else tell())
            else:
                tell()
            if of_draft:
                self.state.settle(plan)
                self.redraw()
            self.reload()

        def failed(error: WorkbenchError) -> None:
            if isinstance(error, StoreChangedError):
                again()
            else:
                self.notify(str(error), title="Not written", severity="error", timeout=15)
                self.reload()

        # Our own write must not be taken for one of Hermes'.
        self._stamp = None
        self.background.cancel("read")
        self.background.write(partial(write_plan, self.workbench, plan), done, failed)

    def pin(self, text: str) -> None:
        """Offer the text as an entry, which enter writes alone. One that does not fit is staged instead."""
        editor = EntryEditor("Pin to memory", Edit(Target.MEMORY, text), self._loaded_state, self.with_addition)
        self.reload(editor.measure)
        self.ask(editor, self._pin)

    def _pin(self, edit: Edit) -> None:
        def done(message: str) -> None:
            self.notify(message, title=f"Pinned to {edit.target.file_name}", timeout=10)
            self.reload(lambda: self.go_to(lambda row: row.slot.after == edit.text.strip()))

        def begin_cleanup() -> None:
            self.stage(self.with_addition(edit))
            self.entries.move_to(0)

        def failed(error: WorkbenchError) -> None:
            full = isinstance(error, StoreFullError)
            hint = "It is staged: make room with d or +, then write with w." if full else error.hint
            self.notify(f"{error.message} {hint}", title="Not pinned yet", severity="warning", timeout=15)
            self.reload(begin_cleanup)

        if edit.text.strip():
            self.background.write(partial(pin_entry, self.workbench, edit.target, edit.text), done, failed)
