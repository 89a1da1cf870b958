"""What opens over the Live pane."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal

from ...engine.live import wording
from ...engine.live.alerts import Alert
from ...engine.live.feed import FeedEvent
from ...engine.live.running import RunningRow
from ...engine.live.snapshot import LiveFigures
from ...engine.live.timing import TurnTime
from ...engine.secrets.masking import shown
from ..dialogs import Dialog, Reader
from ..keys import key
from ..text import Part, lines
from ..widgets.drawing import Drawing
from ..widgets.row_list import Column, RowList, Table
from ..widgets.text_view import TextView
from . import times
from .board import RunningList

if TYPE_CHECKING:
    from ...workbench.checkpoints import Resumption


class AlertScreen(Dialog[str]):
    """An alert in full. It closes with the name of the action that the user chose."""

    BINDINGS: ClassVar[list[BindingType]] = [
        key("y", "alert.remind", "copy", "Copy a reminder to paste into Hermes"),
        key("p", "alert.pin", "pin", "Pin it to memory"),
        key("enter", "alert.explain", "history", "Open the compaction in History"),
    ]

    def __init__(self, alert: Alert) -> None:
        super().__init__(alert.message)
        self._alert = alert

    def compose_body(self) -> ComposeResult:
        alert = self._alert
        told = alert.quotes if alert.kind == "rule_missing" else [alert.detail]
        yield TextView(lines(*((text, "bold") for text in told), "", alert.advice))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        alert = self._alert
        needs = {
            "remind": alert.kind == "skill_dropped",
            "pin": alert.words and alert.kind == "memory_removed",
            "explain": alert.compaction_id,
        }
        return bool(needs.get(action, True))

    def action_remind(self) -> None:
        self.close("remind")

    def action_pin(self) -> None:
        self.close("pin")

    def action_explain(self) -> None:
        self.close("explain")


class RunningScreen(Dialog[RunningRow]):
    """All that is running, for a pane with no room for the list. It closes with the row to follow."""

    LARGE = True

    def __init__(self, rows: Sequence[RunningRow], now: float) -> None:
        super().__init__("Running")
        self._rows, self._now = rows, now

    def compose_body(self) -> ComposeResult:
        yield RunningList().remove_class("box")

    def on_mount(self) -> None:
        self.query_one(RunningList).show_at(self._rows, self._now)

    @on(RowList.Opened)
    def choose(self, event: RowList.Opened[RunningRow]) -> None:
        self.close(event.row)


def describe_event(event: FeedEvent) -> str:
    facts = {
        "Time": wording.clock(event.time),
        "Tokens": None if event.tokens is None else f"{'~' * event.estimated}{event.tokens:,}",
        "Change": None if event.change is None else f"{event.change:+,}",
        "Took": None if event.seconds is None else wording.seconds(event.seconds),
    }
    return "\n".join([*(f"{name:<8}{value}" for name, value in facts.items() if value), "", event.text])


class TimeScreen(Dialog[None]):
    """Where the time went: by part, by input size and by turn."""

    LARGE = True
    _COLUMNS = (
        Column("turn", 8),
        Column("total", 8, right=True, needs=54),
        Column("model", 8, right=True),
        Column("tools", 8, right=True),
        Column("overhead", 10, right=True),
        Column("", 20, needs=100),
        Column("asked", needs=70),
    )

    def __init__(self, reading: LiveFigures) -> None:
        super().__init__("Where the time went")
        self._reading = reading
        self._longest = max((turn.seconds or 0 for turn in reading.turns), default=0)

    def compose_body(self) -> ComposeResult:
        shares = Drawing(f"Last {len(self._reading.turns)} turns", id="shares", classes="box")
        latency = Drawing("Median model latency by input size", id="latency", classes="box")
        shares.show(partial(times.shares, self._reading.turns))
        latency.show(partial(times.latency, self._reading.latency))
        yield Horizontal(shares, latency)
        yield Table(self._COLUMNS, self._cells, empty="No turn yet.")

    def on_mount(self) -> None:
        self.query_one(RowList).show(self._reading.turns[::-1])

    def _cells(self, turn: TurnTime) -> Sequence[Part]:
        def cell(seconds: float | None, style: str) -> Part:
            return wording.seconds(seconds), "$muted" if seconds is None else style

        return (
            (wording.clock(turn.time), "$muted"),
            cell(turn.seconds, "bold"),
            cell(turn.model_seconds, "$primary"),
            cell(turn.tool_seconds, "$accent"),
            cell(turn.overhead_seconds, ""),
            times.stacked([turn], 20, self._longest),
            turn.prompt if turn.finished else f"(unfinished) {turn.prompt}",
        )


class BriefScreen(Reader):
    """A checkpoint, opened as the brief that resumes it."""

    def __init__(self, resumption: "Resumption", reveal: bool) -> None:
        text = lines(*map(_brief_line, shown(resumption.brief, reveal).splitlines()))
        super().__init__(f"Checkpoint: {resumption.status}", text, exact=lambda: resumption.brief)


def _brief_line(line: str) -> Part:
    if line.startswith("## "):
        return line, "bold $accent"
    return line, "$warning" if line.endswith(("(CHANGED since the checkpoint)", "(MISSING now)")) else ""
