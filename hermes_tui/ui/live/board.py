"""The Live pane's boxes. Each is drawn again only when what it shows has changed."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, ClassVar, TypeVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.message import Message
from textual.strip import Strip

from ...engine.live.feed import FeedEvent
from ...engine.live.snapshot import LargeMessage, LiveFigures, LocalRule, Snapshot
from ..keys import key
from ..text import Part, dotted, fit, spread, styled
from ..widgets.drawing import Drawing
from ..widgets.row_list import RowList
from . import figures, rows, times

if TYPE_CHECKING:
    from ...engine.live.running import RunningRow

T = TypeVar("T")
_WIDE_FEED = 64
_TURNS_SHOWN = 10


class AlertStrip(Drawing, can_focus=True):
    """The most urgent alerts, one to a line."""

    BINDINGS: ClassVar[list[BindingType]] = [
        key("enter", "alerts.open", "open alert", "Open the alert"),
        key("down,j,up,k", "alerts.leave", "events", "Move to the events", show=False),
    ]

    class Opened(Message):
        """The user opened the first alert."""

    def action_open(self) -> None:
        self.post_message(self.Opened())

    def action_leave(self) -> None:
        self.screen.focus_next()

    def on_click(self) -> None:
        self.action_open()


class Feed(RowList[FeedEvent]):
    """The events, newest first."""

    def __init__(self) -> None:
        super().__init__(
            rows.WIDE_EVENT_COLUMNS,
            lambda event: rows.event_cells(event, self.columns is rows.WIDE_EVENT_COLUMNS),
            key=lambda event: (event.time, event.kind),
            title="Events",
            empty="Nothing has happened yet.",
            id="feed",
            classes="box",
        )

    def render_line(self, y: int) -> Strip:
        self.columns = rows.WIDE_EVENT_COLUMNS if self.size.width >= _WIDE_FEED else rows.NARROW_EVENT_COLUMNS
        return super().render_line(y)


class SideList(RowList[T]):
    """A list beside the feed. It shows its cursor only while it has the focus."""

    def render_line(self, y: int) -> Strip:
        line = super().render_line(y)
        return line if self.has_focus else self.draw(Content("")).crop(0, 1) + line.crop(1)


class RunningList(SideList["RunningRow"]):
    """All that is running. It is on show only while there is more than the conversation in the gauge."""

    def __init__(self) -> None:
        super().__init__((), self._row_cells, key=_identity, id="running", classes="box")
        self._now = 0.0

    def show_at(self, running: Sequence["RunningRow"], now: float) -> None:
        self._now, working = now, sum(row.state == "working" for row in running)
        alerted = sum(bool(row.alerts) for row in running)
        title = f"Running · {working} of {len(running)} active" + f" · {alerted} with alerts" * bool(alerted)
        if title != self.border_title:
            self.border_title = title
        self.show(running)

    def render_line(self, y: int) -> Strip:
        from .running import columns_for

        self.columns = columns_for(self.rows, self.size.width)
        return super().render_line(y)

    def _row_cells(self, row: "RunningRow") -> Sequence[Part]:
        from .running import cells

        return cells(row, self._now, self.size.width, any(each.alerts for each in self.rows))


def _identity(row: "RunningRow") -> tuple[str, str]:
    return row.conversation.profile, row.conversation.session_id


class Board(Vertical):
    """The gauge, the alerts and the boxes below them."""

    def __init__(self) -> None:
        super().__init__()
        self.alerts = AlertStrip(id="alerts")
        self.feed = Feed()
        self.rules = SideList[LocalRule](
            rows.RULE_COLUMNS,
            rows.rule_cells,
            key=lambda rule: rule.text,
            title="Likely rules that live only here",
            empty="None found.",
            id="rules",
            classes="box",
        )
        self.largest = SideList[LargeMessage](
            rows.LARGE_COLUMNS, rows.large_cells, key=lambda item: item.row_id, title="Largest in context", id="largest"
        ).add_class("box")
        self.running = RunningList()
        self._head = Vertical(id="head", classes="box")
        self._gauge, self._activity = Drawing(id="gauge"), Drawing(id="activity")
        self._chart = Drawing("Context by request", id="chart", classes="box")
        self._time = Drawing("Time", id="time", classes="box")
        self.alerts.display = False
        self._shown: dict[str, object] = {}

    def compose(self) -> ComposeResult:
        with self._head:
            yield self._gauge
            yield self._activity
        yield self.alerts

    async def mount_boxes(self) -> None:
        """Adds all that lies below the gauge, which the first screen does not wait for."""
        main = Vertical(self._chart, self.feed, id="main")
        await self.mount(
            self.running, Horizontal(main, Vertical(self.rules, self.largest, self._time, id="side"), id="columns")
        )

    def on_resize(self) -> None:
        height = self.size.height
        self.set_class(height < 11, "-no-chart")
        self.set_class(height < 8, "-no-events")
        self.set_class(height < 6, "-gauge-only")

    def show(self, snapshot: Snapshot, reading: LiveFigures) -> None:
        about = reading.conversation
        if self._is_new("title", (about.title, about.platform, about.model)):
            self._head.border_title = styled((about.title, "bold $foreground"))
            self._head.border_subtitle = dotted(about.platform, about.model)
        self._gauge.show(partial(figures.gauge, reading))
        if self._is_new("alerts", snapshot.alerts):
            self.alerts.display = bool(snapshot.alerts)
            self.alerts.set_class(len(snapshot.alerts) > 1, "-several")
            self.alerts.show(partial(figures.alert_rows, snapshot.alerts))
        if self.feed.is_mounted:
            self._show_boxes(snapshot, reading)

    def _show_boxes(self, snapshot: Snapshot, reading: LiveFigures) -> None:
        if self._is_new(
            "chart", (reading.requests[-1:], len(reading.requests), reading.rewrites, reading.trigger_tokens)
        ):
            self._chart.show(partial(figures.history_chart, reading))
        if self._is_new("origin", reading.origin_id):
            self.feed.move_to(0)
        self._fill(self.feed, reading.feed[::-1])
        rules = sorted(reading.rules, key=lambda rule: (rule.place != "missing", -(rule.row_id or 0)))
        self._fill(self.rules, rules)
        self._fill(self.largest, reading.largest)
        if self._is_new("time", turns := reading.turns[-_TURNS_SHOWN:]):
            if self._is_new("turns", len(turns)):
                self._time.border_title = Content(_time_title(len(turns)))
            self._time.show(partial(times.shares, turns))

    def show_activity(self, snapshot: Snapshot, reading: LiveFigures, now: float) -> None:
        doing, facts = figures.activity(snapshot, reading, now), figures.facts(snapshot, reading)

        def draw(width: int, height: int) -> Content:
            fits = width - facts.cell_length > min(doing.cell_length, 44)
            return spread(doing, facts, width) if fits else fit(doing, width)

        if self._is_new("activity", (doing.plain, facts.plain)):
            self._activity.show(draw)
        running = snapshot.running if any(not row.is_shown for row in snapshot.running) else ()
        if self.running.is_mounted and self._is_new("running", (running, [row.doing(now) for row in running])):
            self.running.set_class(bool(running), "-others")
            self.set_class(len(running) > 2, "-long-list")
            self.running.show_at(running, now)

    def _fill(self, table: RowList[T], items: Sequence[T]) -> None:
        """Shows the items if they changed. A cursor at the top stays there, and anywhere else stays on its row."""
        if self._is_new(table.id or "", items):
            table.show(items, None if table.cursor else 0)

    def _is_new(self, name: str, value: object) -> bool:
        before, self._shown[name] = self._shown.get(name, self), value
        return before != value


def _time_title(turns: int) -> str:
    return {0: "Time", 1: "Time, last turn"}.get(turns, f"Time, last {turns} turns")
