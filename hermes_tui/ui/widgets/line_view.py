"""The base of the scrolling widgets, which draw only the lines that are visible."""

from functools import lru_cache

from rich.segment import Segment
from rich.style import Style as RichStyle
from textual.content import Content
from textual.geometry import Size
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.style import Style

from ..text import fit


class LineView(ScrollView, can_focus=True, inherit_bindings=False):
    ALLOW_MAXIMIZE = False

    def __init__(self, title: str, id: str | None, classes: str | None) -> None:
        super().__init__(id=id, classes=classes)
        self.border_title = Content(title)
        self._length = 0

    def set_length(self, lines: int) -> None:
        """Set the number of lines.

        A new virtual size has the whole screen laid out again, so all lengths that fit count as one.
        """
        self._length = lines
        grows = self.styles.height is not None and self.styles.height.is_auto
        self.virtual_size = Size(0, lines if grows or lines > self.size.height else 0)

    def on_resize(self) -> None:
        self.set_length(self._length)

    @property
    def line_width(self) -> int:
        return max(1, self.scrollable_content_region.width)

    def draw(self, line: Content, component: str | None = None) -> Strip:
        """Render one line, without Textual's wrapping, links and selection, which cost several times as much as the
        rest.
        """
        base = self.get_visual_style(component) if component else self.visual_style
        width = self.line_width
        pieces = fit(line, width).render(end="", parse_style=self.app.stylesheet.parse_style)
        return Strip([Segment(text, _blended(base, style)) for text, style in pieces], width)


@lru_cache(maxsize=512)
def _blended(base: Style, style: Style) -> RichStyle:
    return (base + style).rich_style
