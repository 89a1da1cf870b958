"""Finds the entries that are in neither store now, and the conversations that still hold an old copy."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from ...engine.conversation.messages import Message
from ...engine.conversation.tools import fields_of
from ...engine.display import ago, one_line, plural
from ...engine.errors import WorkbenchError, explain
from ...engine.memory.calls import CallOperation, edits_in
from ...engine.memory.diff import entry_id
from ...engine.memory.format import BOM, MemoryFile, Target, entries_in_prompt, is_placeholder, split_entries
from ...engine.memory.repair import readable_entries
from ...engine.secrets.masking import mask_secrets
from ...hermes.memory_files import drift_backups
from ...hermes.store.memory_traces import memory_tool_messages, open_conversations, stored_prompts
from ...hermes.store.sessions import system_prompt_of
from ...storage.memory import reading_journal
from ..context import Workbench
from .saving import WritePlan
from .stores import read_stores
from .versions import version_log

_RUNNING_FOR_S = 7 * 86400
"""Hermes does not always mark a conversation as ended, so one that has been quiet for longer is left out."""
_HOLDERS_NAMED = 3


@dataclass(frozen=True)
class LostEntry:
    """An entry that is in neither store now, and where it was found."""

    target: Target
    text: str
    source: str
    """version, prompt, tool_call or backup."""
    time: float | None
    """When it was last seen."""
    session_id: str | None = None

    @property
    def id(self) -> str:
        return entry_id(self.text)


@dataclass(frozen=True)
class Recovery:
    """The result of a search for lost entries."""

    entries: list[LostEntry]
    """Most recently seen first."""
    problems: list[str]
    """The sources that could not be searched."""
    forgotten: tuple[str, ...] = ()
    """The ids of the forgotten entries that only Hermes' own files still hold. They are not among `entries`."""

    @property
    def about_forgotten(self) -> str:
        count = plural(len(self.forgotten), "forgotten entry", "forgotten entries")
        return f"Hermes' own files still hold {count}." if self.forgotten else ""


@dataclass(frozen=True)
class OldCopyHolder:
    """A running conversation whose prompt has an older copy of memory."""

    session_id: str
    title: str | None
    platform: str
    last_active: float


def find_lost(workbench: Workbench, *, with_forgotten: bool = False) -> Recovery:
    return list(search_lost(workbench, with_forgotten=with_forgotten))[-1]


def search_lost(workbench: Workbench, *, with_forgotten: bool = False) -> Iterator[Recovery]:
    """What is found so far, after each source, the quick ones first. The last reads every message."""
    present = {entry.lstrip(BOM) for file in read_stores(workbench).values() for entry in readable_entries(file)}
    forgotten = frozenset() if with_forgotten else _forgotten_ids(workbench)
    found: dict[str, LostEntry] = {}
    hidden: dict[str, None] = {}
    problems: list[str] = []
    for source in (_from_versions, _from_backups, _from_prompts, _from_tool_calls):
        try:
            for lost in source(workbench):
                if lost.text.lstrip(BOM) in present or is_placeholder(lost.text):
                    continue
                # A forgotten entry is in a version only if it was saved again afterwards.
                if forgotten and lost.source != "version" and lost.text not in found and lost.id in forgotten:
                    hidden[lost.id] = None
                elif lost.text not in found or (lost.time or 0) > (found[lost.text].time or 0):
                    found[lost.text] = lost
        except (WorkbenchError, OSError) as error:
            problems.append(explain(error).message)
        entries = sorted(found.values(), key=lambda lost: -(lost.time or 0))
        yield Recovery(entries, list(dict.fromkeys(problems)), tuple(hidden))


def _forgotten_ids(workbench: Workbench) -> frozenset[str]:
    """The ids of the forgotten entries. A fault in memory.db is left for the search of its versions to report."""
    with suppress(WorkbenchError, OSError), reading_journal(workbench.home.our_folder) as journal:
        return journal.forgotten()
    return frozenset()


def _from_versions(workbench: Workbench) -> Iterator[LostEntry]:
    for version in version_log(workbench):
        for entries in (version.previous or (), version.entries):
            yield from (LostEntry(version.target, text, "version", version.time) for text in entries)


def _from_backups(workbench: Workbench) -> Iterator[LostEntry]:
    for target in Target:
        for time, raw in drift_backups(workbench.home, target):
            yield from (
                LostEntry(target, text, "backup", time) for text in readable_entries(MemoryFile(target, raw, 0))
            )


def _from_prompts(workbench: Workbench) -> Iterator[LostEntry]:
    for session_id, started_at, prompt in stored_prompts(workbench.store):
        for target, entries in entries_in_prompt(prompt).items():
            yield from (LostEntry(target, text, "prompt", started_at, session_id) for text in entries)


def _from_tool_calls(workbench: Workbench) -> Iterator[LostEntry]:
    calls: dict[tuple[str | None, str | None], tuple[CallOperation, ...]] = {}
    for message in memory_tool_messages(workbench.store):
        for target, written in _texts_in(message, calls):
            # Compaction cuts long arguments short in the copies that it makes.
            whole = () if written.endswith("...[truncated]") else split_entries(written)
            yield from (LostEntry(target, text, "tool_call", message.time, message.session_id) for text in whole)


def _texts_in(
    message: Message, calls: dict[tuple[str | None, str | None], tuple[CallOperation, ...]]
) -> Iterator[tuple[Target, str]]:
    """The whole entries that a call tried to save, or that its result names. A patch's content is no entry.

    `calls` links a result to its call.
    """
    for call in message.tool_calls:
        edits = calls[message.session_id, call.id] = edits_in(call)
        yield from ((edit.target, text) for edit in edits if (text := edit.entry_after({})))
    edits = calls.pop((message.session_id, message.tool_call_id), ())
    if message.role != "tool" or not (edits or message.tool_name == "memory"):
        return
    result, target = fields_of(message.text), edits[0].target if edits else Target.MEMORY
    named = [text for edit in edits for text in (edit.entry_before(result), edit.entry_after(result))]
    for key in ("current_entries", "closest_entries"):
        named += result[key] if isinstance(result.get(key), list) else []
    yield from ((target, text) for text in named if isinstance(text, str))


def holders_of_old_copy(workbench: Workbench, plan: WritePlan) -> list[OldCopyHolder] | None:
    """The running conversations whose prompt differs from what `plan` wrote. None when the store cannot say."""
    try:
        return [
            OldCopyHolder(session.id, session.title and mask_secrets(session.title), session.platform, last_active)
            for session, last_active in sorted(open_conversations(workbench.store), key=lambda pair: -pair[1])
            if workbench.now() - last_active < _RUNNING_FOR_S and _is_behind(workbench, session.id, plan)
        ]
    except WorkbenchError:
        return None


def _is_behind(workbench: Workbench, session_id: str, plan: WritePlan) -> bool:
    frozen = entries_in_prompt(system_prompt_of(workbench.store, session_id) or "")
    return any(change.after.enabled and frozen.get(change.target, ()) != change.after.loaded for change in plan.changes)


def about_holders(holders: list[OldCopyHolder] | None, now: float) -> str:
    if holders is None:
        return "Any running conversation keeps its old copy until it compacts; state.db could not say which."
    if not holders:
        return "No running conversation holds the old copy."
    names = [
        f"{one_line(holder.title or holder.session_id, 40)} ({holder.platform}, {ago(holder.last_active, now)})"
        for holder in holders[:_HOLDERS_NAMED]
    ]
    if len(holders) > _HOLDERS_NAMED:
        names.append(plural(len(holders) - _HOLDERS_NAMED, "other"))
    return f"Still on the old copy until the next compaction or /new: {', '.join(names)}."
