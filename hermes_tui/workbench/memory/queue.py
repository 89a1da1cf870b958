"""The queue of writes that wait for approval: what each would do, which belong together, and settling them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from ...engine.errors import RefusedError
from ...engine.memory.batch import BatchOutcome
from ...engine.memory.diff import Difference, differences
from ...engine.memory.threats import ThreatScan
from ...engine.values import Span
from ..context import Workbench
from .batches import Checked, apply, check_against, check_all
from .effects import APPROVED, REJECTED, Settle
from .proposals import Pending, pending_writes
from .saving import StoreChange, WritePlan, write_planned
from .stores import Stores, read_stores
from .versions import last_save, plan_undo

_FOR_GOOD = (BatchOutcome.NO_MATCH, BatchOutcome.INVALID, BatchOutcome.BLOCKED)


class WriteState(StrEnum):
    """Whether a pending write can be approved."""

    READY = "ready"
    BLOCKED = "blocked"
    """Not now, but perhaps once there is room or another write is approved."""
    DEAD = "dead"
    """It can never be approved, or would change nothing."""


@dataclass(frozen=True)
class QueuedWrite:
    """A pending write, checked against the stores as they are."""

    pending: Pending
    checked: Checked | None
    state: WriteState
    reason: str
    """Why it is not ready."""
    group: str | None = None
    """The id of the oldest write that changes the same entry, where several do."""
    group_size: int = 1

    @property
    def differences(self) -> list[Difference]:
        verdict = self.checked and self.checked.performed
        return differences(verdict.file.loaded, verdict.entries) if verdict else []

    @property
    def intended(self) -> list[Difference]:
        """What it does, or for one that cannot be approved, what it was meant to do."""
        if self.state is WriteState.READY or not self.pending.batch:
            return self.differences
        found = []
        for operation in self.pending.batch.operations:
            if operation.action != "add":
                whole = operation.action != "patch" and operation.matched_entry
                found.append(Difference("removed", whole or operation.old_text))
            if operation.action != "remove":
                found.append(Difference("added", operation.text))
        return found

    @property
    def changes(self) -> tuple[StoreChange, ...]:
        verdict = self.checked and self.checked.performed
        return (StoreChange.to_entries(verdict.file, verdict.entries),) if verdict and verdict.writes else ()


@dataclass(frozen=True)
class Queue:
    """The pending writes: those of a group together, oldest first, and the dead ones last."""

    writes: tuple[QueuedWrite, ...]
    stores: Stores
    scan: ThreatScan

    @property
    def dead(self) -> list[QueuedWrite]:
        return [write for write in self.writes if write.state is WriteState.DEAD]

    def after(self, settled: Sequence[QueuedWrite], *, approved: bool) -> "Queue":
        """The queue as it will be once these are settled. It reads nothing."""
        changes = [change for write in settled if approved for change in write.changes]
        left = [write.pending for write in self.writes if all(write is not each for each in settled)]
        return queue_against(left, self.stores | {change.target: change.after for change in changes}, self.scan)

    def lost_by(self, write: QueuedWrite) -> list[tuple[str, Span]]:
        """The facts that approving a write would take out of both stores."""
        return WritePlan("approve", write.changes, stores=self.stores).lost_facts


def read_queue(workbench: Workbench, known: ThreatScan | None = None) -> Queue:
    """Check every pending write. Given a `known` scan, it does not wait for Hermes."""
    waiting, stores = pending_writes(workbench), read_stores(workbench)
    if known:
        return queue_against(waiting, stores, known)
    checked = check_all(workbench, [each.batch for each in waiting if each.batch], stores)
    return _arranged(waiting, checked, stores, checked[0].scan if checked else ThreatScan())


def queue_against(waiting: Sequence[Pending], stores: Stores, scan: ThreatScan) -> Queue:
    waiting = sorted(waiting, key=lambda pending: (pending.time or 0, pending.id))
    return _arranged(waiting, [check_against(each.batch, stores, scan) for each in waiting if each.batch], stores, scan)


def _arranged(waiting: Sequence[Pending], checks: Sequence[Checked], stores: Stores, scan: ThreatScan) -> Queue:
    in_turn = iter(checks)
    writes = [_judged(each, next(in_turn) if each.batch else None) for each in waiting]
    makers = {
        step.leaves: write.pending.id
        for write in writes
        if write.checked and write.state is not WriteState.DEAD
        for step in write.checked.performed.operations
        if step.leaves
    }
    writes = _grouped([_unless_awaited(write, makers) for write in writes])
    places = {pending.id: place for place, pending in enumerate(waiting)}
    writes.sort(key=lambda write: (write.state is WriteState.DEAD, places[write.group or write.pending.id]))
    return Queue(tuple(writes), stores, scan)


def _judged(pending: Pending, checked: Checked | None) -> QueuedWrite:
    if checked is None:
        return QueuedWrite(pending, None, WriteState.DEAD, pending.problem or "")
    verdict = checked.performed
    if verdict.ok and verdict.entries == verdict.file.loaded:
        return QueuedWrite(pending, checked, WriteState.DEAD, "It would change nothing: memory says this already.")
    if verdict.ok:
        return QueuedWrite(pending, checked, WriteState.READY, "")
    failed = next((step.reason for step in verdict.operations if not step.ok), verdict.refusal)
    if verdict.outcome in _FOR_GOOD:
        return QueuedWrite(pending, checked, WriteState.DEAD, failed)
    return QueuedWrite(pending, checked, WriteState.BLOCKED, failed if verdict.file.text else verdict.refusal)


def _unless_awaited(write: QueuedWrite, makers: dict[str, str]) -> QueuedWrite:
    """A write for an entry that another pending write would make is not dead."""
    steps = write.checked.performed.operations if write.checked and write.state is WriteState.DEAD else ()
    failed = [step.operation for step in steps if not step.ok]
    awaited = [makers.get(operation.matched_entry or "") for operation in failed]
    if not (awaited and all(awaited)):
        return write
    return replace(write, state=WriteState.BLOCKED, reason=f"It changes an entry that {awaited[0]} would make.")


def _grouped(writes: Sequence[QueuedWrite]) -> list[QueuedWrite]:
    leaders: dict[tuple[str, str], str] = {}
    groups = []
    for write in writes:
        touched = _touched(write)
        groups.append(next((leaders[entry] for entry in touched if entry in leaders), write.pending.id))
        leaders |= {entry: groups[-1] for entry in touched if entry not in leaders}
    sizes = Counter(groups)
    return [
        replace(write, group=group, group_size=sizes[group]) if sizes[group] > 1 else write
        for write, group in zip(writes, groups, strict=True)
    ]


def _touched(write: QueuedWrite) -> list[tuple[str, str]]:
    """The entries that a write changes or makes, each with its store."""
    if not write.checked or write.state is WriteState.DEAD:
        return []
    steps, store = write.checked.performed.operations, write.checked.batch.target
    found = (step.matches[0].entry if step.matches else step.leaves for step in steps)
    return [(store, entry) for entry in found if entry]


def approve(workbench: Workbench, write: QueuedWrite) -> WritePlan:
    """Make the change that was shown, or none."""
    pending = write.pending
    if not (pending.batch and pending.path.exists()):
        raise RefusedError(f"{pending.id} no longer waits for approval.", "Nothing was written.")
    checked, plan = apply(workbench, pending.batch, [Settle(pending.path, APPROVED)], write.differences)
    if not checked.verdict.ok:
        raise RefusedError(_judged(pending, checked).reason, f"{pending.id} still waits.")
    return plan


def plan_rejection(waiting: Iterable[Pending]) -> WritePlan:
    return WritePlan("reject", (), effects=tuple(Settle(pending.path, REJECTED) for pending in waiting))


def reject(workbench: Workbench, waiting: Sequence[Pending]) -> WritePlan:
    return write_planned(workbench, lambda _: plan_rejection(waiting))


def undo_decision(workbench: Workbench) -> WritePlan:
    """Take back the last write, if it approved or rejected something."""
    save = last_save(workbench)
    if save.note == "edit" or not any(effect.kind in (APPROVED, REJECTED) for effect in save.effects):
        raise RefusedError("The last write was not made in this review.", "u in the Memory pane shows how to undo it.")
    return write_planned(workbench, lambda stores: plan_undo(save, stores))
