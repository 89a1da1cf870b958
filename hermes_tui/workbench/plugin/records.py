"""The ledger, as the panes read it. They can all do without it; History and the Doctor name one that is damaged."""

from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from ...engine.errors import WorkbenchError
from ...ledger.captures import Capture, read_capture
from ...ledger.database import Ledger, has_table
from ..context import Workbench

if TYPE_CHECKING:
    from ...engine.compaction.audit import Audit
    from ...engine.pruning.aging.masks import MaskRecord

_WAIT_S = 2.0


def ledger_of(workbench: Workbench) -> Ledger:
    return Ledger(workbench.home.path, _WAIT_S)


def audits_of(workbench: Workbench, session_ids: Sequence[str]) -> "list[Audit]":
    ledger = ledger_of(workbench)
    if ledger.stamp() is None:
        return []
    # Slow to import, and most homes have no ledger.
    from ...ledger.audits import read_audits

    with suppress(WorkbenchError):
        return read_audits(ledger, session_ids)
    return []


def capture_of(workbench: Workbench, session_id: str) -> Capture | None:
    with suppress(WorkbenchError):
        return read_capture(ledger_of(workbench), session_id)
    return None


def masks_of(workbench: Workbench, session_ids: Sequence[str]) -> "MaskRecord | None":
    """A conversation's masks over time, or None if it never had one."""
    if not any(has_masks(workbench, session_id) for session_id in session_ids):
        return None
    from ...ledger.masks import read_mask_record

    with suppress(WorkbenchError):
        return read_mask_record(ledger_of(workbench), session_ids)
    return None


def sessions_with_masks(workbench: Workbench) -> set[str]:
    if ledger_of(workbench).stamp() is None:
        return set()
    from ...ledger.masks import sessions_in

    with suppress(WorkbenchError):
        return sessions_in(ledger_of(workbench))
    return set()


def has_masks(workbench: Workbench, session_id: str) -> bool:
    ledger = ledger_of(workbench)
    if ledger.stamp() is None:
        return False
    with suppress(WorkbenchError), ledger.reading() as db:
        query = "SELECT 1 FROM masks WHERE session_id = ? LIMIT 1"
        return has_table(db, "masks") and bool(db.execute(query, (session_id,)).fetchall())
    return False
