"""A checkpoint, opened as the brief that resumes it."""

from ...engine.secrets.masking import shown
from ...workbench.checkpoints import Resumption
from ..dialogs import Reader
from ..text import Part, lines


class BriefScreen(Reader):
    def __init__(self, resumption: Resumption, reveal: bool) -> None:
        text = lines(*map(_styled, shown(resumption.brief, reveal).splitlines()))
        super().__init__(f"Checkpoint: {resumption.status}", text, exact=lambda: resumption.brief)


def _styled(line: str) -> Part:
    if line.startswith("## "):
        return line, "bold $accent"
    return line, "$warning" if line.endswith(("(CHANGED since the checkpoint)", "(MISSING now)")) else ""
