"""One entry in full, with its evidence. On a narrow screen this stands in for the detail box."""

from textual import events
from textual.app import ComposeResult
from textual.content import Content

from ..dialogs import Dialog
from ..widgets.text_view import TextView

_PANE_KEYS = frozenset("dDeEmistwy")


class EntryView(Dialog[str]):
    """Closes with a key that is meant for the pane, so the hints that it shows work here too."""

    LARGE = True

    def __init__(self, title: str, body: Content) -> None:
        super().__init__(title)
        self._body = body

    def compose_body(self) -> ComposeResult:
        yield TextView(self._body)

    def on_key(self, event: events.Key) -> None:
        if event.key in _PANE_KEYS:
            event.stop()
            self.close(event.key)
