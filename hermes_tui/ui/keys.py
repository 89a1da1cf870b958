"""Key bindings. Each has an id, under which the settings file can give it other keys."""

from textual.binding import Binding, BindingType


def key(keys: str, id: str, label: str, help: str = "", *, show: bool = True, priority: bool = False) -> Binding:
    """key("d", "memory.drop", "drop", "Stage a removal") runs `action_drop`.

    The label is for the key bar, and `help` for the help screen and the command palette.
    """
    return Binding(keys, id.rpartition(".")[2], label, show, priority=priority, tooltip=help or label, id=id)


MOVEMENT: list[BindingType] = [
    key("down,j", "move.down", "down", "Down a line", show=False),
    key("up,k", "move.up", "up", "Up a line", show=False),
    key("pagedown,ctrl+d", "move.next_page", "page down", "Down a page", show=False),
    key("pageup,ctrl+u", "move.previous_page", "page up", "Up a page", show=False),
    key("home,g", "move.first", "top", "To the top", show=False),
    key("end,G", "move.last", "bottom", "To the bottom", show=False),
]
