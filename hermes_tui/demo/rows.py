"""The messages of an invented conversation, and what a compaction makes of them."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from ..engine.conversation.messages import flatten_content
from ..engine.tokens import estimate_tokens
from ..engine.values import json_object

_OPENING = "[CONTEXT COMPACTION — REFERENCE ONLY] What follows stands in for earlier turns. It is background only:"
_CLOSING = "--- END OF CONTEXT SUMMARY — respond to the message below, not the summary above ---"
_MERGE_OPENING = "[PRIOR CONTEXT — for reference only; not a new message]"
_MERGE_DIVIDER = "[END OF PRIOR CONTEXT — COMPACTION SUMMARY BELOW]"
_MICRO_HEADING = "\n\n## Historical Task Snapshot\n"
_LONGEST_UNTRIMMED = 200


@dataclass(frozen=True)
class ScriptedCall:
    """An invented tool call and its result."""

    name: str
    arguments: dict[str, Any]
    result: str
    failed: bool = False


@dataclass(frozen=True)
class WrittenRow:
    """One message of an invented conversation."""

    role: str
    content: Any
    tool_calls: str | None = None
    tool_call_id: str | None = None
    call: ScriptedCall | None = None
    """The call that a tool row answers."""
    is_summary: bool = False
    id: int = 0
    time: float = 0.0
    uid: str = ""
    absorbed: tuple[str, ...] = ()

    @cached_property
    def tokens(self) -> int:
        return estimate_tokens(flatten_content(self.content)[0] + (self.tool_calls or ""))

    @property
    def stored_content(self) -> str | None:
        plain = self.content is None or isinstance(self.content, str)
        return self.content if plain else f"\x00json:{json.dumps(self.content)}"


@dataclass(frozen=True)
class Compacted:
    """The context after an invented compaction."""

    head: list[WrittenRow]
    summary: list[WrittenRow]
    """Empty when the summary was merged into the tail's first row."""
    tail: list[WrittenRow]
    fates: list[str]
    """What became of each row that was live before."""

    @property
    def rows(self) -> list[WrittenRow]:
        return [*self.head, *self.summary, *self.tail]


def compact_rows(
    rows: Sequence[WrittenRow], summary: str, head: int, tail: int, merged: bool, trim_tail: bool
) -> Compacted:
    """Put a summary in place of the middle rows.

    The head and the tail both grow until no tool result is parted from its call.
    """
    cut = max(len(rows) - tail, 0)
    while head < len(rows) and rows[head].role == "tool":
        head += 1
    while 0 < cut < len(rows) and rows[cut].role == "tool":
        cut -= 1
    if not head < cut < len(rows):
        raise ValueError(f"{len(rows)} messages leave nothing to summarize between a head of {head} and the tail")
    first = [_trimmed(row) for row in rows[:head]]
    last = [_trimmed(row) if trim_tail else row for row in rows[cut:]]
    survivors = {row.id: row for row in first + last}
    fates = ["summarized" if r.id not in survivors else "kept" if survivors[r.id] is r else "trimmed" for r in rows]
    text = f"{_OPENING}\n{summary}\n\n{_CLOSING}"
    if merged:
        content = f"{_MERGE_OPENING}\n{last[0].content}\n\n{_MERGE_DIVIDER}\n\n{text}"
        return Compacted(first, [], [replace(last[0], content=content, is_summary=True), *last[1:]], fates)
    return Compacted(
        first, [WrittenRow("assistant" if last[0].role == "user" else "user", text, is_summary=True)], last, fates
    )


def micro_rows(rows: Sequence[WrittenRow], summary: str) -> Compacted:
    """The rows after a micro pass.

    The first turn past the last micro summary, or else the second turn, gives its replies to a new summary.
    """
    old = next((at for at, row in enumerate(rows) if row.is_summary and _MICRO_HEADING in row.content), None)
    requests = [at for at, row in enumerate(rows) if row.role == "user" and not row.is_summary]
    turns = requests[1:] if old is None else [at for at in requests if at > old]
    if len(turns) < 2:
        raise ValueError("A micro pass needs a whole turn between the head and the last one")
    start, end = turns[0] + 1, turns[1]
    head, fates = list(rows[:start]), ["summarized" if start <= at < end else "kept" for at in range(len(rows))]
    if old is not None:
        first, second = rows[old - 1], rows[old + 1]
        joined = replace(first, content=f"{first.content}\n\n{second.content}", absorbed=(*first.absorbed, second.uid))
        head[old - 1 :], fates[old - 1 : old + 2] = [joined], ["merged", "summarized", "merged"]
    text = f"{_OPENING}{_MICRO_HEADING}{summary}\n\n{_CLOSING}"
    return Compacted(head, [WrittenRow("assistant", text, is_summary=True)], list(rows[end:]), fates)


def pruned_rows(rows: Sequence[WrittenRow], spared: int) -> Compacted:
    """The rows after a proactive prune. Long results become one line each, but for those in the last `spared` rows."""
    after = [_trimmed(row) if at < len(rows) - spared else row for at, row in enumerate(rows)]
    return Compacted(after, [], [], ["kept" if new is old else "trimmed" for old, new in zip(rows, after, strict=True)])


def failed_summary(reason: str) -> str:
    return f"## Critical Context\nSummary generation was unavailable, so earlier turns were dropped. Reason: {reason}"


def _trimmed(row: WrittenRow) -> WrittenRow:
    if row.call is None or len(row.content) <= _LONGEST_UNTRIMMED:
        return row
    name, arguments, size = row.call.name, row.call.arguments, f"{len(row.content):,}"
    if name == "terminal":
        code, lines = json_object(row.content).get("exit_code", "?"), row.content.count("\n") + 1
        line = f"ran `{arguments.get('command', '')[:80]}` -> exit {code}, {lines} lines output"
    elif name == "read_file":
        line = f"read {arguments.get('path', '?')} from line {arguments.get('offset', 1)} ({size} chars)"
    elif name == "memory":
        line = f"{arguments.get('action', '?')} on {arguments.get('target', '?')}"
    else:
        line = f"({size} chars result)"
    return replace(row, content=f"[{name}] {line}")
