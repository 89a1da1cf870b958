"""Pane 2: every conversation, each request as the model saw it, the user's words, and the compactions."""

import time
from typing import ClassVar, TypeVar

from textual.app import ComposeResult
from textual.binding import BindingType

from ...workbench.context import Workbench
from ..keys import key
from ..pane import Pane
from .compactions import CompactionsView
from .conversation import ConversationView, Opening
from .conversations import ConversationsView
from .view import HistoryView
from .words import AllWordsView

View = TypeVar("View", bound=HistoryView)
_POLL_S = 1.0
_REST_FACTOR, _LONGEST_REST_S = 20, 30
"""Beside a busy Hermes, rest this many times as long as the last reading took."""


class HistoryPane(Pane):
    """Shows one view at a time. `esc` goes back to the one before."""

    ABOUT = (
        "Every conversation, rebuilt from Hermes' own store and log. Open one to step through what the model was sent "
        "at each request, to see where your own words stand now, and to read its compactions."
    )
    LOADING = "Reading conversations…"
    NEED_NO_DATA = frozenset({"history.next_view", "history.previous_view"})
    BINDINGS: ClassVar[list[BindingType]] = [
        key("c", "history.compactions", "compactions", "List every compaction, or go back to the conversations"),
        key("quotation_mark", "history.all_words", "all your words", "List all you said that no memory holds"),
        key("escape", "history.clear", "back", "Clear the filter, or go back"),
    ]

    def __init__(self, workbench: Workbench) -> None:
        super().__init__(workbench)
        self.conversations = ConversationsView(self)
        self._views: dict[type[HistoryView], HistoryView] = {ConversationsView: self.conversations}
        self._trail: list[HistoryView] = [self.conversations]
        self._came_from: str | None = None
        """The pane that opened the conversation, which `esc` goes back to."""
        self._stamp: object = None
        self._cpu, self._rest_until = time.process_time(), 0.0

    @property
    def view(self) -> HistoryView:
        return self._trail[-1]

    def compose_body(self) -> ComposeResult:
        yield self.conversations

    def on_mount(self) -> None:
        self.background.poll(_POLL_S, self._look_for_change, lambda _: self.reload())

    def _look_for_change(self) -> bool | None:
        """Whether to read again: something has changed, and the last reading is done and has been rested from."""
        view, now, cpu = self.view, time.monotonic(), time.process_time()
        spent, self._cpu = cpu - self._cpu, cpu
        if view.background.is_busy:
            self._rest_until = min(max(self._rest_until, now) + _REST_FACTOR * spent, now + _LONGEST_REST_S)
            return None
        if not self.display or now < self._rest_until:
            return None
        before, self._stamp = self._stamp, (view, view.stamp())
        return self._stamp != before or None

    def take_focus(self) -> None:
        if self.display and self.view.parent and self.view.parent.display:
            self.screen.set_focus(self.view.front, False)
        else:
            super().take_focus()

    def reload(self) -> None:
        self.view.reload()

    async def _show(self, kind: type[View]) -> View:
        """Bring a view forward. It is mounted when it is first needed."""
        with self.app.batch_update():
            if (view := self._views.get(kind)) is None:
                view = self._views[kind] = kind(self)
                await self.query_one(".body").mount(view)
            left = self.view
            self._trail = [*(self._trail[: self._trail.index(view)] if view in self._trail else self._trail), view]
            self._switch_from(left)
        assert isinstance(view, kind)
        return view

    def _switch_from(self, left: HistoryView) -> None:
        if left is not self.view:
            left.display = False
            left.leave()
            self.show_problems({})
        self.view.display, self._rest_until = True, 0.0
        self.ready()
        self.take_focus()
        self.show_status(self.view.status)
        self.refresh_bindings()

    async def open_conversation(self, opening: Opening, came_from: str | None = None) -> None:
        self._came_from = came_from or self._came_from
        (await self._show(ConversationView)).open(opening)

    def on_hide(self) -> None:
        self._came_from = None

    async def open_compaction(self, compaction_id: str) -> None:
        (await self._show(CompactionsView)).open(compaction_id)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        needs = {
            "compactions": isinstance(self.view, ConversationsView | CompactionsView),
            "all_words": isinstance(self.view, ConversationsView),
            "clear": len(self._trail) > 1 or self.conversations.is_filtered,
        }
        return needs.get(action, True)

    async def action_compactions(self) -> None:
        (await self._show(ConversationsView if isinstance(self.view, CompactionsView) else CompactionsView)).reload()

    async def action_all_words(self) -> None:
        (await self._show(AllWordsView)).read()

    async def action_clear(self) -> None:
        if not self.view.clear() and len(self._trail) > 1:
            self._switch_from(left := self._trail.pop())
            if self._came_from and isinstance(left, ConversationView):
                await self.shell.show_pane(self._came_from)
            else:
                self.reload()
