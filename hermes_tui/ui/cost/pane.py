"""The Cost pane: a row of tabs, each a pane of its own."""

from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import BindingType

from ...workbench.context import Workbench
from ..keys import key
from ..pane import Pane
from ..savings.pane import SavingsPane
from ..widgets.bars import Tabs
from .spend import SpendPane
from .tune import TunePane

TABS: dict[str, type[Pane]] = {"Spend": SpendPane, "Tune": TunePane, "Savings": SavingsPane}


class CostPane(Pane):
    """Holds the tabs. One is mounted when it is first opened, and the app treats the open one as the pane."""

    BINDINGS: ClassVar[list[BindingType]] = [
        key("tab", "cost.next_tab", "next tab", "Show the next of Cost's tabs"),
        key("shift+tab", "cost.previous_tab", "previous tab", "Show the tab before", show=False),
    ]

    def __init__(self, workbench: Workbench) -> None:
        super().__init__(workbench)
        self._names = list(TABS)
        self._tabs = Tabs(self._names, id="cost-tabs")
        self._mounted: dict[str, Pane] = {}

    def compose(self) -> ComposeResult:
        yield self._tabs

    @property
    def front(self) -> Pane:
        return self._mounted.get(self._names[self._tabs.active], self)

    @property
    def unsaved(self) -> int:
        return sum(tab.unsaved for tab in self._mounted.values())

    def reload(self) -> None:
        """Nothing of its own: the app reloads the open tab."""

    async def open_tab(self, name: str | None) -> None:
        """Bring a tab forward, or else the one that was open last."""
        name = name or self._names[self._tabs.active]
        for other, tab in self._mounted.items():
            tab.display = other == name
        if name not in self._mounted:
            self._mounted[name] = TABS[name](self.workbench)
            await self.mount(self._mounted[name])
        self._tabs.show(self._names.index(name))

    def _go_to(self, index: int) -> None:
        self.app.call_next(self.shell.show_pane, self._names[index % len(self._names)])

    @on(Tabs.Clicked, "#cost-tabs")
    def _click_tab(self, event: Tabs.Clicked) -> None:
        self._go_to(event.index)

    def action_next_tab(self) -> None:
        self._go_to(self._tabs.active + 1)

    def action_previous_tab(self) -> None:
        self._go_to(self._tabs.active - 1)
