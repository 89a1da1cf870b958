"""Writes to memory. The files show every write; only the log and the store show that the agent made it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ..conversation.notes import MemoryWrite, MessageInfo
from ..display import Tidy
from .alerts import Alert, removed_entry, removed_part

SAME_WRITE_S = 5.0
"""A write is noticed this soon after it is logged."""


@dataclass(frozen=True, slots=True)
class MemoryChange:
    """A write to a memory file, and when we noticed it."""

    time: float
    write: MemoryWrite


def changes_between(file: str, before: Sequence[str], after: Sequence[str], time: float) -> list[MemoryChange]:
    """The writes that turn `before` into `after`. An entry that went while another came in its place was rewritten."""
    added = {index: entry for index, entry in enumerate(after) if entry not in before}
    writes, survivors = [], 0
    for entry in before:
        if entry in after:
            survivors += 1
        elif survivors in added and _share_words(entry, added[survivors]):
            writes.append(MemoryWrite("replace", file, added.pop(survivors), entry))
            survivors += 1
        else:
            writes.append(MemoryWrite("remove", file, entry))
    writes += [MemoryWrite("add", file, entry) for entry in added.values()]
    return [MemoryChange(time, write) for write in writes]


def _share_words(old: str, new: str) -> bool:
    words = set(old.lower().split())
    return len(words & set(new.lower().split())) * 3 >= len(words)


def changes_from_outside(
    changes: Sequence[MemoryChange], agent_times: Sequence[float], notes: Sequence[MessageInfo]
) -> Iterator[tuple[MemoryChange, bool]]:
    """Each change that is not in the conversation's rows, and whether an agent made it.

    `agent_times` are when any session, or a background review, logged a use of the memory tool.
    """
    own = _own_writes(notes) if changes else []
    for change in changes:
        if not any(abs(at - change.time) <= SAME_WRITE_S and change.write.file == writes[0].file for at, writes in own):
            yield change, any(abs(time - change.time) <= SAME_WRITE_S for time in agent_times)


def memory_alerts(
    changes: Sequence[MemoryChange], agent_times: Sequence[float], notes: Sequence[MessageInfo], show: Tidy
) -> Iterator[Alert]:
    """An alert for each entry, or part of one, that an agent removed."""
    for time, writes in _own_writes(notes):
        for write in writes:
            yield from _loss(write, _as_seen(write, changes), writes, time, show)
    for change, by_agent in changes_from_outside(changes, agent_times, notes):
        if by_agent:
            together = [other.write for other in changes if other.time == change.time]
            yield from _loss(change.write, change.write, together, change.time, show)


def _own_writes(notes: Sequence[MessageInfo]) -> list[tuple[float, tuple[MemoryWrite, ...]]]:
    return [(n.time, n.calls[0].writes) for n in notes if n.role == "tool" and not n.failed and n.calls[0].writes]


def _as_seen(write: MemoryWrite, changes: Sequence[MemoryChange]) -> MemoryWrite:
    """The write as the file showed it, if we saw that: older Hermes does not say which entry a call changed."""
    seen = (c.write for c in reversed(changes) if (c.write.action, c.write.file) == (write.action, write.file))
    if write.action == "remove":
        return next((each for each in seen if write.text in each.text), write)
    return write if write.before else next((each for each in seen if each.text == write.text.strip()), write)


def _loss(
    write: MemoryWrite, seen: MemoryWrite, together: Sequence[MemoryWrite], time: float, show: Tidy
) -> Iterator[Alert]:
    if write.action == "remove":
        yield removed_entry(write, seen.text, time, show)
    elif seen.before:
        from ..memory.diff import dropped_clauses  # few status lines need it

        # Masked before it is cut up, since a piece of a secret would not be recognised.
        overwritten = {write.text, *(other.text if other.action == "remove" else other.before for other in together)}
        elsewhere = [other.text for other in together if other.text not in overwritten]
        if clauses := dropped_clauses(show(seen.before), show(seen.text), [*map(show, elsewhere)]):
            yield removed_part(write, clauses, dropped_clauses(seen.before, seen.text, elsewhere), time)
