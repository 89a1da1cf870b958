"""Edits, deletes and restores Mnemosyne's memories: planned first, then carried out through its own API."""

from dataclasses import dataclass
from pathlib import Path

from ...engine.errors import RefusedError, WorkbenchError
from ...engine.secrets.masking import MASK, WITHHELD, shown
from ...files import locked
from ...hermes.neighbours.mnemosyne import Memory, find_banks, whole_row
from ...hermes.store.connection import Store
from ...storage.mnemosyne_changes import ChangeFiles, SavedChange
from ..context import Workbench
from ..probe import probe_of
from .listing import list_memories


@dataclass(frozen=True)
class MnemosyneChange:
    """A planned edit, deletion or restoration of one memory."""

    bank: str
    layer: str
    row: dict[str, object]
    before: str | None
    after: str | None
    """None stands for a memory that is not there."""
    undoes: Path | None = None

    def diff(self, reveal: bool = False) -> str:
        sides = (("-", self.before), ("+", self.after))
        texts = ((sign, shown(text, reveal)) for sign, text in sides if text is not None)
        return "\n".join(f"{sign}{line}" for sign, text in texts for line in text.split("\n"))


def find_memory(workbench: Workbench, start_of_id: str) -> Memory:
    listing = list_memories(workbench)
    names = [(f"{each.memory.bank}/{each.memory.id}", each.memory) for each in listing.memories]
    found = [
        memory
        for name, memory in names
        if memory.id.startswith(start_of_id) or ("/" in start_of_id and name.startswith(start_of_id))
    ]
    if len(found) == 1 and start_of_id:
        return found[0]
    if found:
        raise WorkbenchError(
            f"{len(found)} memories have an id that starts {start_of_id!r}.", "Give more of it, or BANK/ID."
        )
    if listing.problems:
        raise listing.problems[0]
    raise WorkbenchError(f"No memory has the id {start_of_id!r}.", "See `memory mnemosyne list`.")


def require_changeable(memory: Memory, *, editing: bool) -> None:
    if memory.layer not in ("working", "episodic"):
        raise RefusedError(f"A {memory.layer} entry can only be read here.", "Ask Hermes to change it.")
    if editing and memory.layer == "episodic":
        raise RefusedError("Mnemosyne's API cannot edit an episodic memory.", "It can be deleted.")


def plan_change(workbench: Workbench, memory: Memory, text: str | None) -> MnemosyneChange:
    """Plan an edit or, with no text, a deletion."""
    require_changeable(memory, editing=text is not None)
    if text is not None:
        text = text.strip()
        if not text or text == memory.text:
            raise RefusedError("The new text is empty." if not text else "The text is unchanged.")
        if any(mask in text and mask not in memory.text for mask in (MASK, WITHHELD)):
            raise RefusedError("The new text holds a mask in place of a secret.", "Type the secret, or leave it out.")
    row = whole_row(Store(_database(workbench, memory.bank), workbench.read_only), memory)
    if row is None or row["content"] != memory.text:
        raise RefusedError("That memory has changed in the meantime.", "Look at it again.")
    return MnemosyneChange(memory.bank, memory.layer, row, memory.text, text)


def plan_undo(workbench: Workbench) -> MnemosyneChange:
    """Plan taking back our newest change that still stands as we left it."""
    files = _files(workbench)
    listing = list_memories(workbench)
    if listing.problems:
        raise listing.problems[0]
    texts = {(each.memory.bank, each.memory.layer, each.memory.id): each.memory.text for each in listing.memories}
    for path in files.newest_first():
        saved = files.read(path)
        if texts.get((saved.bank, saved.layer, str(saved.row["id"]))) == saved.after:
            return MnemosyneChange(saved.bank, saved.layer, saved.row, saved.after, str(saved.row["content"]), path)
    raise RefusedError("There is no change to Mnemosyne that can be undone.")


def apply_change(workbench: Workbench, change: MnemosyneChange) -> None:
    """Carry out a change. The old row is on disk before Mnemosyne is asked, so that no failure can lose it."""
    workbench.require_writable()
    probe, files = probe_of(workbench), _files(workbench)
    request = {name: getattr(change, name) for name in ("layer", "row", "before", "after")}
    request["database"] = str(_database(workbench, change.bank))
    with locked(files.folder / ".lock"):
        record = change.undoes or files.add(
            SavedChange(workbench.now(), change.bank, change.layer, change.row, change.after)
        )
        answer = probe.run_on_real_home("mnemosyne_api", request)
        if "refused" in answer:
            if not change.undoes:
                record.unlink()
            raise RefusedError(answer["refused"], "Nothing was changed.")
        if change.undoes:
            files.mark_undone(record)


def _files(workbench: Workbench) -> ChangeFiles:
    return ChangeFiles(workbench.home.our_folder / "mnemosyne-changes")


def _database(workbench: Workbench, bank: str) -> Path:
    if path := find_banks(workbench.home).get(bank):
        return path
    raise WorkbenchError(f"Mnemosyne's bank {bank!r} is no longer there.")
