"""A table with a cursor that costs the same for ten rows as for a million."""

import textwrap
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, TypeVar

from textual import events
from textual.binding import BindingType
from textual.content import Content
from textual.message import Message
from textual.strip import Strip

from ..keys import MOVEMENT, key
from ..text import Part, fit, styled
from .line_view import LineView

T = TypeVar("T")
Row = TypeVar("Row")
_GAP = "  "


@dataclass(frozen=True)
class Column:
    """A column's title, width and alignment."""

    title: str = ""
    width: int = 0
    """0 shares what the other columns leave."""
    right: bool = False
    needs: int = 0
    """Left out when the list is narrower than this."""


class RowList(LineView, Generic[T]):
    """A list of rows of any type, which `cells` turns into text as each comes into view."""

    COMPONENT_CLASSES: ClassVar[set[str]] = {"row-list--cursor"}
    BINDINGS: ClassVar[list[BindingType]] = [*MOVEMENT, key("enter", "list.open", "open", "Open the row")]

    @dataclass
    class RowEvent(Message, Generic[Row]):
        """News of one row. A handler names the type of its list's rows, as in `RowList.Opened[Finding]`."""

        source: "RowList[Any]"
        row: Row

        @property
        def control(self) -> "RowList[Any]":
            return self.source

    class Highlighted(RowEvent[Row | None]):
        """The row under the cursor is now another, or has changed. `row` is None for an empty list."""

    class Opened(RowEvent[Row]):
        """Enter, or a click on the row under the cursor."""

    def __init__(
        self,
        columns: Sequence[Column],
        cells: Callable[[T], Sequence[Part]],
        *,
        key: Callable[[T], Hashable] | None = None,
        title: str = "",
        empty: str = "",
        id: str | None = None,
        classes: str | None = None,
    ) -> None:
        """`key` lets the cursor stay on its row when the rows are replaced."""
        super().__init__(title, id, classes)
        self.columns = columns
        self.empty = empty
        self.rows: Sequence[T] = ()
        self.cursor = 0
        self._cells = cells
        self._key = key

    @property
    def selected(self) -> T | None:
        return self.rows[self.cursor] if self.rows else None

    def show(self, rows: Sequence[T], cursor: int | None = None) -> None:
        before, old_cursor = self.selected, self.cursor
        self.rows = rows
        self.set_length(len(rows) + self._header_height)
        self.cursor = self._clamped(self._index_of(before) if cursor is None else cursor)
        if cursor is not None or self.cursor != old_cursor:
            self._scroll_to_cursor()
            # The scroll bar learns the new length only with the next layout.
            self.call_after_refresh(self._scroll_to_cursor)
        self.refresh()
        if self.selected != before:
            self.post_message(self.Highlighted(self, self.selected))

    def move_to(self, index: int) -> None:
        before, self.cursor = self.cursor, self._clamped(index)
        self._scroll_to_cursor()
        if self.cursor != before:
            for row in (before, self.cursor):
                self.refresh_line(row + self._header_height)
            self.post_message(self.Highlighted(self, self.selected))

    def _index_of(self, row: T | None) -> int:
        if row is None or self._key is None:
            return self.cursor
        wanted = self._key(row)
        if self.cursor < len(self.rows) and self._key(self.rows[self.cursor]) == wanted:
            return self.cursor
        return next((index for index, other in enumerate(self.rows) if self._key(other) == wanted), self.cursor)

    def _clamped(self, index: int) -> int:
        return max(0, min(index, len(self.rows) - 1))

    @property
    def _header_height(self) -> int:
        return int(any(column.title for column in self.columns))

    @property
    def _page(self) -> int:
        return max(1, self.size.height - self._header_height)

    def _scroll_to_cursor(self) -> None:
        top = min(self.cursor, max(self.scroll_offset.y, self.cursor - self._page + 1))
        if self.size.height and top != self.scroll_offset.y:
            self.scroll_to(y=top, animate=False, immediate=True, force=True)
        if self.show_vertical_scrollbar:  # One that was hidden when the list scrolled has missed that.
            self.vertical_scrollbar.position = self.scroll_y

    def render_line(self, y: int) -> Strip:
        if not self.rows:
            said = textwrap.wrap(self.empty, max(self.size.width - 2, 1))
            return self.draw(styled((f" {said[y]}" if y < len(said) else "", "italic $muted")))
        if y < self._header_height:
            return self.draw(self._layout(" ", [(column.title, "$muted") for column in self.columns]))
        index = self.scroll_offset.y + y - self._header_height
        if index >= len(self.rows):
            return self.draw(Content(""))
        cells = self._cells(self.rows[index])
        if index == self.cursor:
            return self.draw(self._layout(("▌", "$accent" if self.has_focus else "$muted"), cells), "row-list--cursor")
        return self.draw(self._layout(" ", cells))

    def _layout(self, margin: Part, cells: Sequence[Part]) -> Content:
        width = self.line_width - 1
        shown = [(column, cell) for column, cell in zip(self.columns, cells, strict=True) if column.needs <= width]
        spare = width - 1 - sum(column.width for column, _ in shown) - len(_GAP) * (len(shown) - 1)
        share = max(4, spare // max(1, sum(not column.width for column, _ in shown)))
        fitted = (fit(styled(cell), column.width or share, right=column.right) for column, cell in shown)
        return styled(margin, Content(_GAP).join(fitted))

    def on_resize(self) -> None:
        self._scroll_to_cursor()

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset is None or offset.y < self._header_height:
            return
        index = self.scroll_offset.y + offset.y - self._header_height
        if index == self.cursor:
            self.action_open()
        elif index < len(self.rows):
            self.move_to(index)

    def action_open(self) -> None:
        if self.rows:
            self.post_message(self.Opened(self, self.rows[self.cursor]))

    def action_down(self) -> None:
        self.move_to(self.cursor + 1)

    def action_up(self) -> None:
        self.move_to(self.cursor - 1)

    def action_next_page(self) -> None:
        self.move_to(self.cursor + self._page)

    def action_previous_page(self) -> None:
        self.move_to(self.cursor - self._page)

    def action_first(self) -> None:
        self.move_to(0)

    def action_last(self) -> None:
        self.move_to(len(self.rows) - 1)


class Table(RowList[T]):
    """A list whose rows do not open."""

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "open"
