"""What opens over the Doctor pane."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType

from ...engine.display import byte_size
from ...engine.doctor.findings import Finding
from ...engine.errors import WorkbenchError
from ...workbench.context import Workbench
from ...workbench.doctor.store import Optimized, OptimizePlan, optimize, plan_optimize
from ..dialogs import Dialog
from ..keys import key
from ..text import Part, lines
from ..widgets.text_view import TextView
from .view import finding_detail, finding_title


class FindingDialog(Dialog[bool]):
    """A finding in full. True asks for its remedy."""

    BINDINGS: ClassVar[list[BindingType]] = [key("enter", "finding.act", "go on", "Go on to this finding's remedy")]
    LARGE = True

    def __init__(self, finding: Finding) -> None:
        super().__init__(finding_title(finding))
        self._finding = finding

    def compose_body(self) -> ComposeResult:
        yield TextView(finding_detail(self._finding))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "act" or self._finding.remedy is not None

    def action_act(self) -> None:
        self.close(True)


class OptimizeDialog(Dialog[None]):
    """Says what would run, runs it on enter, and shows Hermes' progress."""

    BINDINGS: ClassVar[list[BindingType]] = [key("enter", "doctor.run", "run", "Run Hermes' optimizer")]
    LARGE = True

    def __init__(self, workbench: Workbench) -> None:
        super().__init__("Optimize the store")
        self._workbench = workbench
        self._plan: OptimizePlan | None = None
        self._busy = False
        self._rows: list[Part] = []
        self._view = TextView(lines(("Asking Hermes what it can do…", "$muted")))

    def compose_body(self) -> ComposeResult:
        yield self._view

    def on_mount(self) -> None:
        self.background.load("plan", lambda: plan_optimize(self._workbench), self._planned, self._failed)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return {"run": self._plan is not None, "back": not self._busy}.get(action, True)

    def action_run(self) -> None:
        if (plan := self._plan) is None:
            return
        self._plan, self._busy = None, True
        self._say("", ("Running…", "bold"))

        def progress(line: str) -> None:
            self.call_later(self._say, (line, "$muted"))

        self.background.write(lambda: optimize(self._workbench, plan, progress), self._finished, self._failed)

    def _planned(self, plan: OptimizePlan) -> None:
        self._plan = plan
        vacuum = "It ends with a vacuum." if plan.vacuums else "There is no room for a vacuum, so that is left out."
        self._say(
            (plan.command, "bold $primary"),
            f"The store is {byte_size(plan.before.size_bytes)}, and no other process has it open. {vacuum}",
            "Keep Hermes stopped until it ends. Press enter to run it.",
        )

    def _finished(self, result: Optimized) -> None:
        self._end((result.sentence, "bold $success"))

    def _failed(self, error: WorkbenchError) -> None:
        self._end((error.message, "bold $error"), error.hint)

    def _end(self, *rows: Part) -> None:
        self._busy = False
        # Behind any progress that is still queued.
        self.call_later(self._say, *([""] if self._rows else []), *rows)

    def _say(self, *rows: Part) -> None:
        self._rows += rows
        text = lines(*self._rows)
        self._view.show(text, at=len(text) - 1)
        self.refresh_bindings()
