"""One-line rows of clickable labels: tabs, and the keys that work now."""

from collections.abc import Sequence
from dataclasses import dataclass

from textual import events
from textual.binding import Binding
from textual.content import Content
from textual.message import Message
from textual.widget import Widget

from ..text import DOT, dotted, fit, leading_parts, styled

_PADDED_FROM = 100
_STATUS_MARGINS = 3


class _Labels(Widget):
    ALLOW_SELECT = False

    def labels(self) -> Sequence[Content]:
        raise NotImplementedError

    def clicked(self, index: int) -> None:
        raise NotImplementedError

    def render(self) -> Content:
        return styled(*self.labels())

    def on_click(self, event: events.Click) -> None:
        edge = self.gutter.left
        for index, label in enumerate(self.labels()):
            edge += label.cell_length
            if event.x < edge:
                self.clicked(index)
                return


class Tabs(_Labels):
    @dataclass
    class Clicked(Message):
        source: "Tabs"
        index: int

        @property
        def control(self) -> "Tabs":
            return self.source

    def __init__(self, names: Sequence[str] = (), *, id: str | None = None) -> None:
        super().__init__(id=id)
        self.names = names
        self.active = 0

    def show(self, active: int, names: Sequence[str] | None = None) -> None:
        self.active, self.names = active, self.names if names is None else names
        self.refresh()

    def labels(self) -> Sequence[Content]:
        return [
            styled((f" {name} ", "bold reverse $primary" if index == self.active else "$muted"))
            for index, name in enumerate(self.names)
        ]

    def clicked(self, index: int) -> None:
        self.post_message(self.Clicked(self, index))


class TopBar(Tabs):
    """The panes, and the open one's status. The status loses its last parts, and then names give way to digits."""

    def __init__(self, names: Sequence[str]) -> None:
        super().__init__(names)
        self._flags = self._status = Content("")
        self._tabs_shown = True

    def show_status(self, flags: Content, status: Content, *, tabs: bool) -> None:
        """Set the status. `flags` and the first part of `status` are never dropped."""
        if not (flags.is_same(self._flags) and status.is_same(self._status) and tabs == self._tabs_shown):
            self._flags, self._status, self._tabs_shown = flags, status, tabs
            self.refresh()

    def _status_within(self, width: int) -> Content:
        taken = self._flags.cell_length + len(DOT) if self._flags else 0
        return dotted(self._flags, leading_parts(self._status, width - taken))

    def labels(self) -> Sequence[Content]:
        if not self._tabs_shown:
            return []
        room = self.size.width - self._status_within(0).cell_length - _STATUS_MARGINS
        for padding in (" ", "") if self.size.width >= _PADDED_FROM else ("",):
            named = [self._label(index, f" {name}", padding) for index, name in enumerate(self.names)]
            if sum(label.cell_length for label in named) <= room:
                return named
        return [self._label(n, f" {name}" * (n == self.active), "") for n, name in enumerate(self.names)]

    def _label(self, index: int, name: str, padding: str) -> Content:
        if index == self.active:
            return styled("" if padding else " ", (f"{padding}{index + 1}{name}{padding}", "bold reverse $accent"))
        return styled((f" {index + 1}", "bold $accent"), (name + padding, "$muted"))

    def render(self) -> Content:
        tabs = styled(*self.labels())
        gap = "  " if self._tabs_shown else " "
        room = self.size.width - tabs.cell_length - len(gap) - 1
        return tabs + gap + fit(self._status_within(room), room, right=self._tabs_shown)


class KeyBar(_Labels):
    """Shows as many of the screen's keys as fit, and always the last: help, or the way back."""

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, lambda _screen: self.refresh())

    def _fitting(self) -> list[tuple[Binding, Content]]:
        usable: dict[str, Binding] = {}
        for active in self.screen.active_bindings.values():
            if active.binding.show and active.enabled:
                usable.setdefault(active.binding.action, active.binding)
        shown = [
            (binding, styled((f" {self.app.get_key_display(binding)}", "bold $accent"), f" {binding.description} "))
            for binding in sorted(usable.values(), key=lambda binding: binding.action in {"help", "back"})
        ]
        while len(shown) > 1 and sum(label.cell_length for _, label in shown) > self.size.width:
            del shown[-2]
        return shown

    def labels(self) -> Sequence[Content]:
        return [label for _, label in self._fitting()]

    def clicked(self, index: int) -> None:
        self.app.simulate_key(self._fitting()[index][0].key)
