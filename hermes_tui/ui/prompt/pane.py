"""The Prompt pane: what every request carries, with cuts staged beside each part's use."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal, Vertical
from textual.content import Content

from ...engine.conversation.sessions import Session
from ...engine.display import one_line, when
from ...engine.prompt import outline as wording
from ...engine.prompt.compare import compare, first_requests, growth
from ...engine.prompt.cuts import command_for
from ...engine.prompt.model import Breakdown, PromptCut
from ...engine.prompt.outline import OutlineRow
from ...engine.secrets.masking import Words, mask_secrets
from ...workbench.config_edits import StagedConfig, apply_staged
from ...workbench.context import Workbench
from ...workbench.cost.fixed_prompt import usd_per_fixed_token
from ...workbench.probe import stop_probes
from ...workbench.prompt.breakdown import read_breakdown, text_of
from ...workbench.prompt.cuts import (
    CutPlan,
    apply_plan,
    chosen_platform,
    confirm,
    plan_cuts,
    quick_total,
    record_plan,
    stage_undo_of_cut,
)
from ...workbench.prompt.report import PromptReport, read_in_stages
from ...workbench.prompt.sources import PLATFORMS, PromptQuestion, recent_conversations
from ...workbench.tokenizer import fetch_vocabulary
from ..dialogs import Choose, Confirm, Dialog, Reader
from ..keys import key
from ..pane import Pane
from ..text import Part, diff_content, dotted, lines, staged_status, styled
from ..widgets.drawing import Drawing
from ..widgets.row_list import Column, RowList, Table
from ..widgets.text_view import TextView
from . import view

_SETTLE_S = 0.6
"""Hermes is asked for the exact saving only once the toggling pauses."""
Choice = tuple[PromptQuestion, str, str, str]
"""What to ask, then its title, platform and time."""


class PromptPane(Pane):
    ABOUT = (
        "Everything that one request carries, beside how much it is used. Unused tools come first. Space stages a cut, "
        "loads a single tool on demand, or brings back what is off. w shows the change to config.yaml. "
        "Changes take effect in new conversations."
    )
    LOADING = "Weighing the prompt…"
    BINDINGS: ClassVar[list[BindingType]] = [
        key("space", "prompt.toggle_row", "toggle", "Switch it off or on, defer a tool, or open a group"),
        key("w", "prompt.write", "write", "Review the staged cuts and write them"),
        key("u", "prompt.undo", "undo", "Drop the staged cuts, or take back the last written one"),
        key("right,l", "prompt.expand", "expand", "Show what this part is made of"),
        key("left,h", "prompt.collapse", "collapse", "Close this group", show=False),
        key("s", "prompt.choose", "conversation", "Choose a conversation, or a fresh one on any platform"),
        key("equals_sign", "prompt.compare", "compare", "See what grew since another conversation"),
        key(
            "ctrl+t",
            "prompt.fetch_tokenizer",
            "fetch tokenizer",
            "Download the tokenizer, for exact counts",
        ),
        key("o", "prompt.sort", "sort", "Sort by size, or unused first"),
        key("asterisk", "prompt.stage_recommended", "all unused", "Stage every recommended cut"),
        key("y", "prompt.copy_command", "copy", "Copy the command that makes the staged cuts"),
        key("exclamation_mark", "prompt.sources", "sources", "Show where the figures come from"),
        key("r", "prompt.ask_again", "refresh", "Ask Hermes again", show=False),
    ]

    def __init__(self, workbench: Workbench) -> None:
        super().__init__(workbench)
        self.question = PromptQuestion()
        self.reading: PromptReport | None = None
        self.staged: list[PromptCut] = []
        self._confirmed: CutPlan | None = None
        self._open_review: Confirm | None = None
        self._prices: dict[str, float | None] = {}
        self._opened, self._by_size, self._placed = set(wording.OPEN_AT_FIRST), False, False
        self._headline = Drawing(id="headline", classes="box")
        self._parts = RowList[OutlineRow](view.COLUMNS, self._cells, key=lambda row: row.key, id="parts", classes="box")
        self._detail = TextView(id="detail", classes="box")
        self._basis = TextView(title="Sources", id="basis", classes="box")
        self._detail.can_focus = self._basis.can_focus = False

    def compose_body(self) -> ComposeResult:
        yield self._headline
        with Horizontal(id="main"):
            yield self._parts
            with Vertical(id="side"):
                yield self._detail
                yield self._basis

    @property
    def unsaved(self) -> int:
        return len(self.staged)

    @property
    def _usd_per_token(self) -> float | None:
        return self._prices.get(self.reading.breakdown.platform) if self.reading else None

    def reload(self) -> None:
        self._load(self.question)

    def _load(self, question: PromptQuestion) -> None:
        work = partial(read_in_stages, self.workbench, question, preview=self.reading is None)
        self.background.stream("read", work, self._show, self.show_failure)

    def on_hide(self) -> None:
        self.background.cancel("price")

    def on_unmount(self) -> None:
        stop_probes()

    def _show(self, reading: PromptReport) -> None:
        self.reading, breakdown = reading, reading.breakdown
        self.show_problems(reading.sources.problems)
        if breakdown.total is None:
            if not reading.waiting:
                hint = "Press s for a stored one." if self.question.fresh else "Say hello to Hermes, then come back."
                self.show_empty("No prompt to weigh yet", hint, *breakdown.notes)
            return
        self._parts.border_title = dotted(name_of(breakdown), breakdown.platform)
        self._basis.show(view.basis(breakdown, *reading.remarks))
        self._list()
        self.ready()
        if not (self._placed or reading.waiting or self._parts.cursor):
            self._placed = True
            self._parts.move_to(next((n for n, row in enumerate(self._parts.rows) if row.offer), 0))
        possible = {*(offer.cut for offer in breakdown.offers), *(switch.cut for switch in breakdown.switches)}
        self._stage([cut for cut in self.staged if cut in possible])
        if breakdown.offers and not reading.waiting and self.is_shown and breakdown.platform not in self._prices:
            self._read_price(breakdown.platform)

    def _read_price(self, platform: str) -> None:
        def show(price: float | None) -> None:
            self._prices[platform] = price
            self.describe()

        # A store that cannot be read is named already.
        work = partial(usd_per_fixed_token, self.workbench, platform)
        self.background.load("price", work, show, lambda _: None, stoppable=True)

    def _list(self) -> None:
        if self.reading:
            self._parts.show(wording.outline(self.reading.breakdown, self._opened, self._by_size))

    def _cells(self, row: OutlineRow) -> view.Cells:
        assert self.reading
        return view.cells(self.reading.breakdown, row, self.staged, self.workbench.now())

    @on(RowList.Highlighted, "#parts")
    def describe(self) -> None:
        if self.reading and (row := self._parts.selected):
            self._detail.border_title = dotted(row.part.label)
            self._detail.show(view.detail(self.reading.breakdown, row, self.workbench.now(), self._usd_per_token))
        self.refresh_bindings()

    @on(RowList.Opened, "#parts")
    def read_text(self, event: RowList.Opened[OutlineRow]) -> None:
        assert self.reading
        part, about = (
            event.row.part,
            view.detail(self.reading.breakdown, event.row, self.workbench.now(), self._usd_per_token, preview=False),
        )
        work = partial(view.whole_text, part, self.shell.revealed)

        def show(text: Content) -> None:
            # Where the detail has no room of its own, it leads the text.
            shown = (lines(about, "", text) if self.narrow else text) if text else about
            self.app.push_screen(Reader(part.label, shown, exact=partial(text_of, part, reveal=True) if text else None))

        self.background.load("text", work, show)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        reading, row = self.reading, self._parts.selected
        return {
            "write": bool(self.staged and reading and not reading.waiting),
            "copy_command": bool(self.staged),
            "undo": bool(self.staged or (reading and reading.outcome)),
            "toggle_row": bool(row and (row.toggle or row.can_open)),
            "expand": bool(row and row.can_open and not row.is_open),
            "compare": bool(row),
            "stage_recommended": bool(reading and any(offer.recommended for offer in reading.breakdown.offers)),
            "fetch_tokenizer": bool(reading and not reading.has_tokenizer and not self.workbench.read_only),
        }.get(action, True)

    def action_toggle_row(self) -> None:
        if (row := self._parts.selected) is None:
            return
        if row.toggle is None:
            self._opened ^= {row.key}
            self._list()
        elif row.toggle in self.staged:
            self._stage([cut for cut in self.staged if cut != row.toggle])
        else:
            self._stage([*self.staged, row.toggle])
            below = self._parts.rows[self._parts.cursor + 1 :][:1]
            if below and below[0].offer and below[0].offer.recommended:
                self._parts.action_down()

    def action_stage_recommended(self) -> None:
        if self.reading:
            best = [offer.cut for offer in self.reading.breakdown.offers if offer.recommended]
            self._stage(list(dict.fromkeys([*self.staged, *best])))

    def _stage(self, cuts: list[PromptCut]) -> None:
        self.staged, self._confirmed = cuts, None
        self.background.cancel("confirm")
        if cuts:
            self.set_timer(_SETTLE_S, partial(self._ask_exact_saving, cuts))
        self._parts.refresh()
        self._summarize()
        self.refresh_bindings()

    def _plan(self) -> Callable[[], CutPlan]:
        assert self.reading
        sources, breakdown = self.reading.sources, self.reading.breakdown
        stop_servers = not chosen_platform(self.question, sources.platform)
        return partial(plan_cuts, sources, breakdown, self.staged, stop_servers=stop_servers)

    def _ask_exact_saving(self, cuts: list[PromptCut]) -> None:
        if self.reading and cuts is self.staged:
            sources, plan = self.reading.sources, self._plan()
            self.background.load("confirm", lambda: confirm(sources, plan()), self._summarize)

    def _summarize(self, confirmed: CutPlan | None = None) -> None:
        assert self.reading
        self._confirmed, breakdown = confirmed, self.reading.breakdown
        if confirmed and self._open_review and self._open_review.is_active:
            # `w` does not wait for Hermes, so the review may have opened on our estimate.
            self._open_review.view.show(review(confirmed, self._usd_per_token, self.shell.revealed))
        saved = confirmed.saved if confirmed else quick_total(breakdown, self.staged) if self.staged else None
        is_asking = self.reading.sources.request and not confirmed
        unknown = "Asking Hermes what this costs…" if is_asking else "What this costs shows in the next conversation."
        self._headline.show(partial(view.headline, breakdown, saved, unknown if self.staged else self.reading.aside))
        self.show_status(staged_status(len(self.staged)) if self.staged else wording.usage_period(breakdown))

    def action_write(self) -> None:
        assert self.reading
        confirmed, plan, sources = self._confirmed, self._plan(), self.reading.sources

        def planned() -> CutPlan:
            made = confirmed or plan()
            # Only Hermes can tell what comes back with a switch.
            return confirm(sources, made) if made.switches and not confirmed else made

        if (
            sources.request
            and not confirmed
            and any(each.cut in self.staged for each in self.reading.breakdown.switches)
        ):
            self.show_status("asking Hermes…")
        self.background.load("review", planned, self._review)

    def _review(self, plan: CutPlan) -> None:
        assert self.reading
        sources, after = self.reading.sources, self.reading.without(self.staged)
        self.show_status(staged_status(len(self.staged)))

        def written(_: object) -> None:
            self._show(after)
            self.notify(f"Written, for {plan.reach}. u takes it back.")
            if not plan.confirmed:
                self.background.load(
                    "record", lambda: record_plan(self.workbench, confirm(sources, plan)), self._reread
                )
            self.reload()

        dialog = self._open_review = Confirm(
            "Write config.yaml", review(plan, self._usd_per_token, self.shell.revealed), "write"
        )
        self._write_if_agreed(dialog, partial(apply_plan, self.workbench, plan), written)

    def _write_if_agreed(self, dialog: Confirm, work: Callable[[], object], done: Callable[[object], None]) -> None:
        self.ask(dialog, lambda _: self.background.write(work, done))

    def _reread(self, _: object) -> None:
        self.reload()

    def action_undo(self) -> None:
        def offer(staged: StagedConfig) -> None:
            dialog = Confirm(staged.title, diff_content(staged.diff(self.shell.revealed)), "undo")
            self._write_if_agreed(dialog, partial(apply_staged, self.workbench, staged), self._reread)

        if self.staged:
            self._stage([])
        else:
            self.background.load("review", partial(stage_undo_of_cut, self.workbench), offer)

    def action_expand(self) -> None:
        if row := self._parts.selected:
            self._opened.add(row.key)
            self._list()

    def action_collapse(self) -> None:
        if row := self._parts.selected:
            group = row.key if row.is_open else row.key[:-1] or row.key
            self._parts.move_to([other.key for other in self._parts.rows].index(group))
            self._opened.discard(group)
            self._list()

    def action_sort(self) -> None:
        self._by_size = not self._by_size
        self._list()

    def action_copy_command(self) -> None:
        if self.reading:
            self.shell.copy(
                Words(command_for(self.staged, chosen_platform(self.question, self.reading.breakdown.platform)))
            )

    def action_sources(self) -> None:
        if self.reading:
            breakdown = self.reading.breakdown
            remarks = (*self.reading.remarks, wording.snapcompact_estimate(breakdown))
            self.app.push_screen(Reader("Sources", view.basis(breakdown, *remarks)))

    def action_ask_again(self) -> None:
        self._prices.clear()
        self.show_status("asking Hermes…")
        self._load(replace(self.question, refresh=True))

    def action_choose(self) -> None:
        def show(question: PromptQuestion) -> None:
            self.question, self.staged = question, []
            self.show_status("asking Hermes…")
            self.reload()

        self._pick("Weigh which conversation?", show)

    def action_compare(self) -> None:
        def against(question: PromptQuestion) -> None:
            assert self.reading
            shown, work = self.reading.breakdown, partial(read_breakdown, self.workbench, question)
            self.background.load("compare", work, lambda before: self.app.push_screen(Comparison(before, shown)))

        self._pick("What grew since which conversation?", against)

    def _pick(self, title: str, then: Callable[[PromptQuestion], None]) -> None:
        def offer(sessions: list[Session]) -> None:
            self.ask(chooser(title, sessions, self.workbench.now()), lambda choice: then(choice[0]))

        self.background.load("choose", partial(recent_conversations, self.workbench), offer, lambda _: offer([]))

    def action_fetch_tokenizer(self) -> None:
        self.notify("Fetching the tokenizer (3.6 MB)…")
        self.background.load("fetch", fetch_vocabulary, self._reread)


def chooser(title: str, sessions: Sequence[Session], now: float) -> Choose[Choice]:
    """A dialog that lists a fresh conversation in the terminal, the stored ones, then a fresh one on each other
    platform.
    """
    platforms = dict.fromkeys([*PLATFORMS, *(session.platform for session in sessions if session.platform)])
    fresh = [(PromptQuestion(fresh=True, platform=name), "A fresh conversation", name, "") for name in platforms]
    stored = [
        (PromptQuestion(s.id), mask_secrets(s.title or s.id), s.platform, when(s.started_at, now)) for s in sessions
    ]
    columns = [Column("conversation"), Column("platform", 10), Column("started", 12, needs=50)]
    return Choose(title, [fresh[0], *stored, *fresh[1:]], columns, lambda choice: choice[1:])


def name_of(breakdown: Breakdown) -> str:
    session = breakdown.session
    return one_line(mask_secrets(session.title or session.id), 40) if session else "a fresh conversation"


class Comparison(Dialog[None]):
    """Shows what grew between two conversations."""

    LARGE = True

    def __init__(self, before: Breakdown, after: Breakdown) -> None:
        super().__init__(f"From {name_of(before)} to {name_of(after)}")
        changes = compare(before, after)
        total = ["In all", "", "", "unknown" if (grew := growth(changes)) is None else f"{grew:+,}"]
        self._rows = [total, *wording.change_rows([*changes, first_requests(before, after)])]
        columns = [Column(), *(Column(title, 8, right=True) for title in ("before", "after", "change"))]
        self._list = Table(columns, _change_cells)

    def compose_body(self) -> ComposeResult:
        yield self._list

    def on_mount(self) -> None:
        self._list.show(self._rows)


def _change_cells(row: list[str]) -> Sequence[Part]:
    label, before, after, grew = row
    colour = "$warning" if grew.startswith("+") else "$success" if grew.startswith("-") else "$muted"
    return [(label, "$muted" if label.startswith(" ") else "bold"), before, after, (grew, colour)]


def review(plan: CutPlan, usd_per_token: float | None, revealed: bool) -> Content:
    cut = ", ".join(offer.cut.name for offer in plan.offers)
    names: list[Part] = [*([styled("Switches off ", (cut, "bold"), ".")] if cut else []), *plan.sentences]
    verb, _, amount = plan.saving.partition(" ")
    colour = "bold $success" if verb == "Saves" else "bold $warning"
    worth = wording.worth(plan.saved, usd_per_token)
    saving = styled(
        f"{verb} ", (amount, colour), f" on every call, in {plan.reach}.", f" That is {worth}." * bool(worth)
    )
    diff = diff_content(plan.staged.diff(revealed))
    leaving = [styled(("The agent loses ", "$muted"), ", ".join(plan.tools), ".")] if plan.tools else []
    return lines(*names, saving, *((remark, "bold $warning") for remark in plan.remarks), *leaving, "", diff)
