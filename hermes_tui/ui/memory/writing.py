"""The keys that end in a write: review, undo, repair, restore and pin. Each shows what it will write first."""

from collections.abc import Callable
from functools import partial

from ...engine.errors import WorkbenchError
from ...engine.memory.format import Target
from ...workbench.memory.forgetting import secrets_dropped
from ...workbench.memory.proposals import retire_pending
from ...workbench.memory.recovery import about_holders, holders_of_old_copy
from ...workbench.memory.saving import (
    StoreChangedError,
    StoreFullError,
    WritePlan,
    plan_draft,
    write_planned,
    write_reviewed,
)
from ...workbench.memory.scan import ask_hermes
from ...workbench.memory.stores import read_stores
from ...workbench.memory.versions import LoggedVersion, last_save, plan_additions, plan_restore, plan_undo
from ..dialogs import Confirm
from .editing import MemoryEditing
from .editor import Edit, EntryEditor
from .forgetting import ForgetDialog
from .past import PastScreen, Restore
from .repairing import RepairDialog

_MEANWHILE = "Hermes wrote to memory meanwhile. Its change is kept; this is the diff now."


class MemoryWriting(MemoryEditing):
    def action_write(self, notes: tuple[str, ...] = ()) -> None:
        state = self.state
        draft, stores, approves = state.draft, state.overview.stores, state.stages[-1].approves
        plan = plan_draft(draft, stores, state.overview.scan)
        if plan.refusal or not plan.changes:
            self.notify(plan.refusal or "Nothing is staged.", severity="error" if plan.refusal else "information")
            return

        def retire() -> None:
            for pending in approves:
                retire_pending(self.workbench, pending)

        again = partial(self.reload, partial(self.action_write, (_MEANWHILE,)))
        dialog = Confirm(f"Write: {plan.summary}", self.wording.plan(plan, notes), "write")
        self.ask(dialog, lambda _: self._write(plan, again, retire, of_draft=True))
        # The diff opens at once. What Hermes' scan makes of the new text joins it when it is known.
        dialog.background.load(
            "scan",
            lambda: plan_draft(draft, stores, self.scan_of_draft(draft)),
            lambda scanned: dialog.view.show(self.wording.plan(scanned, notes)),
        )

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
            if not plan.changes:
                self.notify("That is what the file holds now.")
                return
            again = partial(self._review, make_plan, (_MEANWHILE,))
            dialog = Confirm(plan.title.capitalize(), self.wording.plan(plan, notes), "write")
            self.ask(dialog, lambda _: self._write(plan, again))

        self.background.load("review", make_plan, show, lambda error: self.notify(str(error), severity="warning"))

    def _write(
        self,
        plan: WritePlan,
        again: Callable[[], object],
        afterwards: Callable[[], object] = lambda: None,
        *,
        of_draft: bool = False,
    ) -> None:
        def work() -> tuple[str, list[str]]:
            write_reviewed(self.workbench, plan)
            afterwards()
            return self._about_old_copies(plan), secrets_dropped(self.workbench, plan)

        def done(outcome: tuple[str, list[str]]) -> None:
            message, secrets = outcome
            tell = partial(self.notify, message, title=f"Written: {plan.summary}. u undoes it.", timeout=10)
            if secrets:
                # The notice would cover the dialog, and after a yes there is no undo to tell of.
                offer = ForgetDialog(self.workbench, secrets, "Written. Forget the secret too?")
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
        self.background.write(work, done, failed)

    def _about_old_copies(self, plan: WritePlan) -> str:
        return about_holders(holders_of_old_copy(self.workbench, plan), self.workbench.now())

    def pin(self, text: str) -> None:
        """Enter writes that one entry and nothing else. If it does not fit, it is staged and cleanup begins."""
        editor = EntryEditor("Pin to memory", Edit(Target.MEMORY, text), self, self.with_addition)
        self.reload(editor.measure)
        self.ask(editor, self._pin)

    def _pin(self, edit: Edit) -> None:
        def work() -> str:
            plan = write_planned(self.workbench, partial(plan_additions, [(edit.target, edit.text)], title="pin"))
            if not plan.changes:
                return "It was already there."
            if not plan.changes[0].after.enabled:
                return f"{edit.target.file_name} is switched off in config.yaml, so Hermes will not see it."
            if threat := ask_hermes(self.workbench, [edit.text]).threat_in(edit.text):
                return f"It holds {threat}, so Hermes will leave it out of the prompt. Reword it with e."
            return self._about_old_copies(plan)

        def done(message: str) -> None:
            self.notify(message, title=f"Pinned to {edit.target.file_name}", timeout=10)
            self.reload(lambda: self.go_to(lambda row: row.slot.after == edit.text.strip()))

        def begin_cleanup() -> None:
            self.stage(self.with_addition(edit))
            self.entries.move_to(0)

        def failed(error: WorkbenchError) -> None:
            full = isinstance(error, StoreFullError)
            hint = "It is staged: make room with d, then write with w." if full else error.hint
            self.notify(f"{error.message} {hint}", title="Not pinned yet", severity="warning", timeout=15)
            self.reload(begin_cleanup)

        if edit.text.strip():
            self.background.write(work, done, failed)
