"""The shell: a top bar, one pane at a time, and the keys that work everywhere."""

import importlib
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, ClassVar, cast

from textual import events, on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container
from textual.reactive import Reactive
from textual.screen import Screen
from textual.widget import Widget

from ..engine.display import plural
from ..workbench.context import Workbench
from ..workbench.memory.keeper import MemoryKeeper
from .background import Background, ui_priority
from .inert import InertApp
from .keys import REVEAL, key, unknown_ids
from .pane import NARROW_BELOW, Pane
from .text import dotted
from .theme import DARK, LIGHT, install_themes, style_sheets
from .type_ahead import TypeAhead, Typed
from .widgets.bars import KeyBar, Tabs, TopBar

if TYPE_CHECKING:
    from ..engine.secrets.masking import Words
    from ..workbench.roster import Among
    from .cost.pane import CostPane
    from .history.pane import HistoryPane
    from .memory.pane import MemoryPane
    from .shell import Shell

PANES = ("Live", "History", "Memory", "Prompt", "Doctor", "Cost")
_TABS_OF_COST = ("Spend", "Tune", "Savings")


def _pane_class(name: str) -> type[Pane]:
    """The class of a pane. It is imported on demand, so that the first screen pays for one pane only."""
    pane_class: type[Pane] = getattr(importlib.import_module(f".{name.lower()}.pane", __package__), f"{name}Pane")
    return pane_class


class _MainScreen(Screen[None]):
    """The screen that holds the panes. Textual's own would be painted again, whole, whenever the focus moves."""

    BLANK = True
    focused: Reactive[Widget | None] = Reactive(None, repaint=False)


class WorkbenchApp(InertApp, inherit_bindings=False):
    """The app. It shows one pane at a time, and passes requests between panes."""

    TITLE = "hermes-tui"
    AUTO_FOCUS = "*"
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (NARROW_BELOW, "-medium"), (110, "-wide")]  # noqa: RUF012
    VERTICAL_BREAKPOINTS = [(0, "-short"), (20, "-regular"), (30, "-tall")]  # noqa: RUF012
    BINDINGS: ClassVar[list[BindingType]] = [
        *(
            replace(key(str(n), f"app.{name.lower()}", name, f"Go to {name}", show=False), action=f"show('{name}')")
            for n, name in enumerate(PANES, 1)
        ),
        replace(key("7", "app.savings", "Savings", "Go to Cost's Savings tab", show=False), action="show('Savings')"),
        key("slash", "app.find", "search", "Search every message, compacted ones included"),
        REVEAL,
        key("A", "memory.pending", "pending", "Review the memory writes that wait for approval", show=False),
        key("P", "app.profile", "profile", "Switch to another Hermes profile", show=False),
        key("I", "app.plugin", "plugin", "Install, check or remove the Hermes plugin", show=False),
        key("T", "app.toggle_theme", "theme", "Switch between light and dark", show=False),
        key("ctrl+p,colon", "app.command_palette", "commands", "Open the command palette", show=False),
        key("q,ctrl+c,ctrl+q", "app.leave", "quit", "Quit"),
        key("question_mark", "app.help", "help", "List the keys"),
    ]

    def __init__(
        self,
        workbench: Workbench,
        *,
        pane: str = "Live",
        solo: bool = False,
        session_id: str | None = None,
        among: "Among | None" = None,
    ) -> None:
        """`solo` is the monitor in a split: no tabs, and no other pane is loaded until it is asked for."""
        super().__init__(css_path=list(style_sheets()))
        self.workbench = workbench
        self.session_id, self.among = session_id, among
        self.revealed = False
        self.animation_level = "none"
        self._solo = solo
        self._shown = pane
        self._panes: dict[str, Pane] = {}
        self._memory_keeper = MemoryKeeper()
        self._type_ahead = TypeAhead(self, super().on_event, self._pane_is_ready_for)
        self._top_bar = TopBar(PANES)
        self._stage = Container(id="stage")
        install_themes(self, workbench.settings.theme)

    def get_default_screen(self) -> Screen[None]:
        return _MainScreen(id="_default")

    def compose(self) -> ComposeResult:
        yield self._top_bar
        yield self._stage
        yield KeyBar()

    async def on_mount(self) -> None:
        self.set_keymap(self.workbench.settings.keys)
        await self.show_pane(self._shown)
        self.set_timer(1, self._start_later_work)

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key | events.MouseDown) and not event.is_forwarded:
            ui_priority.take()
        if isinstance(event, Typed) and not event.is_forwarded:
            await self._type_ahead.take(event)
        else:
            await super().on_event(event)

    def post_display_hook(self) -> None:
        ui_priority.release()

    def _start_later_work(self) -> None:
        """Work that can wait until the first screen is up."""
        later = Background(self._stage)
        later.poll(1, lambda: self._memory_keeper.look(self.workbench))
        later.load("limits", self._ask_for_limits)
        if not self._solo:
            later.load("imports", lambda: [_pane_class(name) for name in PANES])
        if remapped := self.workbench.settings.keys:
            later.load("keys", partial(unknown_ids, remapped), self._warn_of_keys)

    def _ask_for_limits(self) -> None:
        """Ask Hermes for the window and trigger. Live never waits for that, and uses the last answer."""
        from ..workbench.limits import ask_ahead

        ask_ahead(self.workbench)

    def _warn_of_keys(self, mistakes: list[str]) -> None:
        if mistakes:
            self.notify("\n".join(mistakes), title="[keys] in settings.toml", severity="warning", timeout=20)

    @property
    def pane(self) -> Pane:
        return self._panes[self._shown].front

    def is_showing(self, name: str) -> bool:
        return self._shown == name

    def _pane_is_ready_for(self, binding_id: str | None) -> bool:
        """Whether the pane can act on a binding or, with None, on any key."""
        return self._shown in self._panes and (self.pane.has_loaded or binding_id in self.pane.NEED_NO_DATA)

    async def show_pane(self, name: str, *, reload: bool = True) -> Pane:
        """Close any dialogs and bring a pane forward, or one of Cost's tabs."""
        name, tab = ("Cost", name) if name in _TABS_OF_COST else (name, None)
        while len(self.screen_stack) > 1:
            await self.pop_screen()
        with self.batch_update():
            for other, pane in self._panes.items():
                pane.display = other == name
            if name not in self._panes:
                self._panes[name] = _pane_class(name)(self.workbench)
                await self._stage.mount(self._panes[name])
            if name == "Cost":
                await cast("CostPane", self._panes[name]).open_tab(tab)
            self._shown = name
            self._top_bar.show(PANES.index(name))
            self.refresh_status()
            self.pane.take_focus()
        if reload:
            self.pane.reload()
        return self.pane

    def refresh_status(self) -> None:
        if self._shown not in self._panes:
            return
        workbench = self.workbench
        flags = dotted(
            ("demo", "bold $secondary") if workbench.is_demo else None,
            (workbench.home.profile, "bold $secondary") if workbench.home.path != workbench.home.root else None,
            ("read-only", "$warning") if workbench.read_only else None,
            ("secrets shown", "bold $error") if self.revealed else None,
        )
        self._top_bar.show_status(flags, self.pane.status, tabs=not (self._solo and self._shown == "Live"))

    def pin(self, words: "Words") -> None:
        """Offer a sentence to the Memory pane."""
        text = words.outgoing(self.revealed)

        async def offer() -> None:
            cast("MemoryPane", await self.show_pane("Memory")).pin(text)

        self.call_next(offer)

    def keep(self, row_id: int, words: "Words | None" = None) -> None:
        """Ask where to keep what the user said in a message, or the part of it that is `words`."""
        from .keep import KeepDialog

        self.push_screen(KeepDialog(self.workbench, Background(self._stage), row_id, words))

    def search(self, text: str = "") -> None:
        from .search import SearchScreen

        self.push_screen(SearchScreen(self.workbench, text))

    def reload_pane(self) -> None:
        self.pane.reload()

    def open_conversation(
        self, session_id: str, *, time: float | None = None, row_id: int | None = None, words: bool = False
    ) -> None:
        """Open History's browser at the request of a time or of a message, or else on the user's `words`."""
        from .history.conversation import Opening

        async def show() -> None:
            came_from = self._shown if self._shown != "History" else None
            history = cast("HistoryPane", await self.show_pane("History", reload=False))
            await history.open_conversation(Opening(session_id, time, row_id, words), came_from)

        self.call_next(show)

    def open_compaction(self, compaction_id: str) -> None:
        async def show() -> None:
            await cast("HistoryPane", await self.show_pane("History", reload=False)).open_compaction(compaction_id)

        self.call_next(show)

    def copy(self, words: "Words", title: str = "Copied") -> None:
        """Copy text, and show it as well, since clipboards often fail over SSH and in tmux."""
        from ..engine.secrets.masking import shown

        text = words.outgoing(self.revealed)
        self.copy_to_clipboard(text)
        self.clear_notifications()
        self.notify(shown(text[:10_000], self.revealed)[:2000], title=title, timeout=12)

    def get_key_display(self, binding: Binding) -> str:
        return "enter" if binding.key == "enter" else super().get_key_display(binding)

    def action_command_palette(self) -> None:
        from .help import Command, palette_of
        from .palette import Palette

        def run(command: Command | None) -> None:
            if command:
                self.call_later(self.run_action, command.binding.action, command.node)

        self.push_screen(Palette(palette_of(self.screen)), run)

    @on(Tabs.Clicked, "TopBar")
    async def show_clicked_pane(self, event: Tabs.Clicked) -> None:
        await self.show_pane(PANES[event.index])

    async def action_show(self, name: str) -> None:
        # A pane's key always leads to the same place, whichever of Cost's tabs was open last.
        await self.show_pane(_TABS_OF_COST[0] if name == "Cost" else name)

    def action_find(self) -> None:
        self.search()

    async def action_pending(self) -> None:
        cast("MemoryPane", await self.show_pane("Memory")).review_queue()

    def action_plugin(self) -> None:
        from .plugin import PluginDialog

        self.push_screen(PluginDialog(self.workbench), lambda _: self.pane.reload())

    def action_help(self) -> None:
        from .dialogs import Reader
        from .help import help_text

        about = self.pane.ABOUT if len(self.screen_stack) == 1 else ""
        self.push_screen(Reader("Help", help_text(self.screen, about)))

    def action_reveal(self) -> None:
        self.revealed = not self.revealed
        self.refresh_status()
        self.pane.reload()

    def action_toggle_theme(self) -> None:
        self.theme = (LIGHT if self.current_theme.dark else DARK).name

    def action_profile(self) -> None:
        from .dialogs import ProfileChooser

        def chosen(workbench: Workbench) -> None:
            if workbench.home != self.workbench.home:
                self._unless_staged("switch", partial(self.call_next, self.switch_home, workbench))

        self.pane.ask(ProfileChooser(self.workbench), chosen)

    async def switch_home(self, workbench: Workbench) -> None:
        self.workbench, self.session_id, self._panes = workbench, None, {}
        await self._stage.remove_children()
        await self.show_pane(self._shown)

    def action_leave(self) -> None:
        self._unless_staged("quit", self.exit)

    def _unless_staged(self, verb: str, go_ahead: Callable[[], object]) -> None:
        staged = [f"{name}: {plural(pane.unsaved, 'change')}" for name, pane in self._panes.items() if pane.unsaved]
        if not staged:
            go_ahead()
            return
        from .dialogs import Confirm

        self.pane.ask(
            Confirm("Staged, and not written", "\n".join(staged), f"discard and {verb}"), lambda _: go_ahead()
        )


if TYPE_CHECKING:
    _is_a_shell: type[Shell] = WorkbenchApp
