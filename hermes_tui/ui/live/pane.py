"""Pane 1: the conversation that is going on now."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from typing import TYPE_CHECKING, ClassVar, TypeVar

from textual import on
from textual.app import ComposeResult
from textual.binding import BindingType

from ...engine.display import one_line
from ...engine.live import wording
from ...engine.live.alerts import Alert
from ...engine.live.feed import FeedEvent
from ...engine.live.snapshot import ConversationRow, LargeMessage, LocalRule, Snapshot
from ...engine.secrets.masking import Words
from ...workbench.context import Workbench
from ...workbench.live.monitor import POLL_S, Monitor, PollBudget
from ..keys import key
from ..pane import Pane
from ..text import Part, dotted
from ..widgets.row_list import Column, RowList
from . import rows
from .board import AlertStrip, Board

if TYPE_CHECKING:
    from ...engine.live.running import RunningRow

_SideRow = TypeVar("_SideRow", LocalRule, LargeMessage)
_FOLLOW = "Follow the newest"
_PLACEHOLDER_AFTER_S = 0.5
_PASSING_ACTIONS = ("running", "ask_window", "checkpoint", "time")
"""Those that a new snapshot can turn on or off."""


def _is_in_a_request(row: FeedEvent | LargeMessage) -> bool:
    """False for what only the feed can tell in full, such as an error in the log or a turn that was undone."""
    if isinstance(row, LargeMessage):
        return True
    return not row.undone and (row.row_id is not None or row.kind not in {"problem", "memory", "review", "model"})


class LivePane(Pane):
    ABOUT = (
        "The size of the last request, against the model's window and the point at which Hermes will compact. "
        "~ marks an estimate. The pane follows the newest conversation, unless you hold one."
    )
    LOADING = "Looking for the newest conversation…"
    BINDINGS: ClassVar[list[BindingType]] = [
        key("y", "live.remind", "copy", "Copy a reminder of the missing rules, or of the chosen rule"),
        key(
            "p", "live.pin", "keep", "Keep the missing or chosen rule: in the conversation, in memory or in the project"
        ),
        key("i", "live.dismiss", "ignore", "Mark the first alert as seen"),
        key("asterisk", "live.running", "running", "Go to the list of all that is running; enter follows one"),
        key("s", "live.choose", "conversation", "Hold one conversation, or follow the newest"),
        key("C", "live.checkpoint", "checkpoint", "Open the brief of interrupted work, or of the last checkpoint"),
        key("W", "live.ask_window", "ask window", "Ask the model's endpoint for its window, over the network"),
        key("at", "live.time", "time", "Show where the time went"),
        key("quotation_mark", "live.rules", "rules", "List the rules that live only in this conversation"),
        key("L", "live.largest", "largest", "List the largest things in context"),
    ]

    def __init__(self, workbench: Workbench) -> None:
        super().__init__(workbench)
        self.snapshot: Snapshot | None = None
        self._board = Board()
        self._monitor: Monitor | None = None
        self._budget = PollBudget()
        self._second = 0
        self._has_painted = False
        self._no_painting = ExitStack()
        self._announced: set[str] = set()
        self._usable: list[bool] = []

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
        """The next snapshot to show, or the old one again when only the clock has moved. Runs off the UI thread."""
        if self._monitor is None:
            monitor = Monitor(self.workbench, session_id, among=self.shell.among, reveal=self.shell.revealed)
            first, self._monitor = monitor.look(hurry=True), monitor
            return first
        if not (self._has_painted and self._budget.allows_poll()):
            return None
        self._monitor.reveal(self.shell.revealed)
        second, old = int(self.workbench.now()), self.snapshot
        if snapshot := self._monitor.poll():
            self._budget.updated()
        elif second != self._second and self.display and old and old.reading:
            quiet = second - int(max([old.reading.conversation.last_active, *(o.last_active for o in old.others)]))
            snapshot = old if quiet <= 10 or quiet % 5 == 0 else None
        self._second = second
        return snapshot

    async def _receive(self, snapshot: Snapshot) -> None:
        if self._has_painted:
            if not self._board.feed.is_attached:
                with self.app.batch_update():
                    await self._board.mount_boxes()
                    self._show(snapshot, again=True)
                    if self.screen.focused is None:
                        self.take_focus()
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
                self.has_loaded = reading.has_details
            else:
                self._show_nothing(snapshot)
        if self.display and reading:
            self._board.show_activity(snapshot, reading, self.workbench.now())
            self._show_status(snapshot)
        self._announce(snapshot.alerts)
        if (usable := [self.check_action(action, ()) for action in _PASSING_ACTIONS]) != self._usable:
            self._usable = usable
            self.refresh_bindings()

    def _show_nothing(self, snapshot: Snapshot) -> None:
        alerts = [(f"! {alert.message}", "$warning") for alert in snapshot.alerts]
        if "Store" in snapshot.problems:
            self.show_empty("No conversation can be shown", "The Memory pane does not need the store.", *alerts)
        elif self.shell.among and (wanted := self.shell.among.words):
            self.show_empty(f"No conversation {wanted} yet", "Start one, or press s to hold another.", *alerts)
        else:
            self.show_empty("No conversation yet", "Say something to Hermes, and it will appear here.", *alerts)
        self.show_status(("waiting for Hermes", "$muted"))

    def _show_status(self, snapshot: Snapshot) -> None:
        if reading := snapshot.reading:
            # A short screen has no frame to carry the title.
            about, cramped = reading.conversation, self.screen.has_class("-short")
            wanted = one_line(self.shell.among.words, 30) if self.shell.among else ""
            others = [row for row in snapshot.running if not row.is_shown and row.state != "done"]
            status = dotted(
                (f"+{len(others)}", "bold $warning" if any(r.alerts for r in others) else "$secondary")
                if cramped and others
                else None,
                (about.profile, "bold $secondary") if self._is_foreign else None,
                ("held", "bold $accent") if snapshot.held else None,
                (wording.liveness(snapshot, reading, self.workbench.now()), "$muted" if snapshot.idle else "$success"),
                (one_line(about.title, max(10, self.size.width - 26)), "bold") if cramped else None,
                None if cramped or snapshot.held else (f"following {wanted}".strip(), "$muted"),
            )
            if status.plain != self.status.plain:
                self.show_status(status)

    def _announce(self, alerts: tuple[Alert, ...]) -> None:
        ids, board = {alert.id for alert in alerts}, self._board
        if ids == self._announced:
            return
        new, self._announced = [alert for alert in alerts if alert.id not in self._announced], ids
        if self.shell.is_showing("Memory"):
            # That pane has its own notices, and each step of a cleanup there changes the figures.
            new = [alert for alert in new if alert.kind not in ("memory_full", "memory_pending")]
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

    def take_focus(self) -> None:
        """An alert, or else the events. The running list stands between them, and has a key of its own."""
        super().take_focus()
        if self.screen.focused is self._board.running and self._board.feed in self.screen.focus_chain:
            self.screen.set_focus(self._board.feed, False)

    def _tell_monitor(self, name: str, change: Callable[[Monitor], object]) -> None:
        def work(monitor: Monitor) -> Snapshot:
            change(monitor)
            return monitor.look()

        if self._monitor and self.snapshot:
            self.background.load(name, partial(work, self._monitor), partial(self._show, again=True))

    @property
    def _is_foreign(self) -> bool:
        """The conversation is another profile's, which the other panes are not looking at."""
        reading = self.snapshot.reading if self.snapshot else None
        return reading is not None and reading.conversation.profile != self.workbench.home.profile

    @property
    def _alerts(self) -> tuple[Alert, ...]:
        return self.snapshot.alerts if self.snapshot else ()

    def _rules_at_hand(self) -> list[tuple[int, Words]]:
        """The rule under the cursor, or else those of the alert, each with the row that gave it."""
        if self._board.rules.has_focus and (rule := self._board.rules.selected):
            return [(rule.row_id or 0, rule.words)]
        alerts = (alert for alert in self._alerts if alert.kind == "rule_missing")
        return [rule for alert in alerts for rule in zip(alert.said_in, alert.words, strict=True)]

    def _checkpoint_at_hand(self) -> str | None:
        feed = self.snapshot.reading.feed if self.snapshot and self.snapshot.reading else ()
        named = [*(alert.checkpoint_id for alert in self._alerts), *(event.checkpoint_id for event in reversed(feed))]
        return next(filter(None, named), None)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action in {"remind", "pin"}:
            return bool(self._rules_at_hand())
        if action == "running":
            return bool(self.snapshot and any(not row.is_shown for row in self.snapshot.running))
        if action == "ask_window":
            return bool(self.snapshot and self.snapshot.reading and self.snapshot.reading.can_ask_window)
        if action == "checkpoint":
            return self._checkpoint_at_hand() is not None
        if action in {"time", "rules", "largest"}:
            return bool(self.snapshot and self.snapshot.reading)
        return bool(self._alerts) if action == "dismiss" else True

    def action_remind(self) -> None:
        self._remind([words for _, words in self._rules_at_hand()])

    def action_pin(self) -> None:
        self._keep(self._rules_at_hand())

    def action_dismiss(self) -> None:
        self._mark_seen(self._alerts[0])

    def _mark_seen(self, alert: Alert) -> None:
        self._tell_monitor(f"seen {alert.id}", lambda monitor: monitor.mark_seen([alert]))

    def _remind(self, rules: Sequence[Words]) -> None:
        from ...engine.words.loss import reminder

        self.shell.copy(reminder(rules), "Copied: paste it into Hermes")

    def _keep(self, rules: Sequence[tuple[int, Words]]) -> None:
        from ..dialogs import Choose

        if self._refused_as_foreign():
            return
        if len(rules) == 1:
            self.shell.keep(*rules[0])
        else:
            dialog = Choose("Keep which?", rules, (Column(),), lambda rule: (rule[1].shown(self.shell.revealed),))
            self.ask(dialog, lambda rule: self.shell.keep(*rule))

    def _pin(self, texts: tuple[Words, ...]) -> None:
        from ..dialogs import Choose

        if self._refused_as_foreign():
            return
        if len(texts) == 1:
            self.shell.pin(texts[0])
        else:
            self.ask(
                Choose("Pin which?", texts, (Column(),), lambda words: (words.shown(self.shell.revealed),)),
                self.shell.pin,
            )

    def _open_compaction(self, compaction_id: str) -> None:
        if not self._refused_as_foreign():
            self.shell.open_compaction(compaction_id)

    def action_checkpoint(self) -> None:
        self._open_brief(self._checkpoint_at_hand())

    def _open_brief(self, checkpoint_id: str | None) -> None:
        from .screens import BriefScreen

        if self._monitor and checkpoint_id:
            read = partial(self._monitor.resumption, checkpoint_id)
            self.background.load(
                "brief", read, lambda found: self.app.push_screen(BriefScreen(found, self.shell.revealed))
            )

    def _refused_as_foreign(self) -> bool:
        if self._is_foreign:
            self.notify("This conversation belongs to another profile. Press P to switch to it.", severity="warning")
        return self._is_foreign

    @on(AlertStrip.Opened)
    def open_alert(self) -> None:
        from .screens import AlertScreen

        def closed(alert: Alert, action: str | None) -> None:
            self._mark_seen(alert)
            if action == "remind":
                self.shell.copy(alert.words[0], "Copied: paste it into Hermes")
            elif action == "pin":
                self._pin(alert.words)
            elif action and alert.compaction_id:
                self._open_compaction(alert.compaction_id)

        for alert in self._alerts[:1]:
            if alert.checkpoint_id:
                self._open_brief(alert.checkpoint_id)
            elif alert.kind == "rule_missing" and alert.session_id and not self._is_foreign:
                self.shell.open_conversation(alert.session_id, words=True)
            else:
                self.app.push_screen(AlertScreen(alert), partial(closed, alert))

    @on(RowList.Opened)
    def open_row(self, event: RowList.Opened[FeedEvent | LargeMessage | LocalRule | ConversationRow | str]) -> None:
        if event.source is self._board.running:
            self._follow(self._board.running.selected)
        else:
            self._open(event.row)

    def _follow(self, row: "RunningRow | None") -> None:
        """Holds a conversation or, if it is held already, goes back to the newest."""
        if row:
            self._open(_FOLLOW if row.is_shown and self.snapshot and self.snapshot.held else row.conversation)

    def action_running(self) -> None:
        from .screens import RunningScreen

        if self._board.running.region:
            self._board.running.focus()
        elif self.snapshot:
            self.ask(RunningScreen(self.snapshot.running, self.workbench.now()), self._follow)

    def _open(self, row: FeedEvent | LargeMessage | LocalRule | ConversationRow | str | None) -> None:
        from ..dialogs import Reader
        from .screens import describe_event

        if isinstance(row, ConversationRow | str):
            self._tell_monitor("hold", lambda monitor: monitor.hold(row if isinstance(row, ConversationRow) else None))
        elif isinstance(row, LocalRule):
            self._keep([(row.row_id or 0, row.words)])
        elif isinstance(row, FeedEvent) and row.compaction_id:
            self._open_compaction(row.compaction_id)
        elif isinstance(row, FeedEvent) and row.checkpoint_id:
            self._open_brief(row.checkpoint_id)
        elif row and (session_id := self._browsable_session()) and _is_in_a_request(row):
            self.shell.open_conversation(session_id, time=getattr(row, "time", None), row_id=row.row_id)
        elif row and row.row_id is not None and self._monitor:
            title, read = f"{row.label} {row.text}"[:70], partial(self._monitor.message_text, row.row_id)
            exact = partial(read, exact=True)
            self.background.load("message", read, lambda text: self.app.push_screen(Reader(title, text, exact=exact)))
        elif isinstance(row, FeedEvent):
            self.app.push_screen(Reader(row.label, describe_event(row)))

    def _browsable_session(self) -> str | None:
        """The conversation on show, if History can open it."""
        snapshot = self.snapshot
        if snapshot is None or snapshot.reading is None or self._is_foreign or "Store" in snapshot.problems:
            return None
        return snapshot.reading.conversation.session_id

    def action_choose(self) -> None:
        from ..dialogs import Choose

        def offer(found: list[ConversationRow]) -> None:
            cells = partial(rows.conversation_cells, now=self.workbench.now())
            choices: list[ConversationRow | str] = [_FOLLOW, *found]
            self.app.push_screen(Choose("Hold a conversation", choices, rows.CONVERSATION_COLUMNS, cells), self._open)

        if self._monitor:
            self.background.load("conversations", self._monitor.conversations, offer)

    def action_ask_window(self) -> None:
        if not self.workbench.read_only:
            self.notify("Asking the endpoint for the window…", timeout=3)
        self._tell_monitor("window", Monitor.ask_window)

    def action_time(self) -> None:
        from .screens import TimeScreen

        if self.snapshot and self.snapshot.reading:
            self.app.push_screen(TimeScreen(self.snapshot.reading))

    def action_rules(self) -> None:
        self._list(self._board.rules, rows.rule_cells)

    def action_largest(self) -> None:
        self._list(self._board.largest, rows.large_cells)

    def _list(self, box: RowList[_SideRow], cells: Callable[[_SideRow], Sequence[Part]]) -> None:
        """A side box at full width. A small terminal has no other way to it."""
        from ..dialogs import Choose

        self.app.push_screen(
            Choose(str(box.border_title), box.rows, box.columns, cells, empty="None found."), self._open
        )
