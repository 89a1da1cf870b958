"""Shows what forgetting an entry erases and what it cannot reach, and does it once the user agrees."""

from collections.abc import Sequence
from functools import partial
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType

from ...engine.errors import WorkbenchError
from ...engine.memory.diff import entry_id
from ...workbench.context import Workbench
from ...workbench.memory.forgetting import REVOKE, Forgetting, forget, plan_forgetting
from ..dialogs import RevealingDialog
from ..keys import key
from ..text import Part, lines, styled
from ..widgets.text_view import TextView
from .wording import Wording

_ERASING = ("Erasing…", "$muted")


class ForgetDialog(RevealingDialog[bool]):
    """Asks before erasing entries. `y` agrees: it can open straight after a write, where enter may be repeated."""

    BINDINGS: ClassVar[list[BindingType]] = [key("F", "forget.agree", "yes, forget it", "Erase it for good")]

    def __init__(self, workbench: Workbench, entries: Sequence[str], title: str = "Forget for good?") -> None:
        super().__init__(title)
        self._workbench, self._entries = workbench, entries
        self._planned: Forgetting | None = None
        self._status: Part | None = ("Looking for every copy…", "$muted")
        self._view = TextView()

    def compose_body(self) -> ComposeResult:
        yield self._view

    def on_mount(self) -> None:
        self.reload()
        plan = partial(plan_forgetting, self._workbench, list(map(entry_id, self._entries)), drop=True)
        self.background.load("plan", plan, self._show_plan, self._show_failure)

    def _show_plan(self, planned: Forgetting) -> None:
        self._planned, self._status = planned, None
        self.reload()

    def _show_failure(self, error: WorkbenchError) -> None:
        self._status = (str(error), "$error")
        self.reload()

    def reload(self) -> None:
        wording = Wording(self.shell.revealed)
        rows: list[Part] = [("This cannot be undone.", "bold $warning")]
        rows += [styled(("- ", "bold $error"), (wording.line(entry), "$error")) for entry in self._entries]
        if self._status:
            rows += ["", self._status]
        elif planned := self._planned:
            home = self._workbench.home.path
            rows += [(REVOKE, "$warning")] if planned.has_secret else []
            rows += _section(
                "Will be erased from", planned.steps(home) or ["nothing of ours; it leaves the lost entries"]
            )
            rows += _section("Will stay in", planned.left(home)) + _section("Not searched", planned.problems)
        self._view.show(lines(*rows))
        self.refresh_bindings()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """Whether a key applies now.

        An erasure that has begun cannot be backed out of, and its outcome must be seen.
        """
        return not self._status if action == "agree" else action != "back" or self._status != _ERASING

    def action_agree(self) -> None:
        def done(result: Forgetting) -> None:
            if left := result.left(self._workbench.home.path):
                places = ", ".join(dict.fromkeys(each.partition(": ")[0] for each in left))
                self.notify(f"It is still in {places}.", title="Forgotten", severity="warning", timeout=15)
            else:
                self.notify("No copy was found elsewhere in this home.", title="Forgotten")
            self.close(True)

        if planned := self._planned:
            self._status = _ERASING
            self.reload()
            self.background.write(partial(forget, self._workbench, planned), done, self._show_failure)


def _section(title: str, rows: Sequence[str]) -> list[Part]:
    return ["", (title, "bold"), *(f"  {row}" for row in rows)] if rows else []
