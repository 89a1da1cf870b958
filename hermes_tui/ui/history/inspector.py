"""The lower half of the pane: one compaction's losses, messages, summary and diff."""

from collections.abc import Callable, Iterator, Sequence
from difflib import unified_diff
from typing import cast

from textual import on
from textual.app import ComposeResult
from textual.containers import Container, Vertical
from textual.content import Content

from ...engine.conversation.model import Compaction, Conversation
from ...engine.conversation.timeline import TimelineEntry
from ...engine.history.export import unsaved_note
from ...engine.history.wording import STATUS_MEANINGS, meaning
from ...engine.secrets.masking import Words, shown
from ...engine.words.loss import reminder
from ..background import Background
from ..dialogs import Reader
from ..shell import Shell
from ..text import Part, diff_content, lines, styled
from ..widgets.bars import Tabs
from ..widgets.row_list import RowList
from ..widgets.text_view import TextView
from .items import LOST_COLUMNS, MESSAGE_COLUMNS, Item, ItemDetail, Items

TABS = ("Lost", "Messages", "Summary", "Summary diff")
LOST, MESSAGES, SUMMARY, DIFF = range(len(TABS))
_MOST_STYLED = 200_000


class Inspector(Vertical):
    """The tabs, and the list or text of the one in front."""

    def __init__(self) -> None:
        super().__init__()
        self.background = Background(self)
        self.tabs = Tabs(TABS, id="views")
        self.list: RowList[Item] = RowList(
            LOST_COLUMNS, lambda item: item.cells, key=lambda item: item.key, id="items", classes="box"
        )
        self.detail = TextView(id="detail", classes="box")
        self.now_seen = TextView(title="What the model sees", id="now-seen", classes="box")
        self.text = TextView(id="text", classes="box")
        self.source: Items | None = None
        self._entry: TimelineEntry | None = None
        self._listed: tuple[str, int] | None = None
        self._by_fate = False
        self._split = Container(id="split")
        self.text.display = self.now_seen.display = False

    def compose(self) -> ComposeResult:
        yield self.tabs
        with self._split:
            yield self.list
            with Vertical(id="beside"):
                yield self.detail
                yield self.now_seen
        yield self.text

    @property
    def shell(self) -> Shell:
        return cast(Shell, self.app)

    @property
    def roomy(self) -> bool:
        return self.screen.has_class("-wide") and not self.screen.has_class("-short")

    @property
    def front(self) -> RowList[Item] | TextView:
        return self.text if self.text.display else self.list

    @property
    def item(self) -> Item | None:
        return None if self.text.display else self.list.selected

    @property
    def missing_rules(self) -> list[Words]:
        return [item.sentence for item in self.list.rows if item.missing_rule and item.sentence and self.item]

    def show(self, entry: TimelineEntry, source: Items | None) -> None:
        """Without a source, the entry is an attempt that left no rows."""
        self._entry, self.source = entry, source
        self.show_tab(self.tabs.active)

    def show_message(self, message: Content) -> None:
        self._entry = self.source = None
        self.background.cancel("tab")
        self._show_text(message)

    def show_tab(self, tab: int) -> None:
        self.tabs.show(tab % len(TABS))
        tab, entry, source = self.tabs.active, self._entry, self.source
        if entry is None:
            return
        if source is None:
            self.background.cancel("tab")
            self._show_text(attempt_text(entry, self.shell.revealed))
        elif tab == SUMMARY:
            self.background.load("tab", lambda: summary_text(source.compaction, entry, source.reveal), self._show_text)
        elif tab == DIFF:
            conversation = source.opened.conversation
            self.background.load(
                "tab", lambda: summary_diff(conversation, source.compaction, source.reveal), self._show_text
            )
        else:
            quick_first = self._listed != (entry.id, tab)
            self.background.stream(
                "tab",
                lambda: _items(source, tab, quick_first, self._by_fate),
                lambda found: self._show_items(entry, tab, found),
            )

    def toggle_order(self) -> None:
        self._by_fate, self._listed = not self._by_fate, None
        self.show_tab(MESSAGES)

    def _show_text(self, text: Content) -> None:
        self.text.show(text)
        self._bring_forward(text=True)

    def _show_items(self, entry: TimelineEntry, tab: int, items: Sequence[Item]) -> None:
        same, self._listed = self._listed == (entry.id, tab), (entry.id, tab)
        self.list.columns = LOST_COLUMNS if tab == LOST else MESSAGE_COLUMNS
        self.list.empty = "No likely rule, skill or detail was found to be missing."
        self.list.border_title = styled(
            "Likely rules, skills and details that it dropped" if tab == LOST else "Messages before it"
        )
        self.list.show(items, None if same else 0)
        self._bring_forward(text=False)

    def _bring_forward(self, *, text: bool) -> None:
        if self.text.display != text:
            had_focus = self.has_focus_within
            self.text.display, self._split.display = text, not text
            if had_focus:
                self.screen.set_focus(self.front, False)
        self.refresh_bindings()

    @on(Tabs.Clicked, "#views")
    def show_clicked_tab(self, event: Tabs.Clicked) -> None:
        self.show_tab(event.index)

    @on(RowList.Highlighted, "#items")
    def describe(self, event: RowList.Highlighted[Item]) -> None:
        self.refresh_bindings()
        self.background.load("detail", event.row.detail if event.row else lambda: ItemDetail("", ""), self._show_detail)

    def _show_detail(self, detail: ItemDetail) -> None:
        self.detail.border_title = styled(detail.title)
        self.detail.show(detail.text)
        self.now_seen.display = detail.now_seen is not None
        self.now_seen.show(detail.now_seen or "")

    @on(RowList.Opened, "#items")
    def read_in_full(self, event: RowList.Opened[Item]) -> None:
        item = event.row
        explain = not self.roomy and item.sentence is not None

        def compose_text() -> tuple[str, str | Content]:
            detail, text = item.detail(), item.in_full()
            if detail.now_seen is not None:
                text = f"── What the model sees ──\n{detail.now_seen}\n\n── What the screen showed ──\n{text}"
            return detail.title, lines(detail.text, "", text[:_MOST_STYLED]) if explain else text

        self.background.load("read", compose_text, lambda made: self.app.push_screen(Reader(*made, exact=item.exact)))

    def copy(self) -> None:
        text = self.text.plain
        work: Callable[[], Words] = self.item.clipboard if self.item else lambda: Words.from_screen(text)
        title = "Copied: paste it into Hermes" if self.item and self.item.sentence else "Copied"
        self.background.load("copy", work, lambda found: self.shell.copy(found, title))

    def copy_missing_rules(self) -> None:
        self.shell.copy(reminder(self.missing_rules), "Copied: paste it into Hermes")


def _items(source: Items, tab: int, quick_first: bool, by_fate: bool) -> Iterator[list[Item]]:
    """Details take longer to find than rules, so the rules need not wait for them."""
    if tab == MESSAGES:
        yield source.messages(by_fate=by_fate)
        return
    if quick_first and (rules := source.lost(details=False)):
        yield rules
    yield source.lost(details=True)


def summary_text(compaction: Compaction, entry: TimelineEntry, reveal: bool) -> Content:
    notes: list[Part] = [
        (shown(n, reveal), "$warning") for n in (meaning(entry), *entry.notes, unsaved_note(compaction)) if n
    ]
    body = shown(compaction.summary.body, reveal) if compaction.summary else "There is no summary."
    rows = [(line, "bold $primary" if line.startswith("#") else "") for line in body.split("\n")]
    if carried := compaction.summary and compaction.summary.carried:
        rows += [("", ""), ("Your words, carried by the hermes-tui plugin", "bold $success")]
        rows += [(f"- {shown(quote.text, reveal)}", "") for quote in carried]
    return lines(*notes, *[""] * bool(notes), *rows)


def summary_diff(conversation: Conversation, compaction: Compaction, reveal: bool) -> Content:
    earlier = [c for c in conversation.compactions[: compaction.number - compaction.passes] if c.summary]
    if not compaction.summary or not earlier:
        return styled(
            ("There is no earlier summary to compare with." if compaction.summary else "There is no summary.", "$muted")
        )
    old, new = (shown(c.summary.body, reveal).split("\n") if c.summary else [] for c in (earlier[-1], compaction))
    names = f"summary {earlier[-1].number}", f"summary {compaction.number}"
    diff = [line for line in unified_diff(old, new, *names, lineterm="", n=len(old)) if not line.startswith("@@")]
    return diff_content("\n".join(diff)) if diff else styled((f"Word for word the same as {names[0]}.", "$muted"))


def attempt_text(entry: TimelineEntry, reveal: bool) -> Content:
    """For an entry that left no rows."""
    notes = (shown(note, reveal) for note in entry.notes)
    source = f"Session {entry.session_id}, known from: {', '.join(entry.sources).replace('_', ' ')}"
    return lines((STATUS_MEANINGS[entry.status], "bold"), "", *notes, (source, "$muted"))
