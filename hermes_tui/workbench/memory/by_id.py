"""Selecting entries by id, as the commands do where the pane has a cursor."""

from collections.abc import Sequence
from functools import partial

from ...engine.errors import RefusedError, WorkbenchError
from ...engine.memory.diff import entry_id
from ...engine.memory.draft import Draft, Slot
from ...engine.memory.threats import ThreatScan
from ..context import Workbench
from .dismissals import dismiss
from .overview import find_advice, read_overview
from .recovery import search_lost
from .saving import Planner, WritePlan, plan_draft
from .stores import Stores
from .versions import draft_of, find_version, plan_additions, plan_restore


def plan_drop(ids: Sequence[str], stores: Stores) -> WritePlan:
    """Of an entry that is stored twice only the last copy goes, so the fact stays."""
    draft = draft_of(stores)
    for name in dict.fromkeys(ids):
        draft = draft.drop(_slots_named(draft, name)[-1].key)
    return plan_draft(draft, stores, ThreatScan(), "drop")


def dismiss_flags(workbench: Workbench, ids: Sequence[str]) -> int:
    overview = read_overview(workbench, ThreatScan())
    draft = draft_of(overview.stores)
    advice = find_advice(workbench, overview, draft)
    flags = [finding.flag for name in ids for slot in _slots_named(draft, name) for finding in advice[slot.key]]
    dismiss(workbench, flags)
    return len(flags)


def restorer(workbench: Workbench, name: str) -> Planner:
    """`name` is a version's number or a lost entry's id."""
    if name.isdecimal():
        return partial(plan_restore, find_version(workbench, int(name)))
    for found in search_lost(workbench):
        if lost := next((each for each in found.entries if each.id == name), None):
            return partial(plan_additions, [(lost.target, lost.text)], title="restore entry")
        if name in found.forgotten:
            raise RefusedError(f"{name} has been forgotten, and cannot be restored.")
    raise WorkbenchError(f"{name!r} is neither a version nor a lost entry.", "See `memory log` and `memory lost`.")


def _slots_named(draft: Draft, name: str) -> list[Slot]:
    if found := [slot for slot in draft.slots if entry_id(slot.text) == name]:
        return found
    raise WorkbenchError(f"No entry has the id {name!r}.", "`hermes-tui memory show` lists them.")
