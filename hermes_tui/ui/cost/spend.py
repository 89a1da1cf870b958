"""The Spend tab: who spent, on what, and the requests and results behind each figure.

Each list narrows the ones after it, and the chart shows the chosen part in front of the whole.
"""

from collections.abc import Iterator
from functools import partial
from itertools import accumulate
from typing import Any, ClassVar

from textual import events, on
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal, Vertical
from textual.widgets import Digits

from ...engine.cost import causes, wording
from ...engine.cost.breakdown import Breakdown, breakdown_of, times_of
from ...engine.cost.report import Axis, CostReport, Group, group
from ...engine.cost.usage import Spend
from ...engine.display import short_number
from ...workbench.context import Workbench
from ...workbench.cost.details import CostQuestion, Details, DetailsReader, PricedRequest, PricedResult
from ...workbench.cost.spend import DAYS, Saved, other_profile, read_cost_in_stages
from ..dialogs import Reader
from ..keys import key
from ..pane import Pane
from ..text import dotted, leading_parts, lines, styled
from ..widgets.bars import Tabs
from ..widgets.drawing import Drawing
from ..widgets.row_list import RowList
from . import rows
from .chart import over_time, short_dollars
from .periods import LONGEST_PERIOD, next_period
from .rows import ALL

_POLL_S = 5.0
_FEW_UNREAD = 3
_GROUPS, _CAUSES, _RESULTS, _REQUESTS = range(4)
_NOTHING = Breakdown(Spend(), (), {})
_HINTS = {
    _GROUPS: "The causes, results and requests are those of this row.",
    _CAUSES: "Totals are Hermes' own. How a request divides among causes is an estimate.",
    _RESULTS: "What each result cost in all the requests that sent it. Enter shows it in History.",
    _REQUESTS: "Enter shows what the model was sent, in History.",
}


class SpendPane(Pane):
    """The Spend tab of Cost."""

    ABOUT = (
        "Where the money went. Totals are Hermes' own, with background reviews and summaries, and each request is "
        "booked to its own day. Choose a row to see its causes, and a cause to see its dearest results and requests. "
        "The split by cause is an estimate that adds up. Where Hermes has no price, tokens are shown."
    )
    LOADING = "Adding up Hermes' usage…"
    BINDINGS: ClassVar[list[BindingType]] = [
        key("escape", "cost.leave_list", "back", "Go back to the list before"),
        key("o", "cost.next_axis", "group by", "Group by spender, day, conversation, job, task, model or source"),
        key("O", "cost.previous_axis", "group by", "Group by the previous", show=False),
        key("f", "cost.period", "period", "Show the last 30, 90 or 365 days, the last day or the last week"),
        key("right,l", "cost.next_list", "next list", "Go to the next list"),
        key("left,h", "cost.previous_list", "previous list", "Go to the list before", show=False),
        key("exclamation_mark", "cost.notes", "notes", "Read what the total leaves out or takes in"),
    ]

    def __init__(self, workbench: Workbench) -> None:
        super().__init__(workbench)
        self.report: CostReport | None = None
        self._days, self._may_widen = DAYS, True
        self._axis, self._axes, self._first_axis = Axis.SPENDER, [Axis.SPENDER], 0
        self._whole = self._part = _NOTHING
        self._largest_group = self._largest_cause = Spend()
        self._saved: Saved = {}
        self._reader = DetailsReader(workbench, DAYS, saved=self._saved)
        self._other: Workbench | None = None
        self._asked: tuple[CostQuestion, int] | None = None
        self._is_answered = False
        self._place = _GROUPS
        self._total, self._facts = Digits(id="total"), Drawing(id="facts")
        self._chart, self._line, self._hint = Drawing(id="chart"), Drawing(id="line"), Drawing(id="hint")
        self._top = Horizontal(Vertical(self._total, self._facts, id="figures"), self._chart, id="top", classes="box")
        self._tabs = Tabs(id="axes")
        self._groups: RowList[Group] = RowList(
            rows.SPEND_COLUMNS,
            lambda row: rows.group_cells(self._axis, self._whole.total, self._largest_group, row),
            key=lambda row: row.key,
            id="groups",
        )
        self._causes: RowList[Group] = RowList(
            rows.SPEND_COLUMNS,
            lambda row: rows.cause_cells(self._part.total, self._largest_cause, row),
            key=lambda row: row.key,
            id="causes",
            classes="box",
        )
        self._results: RowList[PricedResult] = RowList(
            rows.RESULT_COLUMNS, rows.result_cells, key=lambda row: row.row_id, id="results", classes="box"
        )
        self._requests: RowList[PricedRequest] = RowList(
            rows.REQUEST_COLUMNS,
            lambda row: rows.request_cells(workbench.now(), row),
            key=lambda row: (row.session_id, row.time, row.task),
            id="requests",
            classes="box",
        )
        self._lists: list[RowList[Any]] = [self._groups, self._causes, self._results, self._requests]
        self.add_class("-at-0")

    def compose_body(self) -> ComposeResult:
        spenders = Vertical(self._tabs, self._groups, id="spenders", classes="box")
        spenders.border_title = "Where"
        yield from (self._line, self._top, Horizontal(spenders, self._causes, id="upper"))
        yield from (Horizontal(self._results, self._requests, id="lower"), self._hint)

    def on_mount(self) -> None:
        last = None

        def changed() -> bool | None:
            nonlocal last
            if not self.is_shown or self.background.is_busy:
                return None
            before, last = last, [self.workbench.store.stamp()]
            return True if before and before != last else None

        self.background.poll(_POLL_S, changed, lambda _: self.reload(), lambda _: None)

    def on_hide(self) -> None:
        for work in ("report", "part", "details"):
            self.background.cancel(work)

    def on_resize(self) -> None:
        self.call_after_refresh(self._fit)

    def _fit(self) -> None:
        self._show_axes()
        self._list_causes()

    def take_focus(self) -> None:
        if self.is_shown and self._body.display:
            self.screen.set_focus(self._lists[self._place], False)
        else:
            super().take_focus()

    def reload(self) -> None:
        if self._may_widen and self._days == LONGEST_PERIOD and self.report and not self.report.conversations:
            self._days = DAYS  # No period held anything, so whatever comes is new.
        self._read()

    def _read(self) -> None:
        days, is_first = self._days, self.report is None or self.report.days != self._days

        def read() -> Iterator[tuple[CostReport, Breakdown]]:
            for stage, report in enumerate(read_cost_in_stages(self.workbench, days, saved=self._saved)):
                # What is on show is better than a first stage, in which a busy conversation is not split.
                if is_first or stage or not report.unread:
                    yield report, breakdown_of(report)

        def finished() -> None:
            if self._may_widen and self.report and not self.report.conversations and days < LONGEST_PERIOD:
                self._days = next_period(days)
                self._read()

        self.background.stream("report", read, self._show_report, self.show_failure, finished, stoppable=True)

    def _show_report(self, read: tuple[CostReport, Breakdown]) -> None:
        self.report, self._whole = report, _ = read
        self._reader, now = self._reader.renewed(report.days), self.workbench.now()
        self.show_problems(report.problems)
        done = f"splitting {report.conversations - report.unread:,}/{report.conversations:,}…"
        self.show_status((done, "$accent") if 0 < report.unread <= report.conversations else wording.period(self._days))
        self.refresh_bindings()
        if not report.conversations:
            title = f"{wording.period(self._days)}: Hermes recorded no use of a model"
            self.show_empty(title, "Once it has answered, this shows what that cost, and why.")
            return
        self._top.border_title = rows.headline(report)
        self._top.border_subtitle = styled(*((note, "$warning") for note in wording.notes(report)[:1]))
        self._total.update(_large(report.total))
        self._facts.show(lambda *_: rows.facts(report, now))
        self._line.show(lambda width, _: leading_parts(rows.headline(report), width))
        self._axes = [
            a
            for a in Axis
            if a is not Axis.CAUSE and len(report.groups[a]) > (a not in {Axis.JOB, Axis.SPENDER, Axis.MODEL})
        ]
        self._axis = self._axis if self._axis in self._axes else Axis.SPENDER
        self._list_groups()
        self.ready()
        self.call_after_refresh(self._fit)

    def _show_axes(self) -> None:
        """The groupings, from as far along as it takes for the chosen one to be in view."""
        names, active = [axis.capitalize() for axis in self._axes], self._axes.index(self._axis)
        fits = (
            n for n in range(active) if sum(len(name) + 2 for name in names[n : active + 2]) <= self._tabs.size.width
        )
        self._first_axis = next(fits, active)
        shown = names[self._first_axis :]
        whole = sum(edge <= self._tabs.size.width for edge in accumulate(len(name) + 2 for name in shown))
        self._tabs.show(active - self._first_axis, shown[: max(whole, active - self._first_axis + 1)])

    def _list_groups(self, cursor: int | None = None) -> None:
        assert self.report is not None
        own = self.report.groups[self._axis]
        self._largest_group = max((row.spend for row in own), key=lambda spent: spent.rank)
        first = [] if self._axis is Axis.PROFILE else [group(ALL, "Everything", self.report.total)]
        self._groups.show([*first, *(own[::-1] if self._axis is Axis.DAY else own)], cursor)
        self._show_axes()
        self._read_part()

    @property
    def _row(self) -> tuple[Axis, str]:
        row = self._groups.selected
        return (self._axis, row.key) if row and row.key != ALL else (Axis.PROFILE, ALL)

    @on(RowList.Highlighted, "#groups")
    def _read_part(self) -> None:
        report, whole, (axis, name) = self.report, self._whole, self._row

        def read() -> Iterator[tuple[Breakdown, Workbench | None]]:
            if report is None or name == ALL:
                yield whole, None
            elif axis is Axis.PROFILE and (other := other_profile(self.workbench, name)):
                yield from ((breakdown_of(stage), other) for stage in read_cost_in_stages(other, report.days))
            else:
                yield breakdown_of(report, axis, name), None

        self.background.stream("part", read, self._show_part, stoppable=True)

    def _show_part(self, read: tuple[Breakdown, Workbench | None]) -> None:
        self._part, self._other = part, _ = read
        self._largest_cause = next((row.spend for row in part.families), Spend())
        row = self._groups.selected
        self._causes.border_title = dotted("Why", row.label if row and row.key != ALL else None)
        self._list_causes()
        self._read_details()

    def _list_causes(self) -> None:
        """Until the list has the keys, it leaves out the tools that would push other causes out of view."""
        part, is_ahead = self._part, self._place == _GROUPS
        listed = _with_few_tools(part, self._causes.size.height - 1) if is_ahead else part.causes
        self._causes.show([group(ALL, "All causes", part.total), *listed], 0 if is_ahead else None)

    @on(RowList.Highlighted, "#causes")
    def _read_details(self) -> None:
        cause = self._causes.selected.key if self._causes.selected else ALL
        times = times_of(self._days, self.workbench.now())
        self._chart.show(partial(over_time, times, self._part if self._other else self._whole, self._part, cause))
        self._show_hint()
        question = CostQuestion(*self._row, cause, self.shell.revealed)
        if (question, self._days) != self._asked:
            self._asked, self._is_answered = (question, self._days), False
            named = causes.cause_label(cause) if cause else None
            self._results.border_title = dotted("Dearest results", causes.tool_of(cause))
            self._requests.border_title = dotted("Dearest requests", named)
            self._show_details(Details())
        # Splitting comes first. It also finds out which conversations are worth reading for these lists.
        if self.report and (self.report.unread < _FEW_UNREAD or self._place > _CAUSES or self._row[1] != ALL):
            reader = DetailsReader(self._other, self._days) if self._other else self._reader
            self.background.stream("details", partial(reader.read, question), self._show_details, stoppable=True)
        else:
            self.background.cancel("details")

    def _show_details(self, details: Details) -> None:
        if self._is_answered and not details.is_complete:
            return  # a refresh leaves the lists alone until it has all of them
        self._is_answered = details.is_complete
        self._results.empty = "No tool result is part of this." if details.is_complete else "Reading…"
        self._requests.empty = "No request is part of this." if details.is_complete else "Reading…"
        self._results.show(details.results, None if self._results.cursor else 0)
        self._requests.show(details.requests, None if self._requests.cursor else 0)
        for listed in (self._results, self._requests):
            listed.border_subtitle = "so far…" if listed.rows and not details.is_complete else ""

    def _show_hint(self) -> None:
        cause = self._causes.selected.key if self._place == _CAUSES and self._causes.selected else ALL
        hint = causes.about_cause(cause) if cause else _HINTS[self._place]
        self._hint.show(lambda *_: styled((hint, "$muted")))

    def _go_to(self, place: int) -> None:
        before, self._place = self._place, place
        self.remove_class(f"-at-{before}").add_class(f"-at-{place}")
        self.screen.set_focus(self._lists[place], False)
        self.refresh_bindings()
        self._show_hint()
        self._list_causes()
        if place > _CAUSES and self.report and self.report.unread:
            self._read_details()

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        if event.widget.has_focus and event.widget in self._lists and event.widget is not self._lists[self._place]:
            self._go_to([*map(id, self._lists)].index(id(event.widget)))

    @on(RowList.Opened, "#groups")
    def _open_group(self) -> None:
        self._go_to(_CAUSES)

    @on(RowList.Opened, "#causes")
    def _open_cause(self, event: RowList.Opened[Group]) -> None:
        self._go_to(_RESULTS if causes.family_of(event.row.key) == causes.RESULTS else _REQUESTS)

    @on(RowList.Opened, "#results, #requests")
    def _open_in_history(self, event: RowList.Opened[PricedResult | PricedRequest]) -> None:
        if self._other:
            self.notify(f"This conversation is in the profile {self._other.home.profile}. P switches to it.")
        elif isinstance(event.row, PricedResult):
            self.shell.open_conversation(event.row.session_id, row_id=event.row.row_id)
        else:
            self.shell.open_conversation(event.row.session_id, time=event.row.time)

    @on(Tabs.Clicked, "#axes")
    def _click_axis(self, event: Tabs.Clicked) -> None:
        self._group_by(self._first_axis + event.index)

    def _group_by(self, index: int) -> None:
        self._axis = self._axes[index % len(self._axes)]
        self._go_to(_GROUPS)
        self._list_groups(0)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "period":
            return True
        if not (self.report and self.report.conversations):
            return False
        return {"leave_list": self._place != _GROUPS, "notes": bool(wording.notes(self.report))}.get(action, True)

    def action_next_axis(self) -> None:
        self._group_by(self._axes.index(self._axis) + 1)

    def action_previous_axis(self) -> None:
        self._group_by(self._axes.index(self._axis) - 1)

    def action_next_list(self) -> None:
        self._go_to((self._place + 1) % len(self._lists))

    def action_previous_list(self) -> None:
        self._go_to((self._place - 1) % len(self._lists))

    def action_leave_list(self) -> None:
        self._go_to(_CAUSES if self._place > _CAUSES else _GROUPS)

    def action_period(self) -> None:
        self._days, self._may_widen = next_period(self._days), False
        self.reload()

    def action_notes(self) -> None:
        assert self.report is not None
        self.app.push_screen(Reader("Notes", lines(*(f"{note}\n" for note in wording.notes(self.report)))))


def _large(total: Spend) -> str:
    """The total in five large characters."""
    return short_number(total.tokens) if total.usd is None else short_dollars(total.usd)


def _with_few_tools(part: Breakdown, room: int) -> list[Group]:
    """Every family of causes, and as many tools as there is room for beside them."""
    tools = [row for row in part.by_cause if causes.tool_of(row.key) is not None]
    hidden = tools[max(room - len(part.families), 0) :]
    return [row for row in part.causes if row not in hidden]
