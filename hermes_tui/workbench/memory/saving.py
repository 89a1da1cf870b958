"""The one way that a store is written: under Hermes' lock, atomically, with both versions kept first."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property

from ...engine.errors import RefusedError, WorkbenchError
from ...engine.memory.diff import Difference, differences, paired
from ...engine.memory.draft import Draft
from ...engine.memory.erasure import FORGOTTEN
from ...engine.memory.format import MemoryFile, Rules, Target, distinct, size_of
from ...engine.memory.repair import Repair, readable_entries
from ...engine.memory.threats import ThreatScan
from ...engine.secrets.masking import MASK, WITHHELD
from ...engine.values import Span
from ...hermes.memory_files import file_bytes, hermes_locks, write_memory
from ...storage.memory import MemoryJournal, writing_journal
from ..context import Workbench
from .effects import Effect, MoveOut, SetLimit, Settle
from .journal import on_disk
from .stores import Stores, read_stores


class StoreFullError(RefusedError):
    """The edits would grow a store past its limit."""


class StoreChangedError(RefusedError):
    """Something wrote to a store after the diff was shown."""


@dataclass(frozen=True)
class StoreChange:
    """One store before and after a write."""

    before: MemoryFile
    raw: bytes | None

    @classmethod
    def to_entries(cls, before: MemoryFile, entries: Iterable[str]) -> "StoreChange":
        """The change that leaves a store with these entries.

        Refuses a file that cannot be read, since its own entries would be lost.
        """
        if before.unreadable:
            raise RefusedError(before.unreadable, "Nothing was saved over it; see `hermes-tui memory repair`.")
        try:
            return cls(before, file_bytes(entries))
        except UnicodeEncodeError as error:
            raise RefusedError("The new text holds half of a surrogate pair.", "Delete that character.") from error

    @property
    def target(self) -> Target:
        return self.before.target

    @cached_property
    def after(self) -> MemoryFile:
        return replace(self.before, raw=self.raw)

    @cached_property
    def differences(self) -> list[Difference]:
        return differences(readable_entries(self.before), readable_entries(self.after))


@dataclass(frozen=True)
class WritePlan:
    """A write that can be shown before it is made."""

    title: str
    changes: tuple[StoreChange, ...]
    notes: tuple[str, ...] = ()
    refusal: str | None = None
    """Why it does not fit."""
    undoes: int | None = None
    effects: tuple[Effect, ...] = ()
    stores: Stores | None = field(default=None, compare=False)
    """Both stores as they are. Without them no fact is named as lost."""

    @property
    def is_empty(self) -> bool:
        return not (self.changes or self.effects)

    @cached_property
    def lost_facts(self) -> list[tuple[str, Span]]:
        """The clauses that would be in neither store, nor in a file that they move to. Each is an entry and a span."""
        from ...engine.memory.advisor.facts import lost_facts  # slow to import

        if self.stores is None:
            return []
        after = self.stores | {change.target: change.after for change in self.changes}
        moved = [effect.fact for effect in self.effects if isinstance(effect, MoveOut)]
        before = [entry for change in self.changes for entry in change.before.entries]
        return lost_facts(before, [*(entry for file in after.values() for entry in file.entries), *moved])

    @property
    def warnings(self) -> list[str]:
        found = (warn(change) for change in self.changes for warn in (_warning, _stand_in_warning))
        moves = (effect.append for effect in self.effects if isinstance(effect, MoveOut))
        return [*self.notes, *filter(None, found), *(warning for move in moves for warning in move.warnings)]

    @property
    def summary(self) -> str:
        groups = (group for change in self.changes for group in paired(change.differences))
        counts = Counter("changed" if group[1:] else group[0].change for group in groups)
        counts.update(effect.summary for effect in self.effects if isinstance(effect, Settle))
        others = dict.fromkeys(effect.summary for effect in self.effects if not isinstance(effect, Settle))
        return ", ".join([*(f"{count} {what}" for what, count in counts.items()), *others]) or "no entry changed"


Planner = Callable[[Stores], WritePlan]


def plan_draft(
    draft: Draft, stores: Stores, scan: ThreatScan, title: str = "edit", effects: Sequence[Effect] = ()
) -> WritePlan:
    """Plan the write of a draft.

    Growth past the limit is refused. Shrinking never is, however far over the store stays.
    """
    changes = tuple(StoreChange.to_entries(stores[target], draft.entries(target)) for target in draft.changed_targets)
    notes = tuple(
        f"A new entry of {slot.target.file_name} holds {threat}, so Hermes will leave it out of the prompt."
        for slot in draft.slots
        if slot.change and slot.after and (threat := scan.threat_in(slot.after))
    )
    refusals = (overgrown(change.before, draft.entries(change.target)) for change in changes)
    return WritePlan(title, changes, notes, next(filter(None, refusals), None), effects=tuple(effects), stores=stores)


def overgrown(file: MemoryFile, entries: Sequence[str]) -> str | None:
    size, allowed = size_of(distinct(entries)), max(file.limit, file.chars or 0)
    if size <= allowed:
        return None
    name = file.target.file_name
    return f"{name} would grow to {size:,} of {file.limit:,} chars. Free {size - allowed:,} first."


def plan_repairs(repairs: Iterable[Repair]) -> WritePlan:
    return WritePlan("repair", tuple(StoreChange(repair.file, file_bytes(repair.entries)) for repair in repairs))


def write_reviewed(workbench: Workbench, plan: WritePlan) -> WritePlan:
    """Write exactly what was shown, or nothing."""

    def unless_changed(stores: Stores) -> WritePlan:
        for change in plan.changes:
            if stores[change.target].raw != change.before.raw:
                raise StoreChangedError(f"{change.target.file_name} changed meanwhile.", "Nothing was written.")
        return plan

    return write_planned(workbench, unless_changed)


def write_planned(workbench: Workbench, make_plan: Planner, rules: Rules | None = None) -> WritePlan:
    """Plan a write and make it.

    `make_plan` runs again under the lock, so it must be quick. The first run keeps a refusal from leaving traces.
    """
    workbench.require_writable()
    config = workbench.config()
    if accepted(make_plan(read_stores(workbench, config, rules))).is_empty:
        return WritePlan("nothing", ())
    with writing_journal(workbench.home.our_folder) as journal, hermes_locks(workbench.home, Target):
        stores = read_stores(workbench, config, rules)
        plan = accepted(make_plan(stores))
        if closed := next(filter(None, (stores[change.target].open_error for change in plan.changes)), None):
            raise RefusedError(closed, "Nothing was saved over it.")
        journal.observe(on_disk(workbench), workbench.now())
        save = journal.announce(
            {change.target: change.raw for change in plan.changes}, plan.title, workbench.now(), plan.undoes
        )
        # A fact reaches its new file before it leaves a store, and is back in a store before it leaves that file.
        first = [effect for effect in plan.effects if isinstance(effect, MoveOut | SetLimit)]
        try:
            _carry_out(workbench, first, journal, save)
            _write_all(workbench, plan.changes)
            _carry_out(workbench, [effect for effect in plan.effects if effect not in first], journal, save)
        finally:
            # If this fails, the next look at the disk settles the save instead.
            with suppress(WorkbenchError):
                journal.observe(on_disk(workbench), workbench.now())
    return plan


def _carry_out(workbench: Workbench, effects: Sequence[Effect], journal: MemoryJournal, save: int) -> None:
    for effect in effects:
        if record := effect.carry_out(workbench):
            journal.add_effect(save, record)


def accepted(plan: WritePlan) -> WritePlan:
    if plan.refusal:
        raise StoreFullError(plan.refusal, "Nothing was written.")
    return plan


def _write_all(workbench: Workbench, changes: Sequence[StoreChange]) -> None:
    """Write the changed stores.

    The file that gains entries goes first, so a kill between the two cannot lose one that is being moved.
    """
    written: list[StoreChange] = []
    try:
        for change in sorted(changes, key=lambda change: set(change.after.entries) <= set(change.before.entries)):
            write_memory(workbench.home, change.target, change.raw)
            written.append(change)
    except OSError:
        for change in written:
            with suppress(OSError):
                write_memory(workbench.home, change.target, change.before.raw)
        raise


def _warning(change: StoreChange) -> str | None:
    after, name = change.after, change.target.file_name
    if after.unreadable:
        return f"Hermes will not be able to read {name}."
    if change.before.entries and not after.entries:
        return f"This empties {name}."
    if (excess := (after.chars or 0) - after.limit) > 0:
        return f"{name} is {excess:,} chars over its limit after this; Hermes can add nothing until it fits."
    return None


def _stand_in_warning(change: StoreChange) -> str | None:
    """A warning about new text that holds a mask, as when it was copied from a masked screen."""
    added, removed = ("\n".join(d.text for d in change.differences if d.change == way) for way in ("added", "removed"))
    for mark in (MASK, WITHHELD, FORGOTTEN):
        if added.count(mark) > removed.count(mark):
            return f"{change.target.file_name} gets {mark} as it is written, not the text that it stands for."
    return None
