"""A checkpoint, opened as the brief that resumes it."""

from ...workbench.checkpoints import Resumption
from ..dialogs import Reader
from ..text import Part, lines


class BriefScreen(Reader):
    def __init__(self, resumption: Resumption) -> None:
        super().__init__(f"Checkpoint: {resumption.status}", lines(*map(_styled, resumption.brief.splitlines())))


def _styled(line: str) -> Part:
    if line.startswith("## "):
        return line, "bold $accent"
    return line, "$warning" if line.endswith(("(CHANGED since the checkpoint)", "(MISSING now)")) else ""
