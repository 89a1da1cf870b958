"""A widget whose content depends on its size."""

from collections.abc import Callable

from textual.content import Content
from textual.widget import Widget

Draw = Callable[[int, int], Content]


class Drawing(Widget):
    """Calls draw(width, height) whenever it is resized or given a new function."""

    def __init__(self, title: str = "", *, id: str | None = None, classes: str | None = None) -> None:
        super().__init__(id=id, classes=classes)
        self.border_title = Content(title)
        self._draw: Draw | None = None

    def show(self, draw: Draw) -> None:
        self._draw = draw
        self.refresh(layout=bool(self.styles.height and self.styles.height.is_auto))

    def render(self) -> Content:
        return self._draw(self.size.width, self.size.height) if self._draw else Content("")
