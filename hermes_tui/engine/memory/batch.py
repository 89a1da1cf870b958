"""Gives Hermes' own verdict on a batch, but goes on past the first failure to explain them all."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from ..display import plural
from ..secrets.masking import mask_secrets
from .format import SEPARATOR, MemoryFile, Rules, Target, distinct, size_of, split_entries
from .matching import Match, near_miss, select, unique_substring
from .threats import Scan

_MATCHES_EXPLAINED = 12


class Outcome(StrEnum):
    OK = "ok"
    INVALID = "invalid"
    BLOCKED = "blocked"
    UNREADABLE = "unreadable"
    DRIFT = "drift"
    NO_MATCH = "no_match"
    AMBIGUOUS = "ambiguous"
    OVER_LIMIT = "over_limit"
    WOULD_EMPTY = "would_empty"


@dataclass(frozen=True)
class Operation:
    action: str
    content: str = ""
    old_text: str = ""
    new_text: str = ""
    """Newer Hermes takes it in place of `content`."""
    malformed: str = ""
    """Why what was written is not an operation at all."""
    stray_target: bool = False
    """It names the other store, which Hermes ignores inside a batch."""


@dataclass(frozen=True)
class Batch:
    target: Target
    operations: tuple[Operation, ...]
    single: bool = False
    """A lone call, for which Hermes is laxer: an add skips the drift guard, and a remove the budget."""

    @property
    def new_texts(self) -> list[str]:
        return [text for operation in self.operations if (text := operation.content or operation.new_text)]

    def with_texts(self, change: Callable[[str], str]) -> "Batch":
        operations = (
            replace(each, content=change(each.content), old_text=change(each.old_text), new_text=change(each.new_text))
            for each in self.operations
        )
        return replace(self, operations=tuple(operations))


@dataclass(frozen=True)
class Step:
    """What one operation did, or why it failed."""

    operation: Operation
    outcome: Outcome
    reason: str
    matches: tuple[Match, ...] = ()
    warning: str | None = None

    @property
    def ok(self) -> bool:
        return self.outcome is Outcome.OK


@dataclass(frozen=True)
class Verdict:
    file: MemoryFile
    outcome: Outcome
    reason: str
    operations: tuple[Step, ...]
    entries: tuple[str, ...]
    """What the operations that pass would leave. Nothing is written unless the verdict is ok."""
    writes: bool
    warnings: tuple[str, ...] = ()

    @property
    def ok(self) -> bool:
        return self.outcome is Outcome.OK

    @property
    def chars_after(self) -> int | None:
        return None if self.file.unreadable else size_of(self.entries)


def check_batch(batch: Batch, file: MemoryFile, scan: Scan | None = None, other: Sequence[str] = ()) -> Verdict:
    """`other` holds the other store's entries, to explain a wrong target."""
    store = _WorkingCopy(file, scan or Scan(), other)
    steps = tuple(store.run(operation) for operation in batch.operations)
    entries = tuple(store.entries)
    # A lone add of an entry that is already there returns before Hermes checks the size or saves.
    idle = _is_lone(batch, "add") and entries == file.loaded
    refusal = _first_refusal(batch, file, steps) or (None if idle else _refusal_of_result(batch, file, entries))
    outcome, reason = refusal or (Outcome.OK, f"Hermes accepts this: {size_of(entries):,} of {file.limit:,} chars.")
    return Verdict(file, outcome, reason, steps, entries, not refusal and not idle, _warnings(batch, file, entries))


def _is_lone(batch: Batch, action: str) -> bool:
    return batch.single and batch.operations[0].action == action


def _first_refusal(batch: Batch, file: MemoryFile, steps: Sequence[Step]) -> tuple[Outcome, str] | None:
    """In the order in which Hermes finds them."""
    if not steps:
        return Outcome.INVALID, "The batch has no operations."
    failed = [step.outcome for step in steps if not step.ok]
    tally = f"{len(failed)} of {plural(len(steps), 'operation')} would fail, so none is applied."
    if Outcome.BLOCKED in failed:
        return Outcome.BLOCKED, tally
    if file.unreadable:
        return Outcome.UNREADABLE, file.unreadable
    if file.drift and not _is_lone(batch, "add"):
        return Outcome.DRIFT, f"Hermes refuses to change {file.target.file_name} (drift): {file.drift}."
    return (failed[0], tally) if failed else None


def _refusal_of_result(batch: Batch, file: MemoryFile, entries: Sequence[str]) -> tuple[Outcome, str] | None:
    if _is_lone(batch, "remove"):
        return None
    if file.loaded and not entries and not file.rules.batch_may_empty:
        return Outcome.WOULD_EMPTY, "This Hermes does not let a batch empty a store."
    exempt = file.rules.removals_skip_budget and all(operation.action == "remove" for operation in batch.operations)
    if (size := size_of(entries)) > file.limit and not exempt:
        excess = plural(size - file.limit, "character")
        return Outcome.OVER_LIMIT, f"The result is {excess} over the limit: {size:,} of {file.limit:,}."
    return None


def _warnings(batch: Batch, file: MemoryFile, entries: Sequence[str]) -> tuple[str, ...]:
    name = file.target.file_name
    checks = {
        f"This empties {name}.": bool(file.loaded) and not entries,
        f"{name} would hold the same entry twice.": len(distinct(entries)) < len(entries),
        f"Hermes ignores a target inside an operation: all of them go to {name}.": any(
            operation.stray_target for operation in batch.operations
        ),
    }
    return tuple(warning for warning, applies in checks.items() if applies)


class _WorkingCopy:
    def __init__(self, file: MemoryFile, scan: Scan, other: Sequence[str]) -> None:
        self.file, self.scan, self.other = file, scan, other
        self.entries = list(file.loaded)

    def run(self, operation: Operation) -> Step:
        written = operation.content or (operation.new_text if self.file.rules.new_text_alias else "")
        content = written.strip()
        if fault := _fault_in(operation, content, self.file.rules):
            return Step(operation, Outcome.INVALID, fault)
        if operation.action == "remove":
            return self._change(operation, None)
        step = self._add(operation, content) if operation.action == "add" else self._change(operation, content)
        if threat := self.scan.threat_in(written):
            also = "" if step.ok else f" {step.reason}"
            return replace(step, outcome=Outcome.BLOCKED, reason=f"Hermes blocks content with {threat}.{also}")
        if step.ok and (parts := len(split_entries(content))) > 1:
            return replace(step, warning=f"The content holds a § line, so it becomes {parts} entries on the next load.")
        return step

    def _add(self, operation: Operation, content: str) -> Step:
        if content in self.entries:
            return Step(operation, Outcome.OK, "Skipped: this exact entry is already there.")
        self.entries.append(content)
        return Step(operation, Outcome.OK, f"Adds {plural(len(content), 'character')}.")

    def _change(self, operation: Operation, content: str | None) -> Step:
        old_text = operation.old_text.strip()
        matches = select(self.entries, old_text, self.file.rules)
        if not matches:
            return Step(operation, Outcome.NO_MATCH, *self._explain_miss(old_text))
        if len({match.entry for match in matches}) > 1:
            return self._ambiguous(operation, matches)
        match, size = matches[0], plural(len(matches[0].entry), "character")
        position = self.entries.index(match.entry)
        if content is None:
            del self.entries[position]
            copies = self.file.entries.count(match.entry)
            warning = f"All {copies} copies of this entry go, and the fact with them." if copies > 1 else None
            return Step(operation, Outcome.OK, f"Removes an entry of {size}.", (match,), warning)
        self.entries[position] = content
        warning = None
        if len(content) * 2 < len(match.entry) != len(old_text):
            warning = "Most of the entry is lost. To change one part, put the whole new entry in content."
        return Step(
            operation, Outcome.OK, f"Overwrites the whole entry ({size}), not just old_text.", (match,), warning
        )

    def _ambiguous(self, operation: Operation, matches: Sequence[Match]) -> Step:
        shown = tuple(self._with_suggestion(match) for match in matches[:_MATCHES_EXPLAINED])
        reason = f"old_text matches {len({match.entry for match in matches})} different entries; it must match one."
        if any(match.suggestion is None for match in shown):
            reason += " One lies wholly inside another, so no old_text selects it: drop it in the Memory pane."
        return Step(operation, Outcome.AMBIGUOUS, reason, shown)

    def _explain_miss(self, old_text: str) -> tuple[str, tuple[Match, ...]]:
        rules, miss = self.file.rules, "No entry contains old_text."
        if self.file.unreadable:
            return "There is nothing to match, as the file cannot be read.", ()
        if gone := select(self.file.loaded, old_text, rules):
            return f"{miss} An earlier operation removed or replaced the entry that did.", gone[:1]
        if elsewhere := select(self.other, old_text, rules):
            other = self.file.target.other
            return f'{miss} It is in {other.file_name}: set target to "{other}".', elsewhere[:1]
        if old_text in SEPARATOR.join(self.entries):
            return f"{miss} It runs across a separator: use one operation for each entry.", ()
        if near := near_miss(self.entries, old_text):
            return f"{miss} {near[1]}", (self._with_suggestion(near[0]),)
        return miss, ()

    def _with_suggestion(self, match: Match) -> Match:
        return replace(match, suggestion=unique_substring(match.entry, self.entries, self.file.rules))


def _fault_in(operation: Operation, content: str, rules: Rules) -> str | None:
    if operation.malformed:
        return operation.malformed
    if operation.action not in {"add", "replace", "remove"}:
        action = mask_secrets(operation.action)[:20]
        problem = f"The action {action!r} is unknown" if action else "The action is missing"
        return f"{problem}. Use add, replace or remove, in lower case."
    if operation.action != "add" and not operation.old_text.strip():
        return "old_text is required."
    if operation.action == "remove":
        return None
    if not content:
        unread = operation.new_text and not rules.new_text_alias
        return "content is required." + (" This Hermes does not read new_text." if unread else "")
    if any("\ud800" <= character <= "\udfff" for character in content):
        return "content holds half of a surrogate pair, which cannot be saved as UTF-8."
    return None
