"""The Memory pane: its keys, and the ones that deal in Hermes' batches."""

from functools import partial
from pathlib import Path
from typing import ClassVar

from textual import events
from textual.binding import BindingType

from ...engine.display import when
from ...engine.errors import WorkbenchError
from ...engine.memory.batch import Batch
from ...engine.secrets.masking import Words
from ...workbench.memory.batches import Checked, export_draft, export_entries
from ...workbench.memory.proposals import Pending
from ...workbench.memory.rewrite import Destination, request_rewrite, rewrite_destination
from ..dialogs import Choose, Confirm, Reader
from ..keys import key
from ..text import Part, lines
from ..widgets.row_list import Column
from .batch_editor import BatchEditor
from .drawing import notices
from .writing import MemoryWriting

_ON_AN_ENTRY = {"drop", "edit", "edit_outside", "merge", "split", "transfer", "move_up", "move_down", "copy"}


class MemoryPane(MemoryWriting):
    ABOUT = (
        "MEMORY.md and USER.md, which Hermes sends with every request. Flagged entries come first, each with its "
        "evidence. Edits are only staged until w shows the diff and enter writes it, and every version is kept. "
        "A running conversation keeps its old copy until it compacts."
    )
    BINDINGS: ClassVar[list[BindingType]] = [
        key("w", "memory.write", "write", "Show the diff of the staged edits, then write it"),
        key("R", "memory.repair", "repair", "Preview a lossless fix for a file that Hermes misreads"),
        key("d,delete", "memory.drop", "drop", "Stage a removal, or take it back"),
        key("e", "memory.edit", "edit", "Edit the entry"),
        key("a", "memory.add", "add", "Add an entry"),
        key("u", "memory.undo", "undo", "Take back the last staged edit, or else the last write"),
        key("i", "memory.ignore", "ignore", "Keep the entry, and stop flagging it"),
        key("A", "memory.pending", "pending", "Review the agent's writes that wait for approval"),
        key("h", "memory.history", "versions", "Browse the kept versions and the lost entries"),
        key("b", "memory.batch", "batch", "Paste, type or load a batch, checked by Hermes' rules"),
        key("W", "memory.rewrite", "rewrite", "Ask your Hermes model for a tighter version of this store"),
        key("M", "memory.mnemosyne", "Mnemosyne", "Open the Mnemosyne provider's memories"),
        key("x", "memory.export", "export", "Export the staged edits as a batch that Hermes accepts"),
        key("m", "memory.merge", "merge", "Merge the entry with another"),
        key("t", "memory.transfer", "move file", "Move the entry to the other store"),
        key("D", "memory.drop_other", "drop other", "Drop the entry that this one is flagged against", show=False),
        key("F", "memory.forget", "forget", "Drop the entry, and erase it from every kept version", show=False),
        key("S", "memory.split", "split", "Split the entry", show=False),
        key("E", "memory.edit_outside", "$EDITOR", "Edit the entry in your own editor", show=False),
        key("K,shift+up", "memory.move_up", "move up", "Move the entry up in its file", show=False),
        key("J,shift+down", "memory.move_down", "move down", "Move the entry down in its file", show=False),
        key("exclamation_mark", "memory.notices", "notices", "Read every notice in full", show=False),
        key("n", "memory.next_flag", "next flag", "Go to the next flagged entry", show=False),
        key("o", "memory.sort", "sort", "Show flagged entries first, or file order", show=False),
        key("y", "memory.copy", "copy", "Copy the entry", show=False),
        key("U", "memory.discard", "discard", "Discard every staged edit", show=False),
    ]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if not self.loaded:
            return False
        row, overview = self.entries.selected, self.state.overview
        if action in _ON_AN_ENTRY:
            return row is not None
        applies = {
            "write": self.unsaved,
            "export": self.unsaved,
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

    def action_notices(self) -> None:
        caveat = self.state.overview.scan.caveat or "Your Hermes has scanned every entry."
        self.app.push_screen(Reader("Notices", lines(*notices(self.state), (caveat, "$muted"))))

    def action_batch(self) -> None:
        self.ask(BatchEditor(self), self.stage_batch)

    def on_paste(self, event: events.Paste) -> None:
        if self.loaded:
            self.ask(BatchEditor(self, text=event.text), self.stage_batch)

    def stage_batch(self, checked: Checked, approves: Pending | None = None) -> None:
        file, entries = checked.performed.file, checked.performed.entries
        self.stage(self.state.draft.following(file.target, file.entries, entries), approves)
        if entries == file.entries:
            self.notify("That changes nothing." + (f" In Hermes: /memory reject {approves.id}" if approves else ""))

    def action_pending(self) -> None:
        def review(pending: Pending) -> None:
            if pending.batch:
                editor = BatchEditor(self, pending.batch, title=f"Pending write {pending.id}")
                self.ask(editor, partial(self.stage_batch, approves=pending))
            else:
                self.notify(pending.problem or "", severity="error")

        def cells(pending: Pending) -> list[Part]:
            what = self._gist(pending.batch) if pending.batch else (pending.problem or "", "$error")
            return [(when(pending.time, self.workbench.now()), "$muted"), what]

        waiting = self.state.overview.pending
        if len(waiting) == 1:
            review(waiting[0])
        else:
            self.ask(Choose("Waiting for approval", waiting, [Column(width=12), Column()], cells), review)

    def _gist(self, batch: Batch) -> str:
        steps = (f"{each.action} {self.wording.line(each.content or each.old_text)}" for each in batch.operations[:3])
        return f"{batch.target.file_name}: {'; '.join(steps)}"

    def action_rewrite(self) -> None:
        workbench, target = self.workbench, self.row.slot.target
        stores = self.state.staged_stores()
        file, title = stores[target], f"Rewrite {target.file_name}"

        def confirm(destination: Destination) -> None:
            self.app.clear_notifications()
            body = lines(destination.sentence, "", ("Its answer is only staged: you see the diff first.", "$muted"))
            self.ask(Confirm(title, body, "send"), lambda _: send(destination))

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
                self.ask(BatchEditor(self, checked.batch, title=title), self.stage_batch)

        def failed(error: WorkbenchError) -> None:
            self.app.clear_notifications()
            self.notify(str(error), title=title, severity="error", timeout=15)

        self.notify("Asking Hermes which model it uses. Nothing is sent yet.", title=title, timeout=30)
        self.background.load("rewrite", partial(rewrite_destination, workbench), confirm, failed)

    def action_mnemosyne(self) -> None:
        from ..mnemosyne.screen import MnemosyneScreen

        self.app.push_screen(MnemosyneScreen(self.workbench))

    def action_export(self) -> None:
        def show(exports: list[tuple[Checked, Path | None]]) -> None:
            rows: list[Part] = []
            for checked, path in exports:
                verdict = (checked.verdict.reason, "bold $success" if checked.verdict.ok else "bold $error")
                rows += [verdict, (f"Saved as {path}" if path else "Not saved: read-only.", "$muted")]
                rows += [self.wording.entry(checked.as_json), ""]
            text, title = (
                "\n".join(checked.as_json for checked, _ in exports),
                "Exported. Not copied: it holds a credential",
            )
            if Words(text).outgoing(self.shell.revealed) == text:
                self.app.copy_to_clipboard(text)
                title = "Exported, and sent to the clipboard"
            self.app.push_screen(Reader(title, lines(*rows), exact=lambda: text))

        self.background.write(partial(export_draft, self.workbench, self.state.draft), show)
