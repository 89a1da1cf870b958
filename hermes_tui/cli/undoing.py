"""What `prompt undo` and `tune undo` share."""

from ..workbench.config_edits import StagedConfig, apply_staged
from ..workbench.context import Workbench
from . import output


def write_undo(workbench: Workbench, staged: StagedConfig, as_json: bool) -> None:
    apply_staged(workbench, staged)
    if as_json:
        output.print_json({"title": staged.title, "diff": staged.diff()})
    else:
        output.line(f"{staged.title}\n")
        output.diff(staged.diff())
