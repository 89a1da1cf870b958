"""Key bindings. Each has an id, under which the settings file can give it other keys."""

import importlib
import pkgutil
from collections.abc import Collection
from difflib import get_close_matches

from textual.binding import Binding, BindingType

_ids: set[str] = set()


def key(keys: str, id: str, label: str, help: str = "", *, show: bool = True, priority: bool = False) -> Binding:
    """Make a binding: key("d", "memory.drop", "drop", "Stage a removal") runs `action_drop`.

    The label is for the key bar, and `help` for the help screen and the command palette.
    """
    _ids.add(id)
    return Binding(keys, id.rpartition(".")[2], label, show, priority=priority, tooltip=help or label, id=id)


def unknown_ids(named: Collection[str]) -> list[str]:
    """A sentence for each id that no binding has. Slow: it imports every screen."""
    for module in pkgutil.walk_packages(importlib.import_module(__package__).__path__, f"{__package__}."):
        importlib.import_module(module.name)
    return [
        f"{id} is not an action." + "".join(f" Did you mean {near}?" for near in get_close_matches(id, _ids, 1))
        for id in named
        if id not in _ids
    ]


MOVEMENT: list[BindingType] = [
    key("down,j", "move.down", "down", "Down a line", show=False),
    key("up,k", "move.up", "up", "Up a line", show=False),
    key("pagedown,ctrl+d", "move.next_page", "page down", "Down a page", show=False),
    key("pageup,ctrl+u", "move.previous_page", "page up", "Up a page", show=False),
    key("home,g", "move.first", "top", "To the top", show=False),
    key("end,G", "move.last", "bottom", "To the bottom", show=False),
]

REVEAL = key("v", "app.reveal", "reveal", "Show or mask secrets", show=False)
