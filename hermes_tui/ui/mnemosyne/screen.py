"""Lists, searches and edits Mnemosyne's memories."""

from collections.abc import Callable, Iterator
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.content import Content
from textual.widgets import Input, Static, TextArea

from ...engine.display import one_line, plural, token_figure
from ...engine.errors import RefusedError, WorkbenchError
from ...engine.memory.advisor.flags import masked_spans
from ...engine.memory.placeholders import Placeholders
from ...engine.values import Span
from ...workbench.context import Workbench
from ...workbench.memory.journal import dismiss
from ...workbench.mnemosyne.edits import MnemosyneChange, apply_change, plan_change, plan_undo, require_changeable
from ...workbench.mnemosyne.listing import (
    FlaggedMemory,
    Listing,
    PromptCost,
    list_memories,
    prompt_cost,
    with_flags,
)
from ..dialogs import Confirm, Dialog, Reader, RevealingDialog
from ..keys import key
from ..text import Part, diff_content, dotted, highlighted, lines, styled
from ..widgets.row_list import Column, RowList
from ..widgets.text_view import TextView

COLUMNS = (Column("why", 13), Column("layer", 10, needs=70), Column("added", 10, needs=95), Column("memory"))


class MnemosyneEditor(Dialog[str]):
    """Edits one memory's text."""

    BINDINGS: ClassVar[list[BindingType]] = [
        key("enter", "mnemosyne.review", "review", "See the change", priority=True)
    ]

    def __init__(self, text: str) -> None:
        super().__init__("Edit the memory")
        self._placeholders = Placeholders(reveal=True)
        self._area = TextArea(self._placeholders.hide(text), compact=True, highlight_cursor_line=False)

    def compose_body(self) -> ComposeResult:
        yield self._area

    def on_mount(self) -> None:
        self._area.move_cursor(self._area.document.end)

    def action_review(self) -> None:
        self.close(self._placeholders.restore(self._area.text))


class MnemosyneScreen(RevealingDialog[None]):
    """The list of memories, with their flags and what the provider costs."""

    LARGE = True
    AUTO_FOCUS = "RowList"
    BINDINGS: ClassVar[list[BindingType]] = [
        key("slash", "mnemosyne.search", "search", "Search the memories"),
        key("d", "mnemosyne.delete", "delete", "Delete the memory"),
        key("e", "mnemosyne.edit", "edit", "Edit the memory"),
        key("u", "mnemosyne.undo", "undo", "Take back the last edit or deletion"),
        key("i", "mnemosyne.ignore", "ignore", "Stop flagging the memory"),
    ]

    def __init__(self, workbench: Workbench) -> None:
        super().__init__("Mnemosyne")
        self._workbench = workbench
        self._listing = Listing((), (), is_provider=True)
        self._activity = "reading…"
        self._cost: Part = ("measuring the prompt cost…", "$muted")
        self._summary = Static(id="summary")
        self._query = Input(placeholder="words to find", compact=True)
        self._query.display = False
        self._rows: RowList[FlaggedMemory] = RowList(COLUMNS, lambda listed: cells(listed, self.shell.revealed))
        self._detail = TextView(title="Memory", classes="box")

    def compose_body(self) -> ComposeResult:
        yield from (self._summary, self._query, self._rows, self._detail)

    def on_mount(self) -> None:
        self._read()
        self.background.load("cost", lambda: prompt_cost(self._workbench), self._show_cost, self._show_unknown_cost)

    def _read(self) -> None:
        is_first = not self._listing.memories

        def load() -> Iterator[Listing]:
            listing = list_memories(self._workbench)
            if is_first:
                yield listing
            yield with_flags(self._workbench, listing)

        def failed(problem: WorkbenchError) -> None:
            self._show_listing(Listing((), (problem,), is_provider=True))
            self._show_activity("")

        self._show_activity("checking…")
        self.background.stream("list", load, self._show_listing, failed, lambda: self._show_activity(""))

    def _show_listing(self, listing: Listing) -> None:
        self._listing = listing
        self._show_summary()
        self._search()

    @on(Input.Changed)
    def _search(self) -> None:
        listing, query, reveal = self._listing, self._query.value, self.shell.revealed
        self._rows.empty = "No memory holds those words." if query else "No memories."
        self.background.load("search", lambda: listing.search(query, reveal=reveal), self._show_rows)

    def _show_rows(self, rows: list[FlaggedMemory]) -> None:
        self._rows.show(rows, self._rows.cursor)
        self._show_detail()

    @on(RowList.Highlighted)
    def _show_detail(self) -> None:
        listed, listing, reveal = self._rows.selected, self._listing, self.shell.revealed
        self.background.load(
            "detail", lambda: detail(listed, listing, reveal) if listed else lines(), self._detail.show
        )

    def _show_cost(self, cost: PromptCost) -> None:
        tools = f"{plural(cost.tool_count, 'tool')} {token_figure(cost.tools)}, prompt {token_figure(cost.block)}"
        self._cost = dotted((f"{token_figure(cost.total)} tokens a request", "bold"), (tools, "$muted"))
        self._show_summary()

    def _show_unknown_cost(self, problem: WorkbenchError) -> None:
        self._cost = (f"Prompt cost unknown. {problem.message}", "$muted")
        self._show_summary()

    def _show_activity(self, activity: str) -> None:
        self._activity = activity
        self._show_summary()

    def _show_summary(self) -> None:
        memories = self._listing.memories
        flagged = sum(bool(listed.flags) for listed in memories)
        counts = dotted(
            (plural(len(memories), "memory", "memories"), "bold"),
            (f"{flagged:,} flagged", "$warning") if flagged else None,
            (self._activity, "$accent") if self._activity else None,
        )
        cost = self._cost if self._listing.is_provider else ("Not Hermes' memory provider now.", "$muted")
        self._summary.update(lines(counts, cost, *((str(problem), "$error") for problem in self._listing.problems)))

    @on(RowList.Opened)
    def _open(self, event: RowList.Opened[FlaggedMemory]) -> None:
        listing, reveal = self._listing, self.shell.revealed
        self.background.load(
            "open",
            lambda: detail(event.row, listing, reveal),
            lambda text: self.app.push_screen(Reader("Memory", text, exact=lambda: event.row.memory.text)),
        )

    @on(Input.Submitted)
    def _to_rows(self) -> None:
        self._rows.focus()

    def action_search(self) -> None:
        self._query.display = True
        self._query.focus()

    def action_back(self) -> None:
        if not self._query.display:
            self.close()
        self._query.value, self._query.display = "", False
        self._rows.focus()

    def reload(self) -> None:
        self._search()

    def action_ignore(self) -> None:
        if (listed := self._rows.selected) and listed.flags:
            self.background.write(lambda: dismiss(self._workbench, listed.flags), lambda _: self._read())

    def action_delete(self) -> None:
        if listed := self._rows.selected:
            self._review("delete", lambda: plan_change(self._workbench, listed.memory, None))

    def action_undo(self) -> None:
        self._review("undo", lambda: plan_undo(self._workbench))

    def action_edit(self) -> None:
        if not (listed := self._rows.selected):
            return

        def editable_text() -> str:
            require_changeable(listed.memory, editing=True)
            if listed.text(self.shell.revealed) != listed.memory.text:
                raise RefusedError("This memory holds a secret.", "Press v to reveal it, then edit.")
            return listed.memory.text

        def edited(text: str | None) -> None:
            if text is not None:
                self._review("save", lambda: plan_change(self._workbench, listed.memory, text))

        self.background.load("plan", editable_text, lambda text: self.app.push_screen(MnemosyneEditor(text), edited))

    def _review(self, verb: str, plan: Callable[[], MnemosyneChange]) -> None:
        def ask(change: MnemosyneChange) -> None:
            dialog = Confirm(f"{verb.capitalize()} in Mnemosyne?", diff_content(change.diff(self.shell.revealed)), verb)
            self.app.push_screen(dialog, lambda agreed: self._apply(change) if agreed else None)

        self.background.load("plan", plan, ask)

    def _apply(self, change: MnemosyneChange) -> None:
        def done(_: None) -> None:
            self.notify("Undone." if change.undoes else "Done. u takes it back.")
            self._read()

        def failed(problem: WorkbenchError) -> None:
            self.notify(str(problem), severity="error")
            self._read()

        self._show_activity("writing…")
        self.background.write(lambda: apply_change(self._workbench, change), done, failed)


def cells(listed: FlaggedMemory, reveal: bool) -> list[Part]:
    memory = listed.memory
    colour = "$error" if listed.why == "secret" else "$warning" if listed.flags else "$muted"
    text = (one_line(listed.text(reveal)), "$muted" if memory.is_retired else "")
    return [(listed.why, colour), (memory.layer, "$muted"), (str(memory.created or "")[:10], "$muted"), text]


def detail(listed: FlaggedMemory, listing: Listing, reveal: bool) -> Content:
    memory = listed.memory
    rows: list[Part] = [_marked(listed, listed.flags[0].spans if listed.flags else (), reveal)]
    for flag in listed.flags:
        rows += ["", (flag.reason, "$warning")]
        if flag.other is not None:
            rows.append(styled(("other  ", "$muted"), _marked(listing.memories[flag.other], flag.other_spans, reveal)))
        elif flag.quote:
            rows.append(styled(("there  ", "$muted"), flag.quote))
    facts = (
        memory.id,
        memory.layer,
        memory.bank != "default" and f"bank {memory.bank}",
        memory.source,
        memory.scope and f"{memory.scope} scope",
        memory.recalls is not None and f"recalled {plural(memory.recalls, 'time')}",
        memory.is_retired and "no longer recalled",
    )
    return lines(*rows, "", dotted(*((str(fact), "$muted") for fact in facts if fact)))


def _marked(listed: FlaggedMemory, spans: tuple[Span, ...], reveal: bool) -> Content:
    return highlighted(
        listed.text(reveal), spans if reveal else masked_spans(listed.memory.text, spans), "bold underline"
    )
