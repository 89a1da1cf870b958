"""Joins a run of micro passes into one. Hermes can make a pass every turn, which is too many to read singly."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import groupby

from .model import Compaction, Fate, RewriteKind
from .timeline import TimelineEntry

_RUN = re.compile(r"(c?\d+)-(c?\d+)", re.IGNORECASE)


def run_id(first: str, last: str) -> str:
    return f"{first}-{last}"


def ends_of(name: str) -> tuple[str, str]:
    """The ids of a run's first and last pass. Any other compaction is both of its own ends."""
    run = _RUN.fullmatch(name.strip())
    return (run[1], run[2]) if run else (name, name)


def with_runs_joined(compactions: Sequence[Compaction]) -> list[Compaction]:
    joined: list[Compaction] = []
    for is_micro, group in groupby(compactions, lambda compaction: compaction.kind is RewriteKind.MICRO):
        run = list(group)
        joined += [as_one(run)] if is_micro else run
    return joined


def as_one(passes: Sequence[Compaction]) -> Compaction:
    """The passes as one compaction: all that they summarized, among what the last one left, in the order said."""
    first, last = passes[0], passes[-1]
    if first is last:
        return last
    outcomes = [o for each in passes for o in each.outcomes if each is last or o.fate is Fate.SUMMARIZED]
    outcomes.sort(key=lambda outcome: outcome.message.time or 0.0)
    written = next((each for each in reversed(passes) if each.summary), last)
    run = replace(last, summary=written.summary, summary_row=written.summary_row)
    return replace(run, id=run_id(first.id, last.id), outcomes=tuple(outcomes), passes=len(passes))


def grouped(entries: Iterable[TimelineEntry]) -> list[TimelineEntry]:
    """The entries, with each run of micro passes as one.

    Each run stands where its last pass did. Passes that failed are grouped apart, and do not end a run.
    """
    groups: list[list[TimelineEntry]] = []
    open_runs: dict[str, dict[str, list[TimelineEntry]]] = {}
    for entry in entries:
        runs = open_runs.setdefault(entry.conversation_id, {})
        sort = "stored" if entry.is_stored else entry.status
        if entry.kind is not RewriteKind.MICRO:
            groups.append([entry])
            if entry.took_effect:
                runs.clear()
        elif (run := runs.get(sort)) and _follows(run[-1], entry):
            run.append(entry)
        else:
            runs[sort] = [entry]
            groups.append(runs[sort])
    return sorted(map(entry_of_run, groups), key=lambda entry: (entry.time, entry.number or 0))


def includes(listed: TimelineEntry, entry: TimelineEntry) -> bool:
    """Whether it is the entry itself, or the run that holds it."""
    if listed.conversation_id != entry.conversation_id or listed.number is None or entry.number is None:
        return listed.id == entry.id
    return listed.number - listed.passes < entry.number <= listed.number


def _follows(previous: TimelineEntry, entry: TimelineEntry) -> bool:
    """Whether the entry is the very next one. A filter may have left out what lay between them."""
    return entry.number == (previous.number and previous.number + 1)


def entry_of_run(passes: Sequence[TimelineEntry]) -> TimelineEntry:
    """One entry for a run of passes.

    Its figures agree with `as_one`: the size before is what the context would be without these passes.
    """
    first, last = passes[0], passes[-1]
    if first is last:
        return last
    timed = [entry.seconds for entry in passes if entry.seconds is not None]
    run = replace(
        last,
        id=run_id(first.id, last.id) if last.is_stored else first.id,
        status=next((entry.status for entry in passes if entry.took_effect), last.status),
        passes=len(passes),
        tokens_before=None,
        tokens_after=None,
        seconds=round(sum(timed), 3) if len(timed) == len(passes) else None,
        notes=tuple(dict.fromkeys(note for entry in passes for note in entry.notes)),
    )
    if not last.is_stored:
        return run
    earlier = sum(entry.summarized or 0 for entry in passes[:-1])
    freed = sum((entry.message_tokens_before or 0) - (entry.message_tokens_after or 0) for entry in passes)
    return replace(
        run,
        summarized=(last.summarized or 0) + earlier,
        messages_before=(last.messages_before or 0) + earlier,
        message_tokens_before=max((last.message_tokens_after or 0) + freed, 0),
    )
