"""What the pane's keys and the commands do to the stores: write, pin, and drop, dismiss or restore by id."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from ...engine.errors import RefusedError, WorkbenchError
from ...engine.memory.advisor.advise import followed
from ...engine.memory.diff import entry_id
from ...engine.memory.draft import Draft, Slot
from ...engine.memory.format import Target
from ...engine.memory.threats import ThreatScan
from ..context import Workbench
from .forgetting import secrets_dropped
from .journal import dismiss
from .overview import find_advice, read_overview
from .recovery import about_holders, holders_of_old_copy, search_lost
from .saving import Planner, StoreChangedError, WritePlan, plan_draft, write_planned, write_reviewed
from .scan import ask_hermes
from .stores import Stores
from .versions import draft_of, find_version, plan_additions, plan_restore


@dataclass(frozen=True)
class Written:
    """What to tell the user after a write."""

    message: str
    """Which running conversations still have the old copy."""
    secrets: Sequence[str]
    """The entries with a secret that the write took out, which kept versions still hold."""


def write_plan(workbench: Workbench, plan: WritePlan) -> Written:
    write_reviewed(workbench, plan)
    return Written(_about_old_copies(workbench, plan), secrets_dropped(workbench, plan))


def pin_entry(workbench: Workbench, target: Target, text: str) -> str:
    """Add one entry to a store, and say whether the model will see it."""
    plan = write_planned(workbench, partial(plan_additions, [(target, text)], title="pin"))
    if not plan.changes:
        return "It was already there."
    if not plan.changes[0].after.enabled:
        return f"{target.file_name} is switched off in config.yaml, so Hermes will not see it."
    if threat := ask_hermes(workbench, [text]).threat_in(text):
        return f"It holds {threat}, so Hermes will leave it out of the prompt. Reword it with e."
    return _about_old_copies(workbench, plan)


def _about_old_copies(workbench: Workbench, plan: WritePlan) -> str:
    return about_holders(holders_of_old_copy(workbench, plan), workbench.now())


def plan_drop(ids: Sequence[str], stores: Stores) -> WritePlan:
    """Plan the removal of entries by id.

    Of an entry that is stored twice only the last copy goes, so the fact stays.
    """
    draft = draft_of(stores)
    for name in dict.fromkeys(ids):
        draft = draft.drop(_slots_named(draft, name)[-1].key)
    return plan_draft(draft, stores, ThreatScan(), "drop")


def flag_follower(workbench: Workbench, ids: Sequence[str]) -> Planner:
    """What plans the removal of these entries' flagged parts."""
    overview = read_overview(workbench, ThreatScan())
    draft = judged = draft_of(overview.stores)
    advice = find_advice(workbench, overview, judged)
    for name in dict.fromkeys(ids):
        slot = _slots_named(judged, name)[-1]
        if not advice[slot.key]:
            raise RefusedError(f"{name} has no flag.", "Leave out --flagged to drop all of it.")
        draft = draft.edit(slot.key, followed(slot.text, [each.flag for each in advice[slot.key]]))

    def plan(stores: Stores) -> WritePlan:
        if draft_of(stores).base != judged.base:
            raise StoreChangedError("Memory changed meanwhile.", "Nothing was written; look at the flags again.")
        return plan_draft(draft, stores, ThreatScan(), "drop")

    return plan


def dismiss_flags(workbench: Workbench, ids: Sequence[str]) -> int:
    overview = read_overview(workbench, ThreatScan())
    draft = draft_of(overview.stores)
    advice = find_advice(workbench, overview, draft)
    flags = [finding.flag for name in ids for slot in _slots_named(draft, name) for finding in advice[slot.key]]
    dismiss(workbench, flags)
    return len(flags)


def restorer(workbench: Workbench, name: str) -> Planner:
    """What plans a restore. `name` is a version's number or a lost entry's id."""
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
