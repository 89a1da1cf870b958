"""The log of versions, and the ways back: undo, and restoring a version or an entry."""

from collections.abc import Iterable
from dataclasses import dataclass

from ...engine.errors import RefusedError, WorkbenchError
from ...engine.memory.diff import Difference, differences, entry_id, summary
from ...engine.memory.draft import Draft
from ...engine.memory.format import MemoryFile, Target, distinct, size_of
from ...engine.memory.repair import readable_entries
from ...engine.memory.threats import ThreatScan
from ...storage.memory import Save, reading_journal
from ..context import Workbench
from .effects import Reverse
from .journal import record_versions
from .saving import StoreChange, WritePlan, plan_draft
from .stores import Stores


@dataclass(frozen=True)
class LoggedVersion:
    """A kept version of one store, as the log lists it."""

    id: int
    target: Target
    time: float
    source: str
    """hermes-tui for our own writes. hermes for whatever was found on disk, edits by hand included."""
    note: str
    content: bytes | None
    entries: tuple[str, ...]
    previous: tuple[str, ...] | None

    @property
    def chars(self) -> int:
        return size_of(distinct(self.entries))

    @property
    def differences(self) -> list[Difference]:
        return differences(self.previous or (), self.entries)

    @property
    def summary(self) -> str:
        if self.previous is None and not self.note:
            return "first seen"
        what = "file removed" if self.content is None else summary(self.differences) or "no entry changed"
        return f"{self.note}: {what}" if self.note else what


def version_log(workbench: Workbench) -> list[LoggedVersion]:
    """The kept versions, newest first."""
    with reading_journal(workbench.home.our_folder) as journal:
        versions = journal.versions()
    log: list[LoggedVersion] = []
    latest: dict[Target, tuple[str, ...]] = {}
    for each in reversed(versions):
        entries = _entries(each.target, each.content)
        source = "hermes-tui" if each.save_id else "hermes"
        previous, latest[each.target] = latest.get(each.target), entries
        log.append(LoggedVersion(each.id, each.target, each.time, source, each.note, each.content, entries, previous))
    return log[::-1]


def find_version(workbench: Workbench, number: int) -> LoggedVersion:
    if found := next((version for version in version_log(workbench) if version.id == number), None):
        return found
    raise WorkbenchError(f"There is no version {number}.", "`hermes-tui memory log` lists them.")


def last_save(workbench: Workbench) -> Save:
    record_versions(workbench)
    with reading_journal(workbench.home.our_folder) as journal:
        save = journal.newest_save()
    if save is None:
        raise RefusedError("There is nothing to undo.", "Hermes' own edits can be restored from the version log.")
    return save


def plan_undo(save: Save, stores: Stores) -> WritePlan:
    """Plan taking back a save.

    Byte for byte, unless Hermes has written since: then its changes stay and only ours are taken back.
    """
    changes, notes = [], []
    for target, written in save.after.items():
        file = stores[target]
        ours, before = _entries(target, written), _entries(target, save.before[target])
        # What these were made from is forgotten, so taking them back would leave nothing in their place.
        heirs = [entry for entry in ours if entry_id(entry) in save.heirs]
        if heirs or written == save.before[target]:
            notes.append(f"What that save took out of {target.file_name} has been forgotten, and does not come back.")
        if file.raw == written and not heirs:
            changes.append(StoreChange(file, save.before[target]))
            continue
        backwards = draft_of(stores).following(target, [entry for entry in ours if entry not in heirs], before)
        changes.append(StoreChange.to_entries(file, backwards.entries(target)))
        if file.raw != written:
            notes.append(f"{target.file_name} has changed since that save. Those changes are kept.")
    effects = tuple(map(Reverse, reversed(save.effects)))
    return WritePlan(f"undo {save.note}", tuple(changes), tuple(notes), undoes=save.id, effects=effects, stores=stores)


def plan_restore(version: LoggedVersion, stores: Stores) -> WritePlan:
    file = stores[version.target]
    changes = (StoreChange(file, version.content),) if file.raw != version.content else ()
    return WritePlan(f"restore version {version.id}", changes, stores=stores)


def plan_additions(entries: Iterable[tuple[Target, str]], stores: Stores, title: str) -> WritePlan:
    draft = draft_of(stores)
    for target, text in entries:
        draft = draft.add(target, text)
    return plan_draft(draft, stores, ThreatScan(), title)


def draft_of(stores: Stores) -> Draft:
    return Draft.of({target: readable_entries(file) for target, file in stores.items()})


def _entries(target: Target, content: bytes | None) -> tuple[str, ...]:
    return readable_entries(MemoryFile(target, content, limit=0))
