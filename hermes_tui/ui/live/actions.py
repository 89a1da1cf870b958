"""What the keys of the Live pane do."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, ClassVar

from textual import on
from textual.binding import BindingType

from ...engine.live.alerts import Alert
from ...engine.live.feed import FeedEvent
from ...engine.live.snapshot import ConversationRow, LargeMessage, LocalRule, Snapshot
from ...engine.secrets.masking import Words
from ...workbench.context import Workbench
from ...workbench.live.monitor import Monitor
from ..keys import key
from ..pane import Pane
from ..text import Part
from ..widgets.row_list import Column, RowList
from . import rows
from .board import AlertStrip, Board

_FOLLOW = "Follow the newest"


class LiveActions(Pane):
    """The half of `LivePane` that answers the user. The other half keeps `snapshot` up to date."""

    BINDINGS: ClassVar[list[BindingType]] = [
        key("y", "live.remind", "copy", "Copy a reminder of the missing rules, or of the chosen rule"),
        key("p", "live.pin", "pin", "Pin the missing or chosen rule to memory"),
        key("i", "live.dismiss", "ignore", "Mark the first alert as seen"),
        key("s", "live.choose", "conversation", "Hold one conversation, or follow the newest"),
        key("c", "live.checkpoint", "checkpoint", "Open the brief of interrupted work, or of the last checkpoint"),
        key("t", "live.time", "time", "Show where the time went"),
        key("r", "live.rules", "rules", "List the rules that live only in this conversation"),
        key("l", "live.largest", "largest", "List the largest things in context"),
    ]

    def __init__(self, workbench: Workbench) -> None:
        super().__init__(workbench)
        self.snapshot: Snapshot | None = None
        self._board = Board()
        self._monitor: Monitor | None = None

    def _show(self, snapshot: Snapshot, again: bool = False) -> None:
        raise NotImplementedError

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

    def _rules_at_hand(self) -> tuple[Words, ...]:
        if self._board.rules.has_focus and (rule := self._board.rules.selected):
            return (rule.words,)
        return next((alert.words for alert in self._alerts if alert.kind == "rule_missing"), ())

    def _checkpoint_at_hand(self) -> str | None:
        feed = self.snapshot.reading.feed if self.snapshot and self.snapshot.reading else ()
        named = [*(alert.checkpoint_id for alert in self._alerts), *(event.checkpoint_id for event in reversed(feed))]
        return next(filter(None, named), None)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action in {"remind", "pin"}:
            return bool(self._rules_at_hand())
        if action == "checkpoint":
            return self._checkpoint_at_hand() is not None
        if action in {"time", "rules", "largest"}:
            return bool(self.snapshot and self.snapshot.reading)
        return bool(self._alerts) if action == "dismiss" else True

    def action_remind(self) -> None:
        self._remind(self._rules_at_hand())

    def action_pin(self) -> None:
        self._pin(self._rules_at_hand())

    def action_dismiss(self) -> None:
        self._mark_seen(self._alerts[0])

    def _mark_seen(self, alert: Alert) -> None:
        self._tell_monitor(f"seen {alert.id}", lambda monitor: monitor.mark_seen([alert]))

    def _remind(self, rules: tuple[Words, ...]) -> None:
        from ...engine.words.loss import reminder

        self.shell.copy(reminder(rules), "Copied: paste it into Hermes")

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
        from .brief import BriefScreen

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
                self._remind(alert.words)
            elif action == "pin":
                self._pin(alert.words)
            elif action and alert.compaction_id:
                self._open_compaction(alert.compaction_id)

        for alert in self._alerts[:1]:
            if alert.checkpoint_id:
                self._open_brief(alert.checkpoint_id)
            else:
                self.app.push_screen(AlertScreen(alert), partial(closed, alert))

    @on(RowList.Opened)
    def open_row(self, event: RowList.Opened) -> None:
        self._open(event.row)

    def _open(self, row: FeedEvent | LargeMessage | LocalRule | ConversationRow | str | None) -> None:
        from ..dialogs import Reader
        from .screens import AlertScreen, describe_event

        if isinstance(row, ConversationRow | str):
            self._tell_monitor("hold", lambda monitor: monitor.hold(row if isinstance(row, ConversationRow) else None))
        elif isinstance(row, LocalRule):
            act = {"remind": self._remind, "pin": self._pin}
            self.ask(AlertScreen.for_rule(row), lambda name: act[name]((row.words,)))
        elif isinstance(row, FeedEvent) and row.compaction_id:
            self._open_compaction(row.compaction_id)
        elif isinstance(row, FeedEvent) and row.checkpoint_id:
            self._open_brief(row.checkpoint_id)
        elif row and row.row_id is not None and self._monitor:
            title, read = f"{row.label} {row.text}"[:70], partial(self._monitor.message_text, row.row_id)
            exact = partial(read, exact=True)
            self.background.load("message", read, lambda text: self.app.push_screen(Reader(title, text, exact=exact)))
        elif isinstance(row, FeedEvent):
            self.app.push_screen(Reader(row.label, describe_event(row)))

    def action_choose(self) -> None:
        from ..dialogs import Choose

        def offer(found: list[ConversationRow]) -> None:
            cells = partial(rows.conversation_cells, now=self.workbench.now())
            choices: list[ConversationRow | str] = [_FOLLOW, *found]
            self.app.push_screen(Choose("Hold a conversation", choices, rows.CONVERSATION_COLUMNS, cells), self._open)

        if self._monitor:
            self.background.load("conversations", self._monitor.conversations, offer)

    def action_time(self) -> None:
        from .screens import TimeScreen

        if self.snapshot and self.snapshot.reading:
            self.app.push_screen(TimeScreen(self.snapshot.reading))

    def action_rules(self) -> None:
        self._list(self._board.rules, rows.rule_cells)

    def action_largest(self) -> None:
        self._list(self._board.largest, rows.large_cells)

    def _list(self, box: RowList[Any], cells: Callable[[Any], Sequence[Part]]) -> None:
        """A side box at full width. A small terminal has no other way to it."""
        from ..dialogs import Choose

        self.app.push_screen(
            Choose(str(box.border_title), box.rows, box.columns, cells, empty="None found."), self._open
        )
