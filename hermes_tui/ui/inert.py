"""The last step before the terminal, for editors and inputs: they draw their text as it is, escapes included."""

from rich.cells import cell_len
from rich.segment import Segment
from textual.color import Color
from textual.filter import LineFilter

from ..engine.display import UNSAFE


class Inert(LineFilter):
    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        return [_inert(segment) if UNSAFE.search(segment.text) else segment for segment in segments]


def _inert(segment: Segment) -> Segment:
    """It keeps its width, since the line is laid out already."""
    return segment._replace(text=UNSAFE.sub(lambda match: "\ufffd" * cell_len(match[0]), segment.text))
