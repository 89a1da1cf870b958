"""The ledger, as the panes read it. They can all do without it; History and the Doctor name one that is damaged."""

from contextlib import suppress

from ...engine.errors import WorkbenchError
from ...ledger.captures import Capture, read_capture
from ...ledger.database import Ledger
from ..context import Workbench

_WAIT_S = 2.0


def ledger_of(workbench: Workbench) -> Ledger:
    return Ledger(workbench.home.path, _WAIT_S)


def capture_of(workbench: Workbench, session_id: str) -> Capture | None:
    with suppress(WorkbenchError):
        return read_capture(ledger_of(workbench), session_id)
    return None
