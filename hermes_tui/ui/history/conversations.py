"""History's first view: every conversation, with subagents and cron runs folded under their parent."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import BindingType

from ...engine.display import ago, dollars, plural, token_figure, when
from ...engine.errors import WorkbenchError
from ...engine.history.conversations import Family, ListedConversation, families_of
from ...engine.history.dates import PERIODS, read_moment
from ...workbench.history.listing import ConversationFacts, every_conversation, newest_conversations, read_facts
from ..dialogs import Choose
from ..keys import key
from ..pane import Pane
from ..text import Part, dotted, styled
from ..widgets.list_filter import ListFilter
from ..widgets.row_list import Column, RowList
from .view import HistoryView

_COLUMNS = (
    Column("when", 12, needs=60),
    Column("conversation"),
    Column("from", 10, needs=84),
    Column("requests", 8, right=True, needs=100),
    Column("peak", 5, right=True, needs=84),
    Column("compactions", 11, right=True, needs=114),
    Column("cost", 7, right=True),
    Column("needs a look", 20, needs=46),
)
_COLUMNS_WITHOUT_CONCERNS = (
    *(replace(column, needs=max(60, column.needs - 20)) if column.needs else column for column in _COLUMNS[:-1]),
    replace(_COLUMNS[-1], needs=130),
)
_ORDERS: dict[str, Callable[[Family], float]] = {
    "newest first": lambda family: family.last_active,
    "dearest first": lambda family: family.cost_usd or 0,
    "longest first": lambda family: family.requests,
}
_RECENT_S = 3600


@dataclass(frozen=True, eq=False)
class ListRow:
    """A family's own line, or that of one of its members."""

    family: Family
    member: ListedConversation | None = None

    @property
    def key(self) -> str:
        return self.member.id if self.member else self.family.id

    @property
    def conversation(self) -> ListedConversation | None:
        """None for a job."""
        return self.member or self.family.head


@dataclass(frozen=True)
class _Narrowing:
    """One choice of `f`."""

    kind: str
    name: str
    passes: Callable[[ListedConversation], bool]


class ConversationsView(HistoryView):
    """The list. What needs the messages, such as the peak, is read only for the rows on show."""

    BINDINGS: ClassVar[list[BindingType]] = [
        key("slash", "history.find", "filter", "Filter by name, source or model"),
        key("space,right,left,l,h", "history.fold", "fold", "Show or hide the subagents or runs"),
        key("o", "history.order", "sort", "Sort by time, cost or length"),
        key("f", "history.filter", "only", "Show only one source or period"),
        key("n", "history.plan", "plan", "Show what the next compaction would do"),
    ]

    def __init__(self, pane: Pane) -> None:
        super().__init__(pane)
        self.list: RowList[ListRow] = RowList(
            _COLUMNS_WITHOUT_CONCERNS, self._cells, key=lambda row: row.key, classes="box"
        )
        self._text = ListFilter(self.list, self._arrange, opens_only_hit=True)
        self._families: Sequence[Family] = ()
        self._unfolded: set[str] = set()
        self._order, self._only = next(iter(_ORDERS)), list[_Narrowing]()
        self._facts: dict[str, tuple[float, ConversationFacts]] = {}
        self._wanted_facts: set[str] = set()
        self._read_for: object = None
        self._concerns = ""

    def compose(self) -> ComposeResult:
        yield from (self.list, self._text)

    def on_mount(self) -> None:
        self.watch(self.list, "scroll_y", self._read_facts, init=False)

    @property
    def front(self) -> RowList[ListRow]:
        return self.list

    @property
    def is_filtered(self) -> bool:
        return bool(self._only or self._text.value)

    def stamp(self) -> object:
        return self.workbench.store.stamp()

    def reload(self) -> None:
        self.background.stream("list", self._read, self._show_families, self._failed, self._read_facts, stoppable=True)

    def leave(self) -> None:
        self.background.cancel("list")
        self.background.cancel("facts")
        self._wanted_facts = set()

    def _read(self) -> Iterator[tuple[list[Family], object]]:
        """The families, with the stamp that they are whole for, if they are."""
        if (stamp := self.stamp()) == self._read_for:
            return
        if not self._families:
            newest, is_all = newest_conversations(self.workbench)
            yield families_of(newest), stamp if is_all else None
            if is_all:
                return
        yield families_of(every_conversation(self.workbench)), stamp

    def _failed(self, error: WorkbenchError) -> None:
        (self.show_failure if self._families else self.pane.show_failure)(error)

    def _show_families(self, found: tuple[list[Family], object]) -> None:
        is_first, (self._families, self._read_for) = not self._families, found
        self.pane.show_problems({})
        if not self._families:
            self.pane.show_empty("No conversation yet", "Say something to Hermes, and it will be listed here.")
        elif is_first:
            self._show_rows(self._rows())
        else:
            self._arrange()

    def _arrange(self, cursor: int | None = None) -> None:
        self.background.load("rows", self._rows, partial(self._show_rows, cursor=cursor))

    def _rows(self) -> list[ListRow]:
        def passes(each: ListedConversation) -> bool:
            is_wanted = all(only.passes(each) for only in self._only)
            texts = (
                (each.title, each.source, each.sessions[-1].model, each.id) if is_wanted and self._text.value else ()
            )
            return is_wanted and self._text.passes(*texts)

        rows = []
        for family in sorted(self._families, key=_ORDERS[self._order], reverse=True):
            if not self.is_filtered or any(map(passes, family.everyone)):
                members = family.members if family.id in self._unfolded else ()
                rows += [ListRow(family), *(ListRow(family, member) for member in members)]
        return rows

    def _show_rows(self, rows: list[ListRow], cursor: int | None = None) -> None:
        self.list.empty = ListFilter.NO_HIT if self._text.value else "No conversation fits. Esc lists them all."
        self.list.border_title = dotted("Conversations", *(only.name for only in self._only), self._order)
        self.list.show(rows, cursor)
        if self.display:
            self.pane.ready()
        count = plural(sum(row.member is None for row in rows), "conversation")
        self.show_status(count if self._read_for else dotted(f"{count} so far", ("reading…", "$warning")))
        self.refresh_bindings()
        self.call_after_refresh(self._read_facts)

    def _read_facts(self) -> None:
        top = self.list.scroll_offset.y
        shown = (row.conversation for row in self.list.rows[top : top + max(self.list.size.height, 1)])
        stale = [each for each in shown if each and self._facts.get(each.id, (None,))[0] != each.last_active]
        if self.display and not self._wanted_facts.issuperset(each.id for each in stale):
            self._wanted_facts = {each.id for each in stale}
            work = partial(read_facts, self.workbench, stale)
            self.background.stream("facts", work, self._show_facts, self.show_failure, stoppable=True)

    def _show_facts(self, found: tuple[ListedConversation, ConversationFacts]) -> None:
        conversation, facts = found
        self._facts[conversation.id] = conversation.last_active, facts
        self._wanted_facts.discard(conversation.id)
        if facts.concerns:
            self.list.columns = _COLUMNS
        self._show_concerns()
        self.list.refresh()

    def _cells(self, row: ListRow) -> Sequence[Part]:
        own, now = row.member or row.family, self.workbench.now()
        known = self._facts.get(row.conversation.id) if row.conversation else None
        facts = known[1] if known else None
        return [
            (
                ago(own.last_active, now) if 0 <= now - own.last_active < _RECENT_S else when(own.last_active, now),
                "$muted",
            ),
            styled(("  └ ", "$muted"), row.member.title) if row.member else self._folded_title(row.family),
            ((row.conversation or row.family.newest).source, "$muted"),
            f"{own.requests:,}",
            token_figure(facts.peak) if facts and facts.peak else "",
            (str(facts.compactions), "$secondary") if facts and facts.compactions else ("-" * bool(facts), "$muted"),
            ("-", "$muted") if own.cost_usd is None else dollars(own.cost_usd),
            (_first_of(facts.concerns), "bold $warning") if facts else "",
        ]

    def _folded_title(self, family: Family) -> Part:
        if not family.members:
            return family.title
        runs = sum(bool(member.job) for member in family.members)
        count = plural(runs, "run") if runs else plural(len(family.members), "subagent")
        return styled(
            ("▾ " if family.id in self._unfolded else "▸ ", "$accent"), family.title, (f" ({count})", "$muted")
        )

    @on(RowList.Opened)
    def open_row(self, event: RowList.Opened[ListRow]) -> None:
        if conversation := event.row.conversation:
            self.shell.open_conversation(conversation.sessions[-1].id)
        else:
            self.action_fold()

    @on(RowList.Highlighted)
    def describe(self, event: RowList.Highlighted[ListRow]) -> None:
        self._show_concerns()
        self.refresh_bindings()

    def _show_concerns(self) -> None:
        """The column has room for one, so those of the row under the cursor stand on the frame."""
        row = self.list.selected
        known = self._facts.get(row.conversation.id) if row and row.conversation else None
        concerns = dotted(*((concern, "$warning") for concern in known[1].concerns)) if known else styled()
        if concerns.plain != self._concerns:
            self._concerns, self.list.border_subtitle = concerns.plain, concerns

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        row = self.list.selected
        return bool({"fold": row and row.family.members, "plan": row}.get(action, True))

    def clear(self) -> bool:
        self._only = []
        self._text.action_clear()
        self._arrange()
        return True

    def action_find(self) -> None:
        self._text.open()

    def action_fold(self) -> None:
        if row := self.list.selected:
            self._unfolded ^= {row.family.id}
            self._arrange(next(at for at, each in enumerate(self.list.rows) if each.family is row.family))

    def action_order(self) -> None:
        names = list(_ORDERS)
        self._order = names[(names.index(self._order) + 1) % len(names)]
        self._arrange(0)

    def action_filter(self) -> None:
        def has_source(name: str, each: ListedConversation) -> bool:
            return each.source == name

        def is_since(time: float, each: ListedConversation) -> bool:
            return each.last_active >= time

        def narrow(chosen: _Narrowing) -> None:
            self._only = [*(only for only in self._only if only.kind != chosen.kind), chosen]
            self._arrange(0)

        now = self.workbench.now()
        sources = sorted({each.source for family in self._families for each in family.everyone} - {""})
        choices = [
            *(_Narrowing("from", name, partial(has_source, name)) for name in sources),
            *(_Narrowing("active", name, partial(is_since, read_moment(text, now))) for name, text in PERIODS.items()),
        ]
        columns = [Column(width=8), Column()]
        self.pane.ask(Choose("Show only", choices, columns, lambda only: [(only.kind, "$muted"), only.name]), narrow)

    def action_plan(self) -> None:
        from ..plan import PlanScreen

        if row := self.list.selected:
            self.app.push_screen(PlanScreen(self.workbench, (row.conversation or row.family.newest).sessions[-1].id))


def _first_of(concerns: Sequence[str]) -> str:
    return f"{concerns[0]} +{len(concerns) - 1}" if concerns[1:] else "".join(concerns)
