"""What the next compaction would do: the rules at risk, then each message's fate."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.content import Content
from textual.widgets import Static

from ..engine.conversation.model import Fate
from ..engine.display import plural, token_figure, when
from ..engine.errors import WorkbenchError
from ..engine.history.reading import speaker
from ..engine.secrets.masking import Words, shown
from ..engine.words.loss import Rule, reminder
from ..workbench.context import Workbench
from ..workbench.history.handoff import read_handoff
from ..workbench.history.plan import CompactionPlan, PlannedRow, full_text, read_plan
from .dialogs import Dialog, Reader, RevealingDialog
from .graphics import bar
from .highlight import markdown_content
from .keys import key
from .pane import Pane
from .text import FATE_STYLES, Part, dotted, lines, styled
from .widgets.drawing import Drawing
from .widgets.row_list import Column, RowList

_RULE_COLUMNS = (Column("now", 10), Column("said", 12, needs=100), Column("rule"))
_ROW_COLUMNS = (
    Column("fate", 10),
    Column("why", 25, needs=100),
    Column("from", 12, needs=70),
    Column("tokens", 6, right=True),
    Column("message"),
)
_UNGUARDED = "at risk", "lost unless the summarizer repeats them"
_GUARDED = "left to the guard", "it quotes them after the summary"


class PlanScreen(RevealingDialog[None]):
    """Shows the plan for a conversation's next compaction."""

    LARGE = True
    BINDINGS: ClassVar[list[BindingType]] = [
        key("y", "plan.copy", "copy", "Copy a reminder of the rules at risk"),
        key("p", "plan.pin", "keep", "Keep this rule: in the conversation, in memory or in the project's rules"),
        key("H", "plan.handoff", "handoff", "Write a brief for a fresh conversation"),
        key("o", "plan.sort", "sort", "Sort the messages by size, or back by time"),
    ]

    def __init__(self, workbench: Workbench, session_id: str | None = None) -> None:
        super().__init__("Next compaction")
        self._workbench, self._session_id = workbench, session_id
        self._plan: CompactionPlan | None = None
        self._by_size = False
        self._overview = Static(styled(("Working out the plan…", "$muted")), id="overview")
        self._shares = Drawing(id="shares")
        self._rules = RowList(_RULE_COLUMNS, self._rule_cells, id="rules", classes="box")
        self._rows = RowList(_ROW_COLUMNS, _row_cells, title="Messages", empty="None yet.", id="rows", classes="box")

    def compose_body(self) -> ComposeResult:
        self._rules.display = False
        yield from (self._overview, self._shares, self._rules, self._rows)

    def on_mount(self) -> None:
        self.reload()

    def reload(self) -> None:
        reveal = self.shell.revealed
        read = partial(read_plan, self._workbench, reveal=reveal)

        def plans() -> Iterator[tuple[CompactionPlan, bool]]:
            # Hermes takes seconds to answer, so our own estimate is shown meanwhile.
            estimate = read(self._session_id, probe=False)
            if self._plan is None:
                yield estimate, False
            yield read(estimate.session_id), True

        self.background.stream("plan", plans, lambda found: self._show(*found), self._show_failure)

    def _show(self, plan: CompactionPlan, is_final: bool) -> None:
        is_first, self._plan, self._session_id = self._plan is None, plan, plan.session_id
        self.frame.border_title = styled(f"If compacted now: {plan.title or plan.session_id}")
        safe = None if plan.at_risk else ("no rule at risk", "$success")
        self.frame.border_subtitle = styled(plan.author if is_final else "an estimate, while Hermes is asked…")
        self._overview.update(lines(dotted(plan.size_and_trigger, safe), *((note, "$warning") for note in plan.notes)))
        self._shares.show(lambda width, _height: _shares(plan, width))
        self._rules.display = bool(plan.at_risk)
        risk, fate = _GUARDED if plan.is_guarded else _UNGUARDED
        self._rules.border_title = styled(f"{plural(len(plan.at_risk), 'rule')} {risk}")
        self._rules.border_subtitle = styled(fate)
        self._rules.styles.height = len(plan.at_risk) + 3
        self._rules.show(plan.at_risk)
        self._show_rows(plan)
        if is_first:
            (self._rules if plan.at_risk else self._rows).focus()
        self.refresh_bindings()

    def _show_rows(self, plan: CompactionPlan, cursor: int | None = None) -> None:
        oversized = sum(row.oversized for row in plan.rows)
        order = "largest first" if self._by_size else None
        self._rows.border_title = dotted("Messages", f"{oversized} oversized" if oversized else None, order)
        self._rows.show(sorted(plan.rows, key=lambda row: -row.tokens.value) if self._by_size else plan.rows, cursor)

    def _show_failure(self, error: WorkbenchError) -> None:
        self._overview.update(lines((error.message, "$error"), (error.hint, "$muted")))

    def _rule_cells(self, rule: Rule) -> list[Part]:
        return [(rule.place, "$warning"), (when(rule.time, self._workbench.now()), "$muted"), rule.text]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action in {"copy", "pin"}:
            return bool(self._plan and self._plan.at_risk) and (action == "copy" or self._rules.has_focus)
        return self._plan is not None or action not in {"handoff", "sort"}

    @on(RowList.Highlighted, "#rows")
    def explain_row(self, event: RowList.Highlighted[PlannedRow]) -> None:
        self._rows.border_subtitle = styled(event.row.reason.words if event.row else "")

    @on(RowList.Opened, "#rows")
    def open_row(self, event: RowList.Opened[PlannedRow]) -> None:
        row, reveal = event.row, self.shell.revealed
        title = f"{speaker(row.message)}, would be {row.fate}: {row.reason.words}"
        exact = partial(full_text, row, reveal=True)
        self.background.load("text", lambda: full_text(row, reveal=reveal), lambda text: self._read(title, text, exact))

    @on(RowList.Opened, "#rules")
    def open_rule(self, event: RowList.Opened[Rule]) -> None:
        if words := self._chosen_rule():
            self._read("Rule at risk", event.row.text, lambda: words.exact)

    def _chosen_rule(self) -> Words | None:
        return self._plan.exact_rules[self._rules.cursor] if self._plan and self._rules.selected else None

    def action_copy(self) -> None:
        if self._plan:
            words, reveal = reminder(self._plan.exact_rules), self.shell.revealed
            self.app.copy_to_clipboard(words.outgoing(reveal))
            self._read("Copied. Paste it into Hermes", words.shown(reveal), lambda: words.exact)

    def action_pin(self) -> None:
        if words := self._chosen_rule():
            self.shell.keep((self._rules.selected and self._rules.selected.row_id) or 0, words)

    def action_handoff(self) -> None:
        open_handoff(self, self._workbench, self._session_id)

    def action_sort(self) -> None:
        self._by_size = not self._by_size
        if self._plan:
            self._show_rows(self._plan, cursor=0)

    def _read(self, title: str, text: str, exact: Callable[[], str]) -> None:
        self.app.push_screen(Reader(title, text, exact=exact))


def open_handoff(owner: Pane | Dialog[Any], workbench: Workbench, session_id: str | None) -> None:
    reveal = owner.shell.revealed

    def show(brief: str) -> None:
        title = "Handoff, to paste into a new conversation"
        owner.app.push_screen(Reader(title, markdown_content(shown(brief, reveal)), exact=lambda: brief))

    owner.background.load("handoff", lambda: read_handoff(workbench, session_id, reveal=reveal).brief.markdown, show)


def _shares(plan: CompactionPlan, width: int) -> Content:
    styles = {Fate(name): style for name, style in FATE_STYLES.items()}
    parts = [(plan.tokens(fate).value, style) for fate, style in styles.items()]
    legend = [
        styled(
            (f"{plan.count(fate)} {fate}", f"bold {style}"),
            (f" {token_figure(plan.tokens(fate))} tokens" if width >= 80 and plan.count(fate) else "", "$muted"),
        )
        for fate, style in styles.items()
    ]
    return lines(bar(width, sum(size for size, _ in parts) or 1, parts), dotted(*legend))


def _row_cells(row: PlannedRow) -> list[Part]:
    mark = ("oversized " if row.oversized else "", "bold $error")
    text = styled(mark, (row.preview, "" if row.message.role == "user" else "$muted"))
    return [
        (row.fate, FATE_STYLES[row.fate]),
        (row.reason.words, "$muted"),
        speaker(row.message),
        token_figure(row.tokens),
        text,
    ]
