"""Pane 1: the conversation that is going on now."""

from contextlib import ExitStack
from functools import partial

from textual.app import ComposeResult

from ...engine.display import one_line
from ...engine.live import wording
from ...engine.live.alerts import Alert
from ...engine.live.snapshot import Snapshot
from ...workbench.context import Workbench
from ...workbench.live.monitor import POLL_S, Monitor
from ...workbench.live.pace import Pace
from ..text import dotted
from .actions import LiveActions

_PLACEHOLDER_AFTER_S = 0.5


class LivePane(LiveActions):
    ABOUT = (
        "The size of the last request, against the model's window and the point at which Hermes will compact. "
        "~ marks an estimate. The pane follows the newest conversation, unless you hold one."
    )
    LOADING = "Looking for the newest conversation…"

    def __init__(self, workbench: Workbench) -> None:
        super().__init__(workbench)
        self._pace = Pace()
        self._second = 0
        self._has_painted = False
        self._no_painting = ExitStack()
        self._announced: set[str] = set()

    def compose_body(self) -> ComposeResult:
        """The board is mounted with its first data, which spares it the restyling while the app starts."""
        yield from ()

    def on_mount(self) -> None:
        # The first reading is usually quick, and painting a placeholder meanwhile would only delay it.
        self._no_painting.enter_context(self.app.batch_update())
        self.set_timer(_PLACEHOLDER_AFTER_S, self._no_painting.close)
        self.background.poll(POLL_S, partial(self._look, self.shell.session_id), self._receive, self.show_failure)

    def on_unmount(self) -> None:
        self._no_painting.close()

    def on_resize(self) -> None:
        if self.snapshot and self.display:
            self._show_status(self.snapshot)

    def reload(self) -> None:
        revealed = self.shell.revealed
        self._tell_monitor("reveal", lambda monitor: monitor.reveal(revealed))

    def _look(self, session_id: str | None) -> Snapshot | None:
        """Runs off the UI thread. It gives the old snapshot again when only the clock has moved."""
        if self._monitor is None:
            monitor = Monitor(self.workbench, session_id, reveal=self.shell.revealed)
            first, self._monitor = monitor.look(hurry=True), monitor
            return first
        if not (self._has_painted and self._pace.allows_a_look()):
            return None
        self._monitor.reveal(self.shell.revealed)
        second, old = int(self.workbench.now()), self.snapshot
        if snapshot := self._monitor.poll():
            self._pace.updated()
        elif second != self._second and self.display and old and old.reading:
            quiet = second - int(old.reading.conversation.last_active)
            snapshot = old if quiet <= 10 or quiet % 5 == 0 else None
        self._second = second
        return snapshot

    async def _receive(self, snapshot: Snapshot) -> None:
        if self._has_painted:
            self._show(snapshot)
            return
        with self._no_painting:
            await self.query_one(".body").mount(self._board)
            self._show(snapshot)
        self.call_after_refresh(setattr, self, "_has_painted", True)

    def _show(self, snapshot: Snapshot, again: bool = False) -> None:
        if self.snapshot and snapshot.number < self.snapshot.number:
            return
        is_new, self.snapshot = again or snapshot is not self.snapshot, snapshot
        reading = snapshot.reading
        if self.display and is_new:
            self.show_problems(snapshot.problems)
            if reading:
                self._board.show(snapshot, reading)
                self.ready()
            else:
                self._show_nothing(snapshot)
        if self.display and reading:
            self._board.show_activity(snapshot, reading, self.workbench.now())
            self._show_status(snapshot)
        self._announce(snapshot.alerts)

    def _show_nothing(self, snapshot: Snapshot) -> None:
        alerts = [(f"! {alert.message}", "$warning") for alert in snapshot.alerts]
        if "Store" in snapshot.problems:
            self.show_empty("No conversation can be shown", "The Memory pane does not need the store.", *alerts)
        else:
            self.show_empty("No conversation yet", "Say something to Hermes, and it will appear here.", *alerts)
        self.show_status(("waiting for Hermes", "$muted"))

    def _show_status(self, snapshot: Snapshot) -> None:
        if reading := snapshot.reading:
            # A short screen has no frame to carry the title.
            about, cramped = reading.conversation, self.screen.has_class("-short")
            status = dotted(
                (about.profile, "bold $secondary") if self._is_foreign else None,
                ("held", "bold $accent") if snapshot.held else None,
                (wording.liveness(snapshot, reading, self.workbench.now()), "$muted" if snapshot.idle else "$success"),
                (one_line(about.title, max(10, self.size.width - 26)), "bold") if cramped else None,
                None if cramped or snapshot.held else ("following", "$muted"),
            )
            if status.plain != self.status.plain:
                self.show_status(status)

    def _announce(self, alerts: tuple[Alert, ...]) -> None:
        ids, board = {alert.id for alert in alerts}, self._board
        if ids == self._announced:
            return
        new, self._announced = [alert for alert in alerts if alert.id not in self._announced], ids
        if new and self.workbench.settings.bell:
            self.app.bell()
        if not self.display:
            for alert in new[:1]:
                self.notify(f"{alert.detail}\nPress 1 to see it.", title=alert.message, severity="warning")
        elif new and not board.feed.cursor and self.screen.focused in (board.feed, None):
            self.screen.set_focus(board.alerts)
        elif not alerts and self.screen.focused in (board.alerts, None):
            self.take_focus()
        self.refresh_bindings()
