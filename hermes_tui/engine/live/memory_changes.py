"""Writes to memory. The files show every write; only the log and the store show that the agent made it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from .alerts import Alert, removed_entry
from .feed import FeedEvent, Tidy, memory_text
from .notes import MemoryWrite, Note

SAME_WRITE_S = 5.0
"""A write is noticed this soon after it is logged."""


@dataclass(frozen=True, slots=True)
class MemoryChange:
    time: float
    write: MemoryWrite


def changes_between(file: str, before: Sequence[str], after: Sequence[str], time: float) -> list[MemoryChange]:
    """An entry that went while another came in its place was rewritten."""
    added = {index: entry for index, entry in enumerate(after) if entry not in before}
    writes, survivors = [], 0
    for entry in before:
        if entry in after:
            survivors += 1
        elif survivors in added and _share_words(entry, added[survivors]):
            writes.append(MemoryWrite("replace", file, added.pop(survivors)))
            survivors += 1
        else:
            writes.append(MemoryWrite("remove", file, entry))
    writes += [MemoryWrite("add", file, entry) for entry in added.values()]
    return [MemoryChange(time, write) for write in writes]


def _share_words(old: str, new: str) -> bool:
    words = set(old.lower().split())
    return len(words & set(new.lower().split())) * 3 >= len(words)


def memory_news(
    changes: Sequence[MemoryChange], agent_times: Sequence[float], notes: Sequence[Note], tidy: Tidy, show: Tidy
) -> Iterator[FeedEvent | Alert]:
    """Events for the changes that the conversation's own rows do not tell, and an alert for each removal.

    `agent_times` are when any session, or a background review, logged a use of the memory tool.
    """
    own = [(n.time, write) for n in notes if n.role == "tool" and not n.failed for write in n.calls[0].writes]
    for time, write in own:
        if write.action == "remove":
            gone = (c.write.text for c in changes if c.write.action == "remove" and write.text in c.write.text)
            yield removed_entry(write, next(gone, write.text), time, show)
    for change in changes:
        if any(abs(time - change.time) <= SAME_WRITE_S and write.file == change.write.file for time, write in own):
            continue
        by_agent = any(abs(time - change.time) <= SAME_WRITE_S for time in agent_times)
        yield FeedEvent(change.time, "memory", "memory", memory_text("agent " * by_agent, change.write, tidy))
        if by_agent and change.write.action == "remove":
            yield removed_entry(change.write, change.write.text, change.time, show)
