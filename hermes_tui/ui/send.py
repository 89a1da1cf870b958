"""Asks before text is sent to the user's own model."""

from functools import partial

from ..engine.errors import WorkbenchError
from ..workbench.context import Workbench
from ..workbench.own_model import Destination, find_destination
from .dialogs import Confirm
from .text import lines, styled


class SendDialog(Confirm):
    """Finds out where `what` would be sent for the user's own model to read, and asks whether to send it."""

    def __init__(self, workbench: Workbench, title: str, what: str, note: str) -> None:
        super().__init__(title, styled(("Asking Hermes which model it uses. Nothing is sent yet.", "$muted")), "send")
        self._workbench, self._what, self._note = workbench, what, note
        self.destination: Destination | None = None

    def on_mount(self) -> None:
        find = partial(find_destination, self._workbench)
        self.background.load("destination", find, self._show_destination, self._show_failure)

    def _show_destination(self, destination: Destination) -> None:
        self.destination = destination
        self.view.show(lines(destination.notice(self._what), "", (self._note, "$muted")))
        self.refresh_bindings()

    def _show_failure(self, error: WorkbenchError) -> None:
        self.view.show(lines((error.message, "$error"), (error.hint, "$muted")))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "confirm" or self.destination is not None
