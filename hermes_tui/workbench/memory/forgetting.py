"""Erases entries from all that we keep, and says where they still are."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from ...engine.display import plural
from ...engine.errors import RefusedError, WorkbenchError, explain
from ...engine.memory.diff import entry_id
from ...engine.memory.erasure import Erasure, plain, secrets_in
from ...engine.memory.repair import readable_entries
from ...hermes.memory_files import memory_path, pending_folder
from ...hermes.neighbours.mnemosyne import find_banks, read_memories
from ...hermes.store.connection import Store
from ...hermes.store.memory_traces import messages_with, stored_prompts
from ...ledger.database import Ledger
from ...storage.erasing import Cleaned, FileTreatment, clean_folder
from ...storage.memory import reading_journal, writing_journal
from ..context import Workbench
from .journal import on_disk
from .recovery import find_lost
from .saving import StoreChange, WritePlan, write_planned
from .stores import Stores, read_stores
from .versions import version_log

REVOKE = "Revoke the secret: memory goes to your model's provider, and into backups and exports."
_LARGEST_SEARCHED = 64 << 20


@dataclass(frozen=True)
class Remnant:
    """A copy that forgetting does not reach."""

    kind: str
    """memory, prompts, messages, mnemosyne, backup, pending or file."""
    path: Path
    count: int
    reason: str
    sessions: tuple[str, ...] = ()


@dataclass(frozen=True)
class Forgetting:
    """What forgetting will do, or has done."""

    entries: tuple[str, ...]
    already: tuple[str, ...]
    """The ids of those that were forgotten before, and of which no text is left."""
    others: tuple[str, ...]
    """The other lost entries that hold one of them or its secret."""
    dropped_from: tuple[str, ...]
    """The memory files that hold one of them now."""
    versions: int
    files: tuple[Cleaned, ...]
    remnants: tuple[Remnant, ...]
    problems: tuple[str, ...]
    """The places that could not be searched."""

    @property
    def has_secret(self) -> bool:
        return bool(Erasure(self.entries).secrets)

    @property
    def is_complete(self) -> bool:
        """Whether our own files hold no copy any more."""
        return all(file.action is not FileTreatment.LEFT for file in self.files)

    def steps(self, home: Path) -> list[str]:
        verbs = {FileTreatment.DELETED: "the whole file", FileTreatment.CUT: "cut out"}
        erasure = Erasure(self.entries)
        whole = sum(map(erasure.takes_whole, self.others))
        counted = (
            (self.versions, f"hermes-tui/memory.db: {plural(self.versions, 'version')}"),
            (whole, f"{plural(whole, 'other wording')} with the same secret"),
            (cut := len(self.others) - whole, f"cut out of {plural(cut, 'other lost entry', 'other lost entries')}"),
        )
        return [
            *(f"{name}: dropped" for name in self.dropped_from),
            *(step for count, step in counted if count),
            *(f"{_within(home, file.path)}: {verbs[file.action]}" for file in self.files if file.action in verbs),
        ]

    def left(self, home: Path) -> list[str]:
        files = [(file.path, file.reason) for file in self.files if file.action is FileTreatment.LEFT]
        places = [*files, *((remnant.path, remnant.reason) for remnant in self.remnants)]
        return [f"{_within(home, path)}: {reason}" for path, reason in places]


def secrets_dropped(workbench: Workbench, plan: WritePlan) -> list[str]:
    """The entries that a write took out or edited, and with them a secret that neither store holds any more."""
    removed = [each.text for change in plan.changes for each in change.differences if each.change == "removed"]
    flagged = {entry: secrets for entry in removed if (secrets := secrets_in(entry))}
    stored = "\n".join(_entries(read_stores(workbench))) if flagged else ""
    return [entry for entry, secrets in flagged.items() if any(secret not in stored for secret in secrets)]


def plan_forgetting(workbench: Workbench, ids: Sequence[str], *, drop: bool = False) -> Forgetting:
    """Find every copy of the entries.

    Writes nothing. Slow: it reads every message. `drop` allows an entry that a memory file still holds.
    """
    stores, log, lost = read_stores(workbench), version_log(workbench), find_lost(workbench, with_forgotten=True)
    texts = [*(text for version in log for text in version.entries), *(each.text for each in lost.entries)]
    known = {entry_id(text): text for text in (*texts, *_entries(stores))}
    with reading_journal(workbench.home.our_folder) as journal:
        forgotten, contents = journal.forgotten(), journal.contents()
    ids = list(dict.fromkeys(ids))
    if unknown := [name for name in ids if name not in known and name not in forgotten]:
        why = " It is a version's number." if unknown[0].isdecimal() else "".join(f" {each}" for each in lost.problems)
        hint = "`hermes-tui memory lost` and `memory log VERSION` list the ids. Nothing was erased."
        raise WorkbenchError(f"No entry has the id {unknown[0]!r}.{why}", hint)
    entries = tuple(known[name] for name in ids if name in known)
    if not drop:
        _refuse_stored(entries, stores)
    dropping = _plan_dropping(entries, stores)
    stores |= {change.target: change.after for change in dropping.changes}
    erasure, problems = Erasure(entries, _entries(stores)), list(lost.problems)
    others = [text for text in known.values() if text not in (*entries, *erasure.spared) and erasure.is_in(plain(text))]
    remnants: list[Remnant] = []
    for search in (partial(_in_stores, stores), _in_prompts, _in_messages, _in_mnemosyne, _in_files) if entries else ():
        try:
            remnants += search(workbench, erasure)
        except (WorkbenchError, OSError) as error:
            problems.append(explain(error).message)
    return Forgetting(
        entries,
        tuple(name for name in ids if name not in known),
        tuple(others),
        tuple(change.target.file_name for change in dropping.changes),
        sum(erasure.from_version(content) != content for content in contents.values()),
        tuple(clean_folder(Ledger(workbench.home.path), erasure, write=False)),
        tuple(remnants),
        tuple(dict.fromkeys(problems)),
    )


def forget(workbench: Workbench, planned: Forgetting) -> Forgetting:
    """Carry out a planned erasure.

    memory.db goes last: while it has the entry's text, a run that was cut short can be repeated.
    """
    workbench.require_writable()
    if planned.dropped_from:
        write_planned(workbench, partial(_plan_dropping, planned.entries))
    with writing_journal(workbench.home.our_folder) as journal:
        journal.observe(on_disk(workbench), workbench.now())
        _refuse_stored(planned.entries, stores := read_stores(workbench))
        erasure = Erasure(planned.entries, _entries(stores))
        files = clean_folder(Ledger(workbench.home.path), erasure, write=True)
        heirs = [
            (version.id, entry_id(heir))
            for version in version_log(workbench)
            for heir in erasure.heirs(version.previous or (), version.entries)
        ]
        versions = journal.erase(erasure, map(entry_id, (*planned.entries, *planned.others)), heirs)
    return replace(planned, versions=versions, files=tuple(files))


def _entries(stores: Stores) -> tuple[str, ...]:
    return tuple(entry for file in stores.values() for entry in readable_entries(file))


def _plan_dropping(entries: Sequence[str], stores: Stores) -> WritePlan:
    """The write that drops every copy of the entries from both stores."""
    going = set(map(plain, entries))
    holding = [file for file in stores.values() if going.intersection(map(plain, readable_entries(file)))]
    changes = (
        StoreChange.to_entries(file, [each for each in file.entries if plain(each) not in going]) for file in holding
    )
    return WritePlan("drop", tuple(changes))


def _refuse_stored(entries: Sequence[str], stores: Stores) -> None:
    for file in stores.values():
        stored = set(map(plain, readable_entries(file)))
        if held := next((entry for entry in entries if plain(entry) in stored), None):
            raise RefusedError(
                f"{file.target.file_name} still holds {entry_id(held)}, so nothing was erased.",
                "Drop it first, or do both with `hermes-tui memory forget --drop`.",
            )


def _in_stores(stores: Stores, workbench: Workbench, erasure: Erasure) -> Iterator[Remnant]:
    for target, file in stores.items():
        if ids := [entry_id(entry) for entry in readable_entries(file) if erasure.is_in(plain(entry))]:
            reason = f"inside {', '.join(ids)}, and so in the versions of that. Edit or drop it, then forget it too."
            yield Remnant("memory", memory_path(workbench.home, target), len(ids), reason)


def _in_prompts(workbench: Workbench, erasure: Erasure) -> Iterator[Remnant]:
    if sessions := tuple(name for name, _, prompt in stored_prompts(workbench.store) if erasure.is_in(prompt)):
        reason = f"the system prompt of {_named(sessions)}"
        yield Remnant("prompts", workbench.store.path, len(sessions), reason, sessions)


def _in_messages(workbench: Workbench, erasure: Erasure) -> Iterator[Remnant]:
    found = {
        message.row_id: message.session_id or ""
        for term in erasure.search_terms
        for message in messages_with(workbench.store, term)
        if any(map(erasure.is_in, [message.text, *(call.arguments for call in message.tool_calls)]))
    }
    if sessions := tuple(dict.fromkeys(found.values())):
        reason = f"{plural(len(found), 'message')} of {_named(sessions)}"
        yield Remnant("messages", workbench.store.path, len(found), reason, sessions)


def _in_mnemosyne(workbench: Workbench, erasure: Erasure) -> Iterator[Remnant]:
    for bank, path in find_banks(workbench.home).items():
        memories = read_memories(bank, Store(path, workbench.read_only), workbench.now())
        if ids := [memory.id for memory in memories if erasure.is_in(memory.text)]:
            yield Remnant("mnemosyne", path, len(ids), f"Mnemosyne's {', '.join(ids)}.")


def _in_files(workbench: Workbench, erasure: Erasure) -> Iterator[Remnant]:
    home = workbench.home
    places = (
        ("backup", home.memories.glob("*.bak.*"), "Hermes' copy of a store that it refused. You can delete it."),
        ("pending", pending_folder(home).glob("*.json"), "a write that waits for approval. Reject it."),
        ("file", home.path.glob("memory/Agent-Hermes/**/*.md"), "a checkpoint."),
        ("file", home.path.glob("logs/*"), "Hermes logs the start of each message."),
        ("file", home.path.glob("sessions/*"), "a transcript or a dumped request."),
        ("file", (home.config_file, home.path / ".env"), "a setting."),
    )
    for kind, paths, reason in places:
        for path in sorted(paths):
            if path.is_file() and path.stat().st_size < _LARGEST_SEARCHED:
                raw = path.read_bytes()
                if erasure.is_in_bytes(raw) or (kind == "backup" and Erasure(erasure.entries).from_version(raw) != raw):
                    yield Remnant(kind, path, 1, reason)


def _within(home: Path, path: Path) -> Path:
    return path.relative_to(home) if path.is_relative_to(home) else path


def _named(sessions: Sequence[str]) -> str:
    more = f" and {len(sessions) - 2} more" if len(sessions) > 2 else ""
    return f"{plural(len(sessions), 'session')} ({', '.join(sessions[:2])}{more})."
