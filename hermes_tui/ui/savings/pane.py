"""The Savings pane: what pruning kept out, or would have, and each cut as before and after."""

from collections.abc import Sequence
from functools import partial
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal, Vertical

from ...engine.errors import WorkbenchError
from ...engine.savings import wording
from ...engine.savings.model import Axis, Group, SavingsEntry, SavingsOrigin, SavingsReport
from ...workbench.context import Workbench
from ...workbench.plugin.records import ledger_of
from ...workbench.savings.overview import SavingsOverview, read_overview
from ...workbench.savings.replay import FIRST_MESSAGES, replay
from ...workbench.savings.scope import Scope
from ..keys import key
from ..pane import Pane
from ..text import Part, dotted, styled
from ..widgets.bars import Tabs
from ..widgets.drawing import Drawing
from ..widgets.row_list import RowList
from . import view
from .comparison import ComparisonDialog, Sides, prepare

# The headline shows the strategies already.
_AXES = [Axis.CONVERSATION, Axis.PROJECT, Axis.DAY, Axis.MONTH, Axis.STRATEGY]
_POLL_S = 2.0
_NO_TEXTS = "HMC keeps totals only, so there is no before and after."


class SavingsPane(Pane):
    ABOUT = (
        "Tokens that pruning kept out of requests. Each cut counts once, and only after a request has carried it. "
        "On arrival only logs, test, build and install runs, and huge output are cut, so expect a small share. "
        "Without the plugin, your stored history is replayed through the same pruner, and nothing is changed. "
        "HMC's own analytics are shown apart."
    )
    LOADING = "Replaying your history through the pruner…"
    BINDINGS: ClassVar[list[BindingType]] = [
        key("escape", "savings.stop", "stop", "Stop the replay here"),
        key("escape", "savings.leave_cuts", "back", "Go back to the totals"),
        key("o", "savings.next_axis", "group by", "Group by conversation, project, day, month or strategy"),
        key("O", "savings.previous_axis", "group by", "Group by the previous", show=False),
        key("s", "savings.source", "source", "Switch between the plugin's savings, the replay and HMC's count"),
        key("asterisk", "savings.replay_all", "replay all", "Replay the older conversations too"),
        key("I", "savings.plugin", "plugin", "Install the Hermes plugin, which does the pruning"),
    ]

    def __init__(self, workbench: Workbench) -> None:
        super().__init__(workbench)
        self.report: SavingsReport | None = None
        self._overview: SavingsOverview | None = None
        self._chosen: SavingsOrigin | None = None
        self._axis = _AXES[0]
        self._largest = 0
        self._replayed: SavingsReport | None = None
        self._replayed_for: tuple[Scope, object] | None = None
        self._replaying = False
        self._limit: int | None = FIRST_MESSAGES
        self._headline = Drawing(id="headline", classes="box")
        self._tabs = Tabs([axis.capitalize() for axis in _AXES], id="axes")
        self._groups: RowList[Group] = RowList(view.GROUP_COLUMNS, self._group_cells, key=lambda g: g.key, id="groups")
        self._days = Drawing("By day", id="days", classes="box")
        self._cuts: RowList[SavingsEntry] = RowList(
            view.CUT_COLUMNS,
            lambda e: view.cut_cells(workbench.now(), self._axis, e),
            key=lambda e: e.id,
            id="cuts",
            classes="box",
        )
        self._sides = Sides(at_first_change=True)

    def compose_body(self) -> ComposeResult:
        yield self._headline
        yield Horizontal(Vertical(self._tabs, self._groups, id="totals", classes="box"), self._days, id="upper")
        yield Horizontal(self._cuts, self._sides, id="lower")

    def on_mount(self) -> None:
        ledger, last = ledger_of(self.workbench), None

        def changed() -> bool | None:
            nonlocal last
            before, last = last, [ledger.stamp()]
            return True if self.is_shown and before and before != last else None

        self.background.poll(_POLL_S, changed, lambda _: self.reload())

    def on_hide(self) -> None:
        if self._replaying:
            self._replayed_for = None
            self.action_stop()

    def reload(self) -> None:
        scope = Scope(reveal=self.shell.revealed)

        def read() -> tuple[SavingsOverview, Scope, object]:
            return read_overview(self.workbench, scope), scope, self.workbench.store.stamp()

        self.background.load("overview", read, self._read, self.show_failure)

    def _read(self, result: tuple[SavingsOverview, Scope, object]) -> None:
        self._overview, scope, stamp = result
        if self._replayed_for is None or scope != self._replayed_for[0]:
            self._replayed = self._replayed_for = None
        # Replaying everything can take minutes, so a new message does not start that again.
        is_kept = self._replayed_for and (self._replaying or self._limit is None or stamp == self._replayed_for[1])
        if self._source is SavingsOrigin.REPLAY and not is_kept:
            self._replayed_for = scope, stamp
            self._replay()
        self._show()
        self._preview_cut()

    @property
    def _reports(self) -> dict[SavingsOrigin, SavingsReport | None]:
        """The sources on offer. The replay always is, even before it has run."""
        plugin, hmc = (self._overview.plugin, self._overview.hmc) if self._overview else (None, None)
        reports = {SavingsOrigin.PLUGIN: plugin, SavingsOrigin.REPLAY: self._replayed, SavingsOrigin.HMC: hmc}
        return {source: report for source, report in reports.items() if report or source is SavingsOrigin.REPLAY}

    @property
    def _source(self) -> SavingsOrigin:
        return self._chosen if self._chosen and self._chosen in self._reports else next(iter(self._reports))

    def _replay(self) -> None:
        latest: SavingsReport | None = None

        def grown(report: SavingsReport) -> None:
            nonlocal latest
            latest = report
            # The last replay's figures stay until this one has caught up.
            if self._replayed is None or len(report.entries) >= len(self._replayed.entries):
                self._replayed = report
                self._show()

        def finished() -> None:
            self._replaying, self._replayed = False, latest
            self._show()

        def failed(error: WorkbenchError) -> None:
            self._replaying, self._replayed_for = False, None
            self.show_failure(error)

        self._replaying = True
        work = partial(replay, self.workbench, Scope(reveal=self.shell.revealed), self._limit)
        self.background.stream("replay", work, grown, failed, finished)
        self._show()

    def _show(self) -> None:
        self.refresh_bindings()
        if (report := self._reports[self._source]) is None or self._overview is None:
            return
        self.report, problems = report, {**self._overview.problems, **report.problems}
        self.show_problems(problems)
        self.show_status(self._status(report))
        off = not self._overview.pruning_on and report.source is not SavingsOrigin.HMC
        if not report.entries:
            self._show_no_cuts(report, off=off)
            return
        hmc = self._overview.hmc if report.source is not SavingsOrigin.HMC else None
        self._headline.border_title = styled(wording.TITLES[report.source])
        self._headline.border_subtitle = dotted(
            f"HMC reports {wording.figure(hmc.tokens)} apart" if hmc else None,
            ("press I to turn pruning on", "$accent") if off else None,
        )
        self._headline.show(partial(view.headline, report))
        self._days.show(partial(view.by_day, report, self.workbench.now()))
        self._largest = max((group.tokens for group in report.groups[self._axis]), default=0)
        self._groups.show(report.groups[self._axis], None if self._groups.cursor else 0)
        self._list_cuts()
        self.ready()

    def _show_no_cuts(self, report: SavingsReport, *, off: bool) -> None:
        read = report.progress
        if read and self._replaying:
            self.show_empty(self.LOADING, wording.basis(report))
        elif read and not read.results:
            self.show_empty("No tool results yet", "Once Hermes has used a tool, this shows what pruning would save.")
        else:
            hint = [("Press I to turn pruning on.", "$accent")] * off
            self.show_empty(wording.without_cuts(report), wording.basis(report), *hint)

    def _status(self, report: SavingsReport) -> Part:
        if (read := report.progress) is None:
            return dotted(str(report.source), ("estimated", "$muted"))
        if self._replaying:
            return (f"replaying {read.sessions:,}/{read.sessions_stored:,}…", "$accent")
        return dotted("replay", (f"{'all' if read.complete else 'newest'} {read.messages:,} messages", "$muted"))

    def _group_cells(self, group: Group) -> Sequence[Part]:
        assert self.report is not None
        return view.group_cells(self.report, self._axis, self._largest, group)

    @on(RowList.Highlighted, "#groups")
    def _list_cuts(self) -> None:
        report, axis, group = self.report, self._axis, self._groups.selected

        def listed(entries: list[SavingsEntry]) -> None:
            title = dotted("Largest first", group.label if group else None)
            stays = self._cuts.cursor and self._cuts.border_title == title.markup
            self._cuts.border_title = title
            self._cuts.show(entries, None if stays else 0)

        self.background.load("cuts", lambda: report.largest(axis, group.key) if report and group else [], listed)

    @on(RowList.Highlighted, "#cuts")
    def _preview_cut(self) -> None:
        entry, reveal = self._cuts.selected, self.shell.revealed
        if entry is None or self._source is SavingsOrigin.HMC:
            self.background.cancel("preview")
            self._sides.explain(_NO_TEXTS if entry else "")
        else:
            work = partial(prepare, self.workbench, entry, reveal)
            self.background.load("preview", work, self._sides.show, self._sides.explain)

    @on(RowList.Opened, "#groups")
    def _enter_group(self) -> None:
        self.add_class("-in-cuts")
        self.screen.set_focus(self._cuts)
        self.refresh_bindings()

    @on(RowList.Opened, "#cuts")
    def _open_cut(self, event: RowList.Opened[SavingsEntry]) -> None:
        if self._source is SavingsOrigin.HMC:
            self.notify(_NO_TEXTS)
        else:
            self.app.push_screen(ComparisonDialog(self.workbench, event.row))

    @on(Tabs.Clicked, "#axes")
    def _click_axis(self, event: Tabs.Clicked) -> None:
        self._group_by(event.index)

    def _group_by(self, index: int) -> None:
        self._axis = _AXES[index % len(_AXES)]
        self._tabs.show(_AXES.index(self._axis))
        self._groups.move_to(0)
        self.action_leave_cuts()
        self._show()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        read = self.report.progress if self.report else None
        allowed = {
            "stop": self._replaying and self._replayed is not None,
            **dict.fromkeys(("next_axis", "previous_axis"), bool(self.report and self.report.entries)),
            "leave_cuts": self._cuts.has_focus,
            "source": len(self._reports) > 1,
            "replay_all": bool(read and not read.complete and not self._replaying),
        }
        return allowed.get(action, True)

    def action_next_axis(self) -> None:
        self._group_by(_AXES.index(self._axis) + 1)

    def action_previous_axis(self) -> None:
        self._group_by(_AXES.index(self._axis) - 1)

    def action_leave_cuts(self) -> None:
        self.remove_class("-in-cuts")
        self.screen.set_focus(self._groups)

    def action_source(self) -> None:
        sources = list(self._reports)
        self._chosen = sources[(sources.index(self._source) + 1) % len(sources)]
        self._groups.move_to(0)
        self.reload()

    def action_replay_all(self) -> None:
        self._limit = None
        self._replay()

    def action_stop(self) -> None:
        self.background.cancel("replay")
        self._replaying, self._limit = False, FIRST_MESSAGES
        self._show()

    def action_plugin(self) -> None:
        self.shell.action_plugin()
