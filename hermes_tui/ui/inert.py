"""Closes the ways by which Textual itself would let stored text act on the terminal, or print a secret."""

import sys
import traceback
from collections.abc import Sequence

from rich.cells import cell_len
from rich.segment import Segment
from rich.text import Text
from textual.app import App
from textual.color import Color
from textual.filter import LineFilter
from textual.notifications import SeverityLevel

from ..engine.display import UNSAFE, visible
from ..engine.errors import debugging, explain


class Inert(LineFilter):
    """Removes control characters as the last step before the terminal.

    Editors and inputs draw their text as it is, escapes included.
    """

    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        return [_inert(segment) if UNSAFE.search(segment.text) else segment for segment in segments]


def _inert(segment: Segment) -> Segment:
    """Replace control characters with U+FFFD. The cell width is kept, since the line is laid out already."""
    return segment._replace(text=UNSAFE.sub(lambda match: "\ufffd" * cell_len(match[0]), segment.text))


_INERT = Inert()


class InertApp(App[None], inherit_bindings=False):
    """An app whose screen, notices, clipboard and crash report are safe for stored text."""

    def get_line_filters(self) -> Sequence[LineFilter]:
        return [*super().get_line_filters(), _INERT]

    def copy_to_clipboard(self, text: str) -> None:
        super().copy_to_clipboard(text.encode("utf-8", "replace").decode())

    def notify(
        self,
        message: str,
        *,
        title: str = "",
        severity: SeverityLevel = "information",
        timeout: float | None = None,
        markup: bool = False,
    ) -> None:
        """Show a notice, never as markup, since messages quote stored text."""
        super().notify(visible(message), title=visible(title), severity=severity, timeout=timeout, markup=False)

    def _fatal_error(self) -> None:
        """Exit with a plain message.

        Textual's own report prints local variables, which hold stored text and secrets.
        """
        error = sys.exception() or RuntimeError("no cause")
        self.panic(Text(visible(traceback.format_exc() if debugging() else f"hermes-tui: {explain(error)}")))
