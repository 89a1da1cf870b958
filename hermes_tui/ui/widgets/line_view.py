"""The base of the scrolling widgets, which draw only the lines that are visible."""

from textual.content import Content
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.visual import Visual

from ..text import fit


class LineView(ScrollView, can_focus=True, inherit_bindings=False):
    ALLOW_MAXIMIZE = False

    def __init__(self, title: str, id: str | None, classes: str | None) -> None:
        super().__init__(id=id, classes=classes)
        self.border_title = Content(title)

    @property
    def line_width(self) -> int:
        return max(1, self.scrollable_content_region.width)

    def draw(self, line: Content, component: str | None = None) -> Strip:
        style = self.get_visual_style(component) if component else self.visual_style
        width = self.line_width
        strips = Visual.to_strips(self, fit(line, width), width, 1, style, apply_selection=False, pad=True)
        return strips[0] if strips else Strip.blank(width, style.rich_style)
