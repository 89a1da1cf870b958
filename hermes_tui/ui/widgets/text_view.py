"""Scrolling, wrapped text of any length."""

from bisect import bisect_right
from itertools import accumulate
from typing import ClassVar

from textual.binding import BindingType
from textual.content import Content
from textual.strip import Strip

from ..keys import MOVEMENT
from ..text import hanging, styled
from .line_view import LineView

_BLOCK_CHARS = 3000


class TextView(LineView):
    """Shows a text. The text is cut into blocks. Each has a guessed height until it comes into view and is wrapped."""

    BINDINGS: ClassVar[list[BindingType]] = MOVEMENT

    def __init__(
        self, text: str | Content = "", *, title: str = "", id: str | None = None, classes: str | None = None
    ) -> None:
        super().__init__(title, id, classes)
        self.text = text
        self._wrap_width = 0
        self._blocks: list[tuple[int, int]] = []
        self._heights: list[int] = []
        self._tops = [0]
        self._wrapped: dict[int, list[Content]] = {}
        self._wanted_offset: int | None = None

    @property
    def plain(self) -> str:
        return self.text if isinstance(self.text, str) else self.text.plain

    def show(self, text: str | Content, *, at: int = 0) -> None:
        """Show a text. Scroll to the character at offset `at`, unless the words are the same as before."""
        if not at and _is_same(text, self.text):
            return
        before, self.text = self.plain, text
        if at or self.plain != before:
            self._wanted_offset = at
        self._lay_out()

    def on_resize(self) -> None:
        if self.line_width != self._wrap_width or self._wanted_offset is not None:
            self._lay_out()

    def _lay_out(self) -> None:
        if not self.size.width:
            self._wrap_width, self._blocks, self._tops = 0, [], [0]
            return
        plain, self._wrap_width = self.plain, self.line_width
        self._blocks, self._wrapped = _cut(plain), {}
        self._heights = [1 + max(plain.count("\n", a, b), (b - a) // self._wrap_width) for a, b in self._blocks]
        self._measure()
        self._wrap(0)
        if self._wanted_offset is not None:
            line, self._wanted_offset = self._line_of(self._wanted_offset), None
            self._scroll(line)
            self.call_after_refresh(self._scroll, line)
        self.refresh()

    def _line_of(self, offset: int) -> int:
        """The line to scroll to for a character's offset, with two lines of lead-in."""
        index = max(0, bisect_right(self._blocks, offset, key=lambda block: block[0]) - 1)
        self._wrap(max(0, index - 1))
        self._wrap(index)
        lead = styled(self.plain[self._blocks[index][0] : offset])
        return max(0, self._tops[index] + len(hanging(lead, self._wrap_width)) - 3)

    def _measure(self) -> None:
        self._tops = [0, *accumulate(self._heights)]
        self.set_length(self._tops[-1])

    def _wrap(self, index: int) -> list[Content]:
        if index not in self._wrapped:
            start, end = self._blocks[index]
            block = styled(self.text[start:end]).expand_tabs(4)
            self._wrapped[index] = hanging(block, self._wrap_width) or [Content("")]
            if self._heights[index] != len(self._wrapped[index]):
                self._heights[index] = len(self._wrapped[index])
                self._measure()
        return self._wrapped[index]

    def render_line(self, y: int) -> Strip:
        line = self.scroll_offset.y + y
        while line < self._tops[-1]:
            index = bisect_right(self._tops, line) - 1
            wrapped = self._wrap(index)
            if line < self._tops[index + 1]:
                return self.draw(wrapped[line - self._tops[index]])
        return self.draw(Content(""))

    def _scroll(self, line: int) -> None:
        self.scroll_to(y=line, animate=False, immediate=True, force=True)

    def action_down(self) -> None:
        self._scroll(self.scroll_offset.y + 1)

    def action_up(self) -> None:
        self._scroll(self.scroll_offset.y - 1)

    def action_next_page(self) -> None:
        self._scroll(self.scroll_offset.y + self.size.height - 1)

    def action_previous_page(self) -> None:
        self._scroll(self.scroll_offset.y - self.size.height + 1)

    def action_first(self) -> None:
        self._scroll(0)

    def action_last(self) -> None:
        shown = 0
        for index in reversed(range(len(self._blocks))):
            shown += len(self._wrap(index))
            if shown >= self.size.height:
                break
        self._scroll(self._tops[-1])


def _is_same(one: str | Content, other: str | Content) -> bool:
    if isinstance(one, Content) and isinstance(other, Content):
        return one.is_same(other)
    return isinstance(one, str) and isinstance(other, str) and one == other


def _cut(text: str) -> list[tuple[int, int]]:
    """Divide a text into blocks, which end at a line break where there is one."""
    blocks, start = [], 0
    while len(text) - start > _BLOCK_CHARS:
        newline = text.rfind("\n", start, start + _BLOCK_CHARS)
        end = newline if newline >= 0 else start + _BLOCK_CHARS
        blocks.append((start, end - text.endswith("\r", start, end)))
        start = end + (newline >= 0)
    return [*blocks, (start, len(text))]
